from typing import Any

from numpy.random import BitGenerator
from numpy.typing import NDArray

def shuffle(rows: NDArray[Any], generator: BitGenerator) -> None: ...
def deal_rows(
    codes: NDArray[Any], rows: NDArray[Any], turns: NDArray[Any], n_folds: int
) -> NDArray[Any]: ...
