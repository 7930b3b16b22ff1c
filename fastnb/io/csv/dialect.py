"""How a delimited file is cut into rows and cells.

Python's `csv` reads the first rows, which may be ragged, and finds the line of a fault.
"""

import importlib.util
import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import duckdb

from fastnb.files import naming_file
from fastnb.io import database
from fastnb.io.reader import LONGEST_LINE, MOST_COLUMNS, SAMPLE_ROWS, FileError
from fastnb.io.source import Source

# Commas come last: only they often fill the cells of a file that another separator divides.
SEPARATORS = ("\t", ";", "|", ",")
SNIFFED_CHARACTERS = 1 << 17
SAMPLE_CHARACTERS = 1 << 20
NO_QUOTE = "If its quotes are plain text, pass --quote none."


def _private_csv() -> Any:
    """A second instance of the module under `csv`, so that its limit on a cell is ours alone."""
    spec: Any = importlib.util.find_spec("_csv")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(LONGEST_LINE)
    return module


csv = _private_csv()


class Row(NamedTuple):
    line: int  # its first
    cells: list[str]
    text: str


class Dialect(NamedTuple):
    sep: str
    quote: str  # empty if quotes are plain text
    backslash: bool = False  # whether it escapes a quote, as a second quote otherwise does
    is_sure: bool = False  # whether the user has named the quote

    @property
    def doubts_joins(self) -> bool:
        """Whether quoted lines that look like rows are suspect. In CSV they may be prose."""
        return bool(self.quote) and not self.is_sure and (self.sep, self.quote) != (",", '"')

    def _reader(self, lines: Iterator[str], strict: bool) -> Iterator[list[str]]:
        return csv.reader(
            lines,
            delimiter=self.sep,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar="\\" if self.backslash else None,
            skipinitialspace=True,
            strict=strict,
        )

    def is_well_quoted(self, text: str) -> bool:
        try:
            list(self._reader(iter([text]), strict=True))
        except csv.Error:
            return False
        return True

    def cells(self, text: str) -> list[str]:
        return [cell.strip() for cell in next(self._reader(iter([text]), strict=False), [])]

    def rows(self, source: Source) -> Iterator[Row]:
        with source.lines() as lines:
            yield from self.rows_in(lines, 1)

    def rows_in(self, lines: Iterator[str], number: int) -> Iterator[Row]:
        """Those that aren't empty, with their cells trimmed."""
        taken: list[str] = []
        size = 0

        def kept() -> Iterator[str]:
            nonlocal size, number
            for line in lines:
                if line == "\n" and not taken:  # a sheet may have a million of them
                    number += 1
                    continue
                size += len(line)
                if size > LONGEST_LINE:
                    problem = f"a quote opens here, and is still open {LONGEST_LINE >> 20} MB later"
                    raise FileError(f"{problem}. {NO_QUOTE}", number)
                taken.append(line)
                yield line

        for cells in self._reader(kept(), strict=False):
            text = "".join(taken)
            if self.quote and (len(taken) > 1 or text.count(self.quote) % 2):
                self._check_quotes(number, taken, len(cells))
            cells = [cell.strip() for cell in cells]
            if any(cells):
                yield Row(number, cells, text)
            number, size = number + len(taken), 0
            taken.clear()

    def _check_quotes(self, number: int, lines: list[str], width: int) -> None:
        if not self.is_well_quoted("".join(lines)):
            problem = "a quote opens here, and doesn't close at the end of a cell."
            raise FileError(f"{problem} {NO_QUOTE}", number)
        are_rows = all(line.count(self.sep) == width - 1 > 0 for line in lines)
        if len(lines) > 1 and are_rows and self.doubts_joins:
            problem = f"a quote joins {len(lines)} lines that each look like a row. {NO_QUOTE}"
            raise FileError(f"{problem} If they are one row, pass --quote '{self.quote}'.", number)


def sample(rows: Iterator[Row]) -> Iterator[Row]:
    size = 0
    for n_rows, row in enumerate(itertools.islice(rows, SAMPLE_ROWS), 1):
        yield row
        size += len(row.text)
        if size > SAMPLE_CHARACTERS and (n_rows > 20 or len(row.cells) > MOST_COLUMNS):
            return


def find_dialect(source: Source, sep: str | None, quote: str | None) -> Dialect:
    """DuckDB's choice, unless another cuts more rows alike: a title or a bad row misleads it."""
    head = next(source.blocks(SNIFFED_CHARACTERS), "")
    separators = [sep] if sep else [one for one in SEPARATORS if one in head] or [","]
    quotes = ['"', ""] if quote is None else [quote]
    candidates = [Dialect(one, mark) for one in separators for mark in quotes]
    sniffed = _sniff(source, head[:SNIFFED_CHARACTERS].rpartition("\n")[0])
    if sniffed and sniffed.sep in separators and sniffed.quote and quote in (None, sniffed.quote):
        candidates.insert(len(quotes) * separators.index(sniffed.sep), sniffed)
    candidates = [one._replace(is_sure=quote is not None) for one in dict.fromkeys(candidates)]
    shares = {one: _regularity(source, one) for one in candidates}
    best = max(shares, key=shares.__getitem__)
    # A file of one column has a separator only inside its quotes.
    return best if shares[best] or quote is not None else best._replace(quote=best.quote or '"')


def _sniff(source: Source, text: str) -> Dialect | None:
    if "'" not in text and "\\" not in text:  # its choice would be a candidate already
        return None
    path = source.folder / "head"
    with naming_file(path):
        path.write_text(text + "\n", "utf-8", newline="")
    query = "SELECT Delimiter, Quote, Escape FROM sniff_csv(?, all_varchar = true, comment = '')"
    try:
        with database.connection() as connection:
            sep, quote, escape = connection.execute(query, [database.literal(path)]).fetchone()
    except duckdb.InvalidInputException:  # the reader will word what is wrong
        return None
    return Dialect(sep, quote if len(quote) == 1 else "", escape == "\\")


def _regularity(source: Source, dialect: Dialect) -> float:
    """The share of the first rows that are cleanly cut into the usual number of cells."""
    widths: Counter[int] = Counter()
    try:
        for row in sample(dialect.rows(source)):
            is_quoted = dialect.quote and dialect.quote in row.text
            is_stray = dialect.sep == "\t" and is_quoted and not dialect.is_well_quoted(row.text)
            widths[0 if is_stray else len(row.cells)] += 1
            if not (dialect.is_sure or dialect.quote) and _is_quoted(row, widths):
                return 0.0
    except FileError:
        widths[0] += 1
    usual = max((count for width, count in widths.items() if width > 1), default=0)
    # Where most rows are one cell, the separator is just a character in some of them.
    return usual / max(1, widths.total()) if usual >= widths[1] / 4 else 0.0


def _is_quoted(row: Row, widths: Counter[int]) -> bool:
    """Whether it is the first row, or one of a single column, and is cut inside its quotes."""
    is_alone = widths[1] > 0 and row.cells[-1].endswith('"')
    return row.cells[0].startswith('"') and len(row.cells) > 1 and (widths.total() == 1 or is_alone)
