from typing import Any

from numpy.typing import NDArray

from fastnb.kernels.count import ClassLists

def smooth_counts(
    counts: NDArray[Any],
    alpha: NDArray[Any],
    complement: bool,
    vetoes: bool,
    table: NDArray[Any],
    places: NDArray[Any] | None,
    start: int,
    stop: int,
) -> None: ...
def sum_weights(table: NDArray[Any], slope: NDArray[Any], start: int, stop: int) -> Any: ...
def scale_weights(
    table: NDArray[Any], slope: NDArray[Any], scale: NDArray[Any], start: int, stop: int
) -> None: ...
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
def sum_kernels(
    centres: NDArray[Any],
    weights: NDArray[Any],
    bandwidth: float,
    knots: NDArray[Any],
    sums: NDArray[Any],
) -> None: ...
def smooth_listed_counts(
    counts: ClassLists,
    alpha: NDArray[Any],
    complement: bool,
    heads: NDArray[Any],
    classes: NDArray[Any],
    values: NDArray[Any],
    shared: NDArray[Any],
    columns: NDArray[Any] | None,
    start: int,
    stop: int,
) -> None: ...
def smooth_listed_presence(
    counts: ClassLists,
    missing: NDArray[Any] | None,
    alpha: float,
    class_weights: NDArray[Any],
    heads: NDArray[Any],
    classes: NDArray[Any],
    values: NDArray[Any],
    shared: NDArray[Any],
    slope: NDArray[Any],
    base: NDArray[Any],
) -> None: ...
