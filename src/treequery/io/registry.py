"""The formats of tree files. To add one, write its file in `formats/` and list it here.

A format's module has `read(path, roles, options) -> Model`, and perhaps `write(model, path)`.
It is imported when a file needs it.
"""

import importlib
from types import ModuleType
from typing import NamedTuple

from treequery.errors import InputError, placed
from treequery.io import files
from treequery.io.options import ReadOptions, Roles
from treequery.model.model import Model


class Format(NamedTuple):
    module: str
    suffixes: tuple[str, ...]
    has_own_ids: bool = False  # so the user names no columns for them

    def load(self) -> ModuleType:
        return importlib.import_module(f"treequery.io.formats.{self.module}")


FORMATS = (
    Format("table", ("csv", "tsv", "txt", "xlsx")),
    Format("saved", ("parquet",)),
    Format("newick", ("nwk", "newick", "tre", "tree", "treefile"), has_own_ids=True),
    Format("swc", ("swc",), has_own_ids=True),
    Format("taxdump", ("dmp",), has_own_ids=True),
)

_BY_SUFFIX = {suffix: format for format in FORMATS for suffix in format.suffixes}


def _suffix_of(path: files.FilePath, chosen: str | None) -> str:
    name = files.suffix(path) if chosen is None else str(chosen).lower().lstrip(".")
    if name not in _BY_SUFFIX:
        problem = "the suffix names no format" if chosen is None else f"{chosen!r} is no format"
        raise InputError(f"{problem}: set format (--format) to one of {', '.join(_BY_SUFFIX)}")
    return name


def read(path: files.FilePath, roles: Roles, options: ReadOptions) -> Model:
    """The tree in a file. Errors name the file."""
    with placed(files.name_of(path)):
        suffix = _suffix_of(path, options.format)
        format = _BY_SUFFIX[suffix]
        if options.tree is not None and format.module != "newick":
            raise InputError("tree picks one tree of a Newick file, and this is not one")
        if format.has_own_ids and (roles.names_ids or roles.root is not None):
            raise InputError(f"a {format.module} file has its own ids and roots: name none")
        model: Model = format.load().read(path, roles, options._replace(format=suffix))
        if format.has_own_ids and roles.length is not None:
            return model.with_length_column(str(roles.length))
        return model


def write(model: Model, path: files.FilePath) -> None:
    _BY_SUFFIX["parquet"].load().write(model, path)
