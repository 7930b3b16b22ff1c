from enum import IntEnum
from typing import Any

from numpy.typing import NDArray

from fastnb.kernels.text.tokens import Tokens
from fastnb.kernels.text.vocabulary import Vocabulary

class Unit(IntEnum):
    WORDS = 0
    CHARACTERS = 1
    WORD_CHARACTERS = 2

def join_ngrams(
    words: Tokens,
    terms_of: NDArray[Any],
    terms: Vocabulary,
    unit: Unit,
    least: int,
    most: int,
    grams: Tokens,
    start: int,
    stop: int,
) -> int: ...
