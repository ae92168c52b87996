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
from treequery.io.tables.table import Table, filled_columns
from treequery.limits import require_polars, require_room_for_text
from treequery.model.columns import Column
from treequery.model.forest import Forest
from treequery.model.model import Model


class _File(NamedTuple):
    name: str
    fields: tuple[str, ...]
    needed: int  # the first fields, which every row has
    texts: tuple[str, ...]  # the other fields are integers
    only: tuple[str, str] | None = None  # a field and its cell, if other rows are not wanted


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
    only=("name_class", "scientific name"),
)
MERGED = _File("merged.dmp", ("old_tax_id", "new_tax_id"), needed=2, texts=())


def _first_row(text: str) -> tuple[str, int]:
    """Its separator, and its count of cells."""
    line = text.lstrip().partition("\n")[0].rstrip()
    return TAB_BAR_TAB if TAB_BAR_TAB in line else "|", line.removesuffix("|").count("|") + 1


def _is_wanted(file: _File) -> pl.Expr:
    return pl.lit(True) if file.only is None else pl.col(file.only[0]) == file.only[1]


def _as_published(path: files.FilePath, file: _File, width: int) -> pl.DataFrame | None:
    """The rows of a file that is just as NCBI writes it, straight from Polars; else None.

    It is several times quicker than the reader of any text table, which explains what is wrong.
    """
    require_room_for_text(Path(path).stat().st_size)
    fields, last_needed = file.fields[:width], file.fields[file.needed - 1]
    schema: dict[str, type[pl.DataType]] = {}
    for field in (*fields, "surplus"):  # split at tabs, every second cell is a bar
        schema |= {field: pl.String if field in file.texts else pl.Int64, f"{field}|": pl.String}
    is_odd = pl.any_horizontal(
        pl.col(last_needed).is_null(),
        pl.col(f"{last_needed}|").ne_missing("|"),
        pl.col("surplus").is_not_null(),
        pl.col("surplus|").is_not_null(),
    ).alias("is_odd")
    with contextlib.suppress(pl.exceptions.PolarsError), files.open_bytes(path) as stream:
        scan = pl.scan_csv(
            stream,
            separator="\t",
            quote_char=None,
            has_header=False,
            schema=schema,
            missing_columns="insert",
        )
        frame = scan.select(*fields, is_odd).filter(_is_wanted(file) | pl.col("is_odd")).collect()
        return None if frame["is_odd"].any() else frame.drop("is_odd")
    return None


def _rows(path: files.FilePath, file: _File, options: ReadOptions) -> Table:
    """With the fields that the first row has, and any later ones that some row fills."""
    require_polars()
    separator, width = _first_row(files.opening(path, options.encoding))
    is_plain = not (files.is_gzip(path) or options.encoding or options.drop_duplicates)
    is_usual = separator == TAB_BAR_TAB and file.needed <= width <= len(file.fields)
    if is_plain and is_usual and (frame := _as_published(path, file, width)) is not None:
        return Table(frame, frame, lambda row: f"line {row + 1}", has_types=True)
    layout = Layout(separator, [*file.fields, *[""] * (width - len(file.fields))], quoted=False)
    texts = files.blocks(path, encoding=options.encoding)
    rows = reading.read_fixed(texts, lambda top: layout, file.needed, options)
    if file.only is not None:
        rows = rows.take(rows.frame.select(_is_wanted(file)).to_series().arg_true())
    kept = {*rows.frame.columns[:width], *filled_columns(rows.frame)}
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
    frame = _rows(path, NAMES, options).frame
    ids, names = frame["tax_id"], frame["name"]
    if not forest.has_text_ids and ids.equals(pl.Series(forest.ids.values)):
        return names  # NCBI sorts both files by id
    positions, rows = forest.search_cells(ids), np.arange(len(ids))
    named_in = np.full(len(forest) + 1, -1)  # by position, the row of its name
    named_in[positions] = rows
    for row in np.flatnonzero((named_in[positions] != rows) & (positions > 0)).tolist():
        if (one := names[row]) != (other := names[int(named_in[positions[row]])]):
            raise InputError(f"{ids[row]} has two scientific names, {one!r} and {other!r}")
    return names.gather(pl.Series(named_in[forest.position[1:]]).replace(-1, None))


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
