from enum import IntEnum
from typing import Any

from numpy.typing import NDArray

from fastnb.kernels.text.tokens import Tokens

class Weighting(IntEnum):
    COUNT = 0
    BINARY = 1
    LOG_L2 = 2

def count_terms(
    tokens: Tokens,
    terms_of: NDArray[Any] | None,
    columns_of: NDArray[Any] | None,
    weighting: Weighting,
    counts: NDArray[Any],
    frequencies: NDArray[Any] | None,
    columns: NDArray[Any],
    values: NDArray[Any],
    indptr: NDArray[Any],
    start: int,
    stop: int,
) -> int: ...
