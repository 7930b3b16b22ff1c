from typing import Any

from numpy.typing import NDArray

def count_pairs(
    codes: NDArray[Any],
    cell_of: NDArray[Any],
    classes: NDArray[Any],
    weights: NDArray[Any] | None,
    counts: NDArray[Any],
) -> None: ...
