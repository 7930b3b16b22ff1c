from typing import Any

from numpy.typing import NDArray

from fastnb.kernels.read.reader import Reader

class Tally: ...

def count_rows(
    tally: Tally,
    reader: Reader,
    codes: NDArray[Any],
    weights: NDArray[Any] | None,
    targets: NDArray[Any],
    order: NDArray[Any] | None,
    start: int,
    stop: int,
) -> int: ...
