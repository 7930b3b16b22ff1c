"""The rows of a file in Weka's Attribute-Relation File Format, dense or sparse."""

from array import array
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

import pyarrow as pa

from fastnb.display import shown
from fastnb.io.arff.cells import Cells
from fastnb.io.arff.header import read_header
from fastnb.io.arff.tokens import split
from fastnb.io.arff.types import WEIGHT
from fastnb.io.reader import BATCH_CELLS, BLOCK, LineError, Reader, repeated
from fastnb.io.source import Source

WEIGHT_COLUMN = "sample_weight"


class ArffReader(Reader):
    """A sparse row's omitted value is 0, the first nominal value, an empty string or 1970-01-01."""

    def __init__(self, source: Source) -> None:
        self.source, self.expected_rows, is_weighted = source, 0, False
        with source.lines() as lines:
            declared, self._data_line = read_header(enumerate(lines, 1))
            for line in lines:
                self.expected_rows += 1
                if not is_weighted and "{" in line.lstrip()[1:] and _has_weight(split(line)):
                    is_weighted = True
                    if WEIGHT_COLUMN in declared:
                        raise LineError(f"row weights need the name {WEIGHT_COLUMN}: it is taken.")
        self._types = {WEIGHT_COLUMN: WEIGHT, **declared} if is_weighted else declared
        self.schema = pa.schema({name: kind.omitted.type for name, kind in self._types.items()})
        self._dense = array("i", range(is_weighted, len(self._types)))
        self._column_at = {str(index): column for index, column in enumerate(self._dense)}

    def first_texts(self) -> dict[str, Counter[str]]:
        return {}  # its header says what each column is

    def batches(self) -> Iterator[Any]:
        cells, size = Cells(), 0
        with self.source.lines() as lines:
            for number, line in islice(enumerate(lines, 1), self._data_line, None):
                if tokens := split(line):
                    columns, tokens = (self._braced if _has_brace(line) else self._row)(tokens)
                    cells.add_row(number, columns, tokens)
                    size += len(line)
                if size >= BLOCK or len(cells.lines) * len(self._types) >= BATCH_CELLS:
                    table, cells, size = cells.table(self._types, self.source.name), Cells(), 0
                    yield table
        if cells.lines:
            yield cells.table(self._types, self.source.name)

    def _row(self, tokens: list[str]) -> tuple["array[int]", list[str]]:
        """The columns of a dense row, and their tokens."""
        if len(tokens) != len(self._dense):
            hint = "Write ? for a missing value."
            if len(tokens) > len(self._dense):
                hint = "Quote a value that has spaces or commas."
            raise LineError(
                f"expected one value for each attribute ({len(self._dense):,}), but found "
                f"{len(tokens):,}. {hint}"
            )
        return self._dense, tokens

    def _braced(self, tokens: list[str]) -> tuple["array[int]", list[str]]:
        """The same for a row that may be sparse or have a weight."""
        tokens, weight = (tokens[:-3], tokens[-2:-1]) if _has_weight(tokens) else (tokens, [])
        is_sparse = tokens[0] == "{" and tokens[-1] == "}"
        tokens = tokens[1:-1] if is_sparse else tokens
        if _has_brace(tokens) or _has_brace(weight):
            raise LineError(
                "a brace is unpaired or out of place. Braces go around a sparse row or a last "
                "weight. Quote a value that has one."
            )
        if weight == ["?"]:
            raise LineError("? is not a finite weight of 0 or more.")
        columns, tokens = self._sparse(tokens) if is_sparse else self._row(tokens)
        return (array("i", [0]) + columns, weight + tokens) if weight else (columns, tokens)

    def _sparse(self, tokens: list[str]) -> tuple["array[int]", list[str]]:
        if len(tokens) % 2:
            raise LineError("a sparse row holds pairs of an index and a value, as in {0 a, 3 b}.")
        if (index := repeated(tokens[::2])) is not None:
            raise LineError(f"the sparse index {shown(index)} is repeated.")
        try:
            return array("i", [self._column_at[index] for index in tokens[::2]]), tokens[1::2]
        except KeyError as error:
            problem = f"'{shown(error.args[0])}' is not a sparse index."
            raise LineError(f"{problem} They run from 0 to {len(self._dense) - 1}.") from None


def _has_brace(items: str | list[str]) -> bool:
    return "{" in items or "}" in items


def _has_weight(tokens: list[str]) -> bool:
    return len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}"
