"""Make the preorder of a new forest from that of an old one, with no new rooting.

Some of a preorder is still a preorder, so a selection (an induced, or virtual, tree) is one pass.
After a change of root, the new preorder is made of runs of the old one: two for each node on the
way up to the old root. `kept` and `source` give, for each new position, the old one; both start
with the virtual node, 0.
"""

from typing import Annotated, NamedTuple

from treequery.kernels.gather import ahead
from treequery.kernels.types import NUMBER, Numbers, Positions, Rows
from treequery.runtime.intrinsics import choose, prefetch, unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Array, Bools, Int32s, Record

NO_EDGE = -1  # as the row of an edge


class Layout(NamedTuple):
    """A new forest, by its own positions."""

    source: Positions  # the old position of the node
    parent: Positions
    depth: Int32s


# The sum down to a node, and what rounding has taken from it (Knuth's two-sum; 0 for integers).
TALLY = Record(total=NUMBER, lost=NUMBER, node="int32")
# The two longest ways down from a node, through different children, and the child on the longest.
DROPS = Record(longest=NUMBER, second=NUMBER, child="int32")


@kernel
def hang(end: Positions, new: Layout) -> None:
    """Hang each kept node from its nearest kept ancestor. O(1) a node, amortised."""
    new.parent[0], new.depth[0] = 0, -1
    for x in range(1, len(new.source)):
        above = x - 1
        while above and end[unsigned(new.source[unsigned(above)])] <= new.source[x]:
            above = new.parent[unsigned(above)]
        new.parent[x], new.depth[x] = above, new.depth[unsigned(above)] + 1


@kernel
def hang_marked(
    parent: Positions, stays: Bools, nearest: Positions, new: Layout, between: Positions
) -> int:
    """`hang` for most of a forest, in O(n) with no branch. The roots and the last position stay.

    `between` gets the nodes below the edges that merge, and their count is returned.
    """
    nearest[0] = new.source[0] = new.parent[0] = 0
    new.depth[0] = -1
    at, count = 1, 0
    for x in range(1, len(parent)):
        above = nearest[unsigned(parent[x])]
        new.source[unsigned(at)], new.parent[unsigned(at)] = x, above
        new.depth[unsigned(at)] = new.depth[unsigned(above)] + 1
        nearest[x], between[unsigned(count)] = choose(stays[x], at, above), x
        at += stays[x]
        count += not (stays[x] & stays[unsigned(parent[x])])
    return count


@kernel
def fill_between(parent: Positions, end: Positions, kept: Positions, out: Positions) -> int:
    """Write 0, the kept nodes, and all that lie between two of them on the way up, in preorder.

    Returns their count; with an empty `out`, it only counts. Each of them is passed twice at most.
    """
    count, tree_end = 1, 0
    for i in range(1, len(kept)):
        x = kept[i]
        passed = kept[i - 1]  # the ancestors of x up to here are written already
        if x >= tree_end:  # no kept node is above x
            tree_end, passed = end[x], x - 1
        while x > passed:
            count, x = count + 1, parent[unsigned(x)]
        x, at = kept[i], count - 1
        while len(out) and x > passed:
            out[at] = x
            at, x = at - 1, parent[unsigned(x)]
    return count


@kernel
def number_rows(
    old_row: Rows, slots: Positions, row: Rows, position: Positions, rows: Rows
) -> None:
    """A counting sort of the new positions by their old rows. `slots` has a zero for each of those.

    Fills `row` and `position`, and `rows` with the old row of each new one. The last two have room
    for one more.
    """
    for x in range(1, len(old_row)):
        prefetch(slots, old_row[ahead(old_row, x)])
        slots[unsigned(old_row[x])] = x
    count = 0
    for old in range(len(slots)):
        prefetch(row, slots[ahead(slots, old)])
        x = slots[old]
        row[unsigned(x)], position[unsigned(count + 1)], rows[unsigned(count)] = count, x, old
        count += x != 0
    row[0] = position[0] = 0


