from typing import Any

from numpy.typing import NDArray

from fastnb.kernels.read.reader import Reader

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
