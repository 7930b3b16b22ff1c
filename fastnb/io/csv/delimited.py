"""CSV and TSV. DuckDB reads the rows while they are regular, and Python reads any that follow.

Python's reading is the definition: it mends what is only untidy, and words what is wrong.
"""

import itertools
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple, NoReturn

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from fastnb.display import shown
from fastnb.engine.runtime.locks import cached_property
from fastnb.engine.runtime.warn import warn
from fastnb.io import database
from fastnb.io.csv import numerals
from fastnb.io.csv.dialect import NO_QUOTE, Row, find_dialect, sample
from fastnb.io.csv.layout import REPEATED_HEADER, find_layout
from fastnb.io.reader import BATCH_BYTES, BATCH_CELLS, FileError, Reader, gathered
from fastnb.io.source import Source

MISSING = ("?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL")
SEARCHED_ROWS = 100_000  # for the first values of a column that starts empty
SLOW_SHARE = 8  # a batch of Python strings is this much smaller
SPACES = bytes(code for code in range(128) if chr(code).isspace())
FAST_LINE = 1 << 21  # DuckDB's buffers grow with the longest line that it takes


class CsvOptions(NamedTuple):
    sep: str | None = None
    header: bool | None = None
    quote: str | None = None
    decimal: str | None = None
    missing: Collection[str] | None = None


