from enum import IntEnum
from typing import Any, Self

from numpy.typing import NDArray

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
        cls,
        lows: NDArray[Any] | None = None,
        highs: NDArray[Any] | None = None,
        are_whole: bool = False,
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
        zero_slots: NDArray[Any] | None = None,
        widths: NDArray[Any] | None = None,
        refuse_unseen: bool = False,
    ) -> Self: ...

class Reader(Scratch):
    def __new__(
        cls, matrix: Matrix, coding: Coding, lanes: int = 0, takes_columns: bool = False
    ) -> Self: ...

def number_values(labels: NDArray[Any], codes: NDArray[Any]) -> NDArray[Any]: ...
def number_strings(
    text: NDArray[Any], offsets: NDArray[Any], is_null: NDArray[Any] | None, codes: NDArray[Any]
) -> NDArray[Any]: ...
def number_objects(labels: list[Any], codes: NDArray[Any]) -> NDArray[Any]: ...
def take_objects(listed: list[Any], codes: NDArray[Any]) -> NDArray[Any]: ...
def renumber(
    codes: NDArray[Any],
    new_codes: NDArray[Any],
    weights: NDArray[Any] | None,
    class_weights: NDArray[Any],
) -> None: ...
def group_rows(codes: NDArray[Any], ends: NDArray[Any], order: NDArray[Any]) -> None: ...
def tally_small(labels: NDArray[Any], codes: NDArray[Any], sizes: NDArray[Any]) -> bool: ...
