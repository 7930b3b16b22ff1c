from typing import Any

from numpy.typing import NDArray

def smooth_presence(
    counts: NDArray[Any],
    alpha: NDArray[Any],
    class_weights: NDArray[Any],
    missing_offset: int,
    classes: NDArray[Any],
    vetoes: bool,
    table: NDArray[Any],
    base: NDArray[Any],
    start: int,
    stop: int,
) -> None: ...
def smooth_missing(
    table: NDArray[Any], n_classes: int, vetoes: bool, out: NDArray[Any]
) -> None: ...
def smooth_categories(
    counts: NDArray[Any],
    count_slots: NDArray[Any],
    counted: NDArray[Any],
    table_slots: NDArray[Any],
    widths: NDArray[Any],
    alpha: float,
    smooth_unseen: bool,
    classes: NDArray[Any],
    vetoes: bool,
    table: NDArray[Any],
    start: int,
    stop: int,
) -> None: ...
