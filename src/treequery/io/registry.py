"""The formats of tree files. To add one, write its file in `formats/` and list it here.

A format's module has `read(path, roles, options) -> Model`. It may have `write(model, path)`, and
if its files are rows, `listing(path, roles, options)`. It is imported when a file needs it.
"""

import contextlib
import importlib
import os
from collections.abc import Iterator
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

from treequery.errors import InputError, placed
from treequery.io import files
from treequery.io.options import (
    DATABASE,
    DATABASE_SUFFIXES,
    PARQUET,
    TEXT_SUFFIXES,
    TEXT_TABLE,
    WORKBOOK,
    ReadOptions,
    Roles,
)
from treequery.model.model import Model

if TYPE_CHECKING:
    from treequery.io.formats.table import Listing


class Format(NamedTuple):
    module: str
    suffixes: tuple[str, ...]
    options: tuple[str, ...]  # the fields of `ReadOptions` that apply
    has_own_ids: bool = False  # so the user names no columns for them
    is_written: bool = True
    openings: tuple[str, ...] = ()  # how its files start, in upper case, if that tells them apart

    def load(self) -> ModuleType:
        return importlib.import_module(f"treequery.io.formats.{self.module}")


_NEWICK = ("nwk", "newick", "tre", "tree", "treefile", "nhx", "nex", "nexus", "trees")
_NEWICK_OPENINGS = ("(", "[&", "#NEXUS")
_FIXED = ("encoding", "drop_duplicates")

FORMATS = (
    Format("table", TEXT_SUFFIXES, TEXT_TABLE),
    Format("table", ("xlsx",), WORKBOOK),
    Format("table", DATABASE_SUFFIXES, DATABASE, is_written=False, openings=("SQLITE FORMAT 3",)),
    Format("saved", ("parquet",), PARQUET, openings=("PAR1",)),
    Format("newick", _NEWICK, ("tree", "encoding"), has_own_ids=True, openings=_NEWICK_OPENINGS),
    Format("swc", ("swc",), (*_FIXED, "decimal"), has_own_ids=True),
    Format("taxdump", ("dmp", "taxdump"), _FIXED, has_own_ids=True, is_written=False),
)

_BY_SUFFIX = {suffix: format for format in FORMATS for suffix in format.suffixes}
_ADVICE = f"set format (--format) to one of {', '.join(_BY_SUFFIX)}"


def _stated_suffix(source: files.Source, options: ReadOptions) -> str | None:
    """The suffix of the format that the user, the name or a folder's files say, if any does."""
    if options.format is not None:
        suffix = str(options.format).lower().lstrip(".")
        if suffix not in _BY_SUFFIX:
            raise InputError(f"{options.format!r} is no format: {_ADVICE}")
        return suffix
    if files.is_folder(source):
        names = os.listdir(files.name_of(source))  # noqa: PTH208 (pathlib is slow to import)
        return "dmp" if {"nodes.dmp", "nodes.dmp.gz"} & set(names) else "parquet"
    suffix = files.suffix(source)
    return suffix if suffix in _BY_SUFFIX else None


def _suffix_by_opening(path: files.FilePath, encoding: str | None, otherwise: str | None) -> str:
    opening = files.opening(path, encoding).upper()
    for format in FORMATS:
        if opening.startswith(format.openings):
            return format.suffixes[0]
    if otherwise is None:
        raise InputError(f"the suffix names no format: {_ADVICE}")
    return otherwise


@contextlib.contextmanager
def _opened(
    source: files.Source, roles: Roles, options: ReadOptions
) -> Iterator[tuple[Format, files.FilePath, ReadOptions]]:
    """The format, a path that can be read more than once, and options that suit the format."""
    if not files.is_source(source):
        raise InputError(
            f"expected a path or an open file, not {type(source).__name__}; Tree.from_table takes"
            " a frame"
        )
    with placed(files.name_of(source)):
        suffix = _stated_suffix(source, options)
        with files.on_disk(source, options.encoding) as path:
            if suffix is None or (suffix == "txt" and not (options.format or roles.names_ids)):
                suffix = _suffix_by_opening(path, options.encoding, otherwise=suffix)
            format = _BY_SUFFIX[suffix]
            options.require_only(format.options, suffix)
            if format.has_own_ids and (roles.names_ids or roles.root is not None):
                raise InputError(f"a {format.module} file has its own ids and roots: name none")
            if roles.missing_parents is not None and not hasattr(format.load(), "listing"):
                raise InputError(f"missing_parents does not apply to a {format.module} file")
            yield format, path, options._replace(format=suffix)


def read(source: files.Source, roles: Roles, options: ReadOptions) -> Model:
    """The tree in a file. Errors name the file."""
    with _opened(source, roles, options) as (format, path, options):
        model: Model = format.load().read(path, roles, options)
        if format.has_own_ids and roles.length is not None:
            return model.with_length_column(str(roles.length))
        return model


def listing(source: files.Source, roles: Roles, options: ReadOptions) -> "Listing | Model":
    """The rows of a file that need not be a tree. A format without rows gives its tree."""
    with _opened(source, roles, options) as (format, path, options):
        module = format.load()
        has_rows = hasattr(module, "listing") and roles.paths is None
        found: Listing | Model = (module.listing if has_rows else module.read)(path, roles, options)
        return found


def applicable(source: files.Source, options: ReadOptions) -> ReadOptions:
    """Those of the options that may apply to this file, for options that serve several files."""
    suffix = _stated_suffix(source, options) or "txt"
    return options.only(_BY_SUFFIX[suffix].options)


def write(model: Model, path: files.FilePath) -> None:
    """In the format that the suffix names, or as Parquet if it names none."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a tree is saved to a path, not to a {type(path).__name__}")
    suffix = files.suffix(path)
    format = _BY_SUFFIX.get(suffix, _BY_SUFFIX["parquet"])
    if not format.is_written:
        written = ", ".join(f".{other.suffixes[0]}" for other in FORMATS if other.is_written)
        raise InputError(f"cannot write {path}: .{suffix} is only read. End it in one of {written}")
    format.load().write(model, path)
