"""The text options that `Vectorizer` and `TextNB` share, checked."""

import hashlib
import re
from collections.abc import Callable, Collection, Mapping, Set
from typing import Any, NamedTuple

from fastnb import parameters
from fastnb.engine.runtime.warn import warn
from fastnb.estimator import Parameters
from fastnb.extras import require
from fastnb.text import characters
from fastnb.text.backtracking import BoundedPattern
from fastnb.text.characters import FOLD
from fastnb.text.stop_words import ENGLISH, WITH_NEGATIONS

ANALYZERS = ("word", "char", "char_wb")
PARTS_OF_SPEECH = {"noun": "NOUN", "verb": "VERB", "adjective": "ADJ", "adverb": "ADV"}
PARTS_OF_SPEECH |= {"adj": "ADJ", "adv": "ADV"}
LONGEST_NGRAM = 32
PORTER = "porter"  # the stemmer that is built in
# A comment that starts a pattern, which is then matched as CountVectorizer does it: on the text in
# lower case, with a group as the token, and with nothing normalised.
AS_SCIKIT_LEARN = "(?#as scikit-learn)"

Reducer = str | Callable[[str], str] | None
Tokenizer = str | re.Pattern[str] | Callable[[str], list[str]] | None


class TextParameters(Parameters):
    """As they were given. `Vectorizer` describes them."""

    lowercase: bool = True
    strip_accents: bool = False
    stop_words: Any = None
    stem: Reducer = None
    lemmatize: Reducer = None
    analyzer: str = "word"
    ngram_range: tuple[int, int] = (1, 1)
    min_length: int = 1
    min_df: float = 1
    max_features: int | None = None
    n_jobs: int | None = None
    tokenizer: Tokenizer = None
    symbols: bool = False
    normalize: str = FOLD
    max_terms: int | None = None


class Options(NamedTuple):
    """How a document becomes terms."""

    lowercase: bool = True
    strip_accents: bool = False
    stop_words: frozenset[str] = frozenset()
    stem: Reducer = None
    lemmatize: Reducer = None
    analyzer: str = "word"
    ngram_range: tuple[int, int] = (1, 1)
    min_length: int = 1
    tokenizer: Tokenizer = None
    symbols: bool = False
    normalize: str = FOLD

    @property
    def is_as_scikit_learn(self) -> bool:
        return isinstance(self.tokenizer, str) and self.tokenizer.startswith(AS_SCIKIT_LEARN)

    @property
    def case(self) -> characters.Case:
        if not (self.lowercase and self.normalize == FOLD):
            return str.lower if self.lowercase else str
        # That stemmer goes by the harmony of vowels.
        return characters.caseless_but_dotless if self.stem == "turkish" else characters.caseless

    def normal_form(self, word: str) -> str:
        word = characters.compatible_form(word, self.normalize)
        return characters.normal_form(word, self.case, self.strip_accents)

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
    select: int | None = None  # for each class, among the terms that the other two leave

    @property
    def keeps_all(self) -> bool:
        return self == EVERY_TERM


EVERY_TERM = Selection(1, None)


def stemmer_version(options: Options) -> str | None:
    is_snowball = isinstance(options.stem, str) and options.stem != PORTER
    return require("Stemmer", "text", "Stemming").version() if is_snowball else None


def warn_of_stemmers(learnt_with: str | None, installed: str | None) -> None:
    if learnt_with and installed and learnt_with != installed:
        warn(
            f"The model's words were stemmed by PyStemmer {learnt_with}, and this is {installed}, "
            "which may stem some differently. Install that version, or fit again."
        )


def _describe(value: Any) -> str:
    if callable(value):
        return f"the callable {getattr(value, '__qualname__', type(value).__qualname__)}"
    return repr(value)


def check_options(owner: Any, lengths: tuple[int, int] | None = None) -> Options:
    """`lengths` stand in for an `ngram_range` of None."""
    options = Options(
        parameters.flag(owner, "lowercase"),
        parameters.flag(owner, "strip_accents"),
        frozenset(),
        _stem(owner),
        _lemmatize(owner),
        parameters.choice(owner, "analyzer", ANALYZERS),
        lengths if lengths and owner.ngram_range is None else _ngram_range(owner),
        parameters.positive_integer(owner, "min_length"),
        _tokenizer(owner),
        parameters.flag(owner, "symbols"),
        parameters.choice(owner, "normalize", (FOLD, "nfc", "nfkc")),
    )
    if options.symbols and (options.tokenizer is not None or options.analyzer != "word"):
        raise parameters.InvalidParameterError(
            "symbols=True is for the built-in words. A tokenizer, or an analyzer of characters, "
            "decides of symbols itself."
        )
    if options.is_as_scikit_learn and options.normalize == FOLD:
        options = options._replace(normalize="nfc")
    stop_words = _stop_words(owner, ENGLISH if options.normalize == FOLD else WITH_NEGATIONS)
    return options._replace(stop_words=frozenset(map(options.normal_form, stop_words)))


def _tokenizer(owner: Any) -> Tokenizer:
    value = parameters.given(owner, "tokenizer")
    if value is None or callable(value):
        return value
    wanted = "None, a callable or a regular expression"
    if not isinstance(value, str) or not value:
        parameters.refuse(owner, "tokenizer", wanted)
    try:
        BoundedPattern(value)
    except (re.error, ValueError, OverflowError, RecursionError) as error:
        raise parameters.InvalidParameterError(
            f"The 'tokenizer' parameter of {type(owner).__name__} must be {wanted}. "
            f"{value!r:.80} can't be used: {error}."
        ) from None
    return value


def check_selection(owner: Any) -> Selection:
    least = parameters.given(owner, "min_df")
    is_share = parameters.is_number(least) and 0 < least < 1
    if not is_share and not (parameters.is_integer(least) and 1 <= least < 1 << 63):
        parameters.refuse(owner, "min_df", "a number of documents, or a share between 0 and 1")
    most, select = parameters.limit(owner, "max_features"), parameters.limit(owner, "select")
    return Selection(float(least), most, select)


def _stop_words(owner: Any, english: Collection[str]) -> Collection[str]:
    given = parameters.given(owner, "stop_words")
    if isinstance(given, str) and given == "english":
        return english
    words = [] if given is None else parameters.items(given)
    if words is None or not all(isinstance(word, str) for word in words):
        parameters.refuse(owner, "stop_words", "None, 'english' or a collection of strings")
    return words


def _stem(owner: Any) -> Reducer:
    value = parameters.given(owner, "stem")
    if value is None or callable(value) or (isinstance(value, str) and value == PORTER):
        return value
    return parameters.choice(owner, "stem", require("Stemmer", "text", "Stemming").algorithms())


def _lemmatize(owner: Any) -> Reducer:
    if owner.lemmatize is None or callable(owner.lemmatize):
        return owner.lemmatize
    require("lemminflect", "text", "Looking up lemmas")
    return parameters.choice(owner, "lemmatize", PARTS_OF_SPEECH)


def _ngram_range(owner: Any) -> tuple[int, int]:
    given = parameters.given(owner, "ngram_range")
    lengths = [] if isinstance(given, Set | Mapping) else parameters.items(given) or []
    are_two = len(lengths) == 2 and all(map(parameters.is_integer, lengths))
    if not (are_two and 1 <= lengths[0] <= lengths[1] <= LONGEST_NGRAM):
        parameters.refuse(owner, "ngram_range", f"(least, most), from 1 to {LONGEST_NGRAM}")
    return int(lengths[0]), int(lengths[1])
