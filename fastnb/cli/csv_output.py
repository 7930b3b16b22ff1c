"""CSV in which users' text stays text, in a spreadsheet and on a terminal."""

from collections.abc import Sequence
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from fastnb.display import shown
from fastnb.io.reader import LONGEST_LINE

FORMULA = r"(?s)^\s*[-=+@].|^[\t\r]"
NUMBER = r"^[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


class CsvWriter:
    def __init__(self, stream: IO[bytes], raw: bool) -> None:
        """`raw` leaves alone what a spreadsheet would take for a formula."""
        self.stream, self.raw, self._has_header = stream, raw, False

    def write(self, names: Sequence[str], columns: Sequence[Any]) -> None:
        if not self._has_header:
            self._write_rows([pa.array([name]) for name in names])
            self._has_header = True
        self._write_rows(columns)

    def _write_rows(self, columns: Sequence[Any]) -> None:
        cells = [self._cells(column) for column in columns]
        rows = pc.binary_join_element_wise(*cells, ",", null_handling="replace")
        lines = pa.ListArray.from_arrays([0, len(rows)], rows)
        self.stream.write(pc.binary_join(lines, "\n")[0].as_buffer())
        self.stream.write(b"\n")

    def _cells(self, column: Any) -> Any:
        if isinstance(column, pa.ChunkedArray):
            column = column.combine_chunks()
        if pa.types.is_dictionary(column.type):  # a label is made safe once
            return self._cells(column.dictionary).take(column.indices)
        text = column.cast(pa.string())
        if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
            return text
        if self.stream.isatty():
            text = pa.array(
                [cell and shown(cell, LONGEST_LINE) for cell in text.to_pylist()], pa.string()
            )
        if not self.raw:
            tests = (pc.match_substring_regex(text, form) for form in (FORMULA, NUMBER))
            text = pc.if_else(pc.and_not(*tests), pc.binary_join_element_wise("'", text, ""), text)
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        return pc.if_else(pc.match_substring_regex(text, '[",;\t\r\n]|^$'), quoted, text)
