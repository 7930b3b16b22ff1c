"""One column of the caller's table, read as numbers, categories or documents."""

from contextlib import suppress
from typing import Any

import numpy as np

from fastnb.display import shown
from fastnb.engine.inputs.strings import holds_strings, numbered
from fastnb.engine.runtime.arrays import Array, Codes
from fastnb.engine.runtime.locks import cached_property
from fastnb.engine.statistics.likelihood import NotLearnt
from fastnb.kernels.read import number_objects, number_values
from fastnb.mixed.frames.values import (
    AS_WRITTEN,
    BOOLEANS,
    EMPTY,
    NUMBERS,
    STRINGS,
    TIMES,
    key_of,
    sort_of,
)
from fastnb.text.corpus import Corpus, is_tokens, whole

Key = str | int  # a column's name, or its position if the table has no names
Pair = tuple[Key, Key]


class CellError(ValueError):
    """A cell isn't what its column holds. Those who know the place add it on the way up."""

    row: int | None = None
    column: Key | Pair | None = None

    def __init__(self, cell: Any, held: str, advice: str) -> None:
        super().__init__(cell, held, advice)
        self.cell = cell

    def at(self, row: int) -> "CellError":
        self.row = row
        return self

    def __str__(self) -> str:
        place = "It" if self.column is None else f"Column {_name_of(self.column)}: it"
        cell, held, advice = self.args
        return f"{place} holds {held}, and row {self.row} has '{shown(cell)}'. {advice}"


def _name_of(key: Key | Pair) -> str:
    return repr(shown(key, 80) if isinstance(key, str) else key)


class naming:
    """Puts the column's name in any error. A generator would cost each cell of a lone row more."""

    def __init__(self, key: Key | Pair) -> None:
        self.key = key

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: Any, error: BaseException | None, __: Any) -> None:
        if isinstance(error, CellError):
            error.column = self.key
        elif isinstance(error, NotLearnt):
            raise NotLearnt(f"in column {_name_of(self.key)}, {error.evidence}") from None
        elif isinstance(error, ValueError):
            raise ValueError(f"Column {_name_of(self.key)}: {error}") from None


