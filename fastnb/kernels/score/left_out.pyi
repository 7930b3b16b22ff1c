from typing import Any

from numpy.typing import NDArray

from fastnb.kernels.read.reader import Reader

def score_own_counts(
    reader: Reader,
    counts: NDArray[Any],
    alpha: NDArray[Any],
    weights: NDArray[Any],
    scores: NDArray[Any],
    lengths: NDArray[Any],
    start: int,
    stop: int,
) -> int: ...
def score_own_presence(
    reader: Reader,
    counts: NDArray[Any],
    class_weight: float,
    alpha: NDArray[Any],
    weights: NDArray[Any],
    scores: NDArray[Any],
    start: int,
    stop: int,
) -> int: ...
def score_complements(
    reader: Reader,
    counts: NDArray[Any],
    alpha: NDArray[Any],
    codes: NDArray[Any],
    weights: NDArray[Any],
    scores: NDArray[Any],
    lengths: NDArray[Any],
    start: int,
    stop: int,
) -> int: ...
