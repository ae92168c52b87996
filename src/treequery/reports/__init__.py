"""Tables of questions in, tables of answers out: the commands' work, without their options.

Each answer is one public call of `Tree`. Nodes travel as `Found` positions and come back as
`Unnamed` ones, so that no Python object is made for a row.

`from treequery.reports import x` loads x at its first use: a run pays only for its own work.
"""

from typing import TYPE_CHECKING

from treequery.runtime.lazy import modules_on_first_use

if not TYPE_CHECKING:
    __getattr__ = modules_on_first_use(__name__)
