"""Arrow's parser, on a block of lines at a time. It gives every cell as text."""

import io
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from fastnb.io.csv.dialect import Dialect, Row
from fastnb.io.reader import BLOCK, LONGEST_LINE, text_of
from fastnb.io.source import Source


class Block(NamedTuple):
    table: Any  # the rows of the usual width
    odd: list[Any]  # the others: each has its `text`, and its `number` in the block
    rows: Callable[[], Iterator[Row]]  # all of them with their line numbers, for a message


def texts_from(source: Source, line: int) -> Iterator[str]:
    return source.blocks(BLOCK, line - 1)


def blocks(texts: Iterable[str], dialect: Dialect, width: int, line: int) -> Iterator[Block]:
    """The texts are whole lines, and the first has this number."""

    def rows_in(text: str, line: int) -> Iterator[Row]:
        return dialect.rows_in(io.StringIO(text, newline=""), line)

    rest = ""
    for more in texts:
        text = rest + more + "\n" * (more[-1] not in "\r\n")
        table, odd, rest = _parsed(text, dialect, width)
        text = text.removesuffix(rest)
        are_odd_sound = all("\n" not in row.text or dialect.is_well_quoted(row.text) for row in odd)
        if not are_odd_sound or _may_join_rows(table, text, dialect):
            deque(rows_in(text, line), 0)  # which refuses a stray quote
        yield Block(table, odd, partial(rows_in, text, line))
        line += text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)
        if len(rest) > LONGEST_LINE:
            break
    deque(rows_in(rest, line), 0)  # which refuses a quote that is still open


def _parsed(text: str, dialect: Dialect, width: int) -> tuple[Any, list[Any], str]:
    """The rows that fit, the others, and the start of a last row whose quote is still open."""
    # In a quote or out of one, this ends a row that is too wide, so Arrow hands that back.
    end, odd = f"\1{dialect.quote}{dialect.sep * width}", []

    def keep(row: Any) -> str:
        odd.append(row)
        return "skip"

    names, data = list(map(str, range(width))), (text + end).encode()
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
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    return table.combine_chunks(), odd[:-1], odd[-1].text.removesuffix(end)


def _may_join_rows(table: Any, text: str, dialect: Dialect) -> bool:
    """Arrow lets a stray quote join rows. A sound cell of many lines is in the text, quoted."""
    quote = dialect.quote
    for column in table.columns if quote and quote in text and len(table) else ():
        if b"\n" in (cells := text_of(column.chunk(0))) or b"\r" in cells:
            at = 0
            for cell in column.filter(pc.match_substring_regex(column, "[\r\n]")).to_pylist():
                at = text.find(quote + cell.replace(quote, 2 * quote) + quote, at)
                if at < 0 or (dialect.doubts_joins and dialect.sep in cell):
                    return True
    return False
