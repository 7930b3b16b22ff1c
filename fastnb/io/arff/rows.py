"""The rows of a file in Weka's Attribute-Relation File Format, dense or sparse."""

from array import array
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

import pyarrow as pa

from fastnb.display import shown
from fastnb.io.arff.header import read_header
from fastnb.io.arff.pending import PendingRows
from fastnb.io.arff.tokens import LineError, split
from fastnb.io.arff.types import Weight
from fastnb.io.reader import FileError, Reader
from fastnb.io.source import Source

WEIGHT_COLUMN = "sample_weight"


class ArffReader(Reader):
    """A sparse row's omitted value is 0, the first nominal value, an empty string or 1970-01-01."""

    def __init__(self, source: Source) -> None:
        self.source = source
        with source.lines() as lines:
            numbered = enumerate(lines, 1)
            declared, self._data_line = read_header(source.name, numbered)
            self.expected_rows, weighted_line = self._survey(numbered)
        if weighted_line and WEIGHT_COLUMN in declared:
            problem = f"row weights need the name '{WEIGHT_COLUMN}', which an attribute has."
            raise FileError(source.name, weighted_line, problem)
        self._attributes = {WEIGHT_COLUMN: Weight(), **declared} if weighted_line else declared
        self.schema = pa.schema(
            [(name, kind.omitted.type) for name, kind in self._attributes.items()]
        )
        self._dense = array("i", range(bool(weighted_line), len(self._attributes)))
        self._column_at = {str(index): column for index, column in enumerate(self._dense)}

    def first_texts(self) -> dict[str, Counter[str]]:
        return {}  # its header says what each column is

    def _survey(self, lines: Iterator[tuple[int, str]]) -> tuple[int, int | None]:
        """The count of lines after @data, and the first of them with a row weight."""
        number, weighted_line = self._data_line, None
        for number, line in lines:
            if "{" in line and not weighted_line and "{" in line.lstrip()[1:]:
                try:
                    weighted_line = number if _has_weight(split(line)) else None
                except LineError as error:
                    raise FileError(self.source.name, number, str(error)) from None
        return number - self._data_line, weighted_line

    def batches(self) -> Iterator[Any]:
        file = self.source.name
        batch = PendingRows(file, self._attributes)
        with self.source.lines() as lines:
            for number, line in islice(enumerate(lines, 1), self._data_line, None):
                try:
                    if not (tokens := split(line)):
                        continue
                    columns, tokens = (
                        self._braced(tokens) if _has_brace(line) else self._row(tokens)
                    )
                except LineError as error:
                    raise FileError(file, number, str(error)) from None
                if batch.add(number, len(line), columns, tokens):
                    table, batch = batch.table(), PendingRows(file, self._attributes)
                    yield table
        if len(batch):
            yield batch.table()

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
        columns, tokens = self._sparse(tokens) if is_sparse else self._row(tokens)
        return (array("i", [0]) + columns, weight + tokens) if weight else (columns, tokens)

    def _sparse(self, tokens: list[str]) -> tuple["array[int]", list[str]]:
        if len(tokens) % 2:
            raise LineError(
                "a sparse row must hold pairs of an index and a value, as in {0 a, 3 b}."
            )
        indices = tokens[::2]
        try:
            columns = array("i", [self._column_at[index] for index in indices])
        except KeyError as error:
            raise LineError(
                f"'{shown(error.args[0])}' is not a sparse index. They run from 0 to "
                f"{len(self._dense) - 1}."
            ) from None
        if len(set(indices)) < len(indices):
            raise LineError(
                f"the sparse index {Counter(indices).most_common(1)[0][0]} is repeated."
            )
        return columns, tokens[1::2]


def _has_brace(items: str | list[str]) -> bool:
    return "{" in items or "}" in items


def _has_weight(tokens: list[str]) -> bool:
    return len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}"
