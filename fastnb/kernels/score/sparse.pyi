from typing import Any, Self

from numpy.typing import NDArray

from fastnb.kernels.read.reader import Rule
from fastnb.kernels.score.term import TermKernel

class SparseKernel(TermKernel):
    def __new__(
        cls,
        rule: Rule,
        n_columns: int,
        heads: NDArray[Any],
        classes: NDArray[Any],
        values: NDArray[Any],
        shared: NDArray[Any],
        base: NDArray[Any],
        slopes: NDArray[Any],
        scale: NDArray[Any] | None,
        veto: float,
    ) -> Self: ...

def look_up(
    heads: NDArray[Any],
    classes: NDArray[Any],
    values: NDArray[Any],
    shared: NDArray[Any],
    n_classes: int,
    columns: NDArray[Any],
    wanted: NDArray[Any],
    out: NDArray[Any],
) -> None: ...
def sum_by_class(
    heads: NDArray[Any], classes: NDArray[Any], values: NDArray[Any], sums: NDArray[Any]
) -> None: ...
