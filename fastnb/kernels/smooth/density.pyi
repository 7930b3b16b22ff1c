from typing import Any

from numpy.typing import NDArray

def sum_kernels(
    centres: NDArray[Any],
    counts: NDArray[Any],
    bandwidths: NDArray[Any],
    knots: NDArray[Any],
    sums: NDArray[Any],
) -> None: ...
