"""What all the families of `Tree`'s methods share: the model."""

from treequery.errors import InputError
from treequery.model.forest import Forest
from treequery.model.model import Model

_ADVICE = "get one from treequery.read, or from a method such as Tree.from_table"


class TreeBase:
    def __init__(self, model: Model) -> None:
        if not isinstance(model, Model):
            raise InputError(f"a Tree is not made by calling its class: {_ADVICE}")
        self._model = model

    def _rooted(self, what: str) -> Forest:
        self._model.forest.require_roots(what)
        return self._model.forest


def model_of(tree: TreeBase) -> Model:
    """A tree's immutable model, for the tables and pictures that describe one."""
    if not isinstance(tree, TreeBase):
        raise InputError(f"expected a Tree, not {type(tree).__name__}: {_ADVICE}")
    return tree._model
