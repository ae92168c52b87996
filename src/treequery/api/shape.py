"""The methods of `Tree` about the shape below a node, and the lineage above it."""

from treequery.api.base import TreeBase


class Shape(TreeBase):
    pass
