"""The sites near each node, as a long table that is made and written a chunk at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from treequery.api.base import model_of
from treequery.api.neighbours import Among
from treequery.api.tree import Tree
from treequery.io.tables.table import ROWS_PER_CHUNK
from treequery.model.columns import to_series
from treequery.model.forest import Found
from treequery.queries import within
from treequery.queries.batch import UNNAMED
from treequery.queries.coverage import coverage_of
from treequery.queries.cutoffs import limits
from treequery.reports.columns import answer_column, ids_of, side_by_side
from treequery.reports.tally import Tally
from treequery.runtime import progress

_WORK = "finding neighbours"


class Search(NamedTuple):
    """Each table has the columns node, `site` and `distance`, with a node's nearest site first."""

    tree: Tree
    sites: Found
    among: Among
    exclude_self: bool

    def nearest(self, nodes: Found, k: int | None, tally: Tally) -> Iterator[pl.DataFrame]:
        """`k` rows for each node, or one. A row is empty where too few sites are in reach."""
        for table in self._nearest(nodes, k):
            tally.add_answers(table.get_columns()[1:])
            yield table

    def within(self, nodes: Found, radius: float, k: int | None) -> Iterator[pl.DataFrame]:
        """A row for each site within the radius, or for the `k` nearest of those."""
        if k is None:
            yield from self._all_within(nodes, radius)
            return
        limit = limits(coverage_of(model_of(self.tree)), radius, "radius").item()
        for table in self._nearest(nodes, min(k, max(len(self.sites.found), 1))):
            yield table.filter(table["distance"] <= limit)

    def _nearest(self, nodes: Found, k: int | None) -> Iterator[pl.DataFrame]:
        rows_each = 1 if k is None else max(k, 1)
        count, step = max(len(nodes.found), 1), max(ROWS_PER_CHUNK // rows_each, 1)
        for start in range(0, count, step):
            progress.report(_WORK, start / count)
            some = nodes.found[start : start + step]
            site, distance = self.tree.nearest_site(
                self.sites, Found(some), self.among, k, self.exclude_self, default=UNNAMED
            )
            columns = [
                answer_column(self.tree, "site", site),
                answer_column(self.tree, "distance", distance),
            ]
            yield side_by_side(ids_of(self.tree, Found(np.repeat(some, rows_each))), columns)
        progress.report(_WORK, 1)

    def _all_within(self, nodes: Found, radius: float) -> Iterator[pl.DataFrame]:
        if not len(nodes.found):
            yield from self._nearest(nodes, None)  # a header alone
        pieces = within.pieces(model_of(self.tree), nodes, radius, self.sites, self.among)
        for query, site, distance in pieces:
            if len(query):
                progress.report(_WORK, query[-1] / len(nodes.found))
            node = nodes.found[query]
            kept = node != site if self.exclude_self else slice(None)
            columns = [
                ids_of(self.tree, Found(site[kept])).alias("site"),
                to_series("distance", distance[kept]),
            ]
            yield side_by_side(ids_of(self.tree, Found(node[kept])), columns)
        progress.report(_WORK, 1)
