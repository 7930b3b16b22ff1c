"""Statistics as plain values and arrays: what model files and pickles carry."""

import sys
from typing import Any, TypeVar

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats

T = TypeVar("T")

# NumPy takes any bytes for a character or a truth value, and fails only when it meets them.
LARGEST_UNIT = {"U": (np.uint32, sys.maxunicode), "b": (np.uint8, 1)}


class Record:
    """Named JSON values and arrays. Reading checks them, since they may come from anywhere."""

    def __init__(self, values: dict[str, Any], arrays: dict[str, Array], prefix: str = "") -> None:
        self.values, self.arrays, self._prefix = values, arrays, prefix

    def section(self, name: str) -> "Record":
        """The entries whose names start with `name/`."""
        return Record(self.values, self.arrays, f"{self._prefix}{name}/")

    def put(self, **entries: Any) -> None:
        for name, entry in entries.items():
            store = self.arrays if isinstance(entry, np.ndarray) else self.values
            store[self._prefix + name] = entry

    def is_empty(self) -> bool:
        return not any(name.startswith(self._prefix) for name in (*self.values, *self.arrays))

    def has_array(self, name: str) -> bool:
        return self._prefix + name in self.arrays

    def require(self, holds: Any, name: str, problem: str) -> None:
        if not holds:
            raise self.invalid(name, problem)

    def invalid(self, name: str, problem: str) -> ValueError:
        return ValueError(f"The saved model is invalid: {self._prefix}{name} {problem}.")

    def value(self, name: str, kind: type[T]) -> T:
        value: Any = self.values.get(self._prefix + name)
        self.require(type(value) is kind, name, f"is missing or not of type {kind.__name__}")
        self.require(kind is not int or value.bit_length() < 64, name, "is past the limit of 2^63")
        return value

    def size(self, name: str, most: int) -> int:
        size = self.value(name, int)
        self.require(0 <= size <= most, name, f"is {size:,}, past the limit of {most:,}")
        return size

    def strings(self, name: str) -> list[str] | None:
        if self.values.get(self._prefix + name) is None:
            return None
        strings = self.value(name, list)
        self.require(all(type(item) is str for item in strings), name, "must hold strings")
        return strings

    def _shaped(self, name: str, shape: tuple[int | None, ...]) -> Array:
        self.require(self.has_array(name), name, "is missing")
        array = self.arrays[self._prefix + name]
        fits = array.ndim == len(shape) and all(
            wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
        )
        self.require(fits, name, f"has the shape {array.shape}, not {shape}")
        return array

    def array(self, name: str, kinds: str, *shape: int | None) -> Array:
        """A copy of an array of one of NumPy's `kinds`; None in `shape` is any length."""
        array = self._shaped(name, shape)
        self.require(array.dtype.kind in kinds, name, f"has the type {array.dtype}")
        array = np.array(array, array.dtype.newbyteorder("="), order="C")
        if array.dtype.kind in LARGEST_UNIT:
            unit, largest = LARGEST_UNIT[array.dtype.kind]
            self.require((array.view(unit) <= largest).all(), name, f"is no valid {array.dtype}")
        return array

    def view(self, name: str, dtype: Any, *shape: int | None) -> Array:
        """An array where it lies, which a kernel can read as it is."""
        array = self._shaped(name, shape)
        self.require(array.dtype == dtype and array.flags.aligned, name, "can't be read in place")
        return array

    def floats(self, name: str, *shape: int | None, signed: bool = False) -> Floats:
        array = self.array(name, "f", *shape).astype(np.float64, copy=False)
        self.require(np.isfinite(array).all(), name, "is not finite")
        self.require(signed or not (array < 0).any(), name, "is negative")
        return array

    def indices(self, name: str, stop: int, *shape: int | None) -> Array:
        array = self.array(name, "iu", *shape)
        self.require(((array >= 0) & (array < stop)).all(), name, "is out of range")
        return array.astype(np.intp, copy=False)


def narrowest(array: Array) -> Array:
    """The same numbers, none of them negative, in the smallest type of their kind that is exact."""
    if array.dtype.kind != "f":
        return array.astype(np.min_scalar_type(array.max(initial=0)))
    with np.errstate(over="ignore"):
        tried = (array.astype(kind) for kind in (np.float16, np.float32))
        return next((narrow for narrow in tried if (narrow == array).all()), array)
