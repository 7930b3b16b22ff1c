from typing import Any, Self

from numpy.typing import NDArray

from fastnb.kernels.read.matrix import Matrix

class Bounds:
    def __new__(cls, lows: NDArray[Any], highs: NDArray[Any], are_whole: bool) -> Self: ...
    def hold(self, matrix: Matrix) -> bool: ...
