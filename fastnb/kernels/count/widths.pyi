from typing import Any, Self

from numpy.typing import NDArray

from fastnb.kernels.count.accumulator import Accumulator

class LargestCodes(Accumulator):
    def __new__(cls, largest: NDArray[Any]) -> Self: ...
