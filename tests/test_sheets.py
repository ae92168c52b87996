"""Trees in Excel workbooks."""

import zipfile

import numpy as np
import pytest
import xlsxwriter

import treequery as tq

NAMES = {"node": "id", "parent": "parent"}
HEADER = ["id", "parent", "km"]


@pytest.fixture
def book(tmp_path):
    """Write sheets of rows. A cell that is a function writes itself; `hidden` is hidden."""

    def book(**sheets):
        with xlsxwriter.Workbook(tmp_path / "t.xlsx") as workbook:
            for name, rows in sheets.items():
                sheet = workbook.add_worksheet(name)
                sheet.hide() if name == "hidden" else sheet.activate()
                for row, cells in enumerate(rows):
                    for column, cell in enumerate(cells):
                        cell(sheet, row, column) if callable(cell) else sheet.write(
                            row, column, cell
                        )
        return tmp_path / "t.xlsx"

    return book


def formula(result):
    return lambda sheet, row, column: sheet.write_formula(row, column, "=Z9", None, result)


def test_a_table_anywhere_in_a_workbook(book):
    rows = [["A title"], [], HEADER, [1], [], [2, 1, 1.5], [3, formula(2), 0.25]]
    path = book(notes=[["About"]], empty=[], tree=[[None, *row] for row in rows])
    tree = tq.read(path, **NAMES, length="km")
    assert (tree.nodes.tolist(), tree.distance(3, 1), tree.columns) == ([1, 2, 3], 1.75, ["km"])


def test_every_digit_is_kept(book):
    path = book(a=[HEADER, ["007", None, 0], [123456789012345, "007", 1.23456789e-11]])
    tree = tq.read(path, **NAMES, length="km")
    assert tree.distance("123456789012345", "007") == 1.23456789e-11


@pytest.mark.parametrize("top", [123456789012345678, 2**59])
def test_long_text_ids_are_exact(book, top):
    tree = tq.read(book(a=[HEADER, [str(top)], [str(top + 1), str(top)]]), **NAMES)
    assert tree.parent(top + 1) == top


@pytest.mark.parametrize("other", [1, "a"])
def test_long_ids_that_are_numbers_are_refused(book, other):
    with pytest.raises(tq.InputError, match=r"2\^53"):
        tq.read(book(a=[HEADER, [other], [123456789012345678, other]]), **NAMES)


def merged(sheet, row, column):
    sheet.merge_range(row - 1, column, row, column, 1)


@pytest.mark.parametrize(
    ("cell", "problem"),
    [(formula("#REF!"), "#REF!"), (formula(""), "no saved result"), (merged, "merged")],
)
def test_a_cell_that_only_looks_empty_is_named(book, cell, problem):
    path = book(a=[[None, *row] for row in [HEADER, [1], [2, 1], [3, cell]]])
    with pytest.raises(tq.InputError, match=f"cell C4 of the sheet 'a'.*{problem}"):
        tq.read(path, **NAMES, missing_parents="ignore")
    tree = tq.read(book(a=[HEADER, [1], [2, 1], [3, 1, cell]]), **NAMES)
    assert len(tree) == 3
    with pytest.raises(tq.InputError, match=f"cell C4.*{problem}"):
        tree["km"]


def test_a_last_row_of_formulas_with_no_results_is_not_lost(book):
    with pytest.raises(tq.InputError, match=r"cell A3.*no saved result"):
        tq.read(book(a=[HEADER, [1], [formula(""), formula("")]]), **NAMES)


def test_not_available_is_a_missing_number_and_no_root_mark(book):
    tree = tq.read(book(a=[HEADER, [1, None, 2], [2, 1, formula("#N/A")]]), **NAMES)
    assert np.array_equal(tree["km"], [2, np.nan], equal_nan=True)
    with pytest.raises(tq.InputError, match=r"row 3 of the sheet 'a'.*#N/A"):
        tq.read(book(a=[HEADER, [1], [2, formula("#N/A")]]), **NAMES)


def test_a_formula_whose_result_is_empty_text_is_empty(book, tmp_path):
    with (
        zipfile.ZipFile(book(a=[HEADER, [1, formula("?")], [2, 1]])) as old,
        zipfile.ZipFile(tmp_path / "new.xlsx", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"<v>?</v>", b"<v></v>"))
    assert tq.read(tmp_path / "new.xlsx", **NAMES).roots.tolist() == [1]


def test_which_sheet_is_read(book):
    path = book(hidden=[HEADER, [1]], shown=[HEADER, [2]])
    chosen = [
        tq.read(path, **NAMES, sheet=sheet).nodes[0] for sheet in (None, "hidden", 0, "SHOWN")
    ]
    assert chosen == [2, 1, 1, 2]
    with pytest.raises(tq.InputError, match="no sheet 2; the sheets are: 'hidden', 'shown'"):
        tq.read(path, **NAMES, sheet=2)
    with pytest.raises(tq.InputError, match=r"several.*'a', 'b'.*sheet="):
        tq.read(book(a=[HEADER, [1]], b=[HEADER, [2]]), **NAMES)
    with pytest.raises(tq.InputError, match=r"only hidden.*sheet="):
        tq.read(book(hidden=[HEADER, [1]], notes=[["About"]]), **NAMES)


def test_decimal_applies_only_to_text_cells(book):
    path = book(a=[HEADER, [1, None, 1.125], [2, 1, "1.125"], [3, 1, "0,5"]])
    assert tq.read(path, **NAMES, decimal=",")["km"].tolist() == [1.125, 1125, 0.5]
    with pytest.raises(tq.InputError, match="decimals or thousands"):
        tq.read(book(a=[HEADER, [1, None, 1.125], [2, 1, "0,5"]]), **NAMES, length="km")
