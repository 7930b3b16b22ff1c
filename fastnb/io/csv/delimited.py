"""CSV and TSV. The first rows settle the columns. A cell is a trimmed string, or null if blank."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastnb.engine.runtime.warn import warn
from fastnb.io.csv.blocks import Block, blocks, texts_from
from fastnb.io.csv.dialect import NO_QUOTE, Dialect, Row, sample
from fastnb.io.csv.layout import REPEATED_HEADER, find_layout
from fastnb.io.faults import FileError, Note
from fastnb.io.reader import Reader, ReadOptions, gathered, read_ahead, text_of
from fastnb.io.source import Source
from fastnb.mixed.reading.form import MISSING

SPACES = bytes(code for code in range(128) if chr(code).isspace())


class DelimitedReader(Reader):
    def __init__(self, source: Source, options: ReadOptions, dialect: Dialect) -> None:
        self.source, self.options, self.dialect = source, options, dialect
        self.head = list(sample(self.dialect.rows(self.source)))
        missing = {"", *(MISSING if options.missing is None else options.missing)}
        self.layout = find_layout(self.head, options.header, missing, source.name)
        # Files that were joined end to end repeat their header.
        is_checked = options.header is None
        self._header = self.layout.header if is_checked else None
        self.sep, self.schema = (
            dialect.sep,
            pa.schema(dict.fromkeys(self.layout.positions, "string")),
        )
        if options.header is not False:
            header = self.layout.header
            self.nameless = [name for name, j in self.layout.positions.items() if not header[j]]
        self._n_skipped = self._first_skipped = 0
        self._body = self.head[self.layout.n_leading :]
        # Every row may end in a separator that the header lacks.
        widths = Counter(len(row.cells) for row in self._body if self._fits(row.cells))
        self._width = max(widths, key=widths.__getitem__, default=self.layout.width)
        self._row_bytes = sum(len(row.text) for row in self._body) / len(self._body)
        if not source.packing:
            self.expected_rows = int(source.path.stat().st_size / self._row_bytes)

    def again(self) -> Reader:
        return DelimitedReader(self.source, self.options, self.dialect)

    def line_of(self, name: str, cell: str) -> int | None:
        body = itertools.islice(self.dialect.rows(self.source), self.layout.n_leading, None)
        j = self.layout.positions[name]
        return next((row.line for row in body if row.cells[j : j + 1] == [cell]), None)

    def batches(self) -> Iterator[Any]:
        for row in () if self.options.skip_bad_rows else self._body:
            self._require_fit(row)
        line = self._body[0].line
        texts = texts_from(self.source, line)
        tables = self._tables(read_ahead(blocks(texts, self.dialect, self._width, line), 2))
        yield from read_ahead(gathered(tables, self.batch_rows(self._row_bytes)), 1)
        if self._n_skipped:
            left_out = f"{self._n_skipped:,}, the first on line {self._first_skipped}"
            problem = f"rows with too few or too many cells are left out: {left_out}."
            warn(Note(f"{self.source.name}: {problem}"))

    def parse(self, text: str) -> Any:
        """More rows, which have come on a pipe."""
        tables = list(self._tables(blocks([text], self.dialect, self._width, 1)))
        return pa.concat_tables(tables or [self.schema.empty_table()])

    def _tables(self, parsed: Iterator[Block]) -> Iterator[Any]:
        mended = (block for block in map(self._with_odd_rows, parsed) if block.table)
        return (pa.table(self._cells(block), schema=self.schema) for block in mended)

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

    def _cells(self, block: Block) -> list[Any]:
        columns = [self._trimmed(column.chunk(0)) for column in block.table.columns]
        columns = self._without_other_rows(columns, block)
        return [_blank_as_null(columns[j]) for j in self.layout.positions.values()]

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


def _blank_as_null(column: Any) -> Any:
    is_filled = pc.binary_length(column).cast("bool")
    return pc.if_else(is_filled, column, None) if is_filled.false_count else column


def _rows_equal_to(columns: list[Any], cells: list[str]) -> Any:
    """None if there are none."""
    found: Any = True
    for column, cell in zip(columns, cells, strict=False):
        found = pc.and_(pc.equal(column, cell), found)
        if not found.true_count:
            return None
    return found
