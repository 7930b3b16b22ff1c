from typing import Any, Self

from numpy.typing import NDArray

from fastnb.kernels.read.reader import Rule
from fastnb.kernels.score.term import TermKernel

class LinearKernel(TermKernel):
    def __new__(
        cls,
        rule: Rule,
        n_columns: int,
        table: NDArray[Any],
        base: NDArray[Any],
        csr_base: NDArray[Any],
        slope: NDArray[Any] | None,
        veto: float,
    ) -> Self: ...
