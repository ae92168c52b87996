"""The method of `Tree` that chooses sites."""

from typing import Literal, overload

from treequery.api.base import TreeBase
from treequery.api.types import Count, Node, Nodes, Values
from treequery.errors import InputError
from treequery.inputs.cells import step_counts
from treequery.queries import coverage, least_sum, placement
from treequery.queries.results import LeastSum, Placement


def _site_count(k: object) -> int:
    count = step_counts(k, "k")
    if count.ndim:
        raise InputError("k must be a single number")
    return int(count)


class Placing(TreeBase):
    @overload
    def place_sites(
        self,
        k: Count | None = ...,
        radius: float | None = ...,
        candidates: Node | Nodes | None = ...,
        targets: Node | Nodes | None = ...,
        existing: Node | Nodes | None = ...,
        *,
        objective: Literal["radius"] = ...,
        among: Literal["all", "ancestors"] = ...,
    ) -> Placement: ...
    @overload
    def place_sites(
        self,
        k: Count,
        radius: None = ...,
        candidates: Node | Nodes | None = ...,
        targets: Node | Nodes | None = ...,
        existing: Node | Nodes | None = ...,
        *,
        objective: Literal["sum"],
        weights: Values | None = ...,
    ) -> LeastSum: ...
    def place_sites(
        self,
        k: Count | None = None,
        radius: float | None = None,
        candidates: Node | Nodes | None = None,
        targets: Node | Nodes | None = None,
        existing: Node | Nodes | None = None,
        *,
        objective: Literal["radius", "sum"] = "radius",
        weights: Values | None = None,
        among: Literal["all", "ancestors"] = "all",
    ) -> Placement | LeastSum:
        """The best places for new sites, where each target uses its nearest site. Exact.

        Parameters
        ----------
        k : int, optional
            The most new sites.
        radius : number, optional
            In place of `k`: find the fewest new sites that serve every target within it.
        candidates, targets : array of ids, optional
            Where a new site may go, and who is to be served. By default, all nodes.
        existing : array of ids, optional
            Sites that are there already. They do not count toward `k`.
        objective : {"radius", "sum"}
            What to make least: the largest distance from a target to its site, or their sum.
        weights : per-node values, optional
            For ``"sum"``: what each target's distance is multiplied by. None may be negative.
        among : {"all", "ancestors"}
            For ``"radius"``: with ``"ancestors"``, a site serves only itself and what is below it.

        Returns
        -------
        Placement or LeastSum
            ``(sites, radius)``, or for ``"sum"``, ``(sites, total)``. Only new sites are listed.

        Raises
        ------
        NoAnswerError
            If no choice of sites serves every target.
        InputError
            If a length is missing or negative, or a target's weight is.
        TooLargeError
            For ``"sum"``, if `k` is over 2,000 or the nodes times `k` are over 10^8.
        RangeError
            For ``"sum"``, if a total of integers reaches 2^51.

        Notes
        -----
        O(n) for a `radius`, and a few dozen such passes for `k`. The least sum takes about O(nk),
        though a deep tree whose side branches all compete for sites can take O(n^2).

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 1, 2, 3])
        >>> tree.place_sites(1)
        Placement(sites=array([2]), radius=2)
        >>> tree.place_sites(1, among="ancestors")
        Placement(sites=array([0]), radius=4)
        >>> tree.place_sites(1, objective="sum", weights=[1, 1, 1, 1, 9])
        LeastSum(sites=array([4]), total=10)
        """
        if not isinstance(objective, str) or objective not in ("radius", "sum"):
            raise InputError(f'objective must be "radius" or "sum", not {objective!r}')
        if not isinstance(among, str) or among not in ("all", "ancestors"):
            raise InputError(f'among must be "all" or "ancestors", not {among!r}')
        if objective == "sum":
            if k is None or radius is not None:
                raise InputError('the objective "sum" needs k, and takes no radius')
            if among != "all":
                raise InputError('among="ancestors" works only with the objective "radius"')
            count = _site_count(k)
            return least_sum.place_sites(self._model, count, candidates, targets, existing, weights)
        if weights is not None:
            raise InputError(
                'weights count only in a sum: give objective="sum" (--objective sum on the command'
                " line)"
            )
        if (k is None) == (radius is None):
            raise InputError("give either k or radius")
        if among == "ancestors":
            self._rooted("a site among ancestors")
        return placement.place_sites(
            coverage.coverage_of(self._model),
            None if k is None else _site_count(k),
            radius,
            candidates,
            targets,
            existing,
            serves_upward=among == "all",
        )
