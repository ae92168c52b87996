"""The families of questions, each a thin layer between the model and the kernels.

`from treequery.queries import x` loads x at its first use: a run pays only for its own work.
"""

from typing import TYPE_CHECKING

from treequery.runtime.lazy import modules_on_first_use

if not TYPE_CHECKING:
    __getattr__ = modules_on_first_use(__name__)
