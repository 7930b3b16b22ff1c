from typing import Any, Self

from numpy.typing import NDArray

from fastnb.kernels.count.accumulator import Accumulator

class RunningMoments(Accumulator):
    def __new__(
        cls,
        shift: NDArray[Any],
        weight: NDArray[Any],
        mean: NDArray[Any],
        squares: NDArray[Any],
        missing: NDArray[Any],
        n_columns: int,
    ) -> Self: ...
    def finish(self, is_sparse: bool) -> None: ...
