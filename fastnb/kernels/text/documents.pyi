from collections.abc import Callable, Iterator
from typing import Any, Self

class Documents:
    strings: list[Any]
    has_tokens: bool
    size: int
    n_characters: int
    widest: int
    def __new__(
        cls,
        iterator: Iterator[Any],
        first_row: int,
        most_characters: int,
        longest: int,
        convert: Callable[[Any, int], Any],
    ) -> Self: ...
    def ranges(self, n_parts: int) -> list[tuple[int, int]]: ...
