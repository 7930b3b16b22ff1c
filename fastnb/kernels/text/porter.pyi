from typing import Any

from numpy.typing import NDArray

from fastnb.kernels.text.vocabulary import Vocabulary

def porter_stems(
    words: Vocabulary, chosen: NDArray[Any], longest: int
) -> tuple[bytes, NDArray[Any]]: ...
