"""The cells that ARFF rows spell out, gathered and then converted type by type."""

from array import array
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastnb.display import shown
from fastnb.io.arff.tokens import QUOTES, unquoted
from fastnb.io.arff.types import AttributeType, CellError
from fastnb.io.reader import BATCH_CELLS, FileError

BATCH_CHARACTERS = 1 << 22  # Converting a batch takes many times the memory of its text.
_LOOSE_TOKENS = 1 << 15  # A token takes some 60 bytes in Python, and 4 plus its text in Arrow.


class PendingRows:
    def __init__(self, file: str, attributes: dict[str, AttributeType]) -> None:
        self._file, self._attributes = file, attributes
        self._room = BATCH_CHARACTERS
        self._lines, self._lengths = array("q"), array("i")  # of each row
        self._columns = array("i")  # of each token
        self._loose: list[str] = []
        self._packed: list[Any] = []

    def __len__(self) -> int:
        return len(self._lines)

    def add(self, line: int, characters: int, columns: "array[int]", tokens: list[str]) -> bool:
        """Take a row, and say whether the batch is now full."""
        self._lines.append(line)
        self._lengths.append(len(tokens))
        self._columns += columns
        self._loose += tokens
        if len(self._loose) >= _LOOSE_TOKENS:
            self._pack()
        self._room -= characters
        return self._room <= 0 or len(self._lines) * len(self._attributes) >= BATCH_CELLS

    def _pack(self) -> None:
        self._packed.append(_texts(pa.array(self._loose, pa.string())))
        self._loose = []

    def table(self) -> Any:
        self._pack()
        texts = pa.concat_arrays(self._packed)
        rows = np.repeat(np.arange(len(self), dtype=np.int32), self._lengths)
        columns = np.asarray(self._columns)
        # Where each cell is among the values of its type. The omitted value comes first.
        places = np.zeros((len(self._attributes), len(self)), np.int32)
        values = {}
        for kind, cells in self._cells_by_type().items():
            try:
                values[kind] = pa.concat_arrays([kind.omitted, kind.convert(texts.take(cells))])
            except CellError as error:
                cell = cells[error.args[0]]
                text, name = texts[cell].as_py(), list(self._attributes)[columns[cell]]
                found = "?" if text is None else shown(text)
                problem = f"'{found}' in the column '{shown(name)}' {error.args[1]}"
                raise FileError(self._file, self._lines[rows[cell]], problem) from None
            places[columns[cells], rows[cells]] = np.arange(1, len(cells) + 1, dtype=np.int32)
        kinds = zip(self._attributes.values(), places, strict=True)
        return pa.table([values[kind].take(at) for kind, at in kinds], list(self._attributes))

    def _cells_by_type(self) -> dict[AttributeType, Any]:
        """Each in the order of the file."""
        numbers: dict[AttributeType, int] = {}
        of_column = [numbers.setdefault(kind, len(numbers)) for kind in self._attributes.values()]
        # NumPy sorts integers of up to 16 bits by radix, in linear time.
        of_cell = np.array(of_column, np.min_scalar_type(len(numbers)))[np.asarray(self._columns)]
        ends = np.bincount(of_cell, minlength=len(numbers)).cumsum()
        return dict(zip(numbers, np.split(of_cell.argsort(kind="stable"), ends[:-1]), strict=True))


def _texts(tokens: Any) -> Any:
    """Null for a bare `?`, and without quotes."""
    texts = pc.if_else(pc.equal(tokens, "?"), None, tokens)
    is_quoted = pc.or_(*(pc.starts_with(tokens, quote) for quote in QUOTES))
    if not is_quoted.true_count:
        return texts
    quoted = tokens.filter(is_quoted).dictionary_encode()
    plain = pa.array([unquoted(token) for token in quoted.dictionary.to_pylist()], pa.string())
    return pc.replace_with_mask(texts, is_quoted, plain.take(quoted.indices))
