from typing import Any

from numpy.typing import NDArray

from fastnb.kernels.count.lists import ClassLists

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
