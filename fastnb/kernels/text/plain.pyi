from enum import IntEnum
from typing import Any

from numpy.typing import NDArray

from fastnb.kernels.text.vocabulary import Vocabulary

class Trait(IntEnum):
    PLAIN = 1
    FIRST = 2
    SECOND = 4

def plain_lengths(
    words: Vocabulary, chosen: NDArray[Any], traits: NDArray[Any]
) -> NDArray[Any]: ...
