// The largest rise on a route, with values that change, as an expert would write it in C++:
// heavy-light decomposition without recursion, nodes renumbered along their paths, and one
// bottom-up segment tree of 16-byte summaries. Single-threaded, no input checks.
//
//   g++ -O3 -march=native -std=c++17 -shared -fPIC -o heavy_light.so heavy_light.cpp
#include <algorithm>
#include <cstdint>
#include <vector>
using std::max;
using std::min;

namespace {

struct Stretch {  // from the root's side down; values are in [0, 2^30)
    int low = 1 << 30, high = 0, rise = 0, fall = 0;
};

inline Stretch join(const Stretch& a, const Stretch& b) {
    return {min(a.low, b.low), max(a.high, b.high), max(max(a.rise, b.rise), b.high - a.low),
            max(max(a.fall, b.fall), a.high - b.low)};
}

struct Path { int head, above; };

int n;
std::vector<int> slot;
std::vector<Path> path;  // by slot
std::vector<Stretch> tree;

inline Stretch range(int first, int last) {
    Stretch left, right;
    for (first += n, last += n + 1; first < last; first >>= 1, last >>= 1) {
        if (first & 1) left = join(left, tree[first++]);
        if (last & 1) right = join(tree[--last], right);
    }
    return join(left, right);
}

inline void update(int node, int value) {
    int at = n + slot[node];
    tree[at] = {value, value, 0, 0};
    while (at >>= 1) {
        Stretch now = join(tree[2 * at], tree[2 * at + 1]), &was = tree[at];
        if (now.low == was.low && now.high == was.high && now.rise == was.rise &&
            now.fall == was.fall)
            break;  // nothing above changes
        was = now;
    }
}

inline int max_rise(int u, int v) {
    Stretch to_u, to_v;
    for (u = slot[u], v = slot[v]; path[u].head != path[v].head;) {
        if (u > v) to_u = join(range(path[u].head, u), to_u), u = path[u].above;
        else to_v = join(range(path[v].head, v), to_v), v = path[v].above;
    }
    if (u > v) to_u = join(range(v, u), to_u);
    else to_v = join(range(u, v), to_v);
    std::swap(to_u.rise, to_u.fall);
    return join(to_u, to_v).rise;
}

}  // namespace

// `order` lists the nodes with each parent before its children.
extern "C" void build(int count, const int64_t* parent, const int64_t* order,
                      const int64_t* values) {
    n = count, slot.assign(n, 0), path.assign(n, {}), tree.assign(2 * n, {});
    std::vector<int> size(n, 1), heavy(n, -1);
    for (int i = n - 1; i > 0; i--) {
        int x = order[i], p = parent[x];
        size[p] += size[x];
        if (heavy[p] < 0 || size[x] > size[heavy[p]]) heavy[p] = x;
    }
    for (int i = 0, next = 0; i < n; i++) {
        int head = order[i], p = parent[head];
        if (p >= 0 && heavy[p] == head) continue;
        Path own{next, p < 0 ? -1 : slot[p]};
        for (int x = head; x >= 0; x = heavy[x]) {
            tree[n + next] = {int(values[x]), int(values[x]), 0, 0};
            path[next] = own, slot[x] = next++;
        }
    }
    for (int at = n - 1; at > 0; at--) tree[at] = join(tree[2 * at], tree[2 * at + 1]);
}

// Rounds of `size` updates and then `size` queries, `count` of each in all.
extern "C" void play(int count, int size, const int64_t* nodes, const int64_t* values,
                     const int64_t* u, const int64_t* v, int64_t* answers) {
    for (int start = 0; start < count; start += size) {
        for (int i = start; i < start + size; i++) update(nodes[i], values[i]);
        for (int i = start; i < start + size; i++) answers[i] = max_rise(u[i], v[i]);
    }
}
