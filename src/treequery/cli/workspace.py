"""What one run of a command works with: its tree, the files beside it, and its output."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from treequery.api.base import model_of
from treequery.api.reading import read
from treequery.api.tree import Tree
from treequery.cli.options import Amendments, TreeFile
from treequery.errors import InputError, TreeQueryError, placed, warn
from treequery.io import exporting, files, registry
from treequery.io.options import ReadOptions
from treequery.io.tables import writing
from treequery.model.forest import Found
from treequery.reports import choosing
from treequery.reports.columns import id_name
from treequery.reports.id_files import IdFile, are_nodes
from treequery.reports.tally import Tally
from treequery.reports.values import ValuesTable

_FOR_EVERY_FILE = ("encoding", "decimal")  # the other options of reading are for TREE alone


def protect(path: str, output: str) -> None:
    """Refuse to write over an input."""
    if output != "-" and Path(output).is_file() and files.is_same(path, output):
        raise InputError(f"{output} is an input of this command: write another file")


class Workspace:
    def __init__(self, file: TreeFile, amendments: Amendments, output: str) -> None:
        self.output = output
        self.tally = Tally()
        self.notes: list[str] = []  # for standard error, once the work is done
        self._file, self._amendments = file, amendments
        self._paths: list[str] = []
        self._values: ValuesTable | None = None
        given = {name: getattr(file, name) for name in _FOR_EVERY_FILE}
        given["skip_unknown"] = amendments.skip_unknown
        self._unused = {name for name, value in given.items() if value}
        self.tree = self._read_tree()
        self._amend_lengths()
        self._add_values()

    # The tree

    def _read_tree(self) -> Tree:
        file = self._file
        if file.length is not None and self._amendments.unit_lengths:
            raise InputError("give either --length or --unit-lengths")
        options = self._open(file.path, file.format)
        return read(**file._replace(encoding=options.encoding, decimal=options.decimal)._asdict())

    def _amend_lengths(self) -> None:
        fill, clip = self._amendments.fill_length, self._amendments.clip_negative
        if self._amendments.unit_lengths:
            self.tree = self.tree.with_lengths(None)
        if fill is None and not clip:
            return
        if model_of(self.tree).lengths is None:
            option = "--clip-negative" if clip else "--fill-length"
            warn(f"{option} changes nothing, since the tree has no lengths")
        else:
            self.tree = self.tree.with_lengths(fill_missing=fill, clip_negative=clip)

    def _add_values(self) -> None:
        path, key = self._amendments.values, self._amendments.values_id
        if path is not None:
            file = self.id_file(path)
            self._values = ValuesTable(self.tree, file._replace(column=key or file.column))
            self.tree = self._values.added_to(self.tree)
        elif key is not None:
            raise InputError("--values-id names a column of --values, which is not given")

    @property
    def lengths_chosen(self) -> bool:
        """A table says nothing of lengths until told, so that hops never pass for distances."""
        model = model_of(self.tree)
        is_table = model.origin.format == "table"
        return self._amendments.unit_lengths or model.lengths is not None or not is_table

    def require_lengths(self, *uses: str) -> None:
        if uses and not self.lengths_chosen:
            raise InputError(
                f"{uses[0]} uses lengths: give --length COLUMN, or --unit-lengths to count edges"
            )

    @contextlib.contextmanager
    def placing_errors(self) -> Iterator[None]:
        """An error that gives a row and no file is about a column of the tree, or of --values."""
        try:
            yield
        except TreeQueryError as error:
            if error.source is not None or error.place is None:
                raise
            if self._values is not None:
                self._values.raise_if_cause_of(error)
            with placed(files.name_of(self._file.path), lambda row: f"row {row + 1}"):
                raise

    # Other inputs

    def _open(self, path: str, format: str | None = None) -> ReadOptions:
        """Admit a file as an input, and return those of the shared options that apply to it."""
        protect(path, self.output)
        if path == "-" and path in self._paths:
            raise InputError("only one input can be standard input (-)")
        self._paths.append(path)
        shared = ReadOptions(format, encoding=self._file.encoding, decimal=self._file.decimal)
        options = registry.applicable(path, shared)
        self._unused -= {name for name in _FOR_EVERY_FILE if getattr(options, name)}
        return options

    def id_file(self, text: str) -> IdFile:
        """`FILE`, with `#SHEET` if it has several, and `:COLUMN` to name its column of ids."""
        path, sheet, column = _split(text)
        options = self._open(path)
        if sheet is not None:
            is_workbook = files.suffix(path) == "xlsx"
            options = (
                options._replace(sheet=sheet) if is_workbook else options._replace(layer=sheet)
            )
        self._unused.discard("skip_unknown")
        return IdFile(path, column, options, self._amendments.skip_unknown, self.tally)

    def routes_file(self, text: str) -> IdFile:
        file = self.id_file(text)
        if file.column is not None:
            raise InputError(f"name the columns of {file.name} with --from and --to")
        return file

    def nodes(self, text: str) -> Found:
        """The nodes that a NODES argument names."""
        if text in choosing.BY_WORD:
            return choosing.BY_WORD[text](self.tree)
        if not files.exists(_split(text)[0]):
            return choosing.described(self.tree, text)
        if are_nodes(self.tree, [text])[0]:
            raise InputError(
                f"{text!r} is both a file and a node: write ./{text} for the file, or"
                f" {id_name(self.tree)}={text} for the node"
            )
        return choosing.listed(self.tree, self.id_file(text))

    def nodes_if_given(self, text: str | None) -> Found | None:
        return None if text is None else self.nodes(text)

    def nodes_or_tips(self, text: str | None) -> Found | None:
        """Only a phylogeny's tips can be sampled, or need to be served."""
        if text is None and model_of(self.tree).origin.format == "newick":
            return choosing.tips(self.tree)
        return self.nodes_if_given(text)

    # Output

    def write(self, chunks: Iterable[pl.DataFrame]) -> None:
        writing.write(chunks, self.output)

    def save_tree(self) -> None:
        tree, suffix = self.tree, files.suffix(self.output)
        if self._amendments.unit_lengths and model_of(tree).lengths is None:
            tree = tree.with_lengths(tree.lengths)  # so that the file says it too
        if not suffix:
            exporting.write_table(model_of(tree), self.output)
            return
        tree.save(self.output)
        if not any(suffix in format.suffixes for format in registry.FORMATS):
            warn(f".{suffix} names no format, so {self.output} is written as Parquet")

    def closing_lines(self) -> list[str]:
        for name in sorted(self._unused):
            warn(f"--{name.replace('_', '-')} changes nothing: it applies to none of the files")
        return [*self.tally.lines(), *self.notes]


def _split(text: str) -> tuple[str, str | None, str | None]:
    """The path, the sheet and the column. A file that exists is taken whole, whatever its name."""
    before_colon, _, column = text.rpartition(":")
    for rest, named in ((text, None), (before_colon, column or None)):
        if files.exists(rest):
            return rest, None, named
    for rest, named in ((before_colon, column or None), (text, None)):
        path, _, sheet = rest.rpartition("#")
        if sheet and files.exists(path):
            return path, sheet, named
    return text, None, None
