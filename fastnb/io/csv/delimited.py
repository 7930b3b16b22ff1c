"""CSV and TSV. The first rows settle the columns and their types, and the rest keep to them."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fastnb.display import shown
from fastnb.engine.runtime.locks import cached_property
from fastnb.engine.runtime.warn import warn
from fastnb.io import numerals
from fastnb.io.csv.blocks import Block, Parser
from fastnb.io.csv.dialect import NO_QUOTE, Dialect, Row, sample
from fastnb.io.csv.layout import REPEATED_HEADER, find_layout
from fastnb.io.reader import (
    BATCH_BYTES,
    BATCH_CELLS,
    CellError,
    FileError,
    Reader,
    ReadOptions,
    gathered,
    read_ahead,
    text_of,
)
from fastnb.io.source import Source

MISSING = ("?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL")
SEARCHED_ROWS = 100_000  # for the first values of a column that starts empty
SPACES = bytes(code for code in range(128) if chr(code).isspace())


class DelimitedReader(Reader):
    def __init__(self, source: Source, options: ReadOptions, dialect: Dialect) -> None:
        self.source, self.options, self.dialect = source, options, dialect
        self.head = list(sample(self.dialect.rows(self.source)))
        self.missing = {"", *(MISSING if options.missing is None else options.missing)}
        self.layout = find_layout(self.head, options.header, self.missing, source.name)
        # Files that were joined end to end repeat their header.
        is_checked = options.header is None
        self._header = self.head[self.layout.n_leading - 1].cells if is_checked else None
        self._text: Collection[str] = ()
        self._numbers: Collection[str] = ()
        self._verbatim: Collection[str] = ()
        self._skipped: dict[str, list[int]] = {}  # how many, and the first line, for each cause
        self._body = self.head[self.layout.n_leading :]
        row_bytes = sum(len(row.text) for row in self._body) / len(self._body)
        self._n_rows = max(1, min(BATCH_CELLS // self.layout.width, int(BATCH_BYTES / row_bytes)))
        if not source.packing:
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

    def line_of(self, name: str, cell: str) -> int | None:
        body = itertools.islice(self.dialect.rows(self.source), self.layout.n_leading, None)
        return _line_of(body, self.layout.positions[name], cell)

    # Types

    def first_texts(self) -> dict[str, Counter[str]]:
        return self._samples

    @cached_property
    def _samples(self) -> dict[str, Counter[str]]:
        body, positions = self._body, self.layout.positions
        for row in () if self.options.skip_bad_rows else body:
            self._require_fit(row)
        rows = [row.cells for row in body if self._fits(row.cells)]
        samples = {
            name: Counter(cells[j] for cells in rows if cells[j] not in self.missing)
            for name, j in positions.items()
        }
        empty = {name: positions[name] for name in samples if not samples[name]}
        searched = SEARCHED_ROWS * 20 // max(20, self.layout.width) if empty else 0
        for row in itertools.islice(self.dialect.rows(self.source), len(self.head), searched):
            for name, j in empty.items():
                samples[name].update(set(row.cells[j : j + 1]) - self.missing)
        return samples

    @cached_property
    def _numeric(self) -> dict[str, numerals.Numbers]:
        samples = {name: seen for name, seen in self._samples.items() if name not in self._text}
        evident = {name: numerals.evident_point(seen) for name, seen in samples.items()}
        agreed = set(filter(None, evident.values()))
        usual = agreed.pop() if len(agreed) == 1 else None
        numeric, options = {}, self.options
        for name, seen in samples.items():
            point, is_named = options.decimal or evident[name] or usual, name in self._numbers
            if is_named or numerals.are_numbers(seen, point or "."):
                habits = self.dialect.sep, options.usual_decimal
                numeric[name] = numerals.Numbers(name, point, *habits, takes_truths=is_named)
            elif word := numerals.spoiler(seen, point or "."):
                problem = f"column '{shown(name)}' is read as text: '{shown(word)}' is no number."
                warn(f"{self.source.name}: {problem}", ("kind", name))
        return numeric

    @property
    def times(self) -> list[str]:
        return []

    @property
    def decimal(self) -> str | None:
        points = {numbers.point for numbers in self._numeric.values()} - {None}
        return points.pop() if len(points) == 1 else None

    @property
    def integers(self) -> list[str]:
        return [
            name
            for name in self._numeric
            if (seen := self._samples[name]) and all(map(numerals.INTEGER.fullmatch, seen))
        ]

    @cached_property
    def schema(self) -> Any:
        types = (pa.float64() if name in self._numeric else pa.string() for name in self.names)
        return pa.schema(zip(self.names, types, strict=True))

    # Rows

    def batches(self) -> Iterator[Any]:
        # Every row may end in a separator that the header lacks.
        widths = Counter(len(row.cells) for row in self._body if self._fits(row.cells))
        self._width = max(widths, key=widths.__getitem__, default=self.layout.width)
        # These are missing as soon as they are parsed. An empty cell must first show a blank row.
        self._words = set() if self._verbatim else self.missing - {""}
        schema = self.schema  # settled here, before another thread asks
        parser = Parser(self.source, self.dialect, self._width, self._words, self._fitted)
        blocks = read_ahead(parser.blocks(self._body[0].line), 2)
        typed = (pa.table(self._typed(block), schema=schema) for block in blocks if block.table)
        yield from read_ahead(gathered(typed, self._n_rows), 1)
        if self._skipped:
            counts, lines = zip(*self._skipped.values(), strict=True)
            warn(
                f"{self.source.name}: rows with too few or too many cells are left out: "
                f"{sum(counts):,}, the first on line {min(lines)}."
            )

    def _fits(self, cells: list[str]) -> bool:
        """Whether it has a cell for each column, and nothing beside them."""
        positions = self.layout.positions.values()
        if len(cells) == len(positions) == self.layout.width:
            return True
        kept = [cells[j] for j in positions if j < len(cells)]
        return len(kept) == len(positions) and sum(map(bool, cells)) == sum(map(bool, kept))

    def _require_fit(self, row: Row) -> None:
        if not self._fits(row.cells):
            quote, n_columns = self.dialect.quote, len(self.layout.positions)
            raise FileError(
                self.source.name,
                row.line,
                f"expected one cell for each column ({n_columns}), but found {len(row.cells)}. "
                f"--skip-bad-rows leaves such rows out. The separator is {self.dialect.sep!r}; "
                "--sep names another." + (f" {NO_QUOTE}" if quote and quote in row.text else ""),
            )

    def _fitted(self, cells: list[str], rows: Callable[[], Iterator[Row]]) -> list[str] | None:
        if any(cells) and self._fits(cells):
            return (cells + [""] * self._width)[: self._width]
        if any(cells):
            self._leave_out("width", 1, rows)
        return None

    def _leave_out(self, cause: str, n_rows: int, rows: Callable[[], Iterator[Row]]) -> None:
        if cause not in self._skipped:
            row = next((row for row in rows() if not self._fits(row.cells)), None)
            if row is None:
                problem = "a quoted cell of several lines follows a space. Remove that space."
                raise FileError(self.source.name, None, problem)
            if not self.options.skip_bad_rows:
                self._require_fit(row)
            self._skipped[cause] = [0, row.line]
        self._skipped[cause][0] += n_rows

    def _typed(self, block: Block) -> list[Any]:
        columns = [self._trimmed(column.chunk(0)) for column in block.table.columns]
        columns, typed = self._without_other_rows(columns, block), []
        for name, j in self.layout.positions.items():
            column = columns[j]
            if self._verbatim and name not in self._verbatim:
                column = self.with_gaps(column)
            elif pc.min(pc.binary_length(column)).as_py() == 0:
                column = pc.if_else(pc.equal(column, ""), None, column)
            try:
                typed.append(self._numeric[name].of(column) if name in self._numeric else column)
            except CellError as error:
                line = _line_of(block.rows(), j, error.cell)
                raise FileError(self.source.name, line, str(error)) from None
        return typed

    def _trimmed(self, column: Any) -> Any:
        text, quote = text_of(column), self.dialect.quote
        if text.isascii() and not any(space in text for space in SPACES):
            return column
        if text.isascii():
            trimmed = pc.ascii_trim(column, SPACES.decode())
        else:
            trimmed = pc.utf8_trim_whitespace(column)
        is_changed = pc.not_equal(pc.binary_length(trimmed), pc.binary_length(column))
        if not is_changed.true_count:
            return column
        if quote and f" {quote}".encode() in text:  # Arrow sees no quote after a space
            mark = re.escape(quote)
            is_quoted = pc.match_substring_regex(
                column, f"^ +{mark}([^{mark}]|{mark}{mark})*{mark} *$"
            )
            inside = pc.replace_substring(pc.utf8_slice_codeunits(trimmed, 1, -1), 2 * quote, quote)
            trimmed = pc.if_else(is_quoted, pc.utf8_trim_whitespace(inside), trimmed)
        if self._words and pc.is_in(trimmed.filter(is_changed), pa.array(self._words)).true_count:
            return pc.if_else(pc.is_in(trimmed, pa.array(self._words)), None, trimmed)
        return trimmed

    def _without_other_rows(self, columns: list[Any], block: Block) -> list[Any]:
        """Those of bare separators, and those with a value under no column."""
        if self._header and _rows_equal_to(columns, self._header) is not None:
            for row in (row for row in block.rows() if row.cells == self._header):
                raise FileError(self.source.name, row.line, REPEATED_HEADER)
        if (is_blank := _rows_equal_to(columns, [""] * len(columns))) is not None:
            columns = [column.filter(pc.invert(is_blank)) for column in columns]
        for j in set(range(len(columns))) - set(self.layout.positions.values()):
            is_empty = pc.equal(columns[j], "").fill_null(False)
            if is_empty.false_count:
                self._leave_out("spill", is_empty.false_count, block.rows)
                columns = [column.filter(is_empty) for column in columns]
        return columns


def _line_of(rows: Iterator[Row], j: int, cell: str) -> int | None:
    return next((row.line for row in rows if row.cells[j : j + 1] == [cell]), None)


def _rows_equal_to(columns: list[Any], cells: list[str]) -> Any:
    """None if there are none."""
    found: Any = True
    for column, cell in zip(columns, cells, strict=False):
        found = pc.and_(pc.equal(column, cell).fill_null(False), found)
        if not found.true_count:
            return None
    return found
