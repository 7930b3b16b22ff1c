"""Turns each distinct word into its term: normal form, stop words, lemma and stem."""

import operator
from collections.abc import Callable, Collection
from functools import partial
from itertools import compress

import numpy as np

from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Codes
from fastnb.extras import require
from fastnb.kernels.text import Vocabulary, plain_lengths, porter_stems
from fastnb.text import characters
from fastnb.text.analysis import Analysis
from fastnb.text.options import PARTS_OF_SPEECH, PORTER, Options

REMEMBERED_WORDS = 1 << 18
LONGEST_STEMMED = 1 << 10  # some Snowball stemmers take time quadratic in a word's length
WORK_PER_STEM = 64


class Terms:
    def __init__(self, options: Options, n_jobs: int | None, phrases: list[list[str]]) -> None:
        """`phrases` are the stop words of several tokens."""
        self.options, self.n_jobs, self._phrases = options, n_jobs, phrases
        self._stop_words = Vocabulary()
        self._stop_words.number_words(self._normal_forms(options.stop_words), True)
        self._remembered = {"": ""}  # the stems or lemmas met so far

    def of(self, analysis: Analysis, widest: int) -> tuple[Vocabulary, Codes]:
        """The terms, and each word's number among them, which is 0 for a word that is left out.

        The terms may be its words, with some added and some unused. A table tells which words
        are in their normal form already, for characters of up to `widest` bytes.
        """
        options, words = self.options, analysis.terms
        traits = characters.traits(widest, options.case, options.strip_accents)
        lengths, numbers = plain_lengths(words, traits), np.arange(len(words), dtype=np.int32)
        # Only the built-in words have had their case folded.
        others = numbers[lengths < 0 if options.tokenizer is None else numbers > 0]
        if len(others):
            written = words.words(others)
            forms = self._normal_forms(written)
            is_changed = bytes(map(operator.ne, forms, written))
            changed = others[np.frombuffer(is_changed, bool)]
            numbers[changed] = words.number_words(compress(forms, is_changed), True)
            if options.min_length > 1:
                lengths[others] = list(map(len, forms))
        if self._phrases:
            analysis.leave_out([words.number_words(each, False) for each in self._phrases], numbers)
        if options.min_length > 1:
            numbers[lengths < options.min_length] = 0
        if options.stop_words:
            numbers[self._stop_words.number_from(words, numbers, False) > 0] = 0
        if options.stem not in (None, PORTER) or options.lemmatize is not None:
            words, numbers = self._reduced(words, numbers)
        return self._porter_stems(words, numbers) if options.stem == PORTER else (words, numbers)

    def _porter_stems(self, words: Vocabulary, numbers: Codes) -> tuple[Vocabulary, Codes]:
        n_threads = pool.count_threads(self.n_jobs, WORK_PER_STEM * len(numbers))
        parts = [numbers[start:stop] for start, stop in pool.split(len(numbers), n_threads)]
        packed = pool.apply(partial(porter_stems, words, longest=LONGEST_STEMMED), parts, n_threads)
        stems = Vocabulary()
        return stems, np.concatenate([stems.number_packed(*part, True) for part in packed])

    def _reduced(self, words: Vocabulary, numbers: Codes) -> tuple[Vocabulary, Codes]:
        written, known = words.words(numbers), self._remembered
        new = [word for word in dict.fromkeys(written) if word not in known]
        known.update(zip(new, self._reduce(new), strict=True))
        if len(known) > REMEMBERED_WORDS:  # not cleared, since other threads may be reading it
            self._remembered = {"": ""}
        terms = Vocabulary()
        return terms, terms.number_words(map(known.__getitem__, written), True)

    def _normal_forms(self, words: Collection[str]) -> list[str]:
        options = self.options
        if options.is_as_scikit_learn:
            return list(words)
        if options.tokenizer is not None:
            return list(map(options.normal_form, words))
        if options.analyzer == "word" and not all(map(str.isprintable, words)):
            words = [characters.without_formats(word, options.symbols) for word in words]
        case, strip_accents = options.case, options.strip_accents
        return [characters.normal_form(word, case, strip_accents) for word in words]

    def _reduce(self, words: list[str]) -> list[str]:
        stem, lemmatize = self.options.stem, self.options.lemmatize
        if lemmatize is not None:
            words = _apply(lemmatize if callable(lemmatize) else _lemmas(lemmatize), words)
        if callable(stem):
            return _apply(stem, words)
        return words if stem is None or stem == PORTER else _stems(stem, words)


def _stems(algorithm: str, words: list[str]) -> list[str]:
    # A stemmer can't be shared between threads.
    stem = require("Stemmer", "text", "Stemming").Stemmer(algorithm, 0).stemWord
    return [stem(word) if len(word) <= LONGEST_STEMMED else word for word in words]


def _lemmas(part_of_speech: str) -> Callable[[str], str]:
    look_up = require("lemminflect", "text", "Looking up lemmas").getAllLemmas
    tag = PARTS_OF_SPEECH[part_of_speech]
    return lambda word: look_up(word, tag).get(tag, (word,))[0]


def _apply(function: Callable[[str], str], words: list[str]) -> list[str]:
    results = list(map(function, words))
    for word, result in zip(words, results, strict=True):
        if not isinstance(result, str):
            raise TypeError(f"stem and lemmatize must give strings: {word!r} became {result!r}.")
    return results
