"""Tokens that the caller makes: with a tokenizer, or beforehand."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, compress, count
from numbers import Real
from typing import Any, NoReturn

import numpy as np

from fastnb.kernels.text import Tokens, take_tokens
from fastnb.text import matching
from fastnb.text.analysis import Analysis
from fastnb.text.backtracking import BoundedPattern
from fastnb.text.corpus import Corpus, NotTextError
from fastnb.text.options import AS_SCIKIT_LEARN, Options

LARGEST_COUNT = 2.0**32
NUMBERS: Any = (int, float, np.bool_, Real)  # the last is slow to test


def cut_by(options: Options, documents: Corpus) -> Tokens:
    """A document's tokens are numbered and let go before the next is cut."""
    cut = _called if callable(options.tokenizer) else _matched
    return _numbered(cut(options, documents), documents.first_row)


def analysis_of(documents: list[Any], first_row: int) -> Analysis:
    """Each is a list of tokens, or {token: count}."""
    tokens = _numbered(documents, first_row)
    if not any(isinstance(document, Mapping) for document in documents):
        return Analysis([tokens])
    counts = list(chain.from_iterable(map(_counts_in, documents, count(first_row))))
    return Analysis([tokens], np.array(counts, np.float64))


def _called(options: Options, documents: Corpus) -> Iterator[Any]:
    cut: Any = options.tokenizer
    for row, text in enumerate(documents.strings, documents.first_row):
        found = cut(text) if text else ()
        if isinstance(found, str | bytes) or not isinstance(found, Iterable):
            raise NotTextError(
                f"tokenizer must give a list of strings, and gave {found!r:.60} for row {row}."
            )
        yield found


def _matched(options: Options, documents: Corpus) -> Iterator[list[str]]:
    """Each text's tokens. Those that the pattern might be slow on are cut in a child process."""
    pattern, by_group = str(options.tokenizer), options.is_as_scikit_learn
    bounded, texts = BoundedPattern(pattern), documents.strings
    texts = list(map(str.lower, texts)) if by_group and options.lowercase else texts
    are_quick = list(map(bounded.is_quick_on, texts))
    others = [text for text, is_quick in zip(texts, are_quick, strict=True) if not is_quick]
    here = matching.tokens_of(bounded.compiled, by_group, compress(texts, are_quick))
    apart = matching.tokens_from_child(pattern, by_group, others)
    for row, is_quick in enumerate(are_quick, documents.first_row):
        if (tokens := next(here if is_quick else apart, None)) is None:
            raise ValueError(
                f"The tokenizer pattern {pattern.removeprefix(AS_SCIKIT_LEARN)!r:.80} takes too "
                f"much time or memory, and was stopped at row {row}. Train the model with a "
                "pattern that backtracks less: one in which no two repeats, or rounds of a "
                "repeat, can match the same text."
            )
        yield tokens


def _numbered(documents: Iterable[Any], first_row: int) -> Tokens:
    def refuse(token: Any, row: int) -> NoReturn:
        row += first_row
        raise NotTextError(f"A token must be a string, and row {row} has {token!r:.60}.")

    take_tokens(documents, tokens := Tokens(), refuse)
    return tokens


def _counts_in(document: Any, row: int) -> Iterable[Any]:
    if not isinstance(document, Mapping):
        return [1] * len(document)
    for token, amount in document.items():
        if not (isinstance(amount, NUMBERS) and 0 <= amount <= LARGEST_COUNT):
            raise ValueError(
                f"A token's count must be a number from 0 to 2^32, and row {row} has "
                f"{amount!r:.60} for {token!r:.60}. For named values, use MixedNB."
            )
    return document.values()
