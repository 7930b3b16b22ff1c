from enum import IntEnum
from typing import Any, Self

from numpy.typing import NDArray

class Output(IntEnum):
    LABELS = 0
    JOINT = 1
    PROBABILITIES = 2
    LOG_PROBABILITIES = 3
    TOP = 4

class Classes:
    def __new__(
        cls,
        labels: NDArray[Any],
        start: NDArray[Any],
        log_prior: NDArray[Any],
        temperature: float,
        leanings: NDArray[Any] | None = None,
        least: float = 0.0,
    ) -> Self: ...

class Answer:
    n_rows: int
    n_classes: int
    ruled_out: int
    labels: NDArray[Any] | None
    values: NDArray[Any] | None
    def __new__(cls, classes: Classes, output: Output, n_rows: int, k: int) -> Self: ...
