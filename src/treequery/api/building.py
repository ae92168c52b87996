"""The methods of `Tree` that make one from data."""

import copy
from collections.abc import Hashable, Iterable, Mapping
from typing import IO, Any, Literal, Protocol, Self, TypeAlias

from treequery.api.base import TreeBase
from treequery.api.types import Column, FilePath, Items, Node, Nodes, Place, Values
from treequery.errors import InputError
from treequery.io import arrays, frames, graphs
from treequery.io.options import ReadOptions, Roles
from treequery.model.lengths import mended
from treequery.model.matching import numbers_by_row
from treequery.model.model import Model
from treequery.queries.batch import Omitted


class ArrowStream(Protocol):
    """A pandas or Polars frame, an Arrow table, a DuckDB relation, a `Tree` and the like."""

    def __arrow_c_stream__(self) -> object: ...


class LazyFrame(Protocol):
    def collect(self) -> object: ...


class PandasFrame(Protocol):
    """Its type stubs, and its older versions, lack the Arrow stream."""

    def items(self) -> Iterable[tuple[Hashable, object]]: ...


class Graph(Protocol):
    """A networkx graph."""

    def is_directed(self) -> bool: ...


Frame: TypeAlias = ArrowStream | LazyFrame | PandasFrame | Mapping[Any, object]
Cells: TypeAlias = Column | Items | Mapping[Any, object]  # one for each row, by position or by key
MissingParents: TypeAlias = Literal["add", "ignore"]

_OWN = Omitted("its own")


