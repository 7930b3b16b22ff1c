"""The cells that ARFF rows spell out, converted type by type, since there may be many columns."""

from array import array
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastnb.display import shown
from fastnb.io.arff.tokens import QUOTES, unquoted
from fastnb.io.arff.types import AttributeType
from fastnb.io.reader import FileError, each_distinct, first_lost


class Cells:
    """Of some rows, end to end: a list for each row would keep the garbage collector busy."""

    def __init__(self) -> None:
        self.lines, self._lengths = list[int](), list[int]()  # of each row
        self._columns, self._tokens = array("i"), list[str]()  # of each cell

    def add_row(self, line: int, columns: "array[int]", tokens: list[str]) -> None:
        self.lines.append(line)
        self._lengths.append(len(tokens))
        self._columns += columns
        self._tokens += tokens

    def table(self, attributes: dict[str, AttributeType], file: str) -> Any:
        texts, column_of = _texts(pa.array(self._tokens, pa.string())), np.asarray(self._columns)
        row_of = np.repeat(np.arange(len(self.lines), dtype=np.int32), self._lengths)
        # Where each cell is among the values of its type. The omitted value comes first.
        places, values = np.zeros((len(attributes), len(self.lines)), np.int32), {}
        for kind, cells in _cells_by_type(list(attributes.values()), column_of).items():
            converted = kind.convert(written := texts.take(cells))
            if (at := first_lost(written, converted)) is not None:
                text, name = written[at].as_py(), list(attributes)[column_of[cells[at]]]
                cell = f"'{shown(text)}' in the column '{shown(name)}'"
                line = self.lines[row_of[cells[at]]]
                raise FileError(file, line, f"{cell} is not {kind.expected(text)}")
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
