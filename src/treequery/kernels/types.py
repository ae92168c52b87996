"""The kinds of array that kernels share. All numbers for nodes are int32."""

from typing import Annotated, TypeAlias

from treequery.runtime.types import Array, Int32s, OneOf

Rows: TypeAlias = Int32s  # indexes into `tree.nodes`, or into an edge list; from 0
Vertices: TypeAlias = Int32s  # rows + 1, before there is a preorder; 0 is the virtual node
Positions: TypeAlias = Int32s  # places in preorder, from 1; 0 is the virtual node

NUMBER = OneOf("int64", "float64")  # users' values
Numbers: TypeAlias = Annotated[Array, NUMBER]

LENGTH = OneOf("int32", "int64", "float64")  # lengths, once they are checked for coverage
Lengths: TypeAlias = Annotated[Array, LENGTH]
Length: TypeAlias = Annotated[float, LENGTH]
