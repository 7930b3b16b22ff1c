"""The rows of a file in Weka's Attribute-Relation File Format, dense or sparse."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import pyarrow as pa

from fastnb.display import shown
from fastnb.io.arff.header import WEIGHT, read_header
from fastnb.io.arff.tokens import QUOTES, split, unquoted
from fastnb.io.reader import BATCH_CELLS, BLOCK, FileError, Reader, repeated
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
                        raise FileError(f"row weights need the name {WEIGHT_COLUMN}: it is taken.")
        types = {WEIGHT_COLUMN: WEIGHT, **declared} if is_weighted else declared
        self.schema = pa.schema({name: kind.array([]).type for name, kind in types.items()})
        self._types, self._omitted = list(types.values()), [kind.omitted for kind in types.values()]
        self._column_at = {str(at): at + is_weighted for at in range(len(declared))}

    def batches(self) -> Iterator[Any]:
        rows, size = [], 0
        with self.source.lines() as lines:
            for line in islice(lines, self._data_line, None):
                if tokens := split(line):
                    rows.append(self._row(tokens))
                    size += len(line)
                if size >= BLOCK or len(rows) * len(self._types) >= BATCH_CELLS:
                    table, rows, size = self._table(rows), [], 0
                    yield table
        if rows:
            yield self._table(rows)

    def _table(self, rows: list[list[Any]]) -> Any:
        columns = zip(self._types, zip(*rows, strict=True), strict=True)
        return pa.table([kind.array(values) for kind, values in columns], schema=self.schema)

    def _row(self, tokens: list[str]) -> list[Any]:
        tokens, weight = (tokens[:-3], tokens[-2]) if _has_weight(tokens) else (tokens, "")
        is_sparse = tokens[0] == "{" and tokens[-1] == "}"
        tokens = tokens[1:-1] if is_sparse else tokens
        if "{" in tokens or "}" in tokens or weight in ("{", "}"):
            raise FileError(
                "a brace is unpaired or out of place. Braces go around a sparse row or a last "
                "weight. Quote a value that has one."
            )
        cells = self._sparse(tokens) if is_sparse else self._dense(tokens)
        row = self._omitted.copy()
        for column, token in [(0, weight), *cells] if weight else cells:
            kind, text = self._types[column], unquoted(token) if token[0] in QUOTES else token
            try:
                row[column] = None if token == "?" and kind is not WEIGHT else kind.value_of(text)
            except (KeyError, OverflowError, ValueError):
                cell = f"'{shown(text)}' in the column '{shown(self.schema.names[column])}'"
                raise FileError(f"{cell} is not {kind.expected(text)}") from None
        return row

    def _dense(self, tokens: list[str]) -> Iterable[tuple[int, str]]:
        if len(tokens) != (n_declared := len(self._column_at)):
            hint = "Write ? for a missing value."
            if len(tokens) > n_declared:
                hint = "Quote a value that has spaces or commas."
            problem = f"expected one value for each attribute ({n_declared:,}), but found"
            raise FileError(f"{problem} {len(tokens):,}. {hint}")
        return zip(self._column_at.values(), tokens, strict=True)

    def _sparse(self, tokens: list[str]) -> Iterable[tuple[int, str]]:
        if len(tokens) % 2:
            raise FileError("a sparse row holds pairs of an index and a value, as in {0 a, 3 b}.")
        if (index := repeated(tokens[::2])) is not None:
            raise FileError(f"the sparse index {shown(index)} is repeated.")
        try:
            return zip([self._column_at[index] for index in tokens[::2]], tokens[1::2], strict=True)
        except KeyError as error:
            problem = f"'{shown(error.args[0])}' is not a sparse index."
            raise FileError(f"{problem} They run from 0 to {len(self._column_at) - 1}.") from None


def _has_weight(tokens: list[str]) -> bool:
    return len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}"
