from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from typing import Any, Self

from numpy.typing import NDArray

class Vocabulary:
    def __len__(self) -> int: ...
    @staticmethod
    def over(arrays: dict[str, NDArray[Any]]) -> Vocabulary: ...
    def snapshot(self) -> Vocabulary: ...
    def arrays(self) -> dict[str, NDArray[Any]]: ...
    def number_words(self, words: Iterable[str], add: bool) -> NDArray[Any]: ...
    def number_packed(self, text: bytes, bounds: NDArray[Any], add: bool) -> NDArray[Any]: ...
    def number_from(
        self, other: Vocabulary, chosen: NDArray[Any] | None, add: bool
    ) -> NDArray[Any]: ...
    def packed(self) -> tuple[bytes, NDArray[Any]]: ...
    def words(self, numbers: NDArray[Any]) -> list[str]: ...
    def sort(self, numbers: NDArray[Any]) -> None: ...

class Tokens:
    vocabulary: Vocabulary
    size: int
    n_documents: int
    def __new__(cls, known: Vocabulary | None = None, tells_apart: bool = True) -> Self: ...
    def all_numbers(self, step: int = 1) -> NDArray[Any]: ...
    def all_ends(self) -> NDArray[Any]: ...

class Weighting(IntEnum):
    COUNT = 0
    BINARY = 1
    LOG_L2 = 2

def count_terms(
    tokens: Tokens,
    amounts: NDArray[Any] | None,
    terms_of: NDArray[Any] | None,
    columns_of: NDArray[Any] | None,
    weighting: Weighting,
    counts: NDArray[Any],
    frequencies: NDArray[Any] | None,
    columns: NDArray[Any],
    values: NDArray[Any],
    indptr: NDArray[Any],
    start: int,
    stop: int,
) -> int: ...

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

def take_tokens(
    documents: Iterable[Any], tokens: Tokens, refuse: Callable[[Any, int], Any]
) -> None: ...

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

class Trait(IntEnum):
    PLAIN = 1
    FIRST = 2
    SECOND = 4

def plain_lengths(words: Vocabulary, traits: NDArray[Any]) -> NDArray[Any]: ...
def porter_stems(
    words: Vocabulary, chosen: NDArray[Any], longest: int
) -> tuple[bytes, NDArray[Any]]: ...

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
