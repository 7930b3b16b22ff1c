from typing import Any, Self

from numpy.typing import NDArray

from fastnb.kernels.read import Reader

_Array = NDArray[Any]

class Accumulator:
    takes_columns: bool

def count_rows(
    accumulator: Accumulator,
    reader: Reader,
    codes: _Array,
    weights: _Array | None,
    targets: _Array,
    order: _Array | None,
    start: int,
    stop: int,
) -> int: ...

class ClassLists:
    heads: _Array
    classes: _Array
    amounts: _Array
    n_classes: int
    n_columns: int
    n_stored: int
    def __new__(cls, n_classes: int, n_columns: int) -> Self: ...
    def count_cells(self, classes: _Array, columns: _Array, amounts: _Array) -> None: ...
    def allot(self) -> None: ...
    def locate(self, classes: _Array, columns: _Array, out: _Array) -> None: ...
    def cells(self, columns: _Array, is_wanted: _Array) -> tuple[_Array, _Array, _Array]: ...

class RunningMoments(Accumulator):
    def __new__(cls, planes: _Array, n_columns: int) -> Self: ...
    def finish(self, is_sparse: bool) -> None: ...

def count_pairs(
    codes: _Array, cell_of: _Array, classes: _Array, weights: _Array | None, counts: _Array
) -> None: ...
def find_bins(values: _Array, cuts: _Array, gap: int) -> _Array: ...
def sum_by_step(
    values: _Array, scale: float, lowest: int, n_steps: int, classes: _Array, n_classes: int
) -> _Array: ...

DEFICIT: float
settle: Any  # a ufunc of (after, before, peak)

class Sums(Accumulator):
    def __new__(cls, table: _Array, is_cleared: _Array, n_columns: int) -> Self: ...

class TripletList(Accumulator):
    def __new__(cls, room: int, n_classes: int, n_columns: int) -> Self: ...
    def counted(self) -> tuple[_Array, _Array, _Array, _Array]: ...

def locate_cells(table: _Array, rows: _Array, classes: _Array, columns: _Array) -> Any: ...
def add_cells(flat: _Array, places: _Array, amounts: _Array) -> None: ...
def subtract_cells(
    flat: _Array, places: _Array, before: _Array, cells: Any, peaks: _Array
) -> Any: ...

class LargestCodes(Accumulator):
    def __new__(cls, largest: _Array) -> Self: ...
