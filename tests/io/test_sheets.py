import datetime
import zipfile

import openpyxl
import pytest
from odf import table as ods
from odf.opendocument import OpenDocumentSpreadsheet
from odf.text import P
from openpyxl.chart import BarChart
from openpyxl.styles import Font

from fastnb import read_table
from fastnb.io import packing

ROWS = [["x", "y"], *([i, "ab"[i % 2]] for i in range(300))]
COLUMNS = {"x": list(range(300)), "y": list("ab" * 150)}


def xlsx(path, cells=None):
    """ROWS, and other cells by their row and column."""
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    for (row, column), value in (cells or {}).items():
        book.active.cell(row, column, value).font = Font(bold=True)
    book.save(path)
    return path


def opendocument(path, cells):
    sheet, last = ods.Table(name="Sheet"), len(ROWS)

    def add_row(values, n_skipped=0):
        sheet.addElement(row := ods.TableRow())
        if n_skipped:
            row.addElement(ods.TableCell(numbercolumnsrepeated=n_skipped))
        for value in values:
            row.addElement(cell := ods.TableCell(valuetype="string"))
            cell.addElement(P(text=str(value)))

    for values in ROWS:
        add_row(values)
    for (row, column), value in cells.items():
        sheet.addElement(gap := ods.TableRow(numberrowsrepeated=row - last - 1))
        gap.addElement(ods.TableCell(numbercolumnsrepeated=1024))
        add_row([value or ""], column - 1)
        last = row
    (book := OpenDocumentSpreadsheet()).spreadsheet.addElement(sheet)
    book.save(str(path))
    return path


def two_tabs(path):
    book = openpyxl.Workbook()
    book.active.title = "Notes"
    for row in (["note"], ["hello"]):
        book.active.append(row)
    data = book.create_sheet("Data")
    for row in (["Loans of May"], [], ["n", "ok", "day"], [1, True, datetime.date(2024, 5, 31)]):
        data.append(row)
    data.append([2, False, datetime.datetime(2024, 6, 1, 9, 30)])
    book.save(path)
    return path


@pytest.mark.parametrize("sheet", ["data", 2])
def test_a_sheet_with_a_title(tmp_path, sheet):
    with pytest.warns(UserWarning, match="line 1: 'Loans of May,,' is skipped as a title"):
        table = read_table(two_tabs(tmp_path / "a.xlsx"), sheet=sheet)
    days = ["2024-05-31", "2024-06-01 09:30:00"]
    assert table.to_pydict() == {"n": [1, 2], "ok": ["TRUE", "FALSE"], "day": days}


def test_which_sheet_is_read_is_told(tmp_path):
    path = two_tabs(tmp_path / "a.xlsx")
    with pytest.warns(UserWarning, match="first sheet, 'Notes', is read.*'Data'"):
        assert read_table(path).to_pydict() == {"note": ["hello"]}
    with pytest.raises(ValueError, match=r"no sheet 'x'. Its sheets are \['Notes', 'Data'\]"):
        read_table(path, sheet="x")


@pytest.mark.filterwarnings("error")
def test_charts_and_empty_sheets_are_passed_over(tmp_path):
    book = openpyxl.load_workbook(path := xlsx(tmp_path / "a.xlsx"))
    book.create_sheet("Cover", 0)["B2"] = " "
    book.create_chartsheet("Plot", 0).add_chart(BarChart())
    book.save(path)
    assert read_table(path).to_pydict() == COLUMNS
    with pytest.raises(ValueError, match="'Plot' is a chart"):
        read_table(path, sheet=1)
    with pytest.raises(ValueError, match=r"no cells in \['Cover'\]"):
        read_table(path, sheet=2)


# Each of these rectangles is past the limit of cells, so it can't have been filled in.
@pytest.mark.parametrize("write", [xlsx, opendocument])
@pytest.mark.parametrize("place", [(1_000_000, 51), (1_048_576, 16_384)], ids=str)
def test_a_far_space_costs_nothing(tmp_path, write, place):
    path = write(tmp_path / "a", {(9000, 9000): None, place: " "})
    assert read_table(path).to_pydict() == COLUMNS


@pytest.mark.parametrize("write", [xlsx, opendocument])
def test_far_cells_keep_their_places(tmp_path, write):
    table = read_table(write(tmp_path / "a", {(5000, 49): "note", (90_000, 1): 7}))
    assert table.column_names == ["x", "y", "column49"]
    assert table[-2:].to_pydict() == {"x": [None, 7], "y": [None] * 2, "column49": ["note", None]}
    with pytest.raises(ValueError, match=r"line 90000: column 'x' .* 'Total'"):
        read_table(write(tmp_path / "a", {(5000, 999): " ", (90_000, 1): "Total"}))


def test_cells_that_state_no_place_are_not_moved(tmp_path):
    with (
        zipfile.ZipFile(xlsx(tmp_path / "a", {(30_000, 50): " "})) as placed,
        zipfile.ZipFile(tmp_path / "b", "w") as archive,
    ):
        for name in placed.namelist():
            archive.writestr(name, placed.read(name).replace(b'<c r="B2"', b"<c"))
    assert read_table(tmp_path / "b").to_pydict() == COLUMNS


def test_a_sheet_past_the_limits_is_refused(tmp_path, monkeypatch):
    path = xlsx(tmp_path / "a", {(400 + i, 3 + i): 1 for i in range(16_000)})
    with pytest.raises(ValueError, match="limit"):
        read_table(path)
    monkeypatch.setattr(packing, "MOST_WORKBOOK_BYTES", 1000)
    with pytest.raises(ValueError, match="unpacks to over the limit"):
        read_table(path)
