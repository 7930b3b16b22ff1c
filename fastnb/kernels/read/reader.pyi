from enum import IntEnum
from typing import Any, Self

from numpy.typing import NDArray

from fastnb.kernels.read.matrix import Matrix
from fastnb.kernels.system.scratch import Scratch

class Meaning(IntEnum):
    COUNTS = 0
    REALS = 1
    PRESENCE = 2
    FRACTIONS = 3
    CODES = 4

class Rule:
    def __new__(
        cls,
        meaning: Meaning,
        threshold: float = 0.0,
        zero_slots: NDArray[Any] | None = None,
        widths: NDArray[Any] | None = None,
        refuse_unseen: bool = False,
    ) -> Self: ...

class Reader(Scratch):
    def __new__(
        cls, matrix: Matrix, rule: Rule, lanes: int = 0, takes_columns: bool = False
    ) -> Self: ...
