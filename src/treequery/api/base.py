"""What all the families of `Tree`'s methods share: the model."""

from treequery.model.forest import Forest
from treequery.model.model import Model


class TreeBase:
    def __init__(self, model: Model) -> None:
        self._model = model

    def _rooted(self, what: str) -> Forest:
        self._model.forest.require_roots(what)
        return self._model.forest


def model_of(tree: TreeBase) -> Model:
    """A tree's immutable model, for the tables and pictures that describe one."""
    return tree._model