@kernel
def add_between(
    old: Layout,
    values: Numbers,
    kept: Positions,
    top: int,
    tallies: Annotated[Array, TALLY],
    lower: Positions,
    sums: Numbers,
) -> int:
    """Add the values of the edges that merge above each kept node. Returns the count of such nodes.

    `old` and `values` hold, in order, at least the nodes below those edges. `tallies` has zeros for
    each depth from `top` on, and one more. `lower` gets the new position for each of `sums`.
    """
    at, count = 1, 0
    for i in range(len(values)):
        x, level, value = old.source[i], old.depth[i] - top, values[i]
        before, after = tallies[unsigned(level)], tallies[unsigned(level + 1)]
        goes_on = (before["node"] == old.parent[i]) & (before["node"] != 0)
        so_far, lost = choose(goes_on, before["total"], 0), choose(goes_on, before["lost"], 0)
        total = so_far + value
        added = total - so_far
        lost += (so_far - (total - added)) + (value - added)
        while kept[unsigned(at)] < x:
            at += 1
        is_kept = kept[unsigned(at)] == x
        after["total"], after["lost"], after["node"] = total, lost, choose(is_kept, 0, x)
        lower[unsigned(count)] = at
        is_finite = lost == lost  # it is NaN beside an infinite total
        sums[unsigned(count)] = choose(is_finite, total + lost, total)
        count += is_kept & goes_on
    return count


@inline
def _copy_run(
    old: Layout, start: int, stop: int, lift: int, new: Layout, moved: Positions, at: int
) -> int:
    """Copy some old positions to the new ones from `at` on, and return the next of those."""
    for x in range(unsigned(start), unsigned(stop)):
        moved[x] = at
        new.source[unsigned(at)] = old.source[x]
        new.parent[unsigned(at)] = moved[unsigned(old.parent[x])]
        new.depth[unsigned(at)] = old.depth[x] - lift
        at += 1
    return at


@kernel
def turn(
    old: Layout, end: Positions, roots: Positions, new: Layout, moved: Positions, edge: Rows
) -> None:
    """Root some trees at `roots`, which are in order. O(n).

    Here `source` holds rows. `moved` gets the new position of each old one. `edge` has the row of
    the edge above each node; those that are turned around move to their other ends.
    """
    moved[0] = done = 0
    for root in roots:
        top = root
        while old.parent[top]:
            top = old.parent[top]
        at = _copy_run(old, done, top, 0, new, moved, done)
        x, below, level, carried = root, 0, 0, NO_EDGE
        while x:  # x, and all of its subtree but that of `below`, which now stands above it
            first, lift = at, old.depth[x] - level
            at = _copy_run(old, x, below if below else end[x], lift, new, moved, at)
            if below:
                at = _copy_run(old, end[below], end[x], lift, new, moved, at)
            new.parent[first] = moved[below]
            edge[old.source[x]], carried = carried, edge[old.source[x]]
            x, below, level = old.parent[x], x, level + 1
        done = at
    _copy_run(old, done, len(moved), 0, new, moved, done)


@kernel
def find_midpoints(
    parent: Positions,
    lengths: Numbers,
    drops: Annotated[Array, DROPS],
    lower: Positions,
    twice_above: Numbers,
    longest: Numbers,
) -> None:
    """For each tree, find its longest route, and the node at or next below the middle of it.

    `twice_above` gets twice the distance from there to the middle. `drops` comes as zeros. O(n).
    """
    tree, bend = len(lower), 0  # `bend` is the top of the longest route so far
    for x in range(len(parent) - 1, 0, -1):
        here, best = drops[x], drops[bend]
        if here["longest"] + here["second"] >= best["longest"] + best["second"]:
            bend = x
        if parent[x]:
            above, drop = drops[unsigned(parent[x])], here["longest"] + lengths[x]
            above["second"] = max(above["second"], min(above["longest"], drop))
            above["child"] = choose(drop >= above["longest"], x, above["child"])
            above["longest"] = max(above["longest"], drop)
            continue
        tree -= 1
        longest[tree] = drops[bend]["longest"] + drops[bend]["second"]
        while 2 * drops[bend]["longest"] > longest[tree]:
            bend = drops[bend]["child"]
        lower[tree], twice_above[tree] = bend, longest[tree] - 2 * drops[bend]["longest"]
        bend = 0
