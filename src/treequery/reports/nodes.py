"""A row of answers for each node."""

import polars as pl

from treequery.api.base import model_of
from treequery.inputs.cells import Cells
from treequery.model.forest import Found
from treequery.reports.asking import Questions
from treequery.reports.columns import ids_of, node_column, rows_of, side_by_side
from treequery.reports.tally import Tally


def node_table(questions: Questions, nodes: Found, tally: Tally) -> pl.DataFrame:
    tree = questions.tree

    def numbers(name: str) -> Cells:
        data, missing = model_of(tree).columns.numbers(node_column(tree, name))
        rows = rows_of(tree, nodes)
        return Cells(data[rows], None if missing is None else missing[rows])

    columns = questions.answer(nodes, None, numbers)
    tally.add_answers(questions.answers_among(columns))
    return side_by_side(ids_of(tree, nodes), columns)
