"""CSV and TSV. The first rows settle the columns and their types, and the rest keep to them."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastnb.display import shown
from fastnb.engine.runtime.locks import cached_property
from fastnb.engine.runtime.warn import warn
from fastnb.io import numerals
from fastnb.io.csv.blocks import Block, blocks
from fastnb.io.csv.dialect import NO_QUOTE, Dialect, Row, sample
from fastnb.io.csv.layout import REPEATED_HEADER, find_layout
from fastnb.io.reader import FileError, Reader, ReadOptions, gathered, read_ahead, text_of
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
        self._verbatim: dict[str, int] = {}  # the position of each column that `as_written` adds
        self._n_skipped = self._first_skipped = 0
        self._body = self.head[self.layout.n_leading :]
        self._row_bytes = sum(len(row.text) for row in self._body) / len(self._body)
        if not source.packing:
            self.expected_rows = int(source.path.stat().st_size / self._row_bytes)

    @property
    def names(self) -> list[str]:
        return list(self.layout.positions)

    def as_written(self, name: str) -> str:
        alias = f" {name}"  # a real name is trimmed
        self._verbatim[alias] = self.layout.positions[name]
        return alias

    def line_of(self, name: str, cell: str) -> int | None:
        body = itertools.islice(self.dialect.rows(self.source), self.layout.n_leading, None)
        return _line_of(body, self.layout.positions[name], cell)

    # Types

    @cached_property
    def first_texts(self) -> dict[str, Counter[str]]:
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
        samples = {name: self.first_texts[name] for name in self.names if name not in self.as_text}
        evident = {name: numerals.evident_point(seen) for name, seen in samples.items()}
        agreed = set(filter(None, evident.values()))
        usual = agreed.pop() if len(agreed) == 1 else None
        numeric, options = {}, self.options
        for name, seen in samples.items():
            point, is_named = options.decimal or evident[name] or usual, name in self.as_numbers
            if is_named or numerals.are_numbers(seen, point or "."):
                habits = self.dialect.sep, options.usual_decimal
                numeric[name] = numerals.Numbers(name, point, *habits, takes_truths=is_named)
            elif word := numerals.spoiler(seen, point or "."):
                problem = f"column '{shown(name)}' is read as text: '{shown(word)}' is no number."
                warn(f"{self.source.name}: {problem}", ("kind", name))
        return numeric

    @cached_property
    def decimal(self) -> str | None:
        points = {numbers.point for numbers in self._numeric.values()} - {None}
        return points.pop() if len(points) == 1 else None

    @cached_property
    def integers(self) -> Sequence[str]:
        samples = ((name, self.first_texts[name]) for name in self._numeric)
        is_integer = numerals.INTEGER.fullmatch
        return [name for name, seen in samples if seen and all(map(is_integer, seen))]

    @cached_property
    def schema(self) -> Any:
        names = [*self.names, *self._verbatim]
        return pa.schema({name: "float64" if name in self._numeric else "string" for name in names})

    # Rows

    def batches(self) -> Iterator[Any]:
        # Every row may end in a separator that the header lacks.
        widths = Counter(len(row.cells) for row in self._body if self._fits(row.cells))
        width = max(widths, key=widths.__getitem__, default=self.layout.width)
        schema = self.schema  # settled here, before another thread asks
        parsed = read_ahead(blocks(self.source, self.dialect, width, self._body[0].line), 2)
        mended = (block for block in map(self._with_odd_rows, parsed) if block.table)
        typed = (pa.table(self._typed(block), schema=schema) for block in mended)
        yield from read_ahead(gathered(typed, self.batch_rows(self._row_bytes)), 1)
        if self._n_skipped:
            warn(
                f"{self.source.name}: rows with too few or too many cells are left out: "
                f"{self._n_skipped:,}, the first on line {self._first_skipped}."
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
            problem = (
                f"expected one cell for each column ({n_columns}), but found {len(row.cells)}. "
                f"--skip-bad-rows leaves such rows out. The separator is {self.dialect.sep!r}; "
                "--sep names another."
            )
            raise FileError(problem + f" {NO_QUOTE}" * bool(quote and quote in row.text), row.line)

    def _leave_out(self, n_rows: int, block: Block) -> None:
        if not self._n_skipped:
            row = next((row for row in block.rows() if not self._fits(row.cells)), None)
            if row is None:
                problem = "a quoted cell of several lines follows a space. Remove that space."
                raise FileError(problem)
            if not self.options.skip_bad_rows:
                self._require_fit(row)
            self._first_skipped = row.line
        self._n_skipped += n_rows

    def _typed(self, block: Block) -> list[Any]:
        columns = [self._trimmed(column.chunk(0)) for column in block.table.columns]
        columns, typed = self._without_other_rows(columns, block), []
        missing = pa.array(self.missing)
        for name, j in self.layout.positions.items():
            column = _with_gaps(columns[j], missing)
            try:
                typed.append(self._numeric[name].of(column) if name in self._numeric else column)
            except FileError as error:
                error.line = _line_of(block.rows(), j, error.cell)
                raise
        return typed + [_with_gaps(columns[j], pa.array([""])) for j in self._verbatim.values()]

    def _with_odd_rows(self, block: Block) -> Block:
        """Those of another width are cut or padded, if no value is lost."""
        table, places, mended = block.table, [], []
        for n_before, row in enumerate(block.odd):
            if any(cells := self.dialect.cells(row.text)) and self._fits(cells):
                places.append(row.number - 1 - n_before)
                mended.append((cells + [""] * table.num_columns)[: table.num_columns])
            elif any(cells):
                self._leave_out(1, block)
        if not mended:
            return block
        more = pa.table(list(zip(*mended, strict=True)), schema=table.schema)
        order = np.insert(np.arange(len(table)), places, len(table) + np.arange(len(more)))
        return block._replace(table=pa.concat_tables([table, more]).take(order).combine_chunks())

    def _trimmed(self, column: Any) -> Any:
        text, quote = text_of(column), self.dialect.quote
        if text.isascii() and not any(space in text for space in SPACES):
            return column
        trimmed = pc.utf8_trim_whitespace(column)
        if quote and f" {quote}".encode() in text:  # Arrow sees no quote after a space
            mark = re.escape(quote)
            quoted = f"^ +{mark}([^{mark}]|{mark}{mark})*{mark} *$"
            if (is_quoted := pc.match_substring_regex(column, quoted)).true_count:
                inside = pc.utf8_slice_codeunits(trimmed, 1, -1)
                inside = pc.replace_substring(inside, 2 * quote, quote)
                return pc.if_else(is_quoted, pc.utf8_trim_whitespace(inside), trimmed)
        return trimmed

    def _without_other_rows(self, columns: list[Any], block: Block) -> list[Any]:
        """Those of bare separators, and those with a value under no column."""
        if self._header and _rows_equal_to(columns, self._header) is not None:
            for row in (row for row in block.rows() if row.cells == self._header):
                raise FileError(REPEATED_HEADER, row.line)
        if (is_blank := _rows_equal_to(columns, [""] * len(columns))) is not None:
            columns = [column.filter(pc.invert(is_blank)) for column in columns]
        for j in set(range(len(columns))) - set(self.layout.positions.values()):
            is_empty = pc.equal(columns[j], "")
            if is_empty.false_count:
                self._leave_out(is_empty.false_count, block)
                columns = [column.filter(is_empty) for column in columns]
        return columns


def _with_gaps(column: Any, missing: Any) -> Any:
    is_missing = pc.is_in(column, missing)
    return pc.if_else(is_missing, None, column) if is_missing.true_count else column


def _line_of(rows: Iterator[Row], j: int, cell: str) -> int | None:
    return next((row.line for row in rows if row.cells[j : j + 1] == [cell]), None)


def _rows_equal_to(columns: list[Any], cells: list[str]) -> Any:
    """None if there are none."""
    found: Any = True
    for column, cell in zip(columns, cells, strict=False):
        found = pc.and_(pc.equal(column, cell), found)
        if not found.true_count:
            return None
    return found
