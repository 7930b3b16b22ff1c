"""Fuzz the readers of text formats: any bytes must give a valid table or a FileError.

A CSV's cells must also be those that Python's `csv` finds, however the file is cut into blocks.

python fuzz/readers.py CORPUS_FOLDER -max_total_time=600 -timeout=10
"""

import io
import sys
import warnings
from pathlib import Path

import atheris
import pyarrow as pa

with atheris.instrument_imports(include=["fastnb.io"]):
    from fastnb.io.csv import blocks, delimited, dialect
    from fastnb.io.forms import with_plain_types
    from fastnb.io.reader import FileError, ReadOptions
    from fastnb.io.table import open_table
    from fastnb.mixed.reading.kinds import Rules

HEAD = b'x,s,t\n1.5,"a, b",u\n2,"c ""d""",v\n3,e,w\n'
SEEDS = [
    b'4,"f\ng", h \r\n,,\n?,NA,x,,\n',
    b"1 1:2 7:0.5 # c\n-1,2\tqid:3 2:1e3\n 0:nan\n",
    b"__label__a b\n__label__c __label__d e\n",
    b'a;b\n"$1.200,50";31/01/2024 9:30 PM\n(12%);Jan 5, 2024\n',
]


def read(data: bytes, options: ReadOptions) -> None:
    try:
        with open_table(io.BytesIO(data), "utf-8", options) as reader:
            table = pa.concat_tables([reader.schema.empty_table(), *reader.batches()])
            table.validate(full=True)
            if reader.sep:
                with_plain_types(reader, table, Rules(), ())
            if (
                options.quote
                and isinstance(reader, delimited.DelimitedReader)
                and b' "' not in data
            ):
                rows = list(reader.dialect.rows(reader.source))[reader.layout.n_leading :]
                expected = [
                    [row.cells[j] or None for j in reader.layout.positions.values()] for row in rows
                ]
                found = [list(row.values()) for row in table.to_pylist()]
                assert found == expected
    except FileError as error:
        message = str(error)
    else:
        return
    assert message.isprintable()


def read_alone_and_as_rows(data: bytes) -> None:
    blocks.BLOCK = 1 + len(data) % 50
    read(data, ReadOptions(skip_bad_rows=len(data) % 2 == 1))
    read(HEAD + data, ReadOptions(",", True, '"'))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    dialect.SAMPLE_ROWS = 4
    dialect._sniff = lambda *_: None  # a DuckDB connection would take most of the time
    corpus = Path(sys.argv[1])
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS):
        (corpus / f"seed{number}").write_bytes(seed)
    atheris.Setup(sys.argv, read_alone_and_as_rows)
    atheris.Fuzz()
