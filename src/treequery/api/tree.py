"""`Tree`, the front door. Each family of its methods has a file beside this one."""

from treequery.api.building import Building
from treequery.api.contents import Contents
from treequery.api.coverage import Coverage
from treequery.api.deriving import Deriving
from treequery.api.loads import Summing
from treequery.api.neighbours import Neighbours
from treequery.api.placement import Placing
from treequery.api.shape import Shape
from treequery.api.structure import Structure
from treequery.api.values import WithValues


class Tree(
    Building,
    Contents,
    Structure,
    WithValues,
    Deriving,
    Shape,
    Coverage,
    Neighbours,
    Summing,
    Placing,
):
    """A tree or a forest that never changes. Build one with a `from_` method or `treequery.read`.

    Notes
    -----
    These rules hold for every call.

    *Ids.* Calls take and give the ids that the tree was built with: integers that fit int64, or
    text. An id that is no node raises `UnknownNodeError`. Where `u` may be left out, that means
    every node, in the order of `nodes`.

    *Batches.* Nodes and counts are scalars, lists, arrays or Series, and broadcast as in NumPy.
    Scalars give a Python scalar, and anything else a NumPy array. Arguments are neither changed
    nor kept.

    *No answer*, as for ends in different trees, raises `NoAnswerError` unless the call gives
    `default=`. A default sets the dtype whether it is used or not, and never rounds an id.
    `default=np.ma.masked` gives a masked array.

    *Values* for each node are an array in the order of `nodes`, the name of a column, or a mapping
    or pandas Series keyed by id, in which an absent id is a missing value. A Series with an unnamed
    integer index goes by row label or by id, whichever fits, and is refused if that is in doubt.
    Values on edges have one for each row that the tree was built from.

    *Missing* values and lengths give NaN where they are met. With no lengths at all, every edge is
    1. Integers give exact answers or a `RangeError`.

    *Roots.* An edge list that was given no root answers routes, distances and coverage, and raises
    `InputError` for what depends on a root.

    *Costs* are for one query on n nodes. Each index is built on first use, in O(n) unless stated.

    Examples
    --------
    >>> tree = tq.Tree.from_parents({"b": "a", "c": "a", "d": "b", "a": None})
    >>> tree.lca("d", ["b", "c"])
    array(['b', 'a'], dtype=object)
    """
