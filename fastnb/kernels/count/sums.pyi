from typing import Any, Self

from numpy.typing import NDArray

from fastnb.kernels.count.accumulator import Accumulator

class Sums(Accumulator):
    def __new__(cls, table: NDArray[Any], n_columns: int) -> Self: ...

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
