from typing import Any

from numpy.typing import NDArray

from fastnb.kernels.text.vocabulary import Vocabulary

def number_strings(
    vocabulary: Vocabulary,
    text: NDArray[Any],
    bounds: NDArray[Any],
    is_null: NDArray[Any] | None,
    out: NDArray[Any],
) -> int: ...