class Column:
    """Cells in a NumPy array. Each reading is made when it is first asked for, and kept."""

    array: Any
    memo: dict[Any, Any]  # for what several terms derive from it
    is_declared = False  # whether its type lists its values, as a pandas category does
    folding = AS_WRITTEN  # of its `keys`

    def __init__(self, array: Array) -> None:
        if (kind := array.dtype.kind) in "MmT":
            array = (array if kind == "T" else array.astype(f"{kind}8[us]")).astype(object)
        elif kind not in "biufUO":
            raise ValueError(f"it holds {array.dtype} values, which are no numbers or strings.")
        if not (array.dtype.isnative and array.flags.aligned):
            array = array.astype(array.dtype.newbyteorder("="))
        self.array, self.size, self.memo = array, len(array), {}

    def take(self, rows: Array) -> "Column":
        return Column(self.array[rows])

    @cached_property
    def _has_plain_numbers(self) -> bool:
        """Objects that NumPy can convert without a look at each, as in a list of rows."""
        if type(self.array[0]) is str:
            return False
        types = set(map(type, self.array.tolist())) - {type(None)}
        return bool(types) and types <= {int, float, np.int64, np.float64}

    @cached_property
    def holds_strings(self) -> bool:
        """Whether any cell is one."""
        if self.array.dtype.kind != "O" or self._has_plain_numbers:
            return self.array.dtype.kind == "U"
        return type(self.array[0]) is str or any(isinstance(v, str) for v in self.categories[1])

    @cached_property
    def sort(self) -> str:
        if self.array.dtype.kind != "O":
            return {"b": BOOLEANS, "U": STRINGS}.get(self.array.dtype.kind, NUMBERS)
        if self._has_plain_numbers:
            return NUMBERS
        codes, values = self.categories
        firsts: dict[str, int] = {}
        for code, value in enumerate(values):
            firsts.setdefault(sort_of(value), code)
        firsts.pop(EMPTY, None)
        if len(firsts) > 1:
            found = (
                f"{sort} ({shown(repr(values[code]))} at row {(codes == code).argmax()})"
                for sort, code in firsts.items()
            )
            raise ValueError(f"it mixes {' and '.join(found)}.")
        return next(iter(firsts), EMPTY)

    @cached_property
    def categories(self) -> tuple[Codes, list[Any]]:
        """Row r holds `values[codes[r]]`."""
        if self.array.dtype.kind == "b":  # any byte but 0 is True
            return self.array.astype(np.int32), [False, True]
        codes = np.empty(self.size, np.int32)
        if self.array.dtype.kind != "O":
            return codes, self.array[number_values(self.array, codes)].tolist()
        try:
            return codes, self.array[number_objects(self.array.tolist(), codes)].tolist()
        except TypeError as error:
            raise ValueError(f"each cell must be a single value: {error}.") from None

    @cached_property
    def keys(self) -> list[str]:
        """Of the values of `categories`."""
        return [key_of(value, self.folding) for value in self.categories[1]]

    def cell(self, row: int) -> Any:
        codes, values = self.categories
        return values[codes[row]]

    def objects(self, rows: Array) -> Array:
        """These rows' cells, as Python's own objects."""
        return self.array[rows].astype(object)

    def missing(self, rows: Any = np.s_[:]) -> Array:
        """Whether each of these rows lacks a value."""
        if self.sort in (NUMBERS, BOOLEANS):
            with suppress(ValueError):  # an integer past float64 may be a category
                return (numbers := self._numbers[rows]) != numbers  # isnan would convert integers
        codes, values = self.categories
        is_empty = [type(value) is not str and sort_of(value) == EMPTY for value in values]
        return np.take(is_empty, codes[rows]) if any(is_empty) else np.zeros(len(codes[rows]), bool)

    def has_value(self, is_category: bool) -> Array:
        """Whether each row has one, where the column is read as categories or else as numbers."""
        return ~(self.missing() if is_category else np.isnan(self.numbers()))

    def require(self, *sorts: str) -> None:
        if self.sort != EMPTY and self.sort not in sorts and not self.missing().all():
            row = int(self.missing().argmin())
            raise ValueError(
                f"the model reads it as {sorts[0]}, and it holds {self.sort}: "
                f"{shown(repr(self.cell(row)))} at row {row}."
            )

    def numbers(self) -> Array:
        """With NaN for missing."""
        return self._checked_numbers

    @cached_property
    def _checked_numbers(self) -> Array:
        if self.sort not in (NUMBERS, BOOLEANS):
            self.require(NUMBERS, BOOLEANS)
            return np.full(self.size, np.nan)
        numbers = self._numbers
        if numbers.dtype.kind == "f" and np.count_nonzero(np.isinf(numbers)):
            raise ValueError(f"it contains infinity at row {np.isinf(numbers).argmax()}.")
        return numbers

    @cached_property
    def _numbers(self) -> Array:
        if self.array.dtype.kind != "O":
            return self.array
        try:
            if self._has_plain_numbers:
                return self.array.astype(np.float64)
            codes, values = self.categories
            return np.array([np.nan if sort_of(v) == EMPTY else float(v) for v in values])[codes]
        except OverflowError:
            raise ValueError("it has an integer too large for float64.") from None

    @cached_property
    def corpus(self) -> Corpus:
        """Of strings, or of documents that are cut into tokens already."""
        if (documents := self._documents()) is None:
            self.require(STRINGS)
            documents = self.array if self.sort == STRINGS else [None] * self.size
        return whole(documents)

    def _documents(self) -> Any:
        """The cells, if they are plainly strings or tokens: `sort` would hash every one."""
        if self.array.dtype.kind != "O":
            return None
        if set(map(type, cells := self.array.tolist())) == {str}:
            return cells
        first = next((cell for cell in cells if cell is not None and cell is not np.nan), 0)
        return cells if is_tokens(first) else None


