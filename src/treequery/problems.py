"""The three contest problems: a few lines each over the public API, and their input."""

from typing import IO

import numpy as np

from treequery.api.tree import Tree
from treequery.errors import InputError
from treequery.io.contest import Numbers, write_lines
from treequery.runtime.types import Array


def _tree(edges: Array) -> Tree:
    """Nodes are numbered from 1, and `edges` has a row for each."""
    return Tree.from_edges(edges[:, 0], edges[:, 1], root=1)


def climb(values: Array, edges: Array, queries: Array) -> Array:
    rises: Array = _tree(edges).along(values).max_rise(queries[:, 0], steps=queries[:, 1] - 1)
    return rises


def merchant(prices: Array, edges: Array, queries: Array) -> Array:
    profits: Array = _tree(edges).along(prices).max_rise(queries[:, 0], queries[:, 1])
    return profits


def hotels(_: Array, edges: Array, queries: Array) -> Array:
    return np.asarray(_tree(edges).covering_radius(queries))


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
