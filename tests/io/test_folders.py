import datetime
import os
import sys
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fastnb import read_table

needs_links = pytest.mark.skipif(sys.platform == "win32", reason="links need privileges there")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(*paths, **columns):
    """Parquet of the columns, or else a document whose text is its path."""
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns), path) if columns else path.write_text(path.as_posix())


def documents(links):
    for link, target in links.items():
        Path(link).parent.mkdir(parents=True, exist_ok=True)
        os.symlink(target, link)
    return [(row["text"], row["label"]) for row in read_table("docs").to_pylist()]


@needs_links
@pytest.mark.parametrize(
    "links",
    [
        {"docs/a/up": ".."},
        {"docs/a/here": ".", "docs/b/out": "../.."},
        {"docs/a/b": "../b", "docs/b/a": "../a"},
        {"docs/0": "b"},
        {"docs/a/0.txt": "../b/1.txt", "docs/a/latest": "1.txt"},
        {"docs/a/away": "../../away", "away/back": "../docs/b", "away/up": ".."},
    ],
    ids=str,
)
def test_a_link_repeats_no_document(links):
    write("docs/a/1.txt", "docs/b/1.txt", "beside/1.txt")
    assert documents(links) == [("docs/a/1.txt", "a"), ("docs/b/1.txt", "b")]


@needs_links
def test_links_to_elsewhere_are_followed():
    write("mail/1", "mail/junk/2", "docs/.store/3")
    links = {"docs/ham": "../mail", "docs/spam": "../mail/junk"}
    links |= {"docs/x/1": "../.store/3", "docs/x/2": "../.store/3", "docs/x/3": "absent"}
    with pytest.warns(UserWarning, match="x/3 is left out: it is a link to nothing"):
        found = documents(links)
    assert found == [("mail/1", "ham"), ("mail/junk/2", "spam"), *[("docs/.store/3", "x")] * 2]


def test_only_hidden_files_are_no_documents():
    write("docs/a/2", "docs/a/10", "docs/_b/_1", "docs/a/.x", "docs/a/Thumbs.db", "docs/.git/x")
    assert documents({}) == [("docs/_b/_1", "_b"), ("docs/a/10", "a"), ("docs/a/2", "a")]


def test_parts_come_in_the_order_that_dask_wrote():
    dd = pytest.importorskip("dask.dataframe")
    frame = dd.from_pandas(pd.DataFrame({"x": range(24)}), npartitions=12)
    frame.to_parquet("t", compute_kwargs={"scheduler": "sync"})
    assert read_table("t").to_pydict() == {"x": list(range(24))}


def test_numbered_folders_come_in_order_with_their_keys():
    for n in range(12):
        write(f"z=1/n={n}/_k=a/part-2", x=[n] * (n % 3))
        write(f"z=1/n={n}/_k=a/part-10", x=[-n])
    x = [value for n in range(12) for value in [n] * (n % 3) + [-n]]
    assert read_table("z=1").to_pydict() == {"x": x, "n": list(map(abs, x)), "_k": ["a"] * len(x)}


@pytest.mark.parametrize("writer", ["Arrow", "Polars"])
@pytest.mark.parametrize(
    "keys",
    [
        ["007", "7"],
        ["+1", "1"],
        ["0x1", "1"],
        ["1.0", "1.00"],
        ["a/b=c %", "é", None],
        [-1, 2, None],
    ],
    ids=str,
)
def test_partition_keys_come_back_as_written(writer, keys):
    table = pa.table({"x": range(len(keys)), "y": keys})
    if writer == "Arrow":
        pq.write_to_dataset(table, "t", partition_cols=["y"])
    else:
        pl.from_arrow(table).write_parquet("t", partition_by="y")
    assert read_table("t").sort_by("x").to_pydict() == table.to_pydict()


@pytest.mark.parametrize("name", ["part-0", "part-0.parquet"])
def test_the_notes_and_drafts_of_a_writer_are_no_parts(name):
    write("t/_temporary/0/x", "t/_SUCCESS", "t/.part-0.crc", "t/y=a/_started_1")
    write(f"t/y=a/{name}", f"t/_temporary/1/y=a/{name}", x=[1])
    assert read_table("t").to_pydict() == {"x": [1], "y": ["a"]}


@pytest.mark.parametrize("folder", [".", "t", "t/y=a"])
@pytest.mark.parametrize(
    ("log", "name"),
    [
        ("_delta_log/0.json", "Delta"),
        (".hoodie/x", "Hudi"),
        ("metadata/1.metadata.json", "Iceberg"),
    ],
)
def test_a_table_with_a_log_is_refused(log, name, folder):
    write("t/y=a/0.parquet", x=[1])
    write(f"t/{log}")
    with pytest.raises(ValueError, match=f"{name} table"):
        read_table(folder)


def test_parts_may_widen_a_type_or_add_a_column():
    write("t/0", x=[1], c=pa.array(["a"]).dictionary_encode(), e=[None])
    write("t/1", c=["b"], x=[0.5], e=["e"], d=[day := datetime.timedelta(1)])
    expected = {"x": [1, 0.5], "c": ["a", "b"], "e": [None, "e"], "d": [None, day]}
    assert read_table("t").to_pydict() == expected


def test_a_part_is_read_alike_alone_and_in_its_folder():
    write("t/0", at=pa.array([0], pa.timestamp("ms", "Asia/Tokyo")))
    assert read_table("t") == read_table("t/0")


@pytest.mark.parametrize(
    ("columns", "problem"),
    [
        ({"x": ["a"]}, "its columns clash.* x "),
        ({"X": [1]}, "letter case"),
        ({}, "its part README is damaged Parquet, or none"),
    ],
)
def test_parts_that_disagree_are_refused(columns, problem):
    write("t/a.parquet", x=[1])
    write("t/README", **columns)
    with pytest.raises(ValueError, match=problem):
        read_table("t")


def test_partitions_of_text_are_not_taken_for_documents():
    write("t/y=a/0.csv", "t/y=b/0.csv", "t/_SUCCESS")
    with pytest.raises(ValueError, match="must hold Parquet parts"):
        read_table("t")
