"""One column of the caller's table, read as numbers, categories or documents."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from fastnb.display import shown
from fastnb.engine.inputs.strings import holds_strings, numbered
from fastnb.engine.runtime.arrays import Array, Codes
from fastnb.engine.runtime.locks import cached_property
from fastnb.engine.statistics.rounding import NotLearnt
from fastnb.kernels.read import number_objects, number_values
from fastnb.mixed.frames.arrow_types import reading_of
from fastnb.mixed.frames.values import BOOLEANS, EMPTY, NUMBERS, STRINGS, sort_of
from fastnb.text.corpus import Corpus, is_tokens, whole

Key = str | int  # a column's name, or its position if the table has no names
Pair = tuple[Key, Key]


class naming:  # as a generator it took four times as long, for every column of every call
    """A context that puts the column's name in any error."""

    def __init__(self, key: Key | Pair) -> None:
        self.key = key

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, ValueError):
            name = repr(shown(self.key, 80) if isinstance(self.key, str) else self.key)
            if isinstance(error, NotLearnt):
                raise NotLearnt(f"in column {name}, {error.evidence}") from None
            raise ValueError(f"Column {name}: {error}") from None


class Column(ABC):
    size: int
    is_declared = False  # whether its type lists its values, as a pandas category does

    @property
    @abstractmethod
    def sort(self) -> str: ...

    @property
    @abstractmethod
    def categories(self) -> tuple[Codes, list[Any]]:
        """Row r holds `values[codes[r]]`."""

    @abstractmethod
    def take(self, rows: Array) -> "Column": ...

    @abstractmethod
    def _numbers(self) -> Array: ...

    @abstractmethod
    def _documents(self) -> Any: ...

    def _has_tokens(self) -> bool:
        """Whether its cells are documents that are cut already."""
        return False

    def present(self) -> Array:
        """Whether each row has a value."""
        codes, values = self.categories
        return np.array([sort_of(value) != EMPTY for value in values])[codes]

    def has_fractions(self) -> bool:
        """Of numbers."""
        numbers = self._numbers()
        return numbers.dtype.kind == "f" and bool(np.count_nonzero(numbers > np.floor(numbers)))

    def first_value(self) -> str:
        """For a message."""
        (codes, values), row = self.categories, int(self.present().argmax())
        return f"{shown(repr(values[codes[row]]))} at row {row}"

    def require(self, *sorts: str) -> None:
        if self.sort != EMPTY and self.sort not in sorts and self.present().any():
            raise ValueError(
                f"the model reads it as {sorts[0]}, and it holds {self.sort}: {self.first_value()}."
            )

    def numbers(self) -> Array:
        """With NaN for missing."""
        return self._checked_numbers

    @cached_property
    def _checked_numbers(self) -> Array:
        self.require(NUMBERS, BOOLEANS)
        if self.sort not in (NUMBERS, BOOLEANS):
            return np.full(self.size, np.nan)
        numbers = self._numbers()
        if numbers.dtype.kind == "f" and np.count_nonzero(np.isinf(numbers)):
            raise ValueError(f"it contains infinity at row {np.isinf(numbers).argmax()}.")
        return numbers

    @cached_property
    def corpus(self) -> Corpus:
        if self._has_tokens():
            return whole(self._documents())
        self.require(STRINGS)
        return whole(self._documents() if self.sort == STRINGS else [None] * self.size)


