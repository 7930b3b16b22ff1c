"""Fuzz the ARFF reader: any bytes must give valid tables or a FileError.

python fuzz/arff.py CORPUS_FOLDER -max_total_time=600 -timeout=10
"""

import io
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["fastnb.io"]):
    from fastnb.io.arff.rows import ArffReader
    from fastnb.io.reader import FileError
    from fastnb.io.source import Source

HEADER = b"""@relation r
@attribute n numeric
@attribute 'c c' {a, "b b", '?'}
@attribute s string
@attribute d date
@data
"""
ROWS = b"""1.5e3, a, 'it\\'s \\101\\u00e9', 2001-02-03T04:05:06 % note
?\t'b b'\t"?"\t?, {2.5}
{0 -1, 1 '?'}, {0}
{}
"""
DATES = b"""@attribute a date "EEE, d MMM yy h:mm a z"
@attribute b date "yyyyDDD kk 'o''clock' ss.SSSXXX"
@data
'Sat, 3 Feb 01 4:05 PM GMT+1', "2000366 24 o'clock 06.007-08:00"
"""


def read(data: bytes) -> None:
    with tempfile.TemporaryDirectory() as folder:
        try:
            reader = ArffReader(Source(io.BytesIO(data), "utf-8", Path(folder)))
            rows = 0
            for table in reader.batches():
                table.validate(full=True)
                assert table.schema == reader.schema
                rows += len(table)
            assert rows <= reader.expected_rows
        except FileError as error:
            message = str(error)
        else:
            return
    assert message.isprintable()
    assert len(message) < 2000


def read_alone_and_as_rows(data: bytes) -> None:
    read(data)
    read(HEADER + data)


if __name__ == "__main__":
    corpus = Path(sys.argv[1])
    corpus.mkdir(parents=True, exist_ok=True)
    for name, seed in {"whole": HEADER + ROWS, "rows": ROWS, "dates": DATES}.items():
        (corpus / name).write_bytes(seed)
    atheris.Setup(sys.argv, read_alone_and_as_rows)
    atheris.Fuzz()
