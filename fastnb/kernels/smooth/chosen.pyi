from typing import Any

from numpy.typing import NDArray

def smooth_chosen_presence(
    counts: NDArray[Any],
    alpha: NDArray[Any],
    class_weights: NDArray[Any],
    columns: NDArray[Any],
    table: NDArray[Any],
    start: int,
    stop: int,
) -> None: ...
def sum_absences(
    counts: NDArray[Any],
    alpha: NDArray[Any],
    class_weights: NDArray[Any],
    base: NDArray[Any],
    start: int,
    stop: int,
) -> None: ...
