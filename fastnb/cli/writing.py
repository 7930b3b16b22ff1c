"""CSV in which users' text stays text, in a spreadsheet and on a terminal."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import IO, Any

import numpy as np

from fastnb.display import shown
from fastnb.io.reader import LONGEST_LINE

FORMULA = re.compile(r"(?sa)\s*[-=+@].|[\t\r]")
NUMBER = re.compile(r"(?a)[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
MAY_CHANGE = r'^\s*[-=+@]|[",;\t\r\n]|^$'
FEW_NUMBERS = 1000  # Arrow writes more of them faster, but takes long to import


class CsvWriter:
    """A column is a list of labels or texts, an array of probabilities, or Arrow's."""

    def __init__(self, stream: IO[bytes], raw: bool, sep: str = ",") -> None:
        """`raw` leaves alone what a spreadsheet would take for a formula."""
        self.stream, self.raw, self.sep, self._width = stream, raw, sep, 0
        self._quoted = re.compile('[",;\t\r\n]|^$' if sep == "," else '["\t\r\n]|^$')
        self._is_screen = stream.isatty()
        self._label = lru_cache(1 << 14, typed=True)(self._cell)  # each is made safe once

    def write(self, names: Sequence[str], columns: Sequence[Any]) -> None:
        if not self._width:
            self._write_lines([[name] for name in names])
            self._width = len(names)
        self._write_lines(columns)

    def write_rows(self, names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        cells = ([None if cell is None else str(cell) for cell in row] for row in rows)
        if columns := [list(column) for column in zip(*cells, strict=True)]:
            self.write(names, columns)

    def write_gap(self) -> None:
        self._write_lines([[""], *[[None]] * (self._width - 1)])

    def _write_lines(self, columns: Sequence[Any]) -> None:
        n_numbers = sum(len(column) for column in columns if isinstance(column, np.ndarray))
        if n_numbers > FEW_NUMBERS or not all(isinstance(c, list | np.ndarray) for c in columns):
            self.stream.write(self._joined_by_arrow(columns))
        else:
            first, *others = map(self._cells, columns)
            lines = map(self.sep.join, zip(first, *others, strict=True)) if others else first
            self.stream.write("\n".join(lines).encode())
        self.stream.write(b"\n")

    def _cells(self, column: Any) -> list[str]:
        if isinstance(column, np.ndarray):
            return list(map(_probability, column))
        return list(map(self._label, column))

    def _cell(self, value: Any) -> str:
        if value is None:
            return ""
        text = shown(_written(value), LONGEST_LINE) if self._is_screen else _written(value)
        if not self.raw and FORMULA.match(text) and not NUMBER.fullmatch(text):
            text = f"'{text}"
        return '"' + text.replace('"', '""') + '"' if self._quoted.search(text) else text

    def _joined_by_arrow(self, columns: Sequence[Any]) -> Any:
        import pyarrow as pa
        import pyarrow.compute as pc

        def cells(column: Any) -> Any:
            if isinstance(column, list):
                return pa.array(self._cells(column), pa.string())
            column = pa.array(column) if isinstance(column, np.ndarray) else column.combine_chunks()
            text = column.cast(pa.string())
            if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
                return text
            is_odd = pc.match_substring_regex(text, "" if self._is_screen else MAY_CHANGE)
            safe = pa.array(list(map(self._cell, text.filter(is_odd).to_pylist())), pa.string())
            return pc.replace_with_mask(text, is_odd, safe)

        rows = pc.binary_join_element_wise(*map(cells, columns), self.sep, null_handling="replace")
        return pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "\n")[0].as_buffer()


def _probability(number: Any) -> str:
    """As Arrow writes it."""
    if 0 < number < 1e-6:
        return np.format_float_scientific(number, trim="-", exp_digits=1)
    return np.format_float_positional(number, trim="-")


def _written(label: Any) -> str:
    """As Arrow writes it in a column of its own type."""
    if isinstance(label, int | str):
        return str(label).lower() if isinstance(label, bool) else str(label)
    import pyarrow as pa

    return pa.scalar(label).cast(pa.string()).as_py()
