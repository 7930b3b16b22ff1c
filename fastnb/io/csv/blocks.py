"""Arrow's parser, on a block of lines at a time. It gives every cell as text."""

import io
from collections import deque
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from fastnb.io.csv.dialect import Dialect, Row
from fastnb.io.reader import BLOCK, LONGEST_LINE, text_of
from fastnb.io.source import Source


class Block(NamedTuple):
    table: Any
    rows: Callable[[], Iterator[Row]]  # the same rows with their line numbers, for a message


class Parser(NamedTuple):
    source: Source
    dialect: Dialect
    width: int
    missing: Collection[str]
    # A row of another width, made to fit; None to leave it out.
    fitted: Callable[[list[str], Callable[[], Iterator[Row]]], list[str] | None]

    def blocks(self, line: int) -> Iterator[Block]:
        """From this line on."""
        rest = ""
        for more in self.source.blocks(BLOCK, line - 1):
            text = rest + more + "\n" * (more[-1] not in "\r\n")
            table, odd, rest = self._parsed(data := text.encode())
            text = text[: len(text) - len(rest)]
            rows = self._rows(text, line)
            self._check_quotes(table, text, rows)
            yield Block(self._with_odd_rows(table, odd, rows), rows)
            line += _count_lines(data) - _count_lines(rest.encode())
            if len(rest) > LONGEST_LINE:
                break
        deque(self._rows(rest, line)(), 0)  # which refuses a quote that is still open

    def _rows(self, text: str, line: int) -> Callable[[], Iterator[Row]]:
        return lambda: self.dialect.rows_in(io.StringIO(text, newline=""), line, self.source.name)

    def _parsed(self, data: bytes) -> tuple[Any, list[Any], str]:
        """The rows that fit, the others, and the start of a last row whose quote is still open."""
        dialect, odd = self.dialect, []
        # In a quote or out of one, this ends a row that is too wide, so Arrow hands that back.
        end = f"\1{dialect.quote}{dialect.sep * self.width}"

        def keep(row: Any) -> str:
            odd.append(row)
            return "skip"

        names, data = list(map(str, range(self.width))), data + end.encode()
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
            csv.ParseOptions(
                delimiter=dialect.sep,
                quote_char=dialect.quote or False,
                escape_char="\\" if dialect.backslash else False,
                newlines_in_values=True,
                invalid_row_handler=keep,
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=sorted(self.missing),
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
        return table.combine_chunks(), odd[:-1], odd[-1].text.removesuffix(end)

    def _check_quotes(self, table: Any, text: str, rows: Callable[[], Iterator[Row]]) -> None:
        """Arrow lets a stray quote join rows. A sound cell of many lines is there, quoted."""
        dialect, quote = self.dialect, self.dialect.quote
        for column in table.columns if quote and quote in text and len(table) else ():
            if b"\n" in (cells := text_of(column.chunk(0))) or b"\r" in cells:
                at = 0
                for cell in column.filter(pc.match_substring_regex(column, "[\r\n]")).to_pylist():
                    at = text.find(quote + cell.replace(quote, 2 * quote) + quote, at)
                    if at < 0 or (dialect.doubts_joins and dialect.sep in cell):
                        deque(rows(), 0)
                        return

    def _with_odd_rows(self, table: Any, odd: list[Any], rows: Callable[[], Iterator[Row]]) -> Any:
        places, mended, n_dropped = [], list[Any](), 0
        for row in odd:
            if "\n" in row.text and not self.dialect.is_well_quoted(row.text):
                deque(rows(), 0)
            if (cells := self.fitted(self.dialect.cells(row.text), rows)) is None:
                n_dropped += 1
            else:
                places.append(row.number - 1 - n_dropped - len(mended))
                mended.append([None if cell in self.missing else cell for cell in cells])
        if not mended:
            return table
        more = pa.table(list(zip(*mended, strict=True)), schema=table.schema)
        pieces = [table[: places[0]]]
        for at, (start, stop) in enumerate(zip(places, [*places[1:], len(table)], strict=True)):
            pieces += [more[at : at + 1], table[start:stop]]
        return pa.concat_tables(pieces).combine_chunks()


def _count_lines(data: bytes) -> int:
    codes = np.frombuffer(data, np.uint8)
    is_feed = codes == ord("\n")
    if b"\r" in data:
        is_feed |= (codes == ord("\r")) > np.append(is_feed[1:], False)
    return int(np.count_nonzero(is_feed))
