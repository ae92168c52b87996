"""`Tree`, the front door. Each family of its methods has a file beside this one."""

from treequery.api.building import Building
from treequery.api.contents import Contents
from treequery.api.coverage import Coverage
from treequery.api.deriving import Deriving
from treequery.api.neighbours import Neighbours
from treequery.api.placement import Placing
from treequery.api.shape import Shape
from treequery.api.structure import Structure
from treequery.api.values import WithValues


class Tree(
    Building, Contents, Structure, WithValues, Deriving, Shape, Coverage, Neighbours, Placing
):
    """A static tree or forest. Build one with a `from_` method or with `treequery.read`.

    Node arguments are the ids that it was built with, as scalars or arrays, and broadcast as in
    NumPy. A query with no answer raises `NoAnswerError` unless the call gives `default=`.
    Indexes are built on first use, each in O(n); the costs below are for one query after that.
    """