class Coded(Column):
    """Strings that are numbered already: row r holds `values[codes[r]]`, or None for a gap."""

    def __init__(
        self, codes: Codes, values: list[Any], folding: int = AS_WRITTEN, is_declared: bool = False
    ) -> None:
        self.categories, self.size, self.sort, self.memo = (codes, values), len(codes), STRINGS, {}
        self.folding, self.is_declared, self.holds_strings = folding, is_declared, True

    def take(self, rows: Array) -> Column:
        codes, values = self.categories
        return Coded(codes[rows], values, self.folding, self.is_declared)


class ArrowColumn(Column):
    """Cells in an Arrow array, which are read where they lie."""

    def __init__(self, array: Any) -> None:
        import pyarrow as pa

        self.is_declared = pa.types.is_dictionary(array.type)
        self.type = array.type.value_type if self.is_declared else array.type
        # Few of Arrow's functions take views or half floats, and narrow indices may overflow when
        # the dictionaries of several chunks are joined.
        if pa.types.is_string_view(self.type):
            self.type = pa.large_string()
        elif pa.types.is_float16(self.type):
            self.type = pa.float32()
        wanted = pa.dictionary(pa.int32(), self.type) if self.is_declared else self.type
        self.array = array if array.type == wanted else array.cast(wanted)
        self.size, self.memo = len(array), {}

    def take(self, rows: Array) -> Column:
        return ArrowColumn(self.array.take(rows))

    @cached_property
    def holds_strings(self) -> bool:
        return self.sort == STRINGS

    @cached_property
    def sort(self) -> str:
        from pyarrow import types

        for sort, *tests in (
            (STRINGS, types.is_string, types.is_large_string),
            (NUMBERS, types.is_integer, types.is_floating, types.is_decimal),
            (BOOLEANS, types.is_boolean),
            (TIMES, types.is_temporal),
            (EMPTY, types.is_null),
        ):
            if any(test(self.type) for test in tests):
                return sort
        raise ValueError(f"it holds {self.type} values, which are no numbers, strings or dates.")

    @cached_property
    def categories(self) -> tuple[Codes, list[Any]]:
        if self.sort == EMPTY:
            return np.zeros(self.size, np.int32), [None]
        if not self.is_declared and holds_strings(self.array):
            return numbered(self.array)
        encoded = self.array if self.is_declared else self.array.dictionary_encode()
        if hasattr(encoded, "num_chunks"):
            encoded = encoded.chunk(0) if encoded.num_chunks == 1 else encoded.combine_chunks()
        values = encoded.dictionary.to_pylist()
        if encoded.null_count:
            return encoded.indices.fill_null(len(values)).to_numpy(), [*values, None]
        return encoded.indices.to_numpy(), values

    def objects(self, rows: Array) -> Array:
        return np.fromiter(self.array.take(rows).cast(self.type).to_pylist(), object)

    def missing(self, rows: Any = np.s_[:]) -> Array:
        if self.sort == TIMES:  # which may all differ, and are slow to list
            return np.asarray(self.array.cast(self.type).is_null())[rows]
        return super().missing(rows)

    @cached_property
    def _numbers(self) -> Array:
        from pyarrow import types

        array = self.array.cast(self.type)
        if types.is_decimal(self.type):  # the direct cast doesn't give the nearest float
            array = array.cast("string")
        if array.null_count or not (types.is_integer(self.type) or types.is_float32(self.type)):
            array = array.cast("float64", safe=False)
        return array.to_numpy(zero_copy_only=False)

    def _documents(self) -> Any:
        return self.array if "list<" in str(self.type) else None
