"""The methods of `Tree` that make another tree of it."""

from treequery.api.base import TreeBase


class Deriving(TreeBase):
    pass
