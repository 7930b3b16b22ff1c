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

def scan(
    documents: Documents,
    roles: NDArray[Any],
    lowercase: bool,
    keeps_symbols: bool,
    tokens: Tokens,
    start: int,
    stop: int,
) -> int: ...