class Building(TreeBase):
    @classmethod
    def from_parents(
        cls,
        parents: Cells,
        lengths: Cells | None = None,
        ids: Nodes | None = None,
        *,
        missing_parents: MissingParents | None = None,
    ) -> Self:
        """Build a tree from the parent of each node.

        Parameters
        ----------
        parents : array, or mapping from child to parent
            A root's parent is empty or itself. Where no node has that id, it may also be 0, -1,
            NA, N/A, null, none or NaN.
        lengths : array or mapping, optional
            The length of the edge above each node. By default every edge is 1.
        ids : array of integers or text, optional
            By default the keys of `parents`, or else 0 to n - 1.
        missing_parents : {"add", "ignore"}, optional
            For a parent that has no row: add it as a root, after the rows, or make roots of the
            rows below it. With "add", 0 is an id like any other.

        Returns
        -------
        Tree

        Raises
        ------
        InputError
            For a cycle, an empty or repeated id, or a parent with no row.

        Notes
        -----
        O(n).

        Examples
        --------
        >>> tq.Tree.from_parents([-1, 0, 1], lengths=[None, 2, 3]).distance(0, 2)
        5
        >>> tq.Tree.from_parents({"a": "top", "b": "top"}, missing_parents="add").lca("a", "b")
        'top'
        """
        return cls(arrays.from_parents(parents, lengths, ids, missing_parents))

    @classmethod
    def from_edges(
        cls, a: Nodes, b: Nodes, lengths: Cells | None = None, root: Node | Nodes | None = None
    ) -> Self:
        """Build a tree from undirected edges. Its nodes are their ends, sorted.

        Parameters
        ----------
        a, b : array of integers or text
            The two ends of each edge.
        lengths : array, optional
            One for each edge. By default every edge is 1.
        root : id or array of ids, optional
            One for each tree. Without it, questions that depend on a root are refused.

        Returns
        -------
        Tree

        Raises
        ------
        InputError
            For a cycle, a repeated edge, or a tree that `root` gives no root or two.

        Notes
        -----
        O(n), and O(n log n) to sort ids that are sparse or text.

        Examples
        --------
        >>> tq.Tree.from_edges(["a", "b"], ["b", "c"], [1.5, 2]).distance("a", "c")
        3.5
        """
        return cls(arrays.from_edges(a, b, lengths, root))

    @classmethod
    def from_table(
        cls,
        frame: Frame,
        node: Hashable | None = None,
        parent: Hashable | None = None,
        length: Hashable | None = None,
        *,
        source: Hashable | None = None,
        target: Hashable | None = None,
        root: Node | Nodes | None = None,
        missing_parents: MissingParents | None = None,
    ) -> Self:
        """Build a tree from a table in memory, and keep its other columns.

        Parameters
        ----------
        frame : frame or dict of columns
            pandas, Polars, Arrow, or anything with `__arrow_c_stream__`. In a dict of dicts, the
            inner keys label the rows.
        node, parent : column name
            For a table with a row for each node; see `from_parents`.
        length : column name, optional
            By default every edge is 1.
        source, target : column name
            For a table with a row for each edge, in place of `node` and `parent`.
        root : id or array of ids, optional
            As in `from_edges`.
        missing_parents : {"add", "ignore"}, optional
            As in `from_parents`. A root that is added has empty cells.

        Returns
        -------
        Tree

        Raises
        ------
        UnknownColumnError
            If the table lacks a column that is named.
        InputError
            If the rows are no tree. `treequery.check` lists every fault.

        Notes
        -----
        The cost of `from_parents` or `from_edges`, and a copy of each column.

        Examples
        --------
        >>> staff = {"name": ["Ann", "Bo"], "boss": [None, "Ann"], "pay": [70, 50]}
        >>> tq.Tree.from_table(staff, "name", "boss").subtrees("pay").sum("Ann")
        120
        """
        roles = Roles(node, parent, length, source, target, root, missing_parents)
        return cls(frames.from_frame(frame, roles))

    @classmethod
    def from_networkx(
        cls, graph: Graph, length: Hashable | None = None, root: Node | Nodes | None = None
    ) -> Self:
        """Build a tree from a networkx graph, as an edge list.

        The attributes of its edges and nodes become columns. A node attribute with the name of
        an edge attribute gets `node_` before its name.

        Parameters
        ----------
        graph : networkx.Graph or networkx.DiGraph
            Its nodes are integers or text.
        length : name of an edge attribute, optional
            By default every edge is 1.
        root : id or array of ids, optional
            A DiGraph needs none if its arrows all point toward its roots, or all away. On a mere
            path both hold, so that has no root until it is given one.

        Returns
        -------
        Tree

        Raises
        ------
        InputError
            If the graph has a cycle, or nodes of another type.

        Notes
        -----
        The cost of `from_edges`, and a pass in Python for each attribute.

        Examples
        --------
        >>> import networkx
        >>> tq.Tree.from_networkx(networkx.DiGraph([("a", "b"), ("a", "c")])).parent("c")
        'a'
        """
        return cls(graphs.from_networkx(graph, length, root))

    @classmethod
    def from_newick(cls, text: str | bytes, tree: int | str | None = None) -> Self:
        """Build a tree from Newick text, as `treequery.read` does from a file.

        Parameters
        ----------
        text : str, or bytes of UTF-8
        tree : int, optional
            Which of several trees, counting from 0.

        Returns
        -------
        Tree

        Raises
        ------
        InputError
            If the text is not Newick. The message names the byte.

        Notes
        -----
        O(1) a character.

        Examples
        --------
        >>> tq.Tree.from_newick("((a:1,b:2):3,c:4);").distance("a", "c")
        8.0
        """
        from treequery.io.formats import newick

        if not isinstance(text, str | bytes):
            raise InputError(
                f"expected Newick text, not {type(text).__name__}; treequery.read opens a file"
            )
        content = text.encode(errors="replace") if isinstance(text, str) else text
        return cls(newick.parse(bytearray(content), tree))

    @classmethod
    def from_linkage(cls, Z: Column | Items, labels: Nodes | None = None) -> Self:
        """Build the dendrogram of a hierarchical clustering.

        An edge is half the difference of two heights, so `distance` between leaves is the
        cophenetic one. The columns are `length` and `merge_height`, and `label` for text labels.

        Parameters
        ----------
        Z : array of shape (n - 1, 4)
            As `scipy.cluster.hierarchy.linkage` returns it.
        labels : array of n ids, optional
            The leaves' ids; by default 0 to n - 1. The merges follow, as n, n + 1 and so on: after
            the largest label if those are integers, and written as "#7" if they are text.

        Returns
        -------
        Tree

        Raises
        ------
        InputError
            If `Z` is no linkage matrix, or a label is repeated.

        Notes
        -----
        O(n).

        Examples
        --------
        >>> tree = tq.Tree.from_linkage([[0, 1, 1.0, 2], [2, 3, 5.0, 3]], labels=["a", "b", "c"])
        >>> tree.distance("a", ["b", "c"])
        array([1., 5.])
        """
        from treequery.io import linkage

        return cls(linkage.from_linkage(Z, labels))

    @classmethod
    def from_paths(cls, paths: Column | Iterable[FilePath], sep: str = "/") -> Self:
        """Build a tree with a node for each prefix of some paths. The prefix is its id.

        The nodes are the paths, each once, and then their other prefixes. A separator at the end
        of a path is dropped. Paths that start with one are below the node `sep`.

        Parameters
        ----------
        paths : array of text
        sep : str, default "/"

        Returns
        -------
        Tree

        Raises
        ------
        InputError
            If a path is empty.

        Notes
        -----
        O(1) for each character of the ids.

        Examples
        --------
        >>> tq.Tree.from_paths(["src/io/csv.py", "src/api.py"]).lca("src/io/csv.py", "src/api.py")
        'src'
        """
        from treequery.model.prefixes import forest_of_paths

        return cls(Model(forest_of_paths(paths, sep, may_repeat=True)))

    def with_columns(
        self,
        table: Frame | FilePath | IO[bytes] | IO[str],
        id: Hashable | None = None,
        on: Place = "nodes",
        skip_unknown: bool = False,
        *,
        format: str | None = None,
        sheet: str | int | None = None,
        layer: str | None = None,
        encoding: str | None = None,
        decimal: Literal[".", ","] | None = None,
    ) -> Self:
        """A tree with more columns. Each replaces any that has its name.

        Parameters
        ----------
        table : frame, dict of columns, or file
            A file needs a header.
        id : column name, optional
            The column of ids that rows are matched on; a node with no row gets empty cells.
            Without it, columns go by row, or by their keys as all per-node values do.
        on : {"nodes", "edges"}, default "nodes"
            Where the cells are. An id names the edge above its node.
        skip_unknown : bool, default False
            Leave out rows whose id is not in the tree, and count them in a warning.
        format, sheet, layer, encoding, decimal : optional
            For a file, as in `treequery.read`.

        Returns
        -------
        Tree
            It shares this one's shape, and the indexes of that.

        Raises
        ------
        UnknownNodeError
            If an id is not in the tree.
        InputError
            If an id is repeated, or there are too few or too many rows.

        Notes
        -----
        O(n) a column.

        Examples
        --------
        >>> tree = tq.Tree.from_parents({"a": None, "b": "a", "c": "a"})
        >>> tree.with_columns({"who": ["c", "b"], "load": [2, 5]}, id="who")["load"]
        array([nan,  5.,  2.])
        """
        from treequery.io import joining

        options = ReadOptions(format, None, sheet, layer, encoding, decimal)
        return type(self)(joining.with_columns(self._model, table, id, on, skip_unknown, options))

    def with_lengths(
        self,
        lengths: Values | Omitted | None = _OWN,
        *,
        fill_missing: float | None = None,
        clip_negative: bool = False,
    ) -> Self:
        """A tree with other lengths, or with its own lengths mended.

        New or mended values replace the column that held the old ones.

        Parameters
        ----------
        lengths : values on edges, or None, optional
            A column's name overwrites nothing. With None, every edge is 1.
        fill_missing : number, optional
            The length of each edge that has none.
        clip_negative : bool, default False
            Use 0 for negative lengths.

        Returns
        -------
        Tree
            It shares this one's shape, and the indexes of that.

        Raises
        ------
        InputError
            If the lengths are not a number for each row.

        Notes
        -----
        O(n).

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 1, 2], lengths=[None, 2, None, -1])
        >>> tree.with_lengths(fill_missing=5, clip_negative=True).distance(0, 3)
        7
        """
        model = self._model
        if isinstance(lengths, str):
            model = model.with_length_column(lengths)
        elif lengths is None:
            model = model.with_lengths(None)
        elif lengths is not _OWN:
            own = copy.deepcopy(numbers_by_row(model, lengths, True, "lengths"))
            model = model.with_lengths(own)
        return type(self)(mended(model, fill_missing, clip_negative))
