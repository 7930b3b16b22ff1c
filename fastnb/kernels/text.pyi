from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from typing import Any, Self, TypeAlias

from numpy.typing import NDArray

_Array: TypeAlias = NDArray[Any]

class Vocabulary:
    def __len__(self) -> int: ...
    @staticmethod
    def over(arrays: dict[str, _Array]) -> Vocabulary: ...
    def snapshot(self) -> Vocabulary: ...
    def arrays(self) -> dict[str, _Array]: ...
    def number_words(self, words: Iterable[str], add: bool) -> _Array: ...
    def number_packed(self, text: bytes, bounds: _Array, add: bool) -> _Array: ...
    def number_from(self, other: Vocabulary, chosen: _Array | None, add: bool) -> _Array: ...
    def packed(self) -> tuple[bytes, _Array]: ...
    def words(self, numbers: _Array) -> list[str]: ...
    def sort(self, numbers: _Array) -> None: ...

class Tokens:
    vocabulary: Vocabulary
    size: int
    n_documents: int
    def __new__(cls, known: Vocabulary | None = None, tells_apart: bool = True) -> Self: ...
    def all_numbers(self, step: int = 1) -> _Array: ...
    def leave_out(self, places: _Array) -> None: ...
    def all_ends(self) -> _Array: ...

class Weighting(IntEnum):
    COUNT = 0
    BINARY = 1
    LOG_L2 = 2

def count_terms(
    tokens: Tokens,
    amounts: _Array | None,
    terms_of: _Array | None,
    columns_of: _Array | None,
    weighting: Weighting,
    counts: _Array,
    frequencies: _Array | None,
    columns: _Array,
    values: _Array,
    indptr: _Array,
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
    def respelt(
        self, has_form: _Array, forms: dict[int, str], rows: tuple[int, int]
    ) -> dict[int, str]: ...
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
    terms_of: _Array,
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

def plain_lengths(words: Vocabulary, traits: _Array) -> _Array: ...
def porter_stems(words: Vocabulary, chosen: _Array, longest: int) -> tuple[bytes, _Array]: ...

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
    roles: _Array,
    spellings: _Array,
    lowercase: bool,
    symbols: Symbols,
    tokens: Tokens,
    start: int,
    stop: int,
) -> int: ...
def words_of_bases(sequences: Documents, k: int) -> tuple[_Array, _Array]: ...
