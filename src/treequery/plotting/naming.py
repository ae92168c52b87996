"""What a picture calls each node."""

from typing import Any

import numpy as np

from treequery.api.types import Values
from treequery.inputs.cells import gaps, unboxed
from treequery.model.columns.stored import take_from_array
from treequery.model.invented import invented_ids, labels_of
from treequery.model.matching import cells_by_row
from treequery.model.model import Model
from treequery.plotting.pictures import wrapped
from treequery.runtime.types import Array


def cells_by_position(
    model: Model, given: Values, on_edges: bool, what: str
) -> tuple[Array, Array]:
    """Values of any type, in any form that per-node values take. Also where the gaps are."""
    forest = model.forest
    rows = forest.edge_row if on_edges else forest.row
    source = cells_by_row(model, given, on_edges, what)
    has_no_cell = (rows < 0) | (forest.depth == 0 if on_edges else False)
    has_no_cell[0] = True
    taken = take_from_array(unboxed(source), rows, has_no_cell)
    return taken.data, gaps(taken)


def as_text(value: Any) -> str:
    """A cell as a person would type it: whole numbers have no `.0`."""
    if isinstance(value, float | np.floating):
        return f"{value:.0f}" if value.is_integer() and abs(float(value)) < 1e16 else f"{value:.6g}"
    return str(value)


def names_of(model: Model, positions: Array, label_by: Values | None = None) -> list[str]:
    """The names of some nodes. One that has none, or only an invented id, gets empty text."""
    if label_by is not None:
        data, missing = cells_by_position(model, label_by, False, "names")
        return ["" if missing[at] else as_text(data[at]) for at in positions]
    rows = model.forest.row[positions]
    names = model.forest.ids.values[rows]
    if (labels := labels_of(model)) is not None:  # a label that is repeated is no id
        names = np.where(invented_ids(model)[rows], labels.take(rows).to_objects(), names)
    return [str(name) for name in names]


def name_in_a_sentence(model: Model, position: int) -> str:
    (name,) = names_of(model, np.array([position]))
    return wrapped(name, 1000) or "an unnamed node"
