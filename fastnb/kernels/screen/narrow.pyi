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
def largest_listed(heads: NDArray[Any], values: NDArray[Any]) -> float: ...
def pack_lists(
    heads: NDArray[Any],
    classes: NDArray[Any],
    values: NDArray[Any],
    step: float,
    n_words: int,
    places: NDArray[Any],
    words: NDArray[Any],
    mask: int,
    start: int,
    stop: int,
) -> None: ...
