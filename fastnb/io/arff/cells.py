"""The cells that ARFF rows spell out, converted type by type, since there may be many columns."""

from array import array
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastnb.display import shown
from fastnb.io.arff.tokens import QUOTES, unquoted
from fastnb.io.arff.types import AttributeType
from fastnb.io.reader import FileError, each_distinct, first_lost

Row = tuple[int, "array[int]", list[str]]  # its line, the columns that it spells, and their tokens


def table_of(rows: list[Row], attributes: dict[str, AttributeType], file: str) -> Any:
    lines, spelt, tokens = zip(*rows, strict=True)
    texts = _texts(pa.array(list(chain.from_iterable(tokens)), pa.string()))
    row_of = np.repeat(np.arange(len(rows), dtype=np.int32), list(map(len, tokens)))
    column_of = np.frombuffer(b"".join(spelt), np.int32)
    # Where each cell is among the values of its type. The omitted value comes first.
    places, values = np.zeros((len(attributes), len(rows)), np.int32), {}
    for kind, cells in _cells_by_type(list(attributes.values()), column_of).items():
        converted = kind.convert(written := texts.take(cells))
        if (at := first_lost(written, converted)) is not None:
            text, name = written[at].as_py(), list(attributes)[column_of[cells[at]]]
            problem = f"'{shown(text)}' in the column '{shown(name)}' is not {kind.expected(text)}"
            raise FileError(file, lines[row_of[cells[at]]], problem)
        values[kind] = pa.concat_arrays([kind.omitted, converted])
        places[column_of[cells], row_of[cells]] = np.arange(1, len(cells) + 1, dtype=np.int32)
    kinds = zip(attributes.values(), places, strict=True)
    return pa.table([values[kind].take(at) for kind, at in kinds], list(attributes))


def _cells_by_type(kinds: list[AttributeType], column_of: Any) -> dict[AttributeType, Any]:
    """Each in the order of the file."""
    numbers: dict[AttributeType, int] = {}
    of_column = [numbers.setdefault(kind, len(numbers)) for kind in kinds]
    # NumPy sorts integers of up to 16 bits by radix, in linear time.
    of_cell = np.array(of_column, np.min_scalar_type(len(numbers)))[column_of]
    ends = np.bincount(of_cell, minlength=len(numbers)).cumsum()
    return dict(zip(numbers, np.split(of_cell.argsort(kind="stable"), ends[:-1]), strict=True))


def _texts(tokens: Any) -> Any:
    """Null for a bare `?`, and without quotes."""
    texts = pc.if_else(pc.equal(tokens, "?"), None, tokens)
    is_quoted = pc.or_(*(pc.starts_with(tokens, quote) for quote in QUOTES))
    if not is_quoted.true_count:
        return texts
    plain = each_distinct(tokens.filter(is_quoted), unquoted, pa.string())
    return pc.replace_with_mask(texts, is_quoted, plain)