class DelimitedReader(Reader):
    def __init__(self, source: Source, options: CsvOptions) -> None:
        self.source, self.options = source, options
        self.dialect = find_dialect(source, options.sep, options.quote)
        self.head = list(sample(self._rows()))
        self.missing = {"", *(MISSING if options.missing is None else options.missing)}
        self.layout = find_layout(self.head, options.header, self.missing, source.name)
        # Files that were joined end to end repeat their header.
        is_checked = options.header is None
        self._header = self.head[self.layout.n_leading - 1].cells if is_checked else None
        self._text: Collection[str] = ()
        self._numbers: Collection[str] = ()
        self._verbatim: Collection[str] = ()
        body = self.head[self.layout.n_leading :]
        row_bytes = sum(len(row.text) for row in body) / len(body)
        self._batch_rows = max(
            1, min(BATCH_CELLS // self.layout.width, int(BATCH_BYTES / row_bytes))
        )
        if not source.is_gzipped:
            self.expected_rows = int(source.path.stat().st_size / row_bytes)

    @property
    def names(self) -> list[str]:
        return list(self.layout.positions)

    def retype(
        self, text: Collection[str], numbers: Collection[str], verbatim: Collection[str] = ()
    ) -> None:
        self._text, self._numbers, self._verbatim = text, numbers, verbatim

    def with_gaps(self, column: Any) -> Any:
        return pc.if_else(pc.is_in(column, pa.array(self.missing)), None, column)

    def _rows(self) -> Iterator[Row]:
        return self.dialect.rows(self.source, is_sure=self.options.quote is not None)

    def _refuse(self, row: Row, problem: str) -> NoReturn:
        raise FileError(self.source.name, row.line, problem)

    # Types

    @cached_property
    def _samples(self) -> dict[str, Counter[str]]:
        """The first values of each column whose type is open."""
        body = self.head[self.layout.n_leading :]
        columns = zip(*map(self._whole, body), strict=True)
        samples = {
            name: Counter(cell for cell in cells if cell not in self.missing)
            for name, cells in zip(self.names, columns, strict=True)
            if name not in self._text
        }
        empty = {name: self.layout.positions[name] for name in samples if not samples[name]}
        searched = SEARCHED_ROWS * 20 // max(20, self.layout.width) if empty else 0
        for row in itertools.islice(self._rows(), len(self.head), searched):
            for name, j in empty.items():
                samples[name].update(set(row.cells[j : j + 1]) - self.missing)
        return samples

    @cached_property
    def _points(self) -> dict[str, str | None]:
        """The decimal mark of each numeric column, or None while no value has shown it."""
        evident = {name: numerals.evident_point(seen) for name, seen in self._samples.items()}
        agreed = set(filter(None, evident.values()))
        usual = agreed.pop() if len(agreed) == 1 else None
        points = {}
        for name, seen in self._samples.items():
            point = self.options.decimal or evident[name] or usual
            if name in self._numbers or numerals.are_numbers(seen, point or "."):
                points[name] = point
            elif word := numerals.spoiler(seen, point or "."):
                problem = f"column '{shown(name)}' is read as text: '{shown(word)}' is no number."
                warn(f"{self.source.name}: {problem}", ("kind", name))
        return points

    @property
    def integers(self) -> list[str]:
        return [
            name
            for name in self._points
            if (seen := self._samples[name]) and all(map(numerals.INTEGER.fullmatch, seen))
        ]

    @cached_property
    def schema(self) -> Any:
        types = (pa.float64() if name in self._points else pa.string() for name in self.names)
        return pa.schema(zip(self.names, types, strict=True))

    # Rows

    def batches(self) -> Iterator[Any]:
        return gathered(self._pieces(), self._batch_rows)

    def _pieces(self) -> Iterator[Any]:
        n_done = 0
        try:
            for batch in self._regular_batches():
                n_done += batch.num_rows
                yield batch
        except _Irregular:
            rows = itertools.islice(self._rows(), self.layout.n_leading + n_done, None)
            while some := list(itertools.islice(rows, self._batch_rows // SLOW_SHARE + 1)):
                yield self._batch_of(some)

    def _whole(self, row: Row) -> list[str]:
        """The row's cell of each column."""
        positions, cells = self.layout.positions.values(), row.cells
        if len(cells) == len(positions) == self.layout.width:
            return cells
        own = [cells[j] for j in positions if j < len(cells)]
        if len(own) < len(positions) or sum(map(bool, cells)) > sum(map(bool, own)):
            quote = self.dialect.quote
            self._refuse(
                row,
                f"expected one cell for each column ({len(positions)}), but found {len(cells)}. "
                f"The separator is {self.dialect.sep!r}; --sep names another."
                + (f" {NO_QUOTE}" if quote and quote in row.text else ""),
            )
        return own

    def _batch_of(self, rows: list[Row]) -> Any:
        for row in rows:
            if row.cells == self._header:
                self._refuse(row, REPEATED_HEADER)
        columns = []
        for name, cells in zip(self.names, zip(*map(self._whole, rows), strict=True), strict=True):
            missing = {""} if name in self._verbatim else self.missing
            values: dict[str, Any] = {cell: cell for cell in cells if cell not in missing}
            if name in self._points:
                point = self._points[name] = self._points[name] or numerals.evident_point(values)
                for cell in values:
                    values[cell] = numerals.number(cell, point or ".")
                    if values[cell] is None and name in self._numbers:
                        values[cell] = {"true": 1.0, "false": 0.0}.get(cell.lower())
                    if not point and numerals.is_ambiguous(cell, self.dialect.sep):
                        self._refuse(rows[cells.index(cell)], _two_readings(name, cell))
                    if values[cell] is None:
                        self._refuse(rows[cells.index(cell)], _no_number(name, cell))
            columns.append(list(map(values.get, cells)))
        return pa.table(columns, schema=self.schema)

    def _regular_batches(self) -> Iterator[Any]:
        leading, first = self.head[: self.layout.n_leading], self.head[self.layout.n_leading]
        points, dialect = set(filter(None, self._points.values())) or {"."}, self.dialect
        # DuckDB counts the lines to skip in its own way where they hold quotes.
        is_plain = all('"' not in row.text for row in leading[:-1]) and not any(
            "\n" in cell for row in leading for cell in row.cells
        )
        if len(points) > 1 or dialect.sep in (*points, " ") or not is_plain:
            raise _Irregular
        numeric = set()
        for name, point in self._points.items():
            if not all(numerals.is_number(value, point or ".") for value in self._samples[name]):
                raise _Irregular  # DuckDB takes 1_2 for a number
            if point or (dialect.sep != ";" and points == {"."}):
                numeric.add(self.layout.positions[name])
        markers = self.missing
        if dialect.sep + " " in first.text:
            markers = markers | {" " + marker for marker in markers}
        path, compression = self.source.as_utf8(takes_mark=True)
        try:
            with database.connection() as connection:
                rows = connection.read_csv(
                    database.literal(path),
                    auto_detect=False,
                    hive_partitioning=False,
                    compression=compression,
                    columns={
                        f"c{j}": "DOUBLE" if j in numeric else "VARCHAR"
                        for j in range(self.layout.width)
                    },
                    header=False,
                    skiprows=first.line - 1,
                    sep=dialect.sep,
                    quotechar=dialect.quote,
                    escapechar="\\" if dialect.backslash else dialect.quote,
                    decimal=points.pop(),
                    na_values=sorted(markers),
                    max_line_size=FAST_LINE,
                    buffer_size=2 * FAST_LINE,
                )
                yield from map(self._checked, rows.to_arrow_reader(self._batch_rows))
        except (duckdb.Error, OSError, pa.ArrowException, UnicodeError) as error:
            raise _Irregular from error

    def _checked(self, batch: Any) -> Any:
        """The batch with its text trimmed, if Python would read the same rows."""
        columns = [self._trimmed(c) if c.type == pa.string() else c for c in batch.columns]
        if any(columns[self.layout.positions[name]].null_count for name in self._verbatim):
            raise _Irregular  # it may have been a word such as NA
        named = set(self.layout.positions.values())
        if any(c.null_count < len(c) for j, c in enumerate(columns) if j not in named):
            raise _Irregular
        if all(column.null_count for column in columns):
            is_empty = columns[0].is_null()
            for column in columns[1:]:
                is_empty = pc.and_(is_empty, column.is_null())
            if is_empty.true_count:  # a row of separators, or of missing values
                raise _Irregular
        table = {name: columns[j] for name, j in self.layout.positions.items()}
        if self._header and not self._points:  # or else DuckDB has refused the name for a number
            pairs = zip(columns, self._header, strict=True)
            if all(pc.equal(column, name).true_count for column, name in pairs if name):
                raise _Irregular
        for name in self._points:
            if table[name].type == pa.string():
                if b"." in table[name].buffers()[2].to_pybytes():
                    raise _Irregular  # the column's first mark, which Python must judge
                table[name] = table[name].cast(pa.float64())
        return pa.table(table, schema=self.schema)

    def _trimmed(self, column: Any) -> Any:
        sep, quote, text = self.dialect.sep, self.dialect.quote, column.buffers()[2].to_pybytes()
        may_join = self.dialect.doubts_joins and b"\n" in text and self.options.quote is None
        if may_join and pc.and_(*(pc.match_substring(column, c) for c in ("\n", sep))).true_count:
            raise _Irregular  # a stray quote may have joined rows
        if text.isascii() and not any(space in text for space in SPACES):
            return column
        trimmed = pc.utf8_trim_whitespace(column)
        if trimmed.equals(column):
            return column
        if quote and pc.starts_with(column, "  ").true_count and quote.encode() in text:
            raise _Irregular  # DuckDB sees a quote only after one space at most
        return self.with_gaps(trimmed)


class _Irregular(Exception):
    """DuckDB can't read the next rows, or might read them wrongly."""


def _two_readings(name: str, cell: str) -> str:
    return (
        f"'{shown(cell)}' in column '{shown(name)}' may have a decimal mark or a thousands "
        "separator. Pass --decimal . or --decimal , to say which is the decimal mark."
    )


def _no_number(name: str, cell: str) -> str:
    problem = f"column '{shown(name)}' holds numbers, and this row has '{shown(cell)}'."
    if numerals.is_number(cell, ".") or numerals.is_number(cell, ","):
        return f"{problem} Its decimal mark is not the column's; --decimal names that."
    return (
        f"{problem} If that stands for a missing value, name it with --missing. If the column "
        "holds categories, name it with --categorical."
    )
