"""The methods of `Tree` that attach values to ask about."""

from treequery.api.along import Along
from treequery.api.base import TreeBase
from treequery.api.subtrees import Subtrees
from treequery.api.types import Place, Values
from treequery.errors import InputError
from treequery.model.matching import stand_on_edges
from treequery.queries import routes, subtrees
from treequery.queries.values import values_of


class WithValues(TreeBase):
    def along(self, *values: Values, on: Place | None = None, skip_missing: bool = False) -> Along:
        """Values to ask about along routes.

        Parameters
        ----------
        *values : str, array or mapping
            One column, or one for each field of a `Monoid`. See `Tree` for their forms.
        on : {"nodes", "edges"}, optional
            Where the values stand. A column's name brings its own place; else, on nodes.
        skip_missing : bool
            Pass over missing values, which otherwise give NaN.

        Returns
        -------
        Along
            It holds a copy of the values. Keep it, to keep its indexes.

        Raises
        ------
        InputError
            If the values are not numbers, or not one for each node or edge.

        Notes
        -----
        O(n).

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 0, 1, 1])
        >>> tree.along([5, 2, 9, 4, 1]).max_rise(3, 2)
        7
        """
        if not values:
            raise InputError("along needs values: an array, a column's name or a mapping")
        on_edges = stand_on_edges(self._model, values, on)
        columns = [values_of(self._model, given, on_edges) for given in values]
        return Along(routes.RouteValues(columns, bool(skip_missing)))

    def subtrees(
        self, values: Values, skip_missing: bool = False, *, on: Place | None = None
    ) -> Subtrees:
        """Values to roll up over a node and its descendants, or over the edges below it.

        Parameters
        ----------
        values : str, array or mapping
            See `Tree` for their forms.
        skip_missing : bool
            Pass over missing values, which otherwise give NaN.
        on : {"nodes", "edges"}, optional
            Where the values stand. A column's name brings its own place; else, on nodes.

        Returns
        -------
        Subtrees
            It holds a copy of the values. Keep it, to keep its indexes.

        Raises
        ------
        InputError
            If the tree has no roots, or the values are not numbers, one for each node or edge.

        Notes
        -----
        O(n).

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 0, 1, 1])
        >>> tree.subtrees([5, 2, 9, 4, 1]).sum()
        array([21,  7,  9,  4,  1])
        """
        self._rooted("subtrees")
        on_edges = stand_on_edges(self._model, [values], on)
        column = values_of(self._model, values, on_edges)
        return Subtrees(subtrees.SubtreeValues([column], bool(skip_missing)))
