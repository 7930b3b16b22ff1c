from typing import Any

from numpy.typing import NDArray

def measure(
    table: NDArray[Any], slope: NDArray[Any], ranges: NDArray[Any], start: int, stop: int
) -> None: ...
def pack_floats(
    table: NDArray[Any],
    slope: NDArray[Any],
    middles: NDArray[Any],
    out: NDArray[Any],
    start: int,
    stop: int,
) -> None: ...
def pack_pairs(
    table: NDArray[Any],
    slope: NDArray[Any],
    middles: NDArray[Any],
    step: float,
    out: NDArray[Any],
    start: int,
    stop: int,
) -> None: ...
