from enum import IntEnum
from typing import Any, Self, TypeAlias

from numpy.typing import NDArray

_Array: TypeAlias = NDArray[Any]

def cpu_levels() -> tuple[str, ...]: ...
def cpu_level() -> str: ...
def set_cpu_level(name: str) -> None: ...

class Scratch: ...

def is_readable(array: object) -> bool: ...

class Matrix:
    source: Any
    n_rows: int
    n_columns: int
    n_stored: int
    nbytes: int
    is_sparse: bool
    is_row_major: bool
    whole: Matrix | None
    def __new__(
        cls, source: Any, csr: tuple[Any, ...] | None = None, columns: list[Any] | None = None
    ) -> Self: ...
    def take(self, rows: Any) -> Matrix: ...
    def source_row(self, row: int) -> int: ...

class Bounds:
    def __new__(
        cls, lows: _Array | None = None, highs: _Array | None = None, are_whole: bool = False
    ) -> Self: ...
    def hold(self, matrix: Matrix) -> bool: ...

class Meaning(IntEnum):
    COUNTS = 0
    REALS = 1
    PRESENCE = 2
    FRACTIONS = 3
    CODES = 4

class Coding:
    def __new__(
        cls,
        meaning: Meaning,
        threshold: float = 0.0,
        zero_slots: _Array | None = None,
        widths: _Array | None = None,
        refuse_unseen: bool = False,
    ) -> Self: ...

class Reader(Scratch):
    def __new__(
        cls, matrix: Matrix, coding: Coding, lanes: int = 0, takes_columns: bool = False
    ) -> Self: ...

def number_values(labels: _Array, codes: _Array) -> _Array: ...
def number_strings(
    text: _Array, offsets: _Array, is_null: _Array | None, codes: _Array
) -> _Array: ...
def number_objects(labels: list[Any], codes: _Array) -> _Array: ...
def take_objects(listed: list[Any], codes: _Array) -> _Array: ...
def renumber(
    codes: _Array, new_codes: _Array, weights: _Array | None, class_weights: _Array
) -> None: ...
def group_rows(codes: _Array, ends: _Array, order: _Array) -> None: ...
def tally_small(labels: _Array, codes: _Array, sizes: _Array) -> bool: ...
