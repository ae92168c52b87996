"""NCBI's taxonomy dump: `nodes.dmp` alone, or a folder with `names.dmp` and `merged.dmp` too."""

import contextlib
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from treequery.errors import InputError, placed
from treequery.inputs.id_columns import in_kind
from treequery.io import files
from treequery.io.formats.table import Listing, from_listing, listed
from treequery.io.options import ReadOptions, Roles
from treequery.io.tables import reading
from treequery.io.tables.layouts import TAB_BAR_TAB, Layout
from treequery.io.tables.table import Table, is_empty
from treequery.limits import require_polars, require_room_for_text
from treequery.model.columns import Column
from treequery.model.forest import Forest
from treequery.model.model import Model


class _File(NamedTuple):
    name: str
    fields: tuple[str, ...]
    needed: int  # the first fields, which every row has
    texts: tuple[str, ...]  # the other fields are integers


NODES = _File(
    "nodes.dmp",
    (
        *("tax_id", "parent", "rank", "embl_code", "division_id", "inherited_div_flag"),
        *("genetic_code_id", "inherited_gc_flag", "mito_code_id", "inherited_mgc_flag"),
        *("genbank_hidden_flag", "hidden_subtree_root_flag", "comments"),
        *("plastid_genetic_code_id", "inherited_pgc_flag", "specified_species"),  # new_taxdump
        *("hydrogenosome_genetic_code_id", "inherited_hgc_flag"),
    ),
    needed=3,
    texts=("rank", "embl_code", "comments"),
)
NAMES = _File(
    "names.dmp",
    ("tax_id", "name", "unique_name", "name_class"),
    needed=4,
    texts=("name", "unique_name", "name_class"),
)
MERGED = _File("merged.dmp", ("old_tax_id", "new_tax_id"), needed=2, texts=())

_IS_SCIENTIFIC = pl.col("name_class") == "scientific name"


def _first_row(text: str) -> tuple[str, int]:
    """Its separator, and its count of cells."""
    line = text.lstrip().partition("\n")[0].rstrip()
    return TAB_BAR_TAB if TAB_BAR_TAB in line else "|", line.removesuffix("|").count("|") + 1


def _as_published(path: files.FilePath, file: _File) -> pl.DataFrame | None:
    """The rows of a file that is just as NCBI writes it, straight from Polars; else None."""
    require_room_for_text(Path(path).stat().st_size)
    schema: dict[str, type[pl.DataType]] = {}
    for field in file.fields:  # split at tabs, every second cell is a bar
        schema |= {field: pl.String if field in file.texts else pl.Int64, f"{field}|": pl.String}
    schema["surplus"] = pl.String
    last_needed = file.fields[file.needed - 1]
    is_whole = pl.col(last_needed).is_not_null() & (pl.col(f"{last_needed}|") == "|")
    is_whole &= pl.col("surplus").is_null()
    with contextlib.suppress(pl.exceptions.PolarsError), files.open_bytes(path) as stream:
        scan = pl.scan_csv(
            stream,
            separator="\t",
            quote_char=None,
            has_header=False,
            schema=schema,
            missing_columns="insert",
        )
        frame = scan.select(*file.fields, is_whole.fill_null(False).alias("")).collect()
        return frame.drop("") if len(frame) and frame[""].all() else None
    return None


def _rows(path: files.FilePath, file: _File, options: ReadOptions) -> Table:
    """The fields that the first row has, and any later ones that some row fills."""
    require_polars()
    separator, width = _first_row(files.opening(path, options.encoding))
    is_plain = not (files.is_gzip(path) or options.encoding or options.drop_duplicates)
    may_be_published = is_plain and separator == TAB_BAR_TAB and width <= len(file.fields)
    if may_be_published and (frame := _as_published(path, file)) is not None:
        rows = Table(frame, frame, lambda row: f"line {row + 1}", has_types=True)
    else:
        names = [*file.fields, *[""] * (width - len(file.fields))]
        layout = Layout(separator, names, quoted=False)
        texts = files.blocks(path, encoding=options.encoding)
        rows = reading.read_fixed(texts, lambda top: layout, file.needed, options)
    kept = [cells.name for at, cells in enumerate(rows.frame) if at < width or not is_empty(cells)]
    return rows.named({name: name for name in kept})


def _within(folder: files.FilePath, file: _File) -> Path | None:
    paths = (Path(folder, file.name), Path(folder, f"{file.name}.gz"))
    return next((path for path in paths if path.is_file()), None)


def _nodes_path(path: files.FilePath) -> files.FilePath:
    if not files.is_folder(path):
        return path
    if (nodes := _within(path, NODES)) is None:
        raise InputError(f"the folder has no {NODES.name}")
    return nodes


def listing(path: files.FilePath, roles: Roles, options: ReadOptions) -> Listing:
    path = _nodes_path(path)
    with placed(files.name_of(path)):
        rows = _rows(path, NODES, options)
    with placed(files.name_of(path), rows.name_row):
        return listed(rows, roles._replace(node="tax_id", parent="parent", length=None))


def _scientific_names(path: Path, forest: Forest, options: ReadOptions) -> pl.Series:
    """By row. Taxa that are not in the tree are passed over, since it may be an excerpt."""
    names = _rows(path, NAMES, options).frame.lazy()
    ids, texts = names.filter(_IS_SCIENTIFIC).select("tax_id", "name").collect()
    positions = forest.search_cells(ids)
    source = np.full(len(forest) + 1, -1, np.int32)  # by position, the row of its name
    source[positions] = np.arange(len(ids))
    chosen = source[positions]
    for row in np.flatnonzero((chosen != np.arange(len(ids))) & (positions > 0)).tolist():
        if (one := texts[row]) != (other := texts[int(chosen[row])]):
            raise InputError(f"{ids[row]} has two scientific names, {one!r} and {other!r}")
    return texts.gather(pl.Series(source[forest.position[1:]]).replace(-1, None))


def _with_retired(path: Path, forest: Forest, options: ReadOptions) -> Forest:
    if not files.opening(path, options.encoding):
        return forest
    rows = _rows(path, MERGED, options)
    with placed(path, rows.name_row):
        old, new = (
            in_kind(rows.frame[field], text=False).complete(f"the integer {field}")
            for field in MERGED.fields
        )
    return forest.with_retired(np.asarray(old), np.asarray(new))


def read(path: files.FilePath, roles: Roles, options: ReadOptions) -> Model:
    found = listing(path, roles, options)
    with placed(files.name_of(_nodes_path(path)), found.rows.name_row):
        model = from_listing(found, "dmp")
    if not files.is_folder(path):
        return model
    if names := _within(path, NAMES):
        with placed(names):
            column = Column(_scientific_names(names, model.forest, options))
        model = replace(model, columns=model.columns.extended({"name": column}))
    if merged := _within(path, MERGED):
        with placed(merged):
            model = replace(model, forest=_with_retired(merged, model.forest, options))
    return model
