from typing import Any

from numpy.typing import NDArray

DEFICIT: float
settle: Any  # a ufunc of (after, before, peak)

def subtract(
    counts: NDArray[Any], amounts: NDArray[Any], before: NDArray[Any], peak: float
) -> bool: ...
