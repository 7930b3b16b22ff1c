from enum import IntEnum
from typing import Any

from numpy.typing import NDArray

from fastnb.kernels.text.documents import Documents
from fastnb.kernels.text.tokens import Tokens

class Role(IntEnum):
    SEPARATOR = 0
    LETTER = 1
    MARK = 2
    LONER = 3
    SYMBOL = 4
    TONE = 5
    FLAG = 6
    JOINER = 7

class Symbols(IntEnum):
    DROPPED = 0
    IN_WORDS = 1
    APART = 2

def rows_with(documents: Documents, is_wanted: NDArray[Any]) -> list[int]: ...
def scan(
    documents: Documents,
    roles: NDArray[Any],
    spellings: NDArray[Any],
    lowercase: bool,
    symbols: Symbols,
    tokens: Tokens,
    start: int,
    stop: int,
) -> int: ...
