from enum import IntEnum
from typing import Any, Self

from numpy.typing import NDArray

BLOCK: int

class Model(IntEnum):
    MULTINOMIAL = 0
    COMPLEMENT = 1
    BERNOULLI = 2

def sort_into_blocks(
    rows: NDArray[Any],
    columns: NDArray[Any],
    values: NDArray[Any],
    codes: NDArray[Any],
    first_row: int,
    first_entry: int,
    entries: NDArray[Any],
    starts: NDArray[Any],
    masks: NDArray[Any],
) -> None: ...

class BlockScoring:
    def __new__(
        cls,
        model: Model,
        alpha: float,
        entries: NDArray[Any],
        starts: NDArray[Any],
        masks: NDArray[Any],
        scored: NDArray[Any],
        row_weights: NDArray[Any],
        of_classes: NDArray[Any],
        scores: NDArray[Any],
        absences: NDArray[Any],
    ) -> Self: ...
    def run(self, start: int, stop: int) -> int: ...
