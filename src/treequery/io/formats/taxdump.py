"""NCBI's taxonomy dump."""

from treequery.errors import placed
from treequery.io import files
from treequery.io.formats.table import from_rows
from treequery.io.options import ReadOptions, Roles
from treequery.io.tables import reading
from treequery.io.tables.delimited import Layout
from treequery.model.model import Model

DMP = Layout(
    "|",
    (
        *("tax_id", "parent", "rank", "embl_code", "division_id", "inherited_div_flag"),
        *("genetic_code_id", "inherited_gc_flag", "mito_code_id", "inherited_mgc_flag"),
        *("genbank_hidden_flag", "hidden_subtree_root_flag", "comments"),
    ),
    quoted=False,
)


def read(path: files.FilePath, roles: Roles, options: ReadOptions) -> Model:
    rows = reading.read_fixed(path, DMP, 3)
    with placed(files.name_of(path), rows.name_row):
        return from_rows(rows, Roles("tax_id", "parent"), "dmp")
