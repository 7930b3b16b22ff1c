import bz2
import datetime
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from formats import WRITERS

from fastnb import read_table
from fastnb.io import packing, sheets
from fastnb.io.reader import FileError

TABLE = pd.DataFrame({"x": [i / 4 for i in range(60)], "code": ["007", "é,1", None] * 20})


@pytest.mark.parametrize("form", WRITERS)
def test_a_table_comes_back(tmp_path, form):
    WRITERS[form](TABLE, tmp_path / "a")
    assert read_table(tmp_path / "a").to_pydict() == pa.table(TABLE).to_pydict()


@pytest.mark.parametrize("form", sorted(WRITERS.keys() - {"csv", "utf-16", "json-lines"}))
def test_a_cut_file_is_refused(tmp_path, form):
    WRITERS[form](TABLE, path := tmp_path / "a")
    file = path / "part-1.parquet" if form == "parts" else path
    file.write_bytes(file.read_bytes()[:-30])
    with pytest.raises(FileError):
        read_table(path)


def test_a_folder_named_column_equals_value_gives_that_column(tmp_path):
    TABLE.assign(y=["a", "b"] * 30).to_parquet(tmp_path / "z=1", partition_cols=["y"])
    table = read_table(tmp_path / "z=1")
    assert table.column_names == ["x", "code", "y"]
    assert table["y"].to_pylist() == ["a"] * 30 + ["b"] * 30


def workbook(path, cells=()):
    book = openpyxl.Workbook()
    book.active.title = "Notes"
    for row in (["note"], ["hello"]):
        book.active.append(row)
    data = book.create_sheet("Data")
    for row in (["Loans of May"], [], ["n", "ok", "day"], [1, True, datetime.date(2024, 5, 31)]):
        data.append(row)
    data.append([2, False, datetime.datetime(2024, 6, 1, 9, 30)])
    for place in cells:
        data[place] = "far"
    book.save(path)
    return path


@pytest.mark.parametrize("sheet", ["data", 2])
def test_a_sheet_with_a_title(tmp_path, sheet):
    with pytest.warns(UserWarning, match="line 1: 'Loans of May,,' is skipped as a title"):
        table = read_table(workbook(tmp_path / "a.xlsx"), sheet=sheet)
    days = ["2024-05-31", "2024-06-01 09:30:00"]
    assert table.to_pydict() == {"n": [1, 2], "ok": ["TRUE", "FALSE"], "day": days}


def test_which_sheet_is_read_is_told(tmp_path):
    path = workbook(tmp_path / "a.xlsx")
    with pytest.warns(UserWarning, match="first sheet, 'Notes', is read.*'Data'"):
        assert read_table(path).to_pydict() == {"note": ["hello"]}
    with pytest.raises(FileError, match=r"no sheet 'x'. Its sheets are \['Notes', 'Data'\]"):
        read_table(path, sheet="x")


def test_a_sheet_past_the_limits_is_refused(tmp_path, monkeypatch):
    path = workbook(tmp_path / "a.xlsx", ["XFD1048576"])
    with pytest.raises(FileError, match="limit"):
        read_table(path, sheet="Data")
    monkeypatch.setattr(sheets, "MOST_BYTES", 1000)
    with pytest.raises(FileError, match="unpacks to over the limit"):
        read_table(path)


def test_an_archive_past_the_ratio_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "FREE_BYTES", 1 << 20)
    rows = b"x,y\n" + b"1,a\n" * 1_000_000
    (tmp_path / "a").write_bytes(bz2.compress(rows))
    with zipfile.ZipFile(tmp_path / "b", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.csv", rows)
    for name in "ab":
        with pytest.raises(FileError, match="1,000 times its size"):
            read_table(tmp_path / name)


def test_a_zip_of_several_files_names_them(tmp_path):
    with zipfile.ZipFile(tmp_path / "a", "w") as archive:
        for name in ("train.csv", "test.csv"):
            archive.writestr(name, "x\n1\n")
    with pytest.raises(FileError, match=r"2 files: 'train\.csv' and 'test\.csv'"):
        read_table(tmp_path / "a")
