from typing import Any, Self

from numpy.typing import NDArray

from fastnb.kernels.read import Reader

class Accumulator:
    takes_columns: bool

def count_rows(
    accumulator: Accumulator,
    reader: Reader,
    codes: NDArray[Any],
    weights: NDArray[Any] | None,
    targets: NDArray[Any],
    order: NDArray[Any] | None,
    start: int,
    stop: int,
) -> int: ...

class ClassLists:
    heads: NDArray[Any]
    classes: NDArray[Any]
    amounts: NDArray[Any]
    n_classes: int
    n_columns: int
    n_stored: int
    def __new__(cls, n_classes: int, n_columns: int) -> Self: ...
    def count_cells(
        self,
        classes: NDArray[Any],
        columns: NDArray[Any],
        amounts: NDArray[Any],
        order: NDArray[Any] | None,
    ) -> None: ...
    def allot(self) -> None: ...
    def locate(self, classes: NDArray[Any], columns: NDArray[Any], out: NDArray[Any]) -> None: ...
    def cells(
        self, columns: NDArray[Any], is_wanted: NDArray[Any]
    ) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]: ...

class RunningMoments(Accumulator):
    def __new__(cls, planes: NDArray[Any], n_columns: int) -> Self: ...
    def finish(self, is_sparse: bool) -> None: ...

def count_pairs(
    codes: NDArray[Any],
    cell_of: NDArray[Any],
    classes: NDArray[Any],
    weights: NDArray[Any] | None,
    counts: NDArray[Any],
) -> None: ...
def sum_by_step(
    values: NDArray[Any],
    scale: float,
    lowest: int,
    n_steps: int,
    classes: NDArray[Any],
    n_classes: int,
) -> NDArray[Any]: ...

DEFICIT: float
settle: Any  # a ufunc of (after, before, peak)

class Sums(Accumulator):
    def __new__(cls, table: NDArray[Any], is_cleared: NDArray[Any], n_columns: int) -> Self: ...

class TripletList(Accumulator):
    size: int
    def __new__(
        cls,
        classes: NDArray[Any],
        columns: NDArray[Any],
        amounts: NDArray[Any],
        totals: NDArray[Any],
        n_columns: int,
    ) -> Self: ...

def locate_cells(
    table: NDArray[Any],
    rows: NDArray[Any],
    classes: NDArray[Any],
    columns: NDArray[Any],
    places: NDArray[Any],
    values: NDArray[Any],
) -> None: ...
def add_cells(
    flat: NDArray[Any], places: NDArray[Any], amounts: NDArray[Any], sign: float
) -> None: ...

class LargestCodes(Accumulator):
    def __new__(cls, largest: NDArray[Any]) -> Self: ...
