import zipfile
from datetime import date

import openpyxl
import pytest

from coablate_flows.inputs.datasets.pair_files import read_pairs
from coablate_flows.inputs.sheets import SheetLayout, read_sheet
from support.calls import refusal

HEADER = ["Concept", "Trait"]


def save(tmp_path, hidden=(), **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "pairs.xlsx")
    return tmp_path / "pairs.xlsx"


def edit(path, *changes):
    """For what openpyxl cannot write."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    for old, new in changes:
        assert old in members["xl/worksheets/sheet2.xml"]
        members["xl/worksheets/sheet2.xml"] = members["xl/worksheets/sheet2.xml"].replace(old, new)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return path


def test_the_visible_sheet_with_the_header_is_read(tmp_path):
    rows = [["My survey", date(2024, 1, 1)], [], [None, *HEADER, "seen"]]
    rows += [[None, " LIMO\u0301N ", "is_green", date(2024, 1, 2)], [], [None, 747.0, "nan", True]]
    path = save(tmp_path, ["old"], notes=[["Read me"]], old=[HEADER, ["a", "b"]], data=rows)
    assert read_pairs(path) == [("limón", "green"), ("747", "nan")]


def test_formulas_give_their_saved_values_and_a_wrong_size_loses_no_row(tmp_path):
    path = save(tmp_path, data=[HEADER, ["frog", "=G1"], ["=G2", "=G2"], ["crow", "black"]])
    edit(
        path,
        ("><f>G1</f><v /", ' t="str"><f>G1</f><v>green</v'),
        ("><f>G2</f>", ' t="str"><f>G2</f>'),
        ('ref="A1:B4"', 'ref="A1:B2"'),
    )
    assert read_pairs(path) == [("frog", "green"), ("crow", "black")]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ([date(2024, 5, 1), "red"], "the concept is a date"),
        (["rumour", False], "the trait is a truth value"),
        (["frog", "#N/A"], "the trait is the spreadsheet's error #N/A"),
        (["=G1", "=G2"], "the concept is a formula without a saved value"),
        (["frog", "green\nbrown"], "the trait runs over several lines"),
        ([None, "green"], "the concept is missing"),
    ],
)
def test_a_cell_that_is_no_longer_what_was_typed_is_named(tmp_path, row, cause):
    _, message = refusal(read_pairs, save(tmp_path, data=[HEADER, ["crow", "black"], [], row]))
    assert f"pairs.xlsx, sheet 'data', line 4: {cause}" in message


def test_two_tables_are_ambiguous(tmp_path):
    path = save(tmp_path, colour=[HEADER, ["crow", "black"]], size=[HEADER, ["ant", "small"]])
    assert "each of the sheets 'colour', 'size'" in refusal(read_pairs, path)[1]


def test_damaged_and_other_files_are_named(tmp_path):
    path = save(tmp_path, data=[HEADER, ["crow", "black"]])
    whole = path.read_bytes()
    cut_sheet = edit(path, ("</sheetData>", "<row")).read_bytes()
    for content in (whole[:-100], cut_sheet, b"\xd0\xcf\x11\xe0 of Excel 97"):
        path.write_bytes(content)
        assert "pairs.xlsx is not a readable xlsx workbook" in refusal(read_pairs, path)[1]


@pytest.mark.parametrize(
    ("addition", "limit"),
    [
        (lambda: " " * 30_000_000, "30 MB when unpacked"),
        (lambda: "<a>" * 2_000_000, "2,000,000 XML tags"),
        (lambda: "".join(f'<row r="{n}"><c r="XFD{n}"/></row>' for n in range(3, 130)), "cells"),
    ],
)
def test_a_small_file_cannot_expand_without_limit(tmp_path, addition, limit):
    path = save(tmp_path, data=[HEADER, ["crow", "black"]])
    edit(path, ("</sheetData>", addition() + "</sheetData>"))
    assert path.stat().st_size < 100_000
    assert limit in refusal(read_pairs, path)[1]


def test_a_layout_may_let_a_table_go_without_its_header(tmp_path):
    layout = SheetLayout({"a": ("a",), "b": ("b",)}, starts_table=lambda cells: len(cells) == 2)
    (tmp_path / "t.csv").write_text("Title\n\nx;y\nz;w\n")
    for path in (tmp_path / "t.csv", save(tmp_path, data=[["Title"], [], ["x", "y"], ["z", "w"]])):
        sheet = read_sheet(path, layout)
        assert sheet.rows == [(3, {"a": "x", "b": "y"}), (4, {"a": "z", "b": "w"})]
        assert sheet.above_header == [(1, {"a": "title", "b": ""})]
