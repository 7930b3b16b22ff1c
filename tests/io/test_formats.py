import bz2
import gzip
import io
import sqlite3
import tarfile
import zipfile
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from formats import WRITERS
from pyarrow import feather
from scipy.io import savemat
from sklearn.datasets import load_svmlight_file

from fastnb import read_table
from fastnb.io import packing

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
    with pytest.raises(ValueError, match=r"damaged|no end|workbook"):
        read_table(path)


@pytest.mark.parametrize("write", ["write_ipc", "write_ipc_stream", "write_parquet"])
def test_the_categories_and_strings_of_polars(tmp_path, write):
    if write != "write_parquet":
        pytest.importorskip("pyarrow", "18")  # earlier ones can't cast string views
    words = ["a long word, which is no view of its own", None, "b"]
    kinds = {"s": pl.String, "c": pl.Categorical, "e": pl.Enum(["b", words[0]])}
    frame = pl.DataFrame(dict.fromkeys(kinds, words), kinds)
    frame = frame.with_columns(
        list=pl.concat_list("c", "c"), struct=pl.struct("s", "e"), bytes=pl.col("s").cast(bytes)
    )
    frame = pl.concat([frame, frame], rechunk=False)
    getattr(frame, write)(tmp_path / "a")
    table = read_table(tmp_path / "a")
    assert table.schema.types[:3] == [pa.string()] * 3
    assert table.filter([True] * 6).to_pydict() == frame.to_dict(as_series=False)


@pytest.mark.filterwarnings("ignore:Feather V1")
def test_the_first_version_of_feather(tmp_path):
    feather.write_feather(TABLE.astype({"code": "category"}), tmp_path / "a", version=1)
    assert read_table(tmp_path / "a").to_pydict() == pa.table(TABLE).to_pydict()


@pytest.mark.parametrize("write", [feather.write_feather, pq.write_table])
def test_columns_keep_their_names_or_are_refused(tmp_path, write):
    write(pa.table([[1], [2]], ["a", "A"]), tmp_path / "a")
    assert read_table(tmp_path / "a").to_pydict() == {"a": [1], "A": [2]}
    write(pa.table([[1], [2]], ["a", "a"]), tmp_path / "a")
    with pytest.raises(ValueError, match=r"same name|duplicate"):
        read_table(tmp_path / "a")


def tar(mode):
    def write(path):
        with tarfile.open(path, mode) as archive:
            archive.add(__file__, "a.csv")

    return write


def sqlite(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE t (x)")


@pytest.mark.parametrize(
    ("write", "name"),
    [
        *((tar(mode), "a tar archive. Unpack it") for mode in ("w", "w:gz", "w:xz")),
        (lambda path: path.write_bytes(gzip.compress(bz2.compress(b"x\n1"))), "compressed twice"),
        (sqlite, "an SQLite database"),
        (lambda path: duckdb.connect(path).close(), "a DuckDB database"),
        (TABLE.to_pickle, "a pickle"),
        (TABLE[["x"]].to_stata, "a Stata file"),
        (lambda path: np.save(path, [1]), "a NumPy array"),
        (lambda path: savemat(path, {"x": 1}, appendmat=False), "a MATLAB file"),
        (lambda path: path.write_text("%PDF-1.7\n1 0 obj\n"), "a PDF"),
        (lambda path: path.write_text('<?xml version="1.0"?>\n<a/>\n'), "a web page or XML"),
    ],
)
def test_another_format_is_named(tmp_path, write, name):
    write(tmp_path / "a.npy")
    with pytest.raises(ValueError, match=f"it is {name}"):
        read_table(tmp_path / "a.npy")


@pytest.mark.parametrize("name", ["PAR1", "FEA1", "ARROW1", "ORC", "X"])
def test_a_column_may_be_named_as_a_format_starts(name):
    assert read_table(io.BytesIO(f"{name}\n1\n".encode())).to_pydict() == {name: [1]}


def libsvm_rows(text):
    table = read_table(io.BytesIO(text.encode()))
    return [tuple(row.values()) for row in table.to_pylist()]


@pytest.mark.parametrize(
    "text",
    [
        "1\t1:2\t7:.5\n-1\t2:1e3\n",
        "0,1 0:1\n 1:2\n",
        " 1:2\n 0:1 3:4\n2 1:1\n",
        "1:2\n",
        "# by hand\n1 # none\n\n+1,+2  qid:7\t3:inf# 1,2\r\n qid:-1 1:-1\n qid:2\n",
    ],
)
def test_libsvm_is_read_as_scikit_learn_reads_it(text):
    X, y = load_svmlight_file(io.BytesIO(text.encode()), multilabel=True, zero_based=True)
    rows = libsvm_rows(text)
    assert [tuple(map(float, label.split(","))) if label else () for *_, label in rows] == y
    assert [row[:2] for row in rows] == [(row.indices.tolist(), row.data.tolist()) for row in X]


def test_libsvm_with_carriage_returns_alone():
    assert libsvm_rows("1 1:2\r0 2:3\r") == [([1], [2], "1"), ([2], [3], "0")]


def test_times_of_day_are_not_libsvm():
    assert libsvm_rows("at\n12:30\n13:45\n") == [("12:30",), ("13:45",)]


def test_an_archive_past_the_ratio_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "FREE_BYTES", 1 << 20)
    rows = b"x,y\n" + b"1,a\n" * 1_000_000
    (tmp_path / "a").write_bytes(bz2.compress(rows))
    with zipfile.ZipFile(tmp_path / "b", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.csv", rows)
    for name in "ab":
        with pytest.raises(ValueError, match="1,000 times its size"):
            read_table(tmp_path / name)


def test_a_zip_of_several_files_names_them(tmp_path):
    with zipfile.ZipFile(tmp_path / "a", "w") as archive:
        for name in ("train.csv", "test.csv"):
            archive.writestr(name, "x\n1\n")
    with pytest.raises(ValueError, match=r"2 files: 'train\.csv' and 'test\.csv'"):
        read_table(tmp_path / "a")
