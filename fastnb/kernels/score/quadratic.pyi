from typing import Any, Self

from numpy.typing import NDArray

from fastnb.kernels.score.driver import Weights

class NormalWeights(Weights):
    def __new__(
        cls,
        means: NDArray[Any],
        variances: NDArray[Any],
        class_weights: NDArray[Any],
        tables: NDArray[Any],
        sums: NDArray[Any],
    ) -> Self: ...
