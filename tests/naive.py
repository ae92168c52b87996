"""Slow twins of the queries, written from their definitions. None means no answer."""

import itertools
import math


class Naive:
    def __init__(self, parents, lengths=None):
        self.parents = [int(p) for p in parents]
        self.n = len(self.parents)
        self.lengths = [1] * self.n if lengths is None else [x.item() for x in lengths]
        self.neighbours = [[] for _ in range(self.n)]
        for child, parent in enumerate(self.parents):
            if parent >= 0:
                self.neighbours[child].append(parent)
                self.neighbours[parent].append(child)

    def to_root(self, u):
        nodes = [int(u)]
        while self.parents[nodes[-1]] >= 0:
            nodes.append(self.parents[nodes[-1]])
        return nodes

    def lca(self, *nodes):
        common = set.intersection(*(set(self.to_root(u)) for u in nodes))
        return next((x for x in self.to_root(nodes[0]) if x in common), None)

    def path(self, u, v):
        if (top := self.lca(u, v)) is None:
            return None
        up, down = self.to_root(u), self.to_root(v)
        return up[: up.index(top) + 1] + down[: down.index(top)][::-1]

    def edges(self, path):
        """Each edge of a path, by the node below it."""
        return [a if self.parents[a] == b else b for a, b in itertools.pairwise(path)]

    def distance(self, u, v):
        path = self.path(u, v)
        return path and sum(self.lengths[x] for x in self.edges(path))

    def descendants(self, u):
        return [x for x in range(self.n) if u in self.to_root(x)]

    def distances_from(self, u):
        distances, todo = [math.inf] * self.n, [int(u)]
        distances[u] = 0
        for x in todo:
            for y in self.neighbours[x]:
                if distances[y] == math.inf:
                    distances[y] = distances[x] + self.lengths[self.edges([x, y])[0]]
                    todo.append(y)
        return distances

    def to_sites(self, sites):
        rows = [[math.inf] * self.n, *map(self.distances_from, sites)]
        return [min(column) for column in zip(*rows, strict=True)]

    def radius(self, sites, targets=None):
        distances = self.to_sites(sites)
        return max(
            (distances[t] for t in (range(self.n) if targets is None else targets)), default=0
        )


def aggregate(name, places, values, skip):
    """The answer with its places, for the values at `places`. Unlocated, it is the first item."""
    items = [(values[x], x) for x in places if not (skip and math.isnan(values[x]))]
    numbers = [value for value, _ in items]
    width = {"max_rise": 2, "max_fall": 2, "min": 1, "max": 1}.get(name, 0)
    if missing := [x for value, x in items if math.isnan(value)]:
        return (math.nan, *missing[:1] * width)
    if name == "product":
        return (float(math.prod(numbers)),)
    if not items:
        return (0 if name in ("sum", "max_rise", "max_fall") else None, *[None] * width)
    if name in ("sum", "mean"):
        return (sum(numbers) if name == "sum" else sum(numbers) / len(numbers),)
    if name in ("min", "max"):
        return {"min": min, "max": max}[name](items, key=lambda item: item[0])
    sign = 1 if name == "max_rise" else -1
    best, start = (0, items[0][1], items[0][1]), items[0]
    for value, x in items:
        start = (value, x) if sign * value < sign * start[0] else start
        if sign * (value - start[0]) > best[0]:
            best = (sign * (value - start[0]), start[1], x)
    return best


class near:
    """Equals an integer only if it is that integer, and a float if only rounding parts them."""

    __array_ufunc__ = None

    def __init__(self, expected):
        self.expected = expected

    def __eq__(self, found):
        expected = self.expected
        if isinstance(expected, float) and isinstance(found, float):
            return math.isclose(found, expected, rel_tol=1e-13) or (
                math.isnan(found) and math.isnan(expected)
            )
        return found == expected

    def __repr__(self):
        return repr(self.expected)
