"""The text options that `Vectorizer` and `TextNB` share, checked."""

import hashlib
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from fastnb import parameters
from fastnb.extras import require
from fastnb.text.characters import normal_form
from fastnb.text.stop_words import ENGLISH

ANALYZERS = ("word", "char", "char_wb")
PARTS_OF_SPEECH = {"noun": "NOUN", "verb": "VERB", "adjective": "ADJ", "adverb": "ADV"}
PARTS_OF_SPEECH |= {"adj": "ADJ", "adv": "ADV"}
LONGEST_NGRAM = 32

Reducer = str | Callable[[str], str] | None


class Options(NamedTuple):
    """How a document becomes terms."""

    lowercase: bool
    strip_accents: bool
    stop_words: frozenset[str]
    stem: Reducer
    lemmatize: Reducer
    analyzer: str
    ngram_range: tuple[int, int]
    min_length: int

    def described(self) -> dict[str, str]:
        """Each option as text that is the same in every process."""
        described = {name: _describe(value) for name, value in self._asdict().items()}
        listed = "\0".join(sorted(self.stop_words)).encode(errors="surrogatepass")
        digest = hashlib.sha256(listed).hexdigest()[:12]
        return described | {"stop_words": f"{len(self.stop_words)} words ({digest})"}


class Selection(NamedTuple):
    """Which terms become features."""

    min_df: float  # documents, or under 1 a share of them
    max_features: int | None

    @property
    def keeps_all(self) -> bool:
        return self.min_df == 1 and self.max_features is None


def _describe(value: Any) -> str:
    if callable(value):
        return f"the callable {getattr(value, '__qualname__', type(value).__qualname__)}"
    return "" if isinstance(value, frozenset) else repr(value)


def check_options(owner: Any) -> Options:
    lowercase = parameters.flag(owner, "lowercase")
    strip_accents = parameters.flag(owner, "strip_accents")
    return Options(
        lowercase,
        strip_accents,
        frozenset(normal_form(word, lowercase, strip_accents) for word in _stop_words(owner)),
        _reducer(owner, "stem", lambda: require("Stemmer", "text", "Stemming").algorithms()),
        _reducer(owner, "lemmatize", _parts_of_speech),
        parameters.choice(owner, "analyzer", ANALYZERS),
        _ngram_range(owner),
        parameters.positive_integer(owner, "min_length"),
    )


def check_selection(owner: Any) -> Selection:
    is_share = parameters.is_number(owner.min_df) and 0 < owner.min_df < 1
    if not is_share and not (parameters.is_integer(owner.min_df) and 1 <= owner.min_df < 1 << 63):
        parameters.refuse(owner, "min_df", "a number of documents, or a share between 0 and 1")
    most = (
        None if owner.max_features is None else parameters.positive_integer(owner, "max_features")
    )
    return Selection(float(owner.min_df), most)


def _stop_words(owner: Any) -> Collection[str]:
    words = owner.stop_words
    if words is None:
        return ()
    if isinstance(words, str) and words == "english":
        return ENGLISH
    is_collection = isinstance(words, Collection) and not isinstance(words, str)
    is_collection = is_collection and getattr(words, "ndim", 1) == 1
    if not is_collection or not all(isinstance(word, str) for word in words):
        parameters.refuse(owner, "stop_words", "None, 'english' or a collection of strings")
    return words


def _parts_of_speech() -> Collection[str]:
    require("lemminflect", "text", "Looking up lemmas")
    return PARTS_OF_SPEECH


def _reducer(owner: Any, name: str, names: Callable[[], Collection[str]]) -> Reducer:
    value = getattr(owner, name)
    return value if value is None or callable(value) else parameters.choice(owner, name, names())


def _ngram_range(owner: Any) -> tuple[int, int]:
    lengths = owner.ngram_range
    is_pair = isinstance(lengths, tuple | list) and len(lengths) == 2
    if not (
        is_pair
        and all(map(parameters.is_integer, lengths))
        and 1 <= lengths[0] <= lengths[1] <= LONGEST_NGRAM
    ):
        parameters.refuse(owner, "ngram_range", f"(least, most), from 1 to {LONGEST_NGRAM}")
    return int(lengths[0]), int(lengths[1])
