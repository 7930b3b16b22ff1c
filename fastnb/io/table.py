"""Opens any data file."""

import re
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from fastnb.io.arff.rows import ArffReader
from fastnb.io.csv.delimited import CsvOptions, DelimitedReader
from fastnb.io.reader import FileError, Reader, find_column
from fastnb.io.source import UTF_8, Source
from fastnb.io.typed import JsonReader, ParquetReader

COMMENT_MARKS = ("%", "#", "//", "```")
OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive, such as a workbook or a model",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
}


def read_table(
    source: Any,
    *,
    encoding: str = UTF_8,
    sep: str | None = None,
    header: bool | None = None,
    quote: str | None = None,
    decimal: str | None = None,
    missing: Collection[str] | None = None,
    categorical: Collection[str] = (),
) -> Any:
    """Read CSV, TSV, ARFF, JSON Lines or Parquet, gzipped or not, into a `pyarrow.Table`.

    A fault in the file raises ValueError with the line. All but the first two parameters are for
    CSV and TSV, and are needed only where the file is ambiguous.

    Parameters
    ----------
    source : path, http(s) URL, "-" for standard input, or a binary file object
    encoding : str, default "utf-8"
    sep : one character, optional
    header : bool, optional
        Whether the columns have names. By default they must, and a first row of data is an error.
    quote : one character or "none", optional
    decimal : "." or ",", optional
    missing : list of str, optional
        What stands for a missing value besides an empty cell, instead of ?, NA, null and the like.
    categorical : list of str
        Columns to keep as they are written, even if they hold numbers.
    """
    with open_table(source, encoding, CsvOptions(sep, header, quote, decimal, missing)) as reader:
        text = [
            find_column(reader.names, name, reader.source.name) for name in _listed(categorical)
        ]
        reader.retype(text, ())
        table = pa.concat_tables(list(reader.batches()) or [reader.schema.empty_table()])
        columns = dict(zip(table.column_names, table.columns, strict=True))
        for name in reader.integers:
            with suppress(pa.ArrowInvalid):  # a later row has a fraction
                columns[name] = columns[name].cast("int64")
        # A named index holds data, so it stays, marked as Arrow marks it. Models pass over it.
        named = [name for name in reader.index if not name.startswith("__index_level_")]
        columns = {name: columns[name] for name in [*named, *reader.names]}
        return pa.table(columns, metadata=reader.schema.metadata if named else None)


@contextmanager
def open_table(given: Any, encoding: str, options: CsvOptions) -> Iterator[Reader]:
    options = _checked(options)
    with tempfile.TemporaryDirectory(prefix="fastnb-", ignore_cleanup_errors=True) as folder:
        yield _reader(Source(given, encoding, Path(folder)), options)


def _reader(source: Source, options: CsvOptions) -> Reader:
    """By what the file holds, since a URL or a pipe may have no telling name."""
    with source.bytes() as file:
        magic = file.read(4)
    if magic == b"PAR1":
        return ParquetReader(source)
    if magic in OTHER_FORMATS:
        problem = f"it is {OTHER_FORMATS[magic]}, not CSV, TSV, ARFF, JSON Lines or Parquet."
        raise FileError(source.name, None, problem)
    with source.lines() as lines:
        filled = filter(None, map(str.strip, lines))
        first = next((line for line in filled if not line.startswith(COMMENT_MARKS)), "")
    if re.match(r"(?i)@(relation|attribute)\s", first):
        return ArffReader(source)
    if re.match(r'\{\s*("|\}?$)', first):
        return JsonReader(source)
    if re.match(r'\[\s*(\{\s*("|$)|$)', first):
        problem = "it is one JSON array. Save it as JSON Lines, with one object on each line."
        raise FileError(source.name, None, problem)
    if re.match(r"(?i)<(!doctype |html)", first):
        raise FileError(source.name, None, "it is a web page, not a table.")
    return DelimitedReader(source, options)


def _listed(strings: Collection[str]) -> list[str]:
    return [strings] if isinstance(strings, str) else list(strings)


def _checked(options: CsvOptions) -> CsvOptions:
    sep = "\t" if options.sep in ("tab", "\\t") else options.sep
    quote = "" if options.quote == "none" else options.quote
    if sep is not None and (len(sep) != 1 or sep in f'\r\n"{quote or ""}'):
        raise ValueError(f"The separator must be one character, or 'tab', and is {sep!r}.")
    if quote and (len(quote) != 1 or quote.isspace() or quote in ",;|"):
        raise ValueError(f"The quote must be one character, or 'none', and is {quote!r}.")
    if options.decimal not in (None, ".", ","):
        raise ValueError(f"The decimal mark must be '.' or ',', and is {options.decimal!r}.")
    missing = None if options.missing is None else _listed(options.missing)
    return options._replace(sep=sep, quote=quote, missing=missing)
