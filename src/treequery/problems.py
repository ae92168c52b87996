"""The three contest problems: a few lines each, and their input.

They call what `Tree`'s methods call, and import only that, since a small input is solved in less
time than all of `Tree` takes to load.
"""

from typing import IO

import numpy as np

from treequery.errors import InputError
from treequery.io.contest import Numbers, write_lines
from treequery.model import building
from treequery.model.model import Model
from treequery.queries import radii, routes
from treequery.queries.batch import RAISE
from treequery.queries.values import values_of
from treequery.runtime.types import Array


def _tree(edges: Array) -> Model:
    """Nodes are numbered from 1, and `edges` has a row for each."""
    return Model(building.from_edges(edges[:, 0], edges[:, 1], root=1))


def _max_rise(values: Array, edges: Array, u: Array, v: Array | None, steps: Array | None) -> Array:
    """As `Tree.along(values).max_rise(u, v, steps=steps)`."""
    along = routes.RouteValues([values_of(_tree(edges), values, on_edges=False)])
    return np.asarray(along.ask("max_rise", u, v, steps, False, RAISE))


def climb(values: Array, edges: Array, queries: Array) -> Array:
    return _max_rise(values, edges, queries[:, 0], None, steps=queries[:, 1] - 1)


def merchant(prices: Array, edges: Array, queries: Array) -> Array:
    return _max_rise(prices, edges, queries[:, 0], queries[:, 1], steps=None)


def hotels(_: Array, edges: Array, queries: Array) -> Array:
    """As `Tree.covering_radius(queries)`."""
    return np.asarray(radii.covering_radius(_tree(edges), queries, None, False, RAISE))


PROBLEMS = {"climb": climb, "merchant": merchant, "hotels": hotels}


def read_input(problem: str, numbers: Numbers) -> tuple[Array, Array, Array]:
    """The values, the edges and the queries."""
    n = numbers.count("the count of nodes", least=1)
    values = numbers.take(0 if problem == "hotels" else n, f"the values of {n:,} nodes")
    edges = numbers.take(2 * (n - 1), f"the edges between {n:,} nodes")
    numbers.require_range(edges, "the end of an edge", 1, n)
    q = numbers.count("the count of queries", least=0)
    queries = numbers.take(2 * q, f"{q:,} queries")
    numbers.require_range(queries[:: 2 if problem == "climb" else 1], "a query's node", 1, n)
    if problem == "climb":
        numbers.require_range(queries[1::2], "a query's k", 1)
    numbers.finish()
    return values, edges.reshape(-1, 2), queries.reshape(-1, 2)


def solve(problem: str, content: bytes | bytearray, out: IO[bytes]) -> None:
    """Write all the answers, or raise before writing any."""
    numbers = Numbers(content)
    values, edges, queries = read_input(problem, numbers)
    try:
        answers = PROBLEMS[problem](values, edges, queries)
    except InputError as error:
        if error.row is None:
            raise
        raise numbers.refuse(
            f"the edges are not a tree: {error.args[0]}", edges, error.row
        ) from None
    write_lines(np.asarray(answers), out)
