from typing import Any

from numpy.typing import NDArray

from fastnb.kernels.read.reader import Reader

def find_extremes(reader: Reader, found: NDArray[Any], start: int, stop: int) -> int: ...
