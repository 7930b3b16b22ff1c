"""Writes one table in each format."""

import bz2
import gzip
import json
import lzma
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq


def as_csv(table):
    return table.to_csv(index=False).encode()


def arrow(table):
    return pa.Table.from_pandas(table, preserve_index=False)


def zipped(table, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data/table.csv", as_csv(table))
        archive.writestr("__MACOSX/data/._table.csv", b"\0")


def stream(table, path):
    with pa.ipc.new_stream(path, arrow(table).schema) as writer:
        writer.write_table(arrow(table), 7)


def parts(table, path):
    path.mkdir()
    (path / "_SUCCESS").touch()
    for number, rows in enumerate((table[:50], table[50:])):
        pq.write_table(arrow(rows), path / f"part-{number}.parquet")


def sheet(engine):
    def write(table, path):
        with path.open("wb") as file:
            table.to_excel(file, index=False, engine=engine)

    return write


def records(table):
    return json.loads(table.to_json(orient="records", date_format="iso"))


WRITERS = {
    "csv": lambda table, path: path.write_bytes(as_csv(table)),
    "utf-16": lambda table, path: table.to_csv(path, index=False, sep="\t", encoding="utf-16"),
    "gzip": lambda table, path: path.write_bytes(gzip.compress(as_csv(table))),
    "bz2": lambda table, path: path.write_bytes(bz2.compress(as_csv(table))),
    "xz": lambda table, path: path.write_bytes(lzma.compress(as_csv(table))),
    "zstd": lambda table, path: path.write_bytes(pa.compress(as_csv(table), "zstd", asbytes=True)),
    "zip": zipped,
    "json-lines": lambda table, path: path.write_text("\n".join(map(json.dumps, records(table)))),
    "json-array": lambda table, path: path.write_text(json.dumps(records(table), indent=1)),
    "json-xz": lambda table, path: path.write_bytes(
        lzma.compress(json.dumps(records(table)).encode())
    ),
    "parquet": lambda table, path: table.to_parquet(path),
    "parts": parts,
    "feather": lambda table, path: table.to_feather(path),
    "arrow-stream": stream,
    "xlsx": sheet("openpyxl"),
    "ods": sheet("odf"),
}
