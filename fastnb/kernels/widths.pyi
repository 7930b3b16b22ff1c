from typing import Any, Self

from numpy.typing import NDArray

from fastnb.kernels.tally import Tally

class LargestCodes(Tally):
    def __new__(cls, largest: NDArray[Any]) -> Self: ...
