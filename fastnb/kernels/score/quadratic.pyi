from typing import Any, Self

from numpy.typing import NDArray

from fastnb.kernels.score.term import TermKernel

class QuadraticKernel(TermKernel):
    def __new__(
        cls,
        means: NDArray[Any],
        curvatures: NDArray[Any],
        heights: NDArray[Any],
        intercept: NDArray[Any],
        tables: NDArray[Any],
        sums: NDArray[Any],
    ) -> Self: ...
