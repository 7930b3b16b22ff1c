from typing import Any

from numpy.typing import NDArray

def sum_kernels(
    centres: NDArray[Any],
    weights: NDArray[Any],
    bandwidth: float,
    knots: NDArray[Any],
    sums: NDArray[Any],
) -> None: ...
