import gzip
import io
import json

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from packaging.version import Version

from fastnb import read_table

ROW = b'{"n": 1, "s": "x"}\n'
LONG_ROW = ROW.replace(b"x", b"x" * 400)  # so that line 3,000 is past the first megabyte


def read(data, **options):
    return read_table(io.BytesIO(data), **options)


def parquet(table):
    file = io.BytesIO()
    pq.write_table(table, file)
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_lines_keep_their_types_and_strings(encoding):
    row = {"n": 1, "x": 0.5, "b": True, "day": "2024-01-31", "at": "2024-01-31T10:00:00Z"}
    row |= {"code": "007", "na": "NA", "'; --\"": "é"}
    text = f"{json.dumps(row, ensure_ascii=False)}\r\n\r\n{{}}"
    table = read(text.encode(encoding), encoding=encoding.removesuffix("-sig"))
    assert table == pa.Table.from_pylist([row, {}])


def test_lists_objects_and_huge_integers_come_as_json_text():
    row = {"tags": ["a"], "meta": {"at": "2024-01-31T10:00:00Z"}}
    if Version(duckdb.__version__) >= Version("1.5"):  # older ones refuse it
        row["id"] = 2**64 - 1
    [found] = read(json.dumps(row).encode()).to_pylist()
    assert {name: json.loads(text) for name, text in found.items()} == row


def test_a_field_or_a_fraction_may_come_late():
    table = read(ROW * 50_000 + b'{"n": 0.5, "late": "here"}\n')
    assert table.num_rows == 50_001
    assert table[-2:].to_pydict() == {"n": [1, 0.5], "s": ["x", None], "late": [None, "here"]}


@pytest.mark.parametrize("line", [2, 3000])
@pytest.mark.parametrize(
    ("row", "problem"),
    [
        (b'{"n": "2"}', "field 'n' holds strings here, and numbers on line 1"),
        (b'{"s": true}', "field 's' holds booleans here, and strings on line 1"),
        (b'{"n": ', "it is not one whole JSON object"),
        (b"[1]", "it is not one whole JSON object"),
        (b'{"n": 1, "n": 2}', "it has the field 'n' twice"),
        (b'{"N": 1}', "the fields 'n' and 'N' differ only in case"),
        (b'{"s": "\\ud83d"}', "a .u escape is half of a character"),
        (b'{"s": "\xe9"}', "it is not utf-8 text.*--encoding"),
        (b'{"n": 1}\r{"n": 2}', "it ends in a carriage return alone"),
    ],
)
def test_a_bad_json_line_is_named(row, problem, line):
    with pytest.raises(ValueError, match=f"the stream, line {line}: {problem}"):
        read(LONG_ROW * (line - 1) + row + b"\n" + ROW)


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (b"[" + ROW + b",", "not a JSON array of objects"),
        (b"[" + ROW + b',{"n": "n/a"}]', "field 'n' mixes types: ubigint, varchar"),
        (b"[\n" + ROW + b",1]", "not a JSON array of objects"),
        (b'// note\n{"n": 1}\n', "line 1: it is not one whole JSON object"),
        (json.dumps(dict.fromkeys(range(20_001))).encode(), "line 1: .*limit of 20,000"),
        (parquet(pa.table({"n": [1]}))[:-9], "damaged Parquet"),
    ],
    ids=["cut array", "mixed array", "array of a number", "comment", "too wide", "cut Parquet"],
)
def test_a_bad_file(data, problem):
    with pytest.raises(ValueError, match=problem):
        read(data)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_parquet_keeps_its_types(pack):
    table = pa.table({"x": pa.array([0.5, None], "float32"), "s": ["NA", "007"], "b": [True, None]})
    assert read(pack(parquet(table))) == table
    assert read(pack(parquet(table[:0]))) == table[:0]


def test_parquet_streams_in_order(tmp_path):
    n = pa.array(np.arange(1_200_000) % 1000, pa.int32())
    for key in range(2):
        (tmp_path / f"k={key}").mkdir()
        (tmp_path / f"k={key}" / "a").write_bytes(parquet(pa.table({"n": n})))
    table = read_table(tmp_path)
    assert table["n"].num_chunks > 1
    assert table == pa.table(
        [pa.concat_arrays([n, n]), np.int32([0, 1]).repeat(len(n))], ["n", "k"]
    )
