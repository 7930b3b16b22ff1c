from typing import Any, Self

from numpy.typing import NDArray

from fastnb.kernels.score.term import TermKernel

class PiecewiseKernel(TermKernel):
    def __new__(cls, knots: NDArray[Any], table: NDArray[Any]) -> Self: ...