class ArrayColumn(Column):
    def __init__(self, array: Array) -> None:
        if array.dtype.kind in "MmT":
            array = array.astype(f"{array.dtype.kind}8[us]") if array.dtype.kind != "T" else array
            array = array.astype(object)
        if array.dtype.kind not in "biufUO":
            raise ValueError(f"it holds {array.dtype} values, which are no numbers or strings.")
        if not (array.dtype.isnative and array.flags.aligned):
            array = array.astype(array.dtype.newbyteorder("="))
        self.array, self.size = array, len(array)

    @cached_property
    def _has_plain_numbers(self) -> bool:
        """Objects that NumPy can convert without a look at each, as in a list of rows."""
        plain = {int, float, np.int64, np.float64}
        if type(self.array[0]) is str:
            return False
        types = set(map(type, self.array.tolist())) - {type(None)}
        return bool(types) and types <= plain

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
        if self.array.dtype.kind == "b" and self.size:
            differs, first = self.array != self.array[0], bool(self.array[0])
            values = [first, not first] if np.count_nonzero(differs) else [first]
            return differs.astype(np.int32), values
        codes = np.empty(self.size, np.int32)
        if self.array.dtype.kind != "O":
            return codes, self.array[number_values(self.array, codes)].tolist()
        try:
            return codes, self.array[number_objects(self.array.tolist(), codes)].tolist()
        except TypeError as error:
            raise ValueError(f"each cell must be a single value: {error}.") from None

    def present(self) -> Array:
        if self.array.dtype.kind == "f":
            return ~np.isnan(self.array)
        return np.ones(self.size, bool) if self.array.dtype.kind in "biu" else super().present()

    def take(self, rows: Array) -> Column:
        return ArrayColumn(self.array[rows])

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

    def _documents(self) -> Any:
        return self.array

    def _has_tokens(self) -> bool:
        first = next((cell for cell in self.array if cell is not None and cell is not np.nan), 0)
        return is_tokens(first)


class CodedColumn(Column):
    """Declared strings, given as their codes. The last value is None if any row is missing."""

    is_declared = True

    def __init__(self, codes: Codes, values: list[str | None]) -> None:
        self.codes, self.values, self.size = codes, values, len(codes)

    @property
    def sort(self) -> str:
        return STRINGS

    @property
    def categories(self) -> tuple[Codes, list[Any]]:
        return self.codes, self.values

    def take(self, rows: Array) -> Column:
        return CodedColumn(self.codes[rows], self.values)

    def _numbers(self) -> Array:
        return np.full(self.size, np.nan)

    def _documents(self) -> Any:
        return np.array(self.values, object)[self.codes]


class ArrowColumn(Column):
    def __init__(self, array: Any) -> None:
        self.is_declared, self.type, wanted, self._sort = reading_of(array.type)
        self.array, self.size = array if wanted is None else array.cast(wanted), len(array)

    @property
    def sort(self) -> str:
        if self._sort is None:
            raise ValueError(
                f"it holds {self.type} values, which are no numbers, strings or dates."
            )
        return self._sort

    @cached_property
    def categories(self) -> tuple[Codes, list[Any]]:
        if self.sort == EMPTY:
            return np.zeros(self.size, np.int32), [None]
        if not self.is_declared and holds_strings(self.array):
            return numbered(self.array)
        encoded = self.array if self.is_declared else self.array.dictionary_encode()
        if hasattr(encoded, "num_chunks"):
            encoded = encoded.chunk(0) if encoded.num_chunks == 1 else encoded.combine_chunks()
        return dictionary_codes(encoded)

    def take(self, rows: Array) -> Column:
        return ArrowColumn(self.array.take(rows))

    def _numbers(self) -> Array:
        from pyarrow import types

        array = self.array.cast(self.type)
        if types.is_decimal(self.type):  # the direct cast doesn't give the nearest float
            array = array.cast("string")
        if array.null_count or not (types.is_integer(self.type) or types.is_float32(self.type)):
            array = array.cast("float64", safe=False)
        return array.to_numpy(zero_copy_only=False)

    def _documents(self) -> Any:
        return self.array.cast(self.type)

    def _has_tokens(self) -> bool:
        return "list<" in str(self.type)


def dictionary_codes(array: Any) -> tuple[Codes, list[Any]]:
    """`Column.categories` of an Arrow dictionary array."""
    values = array.dictionary.to_pylist()
    if array.null_count:
        return array.indices.fill_null(len(values)).to_numpy(), [*values, None]
    return array.indices.to_numpy(), values


def strings_of(categories: Any) -> list[Any]:
    """Of a pandas index, whose `tolist` is slow if Arrow holds it."""
    if getattr(categories.dtype, "storage", None) == "pyarrow":
        return categories.array.__arrow_array__().to_pylist()
    return categories.tolist()
