from collections.abc import Callable, Iterable
from typing import Any

from fastnb.kernels.text.tokens import Tokens

def take_tokens(
    documents: Iterable[Any], tokens: Tokens, refuse: Callable[[Any, int], Any]
) -> None: ...
