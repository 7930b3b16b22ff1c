from typing import Any

from numpy.typing import NDArray

def count_steps(
    values: NDArray[Any],
    scale: float,
    lowest: int,
    classes: NDArray[Any],
    weights: NDArray[Any] | None,
    counts: NDArray[Any],
) -> None: ...
def column_moments(values: NDArray[Any], classes: NDArray[Any], n_classes: int) -> NDArray[Any]: ...
