"""The methods of `Tree` that say what it holds."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import NDArray

from treequery.api.base import TreeBase
from treequery.api.types import FilePath, Flags, Id, Ids, Node, Nodes, Numbers
from treequery.errors import InputError
from treequery.inputs.cells import floats, in_any_order
from treequery.io import registry
from treequery.queries import structure
from treequery.queries.values import lengths_of
from treequery.runtime.arrays import frozen

if TYPE_CHECKING:
    import polars as pl


class Contents(TreeBase):
    def __len__(self) -> int:
        return len(self._model.forest)

    def __repr__(self) -> str:
        forest = self._model.forest
        rootless = "" if forest.rooted else ", no roots"
        nodes = "1 node" if len(forest) == 1 else f"{len(forest):,} nodes"
        trees = "" if forest.trees == 1 else f" in {forest.trees:,} trees"
        return f"<Tree: {nodes}{trees}{rootless}>"

    def __contains__(self, node: object) -> bool:
        found = self._model.forest.search(in_any_order(node))
        if found.ndim:
            raise InputError("`in` takes one id: for an array of them, use tree.contains(ids)")
        return bool(found)

    def __iter__(self) -> Iterator[Id]:
        ids: list[Id] = self.nodes.tolist()
        return iter(ids)

    def __getitem__(self, name: str) -> NDArray[Any]:
        """A column, read-only. A gap is NaN among numbers, NaT among times, and else None.

        It has a cell for each of `nodes`, or if it is on an edge list's edges, for each of those.
        """
        return self._model.columns.array(name)

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        """`to_frame` for any library that reads Arrow, such as DuckDB, pandas or pyarrow."""
        return self.to_frame().__arrow_c_stream__(requested_schema)

    @overload
    def contains(self, ids: Node) -> bool: ...
    @overload
    def contains(self, ids: Nodes) -> Flags: ...
    def contains(self, ids: Node | Nodes) -> bool | Flags:
        """Which of some ids are nodes.

        Parameters
        ----------
        ids : id or array of ids
            They may be of any type, or missing.

        Returns
        -------
        bool or ndarray

        Notes
        -----
        O(1) an id.

        Examples
        --------
        >>> tq.Tree.from_parents([-1, 0]).contains([1, 2, None])
        array([ True, False, False])
        """
        found = self._model.forest.search(ids)
        return found.astype(bool) if found.ndim else bool(found)

    def to_frame(self) -> "pl.DataFrame":
        """The tree as a table.

        Returns
        -------
        polars.DataFrame
            A row for each of `nodes`: its id, its parent, then the columns. A cell on an edge is
            in the row of the node below. A tree without roots gives its edge list.

        Raises
        ------
        InputError
            If a column holds what Polars cannot, such as cells of several types.

        Notes
        -----
        O(n) a column.

        Examples
        --------
        >>> tq.Tree.from_parents({"a": None, "b": "a"}).to_frame().rows()
        [('a', None), ('b', 'a')]
        """
        from treequery.io import exporting

        return exporting.to_frame(self._model)

    @property
    def columns(self) -> list[str]:
        """The names of the columns. `tree[name]` is one of them.

        Examples
        --------
        >>> tq.Tree.from_table({"id": [1], "up": [None], "km": [4]}, "id", "up").columns
        ['km']
        """
        return self._model.columns.names

    @property
    def nodes(self) -> Ids:
        """The ids, read-only: in row order for a node table, sorted for an edge list.

        Examples
        --------
        >>> tq.Tree.from_edges([30, 10], [10, 20]).nodes
        array([10, 20, 30])
        """
        return frozen(self._model.forest.ids.values)

    @property
    def roots(self) -> Ids:
        """The root of each tree, in the order of `nodes`.

        Raises
        ------
        InputError
            For an edge list that was given no roots.

        Examples
        --------
        >>> tq.Tree.from_parents([-1, 0, -1]).roots
        array([0, 2])
        """
        forest = self._rooted("roots")
        return structure.ids_in_row_order(forest, forest.roots)

    @property
    def leaves(self) -> Ids:
        """The nodes with no child; in a tree without roots, those with at most one edge. O(n).

        Examples
        --------
        >>> tq.Tree.from_parents([-1, 0, 0]).leaves
        array([1, 2])
        """
        return structure.ids_in_row_order(self._model.forest, structure.leaves(self._model.forest))

    @property
    def lengths(self) -> Numbers:
        """A copy of the lengths, one a row: NaN where missing, and all 1 if none were given. O(n).

        Integers stay integers if only roots lack a length; those then have 0.

        Examples
        --------
        >>> tq.Tree.from_parents([-1, 0, 0], lengths=[None, 2, 3]).lengths
        array([0, 2, 3])
        """
        if (lengths := self._model.lengths) is None:
            return np.ones(self._model.forest.rows, np.int64)
        if lengths.missing is None:
            return lengths.data.copy()
        if lengths_of(self._model).is_float:
            return floats(lengths, "lengths with gaps")
        return np.where(lengths.missing, 0, lengths.data)

    def save(self, path: FilePath) -> None:
        """Write the tree to a file, whole or not at all. `treequery.read` opens it.

        Parameters
        ----------
        path : str or path
            Its suffix picks the format: .parquet, which keeps everything, Newick (.nwk, .tre and
            the like), .swc, .csv, .tsv or .xlsx. A warning names what a format cannot hold.

        Raises
        ------
        InputError
            If the file cannot be written, or a column could not be read back as it is.

        Notes
        -----
        O(n).

        Examples
        --------
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     tq.Tree.from_parents([-1, 0, 1]).save(f"{folder}/tree.parquet")
        ...     tq.read(f"{folder}/tree.parquet").depth(2)
        2
        """
        registry.write(self._model, path)
