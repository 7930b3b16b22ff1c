"""CSV and JSON Lines on a pipe. The first rows settle the columns."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from fastnb.io.csv.delimited import DelimitedReader
from fastnb.io.csv.dialect import NO_QUOTE, find_dialect
from fastnb.io.json_rows import fields_of
from fastnb.io.pipe import Arrived, Pipe, lines_of
from fastnb.io.reader import LONGEST_LINE, FileError, Reader, ReadOptions
from fastnb.io.signatures import text_format_of
from fastnb.io.table import checked

LONE_RETURN = re.compile(r"\r(?!\n)")


def piped_rows(
    pipe: Pipe, options: ReadOptions, wanted: Sequence[str], folder: Path
) -> tuple[Any, int, Iterator[list[str]]]:
    """A reader that can `parse` rows, the number of the first one's line, and the rows."""
    blocks = (LONE_RETURN.sub(" ", block) for block in pipe.blocks())
    options, head = checked(options), ""
    for block in blocks:
        if (head := head + block).strip():
            break
    if text_format_of(head) == "JSON":
        reader = JsonRows(Arrived(head, folder), wanted)
        return reader, 1, map(lines_of, chain([head], blocks))
    separators, quote = options.sep or ",;\t|", '"' if options.quote is None else options.quote
    n_needed = 1 if options.header is False else 2
    while True:
        rows, rest = _rows_of(head, separators, quote)
        if sum(bool(row.strip()) for row in rows) >= n_needed or not (block := next(blocks, "")):
            break
        head += block
    source = Arrived(head.removesuffix(rest) if rows else head, folder)
    table = DelimitedReader(source, options, find_dialect(source, options.sep, options.quote))
    line = table.head[table.layout.n_leading].line
    body = chain([head.split("\n", line - 1)[-1]], blocks)
    return table, line, _whole_rows(body, table.dialect)


def _whole_rows(blocks: Iterator[str], dialect: Any) -> Iterator[list[str]]:
    rest = ""
    for block in blocks:
        rows, rest = _rows_of(rest + block, dialect.sep, dialect.quote, dialect.backslash)
        if len(rest) > LONGEST_LINE:
            raise FileError(f"a quote is still open after {LONGEST_LINE >> 20} MB. {NO_QUOTE}")
        yield rows
    yield [rest] * bool(rest)


def _rows_of(
    text: str, separators: str, quote: str, backslash: bool = False
) -> tuple[list[str], str]:
    """Without their last line feeds, and the start of one whose quote is still open."""
    if not quote or quote not in text:
        return text.split("\n")[:-1], ""
    mark, ends = re.escape(quote), re.escape(separators)
    inside = rf"[^{mark}\\]++|\\." if backslash else f"[^{mark}]++"
    cell = rf"(?: *{mark}(?:{inside}|{mark}{mark})*+{mark}|(?! *{mark}))[^{ends}\n]*+"
    rows = re.findall(rf"(?s)({cell}(?:[{ends}]{cell})*+)\n|(.+)", text)
    return [row for row, rest in rows if not rest], rows[-1][1]


class JsonRows(Reader):
    """Its columns are the fields of the first rows, and those that the model may meet later."""

    def __init__(self, source: Arrived, wanted: Sequence[str]) -> None:
        names: dict[str, str] = {}
        for number, line in enumerate(lines_of(source.start(1 << 20)), 1):
            try:
                names |= {name.casefold(): name for name, _ in fields_of(line)}
            except FileError as error:
                if not names:  # a later one is told when its turn comes
                    error.line = number
                    raise
        if any(name.casefold() in names for name in wanted):
            names = {name.casefold(): name for name in wanted} | names
        self.source, self.schema = source, pa.schema(dict.fromkeys(names.values(), pa.null()))

    def batches(self) -> Iterator[Any]:
        """There is no reading ahead."""
        return iter(())

    def parse(self, text: str) -> Any:
        lines = filter(str.strip, lines_of(text))
        rows = [{name.casefold(): value for name, value in fields_of(line)} for line in lines]
        cells = ([_cell(row.get(name.casefold())) for row in rows] for name in self.names)
        try:
            return pa.table(list(map(pa.array, cells)), self.names)
        except pa.ArrowException:
            raise FileError("a field mixes types.") from None


def _cell(value: Any) -> Any:
    """As in a file, lists, objects and huge integers come as JSON text."""
    if isinstance(value, list | tuple) or (isinstance(value, int) and abs(value) >> 63):
        return json.dumps(_as_written(value), ensure_ascii=False, separators=(",", ":"))
    return value


def _as_written(value: Any) -> Any:
    if isinstance(value, tuple):
        return {name: _as_written(item) for name, item in value}
    return list(map(_as_written, value)) if isinstance(value, list) else value
