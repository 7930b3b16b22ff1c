"""Opens any data file."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from fastnb.display import shown
from fastnb.engine.runtime.warn import warn
from fastnb.extras import require
from fastnb.io import arrow, documents, folders, libsvm, signatures
from fastnb.io.arff.rows import ArffReader
from fastnb.io.csv.delimited import DelimitedReader
from fastnb.io.csv.dialect import Dialect, find_dialect, sample
from fastnb.io.faults import FileError, Note
from fastnb.io.forms import with_plain_types
from fastnb.io.json_rows import JsonReader
from fastnb.io.mail import mail_reader
from fastnb.io.parquet import ParquetReader
from fastnb.io.reader import Reader, ReadOptions, find_column
from fastnb.io.sequences import SequenceReader, has_sequences
from fastnb.io.source import UTF_8, Source, name_of
from fastnb.mixed.reading.kinds import Rules

LEAST_TABLE_ROWS = 5  # fewer lines may have the same number of commas by chance
UNNAMED_INDEX = ("__index_level_", "__null_dask_index__")
TEXT_PART = r"=[^/]*/[^/]*\.(csv|tsv|jsonl?)(\.\w+)?$"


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
    sheet: str | int | None = None,
    skip_bad_rows: bool = False,
    taxonomy: Any = None,
) -> Any:
    """Read a data file or folder, compressed or not, into a `pyarrow.Table`.

    A fault in the file raises ValueError with the line. Those from `sep` to `skip_bad_rows` are
    for CSV, TSV and sheets, and are needed only where the file is ambiguous.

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
    sheet : str or int, optional
        A workbook's sheet, by its name or its number from 1. Default: the first.
    skip_bad_rows : bool, default False
        Leave out rows with too few or too many cells, and warn of how many.
    taxonomy : path or URL, optional
        QIIME's or mothur's lineages of a FASTA file's ids. Default: those in its headers.

    Returns
    -------
    pyarrow.Table

    Examples
    --------
    >>> from io import BytesIO
    >>> read_table(BytesIO(b"city;paid\\nOslo;12\\nLima;7\\n")).to_pydict()
    {'city': ['Oslo', 'Lima'], 'paid': [12, 7]}
    """
    tab = None if sheet is None else str(sheet)
    options = ReadOptions(sep, header, quote, decimal, missing, skip_bad_rows, tab, False, taxonomy)
    with open_table(source, encoding, options) as reader:
        as_text = [find_column(reader.names, name) for name in _listed(categorical)]
        table = pa.concat_tables(list(reader.batches()) or [reader.schema.empty_table()])
        columns = dict(zip(table.column_names, table.columns, strict=True))
        if reader.sep:
            words = None if missing is None else tuple(_listed(missing))
            columns = with_plain_types(
                reader, table, Rules(decimal=decimal, missing=words), as_text
            )
        # A named index holds data, so it stays, marked as Arrow marks it. Models pass over it.
        named = [name for name in reader.index if not name.startswith(UNNAMED_INDEX)]
        columns = {name: columns[name] for name in [*named, *reader.names]}
        return pa.table(columns, metadata=reader.schema.metadata if named else None)


@contextmanager
def open_table(
    given: Any, encoding: str, options: ReadOptions, text_column: str | None = None
) -> Iterator[Reader]:
    """`text_column` is all that the caller wants, if so: plain lines will then do. It may be ""."""
    options = checked(options)
    with tempfile.TemporaryDirectory(prefix="fastnb-", ignore_cleanup_errors=True) as folder:
        try:
            yield _reader(Source(given, encoding, Path(folder)), options, text_column)
        except FileError as error:  # the caller's too
            error.file = error.file or name_of(given)
            raise


def _reader(source: Source, options: ReadOptions, text_column: str | None) -> Reader:
    """By what the file holds, since a URL or a pipe may have no telling name."""
    is_told = options.sep or options.header is not None or options.lines
    if not (source.path.is_dir() or is_told) and has_sequences(source, text_column):
        return SequenceReader(source, text_column, options.taxonomy)
    if options.taxonomy is not None:
        raise FileError("it is not FASTA or FASTQ, so --taxonomy doesn't apply.")
    if source.path.is_dir():
        return _of_folder(source, text_column)
    form = signatures.format_of(source.bytes())
    if form in ("zip", "xls"):  # any other zip is unpacked by now
        return DelimitedReader(_sheet_as_csv(source, options.sheet), options, Dialect(",", '"'))
    if form in signatures.ARCHIVES | signatures.COMPRESSIONS:
        what = form if form in signatures.ARCHIVES else "compressed twice"
        raise FileError(f"it is {what}. Unpack it, and name what it holds.")
    if form in signatures.OTHERS:
        raise FileError(f"it is {form}. Save the table as CSV or Parquet.")
    if options.sheet is not None:
        raise FileError("it is no workbook, so --sheet doesn't apply.")
    if form == "Parquet":
        return ParquetReader(source, [source.unpacked()])
    if form is not None:
        return arrow.ArrowReader(source, form)
    if options.lines:
        if text_column is None:
            raise ValueError("--lines is for scoring with a model that reads one column of text.")
        return documents.LinesReader(source, text_column)
    mail = None if is_told else mail_reader(source, [], text_column)
    return mail or _of_text(source, options, text_column)


def _sheet_as_csv(source: Source, sheet: str | None) -> Source:
    """In a process of its own, since scattered cells can make calamine abort for want of memory."""
    require("python_calamine", "cli", "Reading a workbook")
    path, output = source.unpacked(), source.folder / "sheet"
    script = Path(__file__).with_name("sheet_to_csv.py")
    command = [sys.executable, "-P", str(script), str(path), str(output), *filter(None, [sheet])]
    done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
    said = shown(done.stdout.decode(), 500)
    if done.returncode:
        problem = said or "its cells span more than fits in the limit of memory. Save it as CSV."
        raise FileError(problem)
    if said:
        warn(Note(f"{source.name}: {said}"))
    converted = Source(output, UTF_8, source.folder)
    converted.name = source.name
    return converted


def _of_folder(source: Source, text_column: str | None) -> Reader:
    files = folders.files_in(top := source.path)
    if parts := folders.parquet_parts(files, top):
        folders.require_no_log(parts, top)
        return ParquetReader(source, parts)
    if mail := mail_reader(source, files, text_column):
        return mail
    parts = folders.parts_among(files, top) if any("=" in str(file) for file in files) else []
    is_table = parts and all(re.search(TEXT_PART, part.as_posix()) for part in parts)
    is_unlabelled = all(file.parent == top for file in files)
    if not files or is_table or (text_column is None and is_unlabelled):
        problem = "a folder must hold Parquet parts, or a subfolder of documents for each class."
        raise FileError(problem)
    return documents.FolderReader(source, files, text_column)


def _of_text(source: Source, options: ReadOptions, text_column: str | None) -> Reader:
    start, is_open = source.start(1 << 20), (options.sep, options.header) == (None, None)
    form, lines = signatures.text_format_of(start), signatures.first_lines(start)
    if form == "ARFF":
        return ArffReader(source)
    if form in ("JSON", "JSON array"):
        return JsonReader(source, is_array=form != "JSON")
    if form == "markup":
        raise FileError("it is a web page or XML, not a table.")
    if is_open and any(map(signatures.LABEL.match, lines)):
        return documents.FastTextReader(source, text_column)
    if is_open and libsvm.is_libsvm(lines):
        return libsvm.LibsvmReader(source)
    dialect = find_dialect(source, options.sep, options.quote)
    if text_column is not None and _are_lines(source, options, dialect, text_column):
        choice = "each line is read as a document. If it is a table, pass --header."
        warn(Note(f"{source.name}: {choice}"))
        return documents.LinesReader(source, text_column)
    return DelimitedReader(source, options, dialect)


def _are_lines(source: Source, options: ReadOptions, dialect: Dialect, column: str) -> bool:
    suffixes = Path(source.name.lower()).suffixes
    if options.sep or options.quote or options.header or {".csv", ".tsv"} & set(suffixes):
        return False
    try:
        rows = [row.cells for row in sample(dialect._replace(is_sure=True).rows(source))]
    except FileError:
        return True
    names = [name.casefold() for name in chain(*rows[:1])]
    if options.header is None and (column or "text").casefold() in names:
        return False
    widths = set(map(len, rows))
    if widths == {1}:  # a model without a name for its column may have been given any header
        return bool(column) or options.header is False or ".txt" in suffixes
    return len(widths) > 1 or (dialect.sep != "\t" and 0 < len(rows) < LEAST_TABLE_ROWS)


def _listed(strings: Collection[str]) -> list[str]:
    return [strings] if isinstance(strings, str) else list(strings)


def checked(options: ReadOptions) -> ReadOptions:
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
