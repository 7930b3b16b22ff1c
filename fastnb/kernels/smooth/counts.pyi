from typing import Any

from numpy.typing import NDArray

def smooth_counts(
    counts: NDArray[Any],
    alpha: NDArray[Any],
    complement: bool,
    vetoes: bool,
    table: NDArray[Any],
    columns: NDArray[Any] | None,
    start: int,
    stop: int,
) -> None: ...
def smooth_cells(
    counts: NDArray[Any],
    alpha: NDArray[Any],
    vetoes: bool,
    table: NDArray[Any],
    places: NDArray[Any],
) -> None: ...
def sum_weights(table: NDArray[Any], slope: NDArray[Any], start: int, stop: int) -> Any: ...
def scale_weights(
    table: NDArray[Any], slope: NDArray[Any], scale: NDArray[Any], start: int, stop: int
) -> None: ...
