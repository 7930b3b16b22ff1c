"""Runs the text kernels over a chunk of documents, on the pool."""

import operator
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from fastnb.engine.inputs.matrices import Rows
from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Array, Codes
from fastnb.engine.runtime.locks import cached_property
from fastnb.engine.runtime.warn import a_few
from fastnb.kernels.text.bag import Weighting, count_terms
from fastnb.kernels.text.documents import Documents
from fastnb.kernels.text.ngrams import Unit, join_ngrams
from fastnb.kernels.text.scan import scan
from fastnb.kernels.text.tokens import Tokens
from fastnb.kernels.text.vocabulary import Vocabulary
from fastnb.text import characters
from fastnb.text.corpus import Corpus, whole
from fastnb.text.options import Options
from fastnb.text.terms import Terms

UNITS = {"word": Unit.WORDS, "char": Unit.CHARACTERS, "char_wb": Unit.WORD_CHARACTERS}
WORK_PER_CHARACTER = 4
KEPT_MATRICES = 2  # with the unseen words, and without


class Analysis:
    """A chunk's tokens, in a piece for each thread. Word w of piece p is term `terms_of[p][w]`."""

    def __init__(self, pieces: Sequence[Tokens]) -> None:
        self.pieces = pieces
        self.terms = pieces[0].vocabulary
        self.terms_of = [np.arange(len(self.terms), dtype=np.int32)]
        self.terms_of += [self.terms.number_from(own.vocabulary, None, True) for own in pieces[1:]]
        # Tuning scores the same documents with many models that share a vocabulary.
        self._numbered: tuple[Vocabulary, int, Codes] | None = None
        self._counted: deque[tuple[Weighting, Codes, Rows]] = deque(maxlen=KEPT_MATRICES)

    def numbers_in(self, vocabulary: Vocabulary) -> Codes:
        """Each term's number there, or 0. The caller must not change the array."""
        size = len(vocabulary)  # it only ever grows
        if not (self._numbered and self._numbered[0] is vocabulary and self._numbered[1] == size):
            self._numbered = vocabulary, size, vocabulary.number_from(self.terms, None, False)
        return self._numbered[2]

    def tokens(self) -> list[str]:
        """The terms of every document, in order."""
        pairs = zip(self.pieces, self.terms_of, strict=True)
        numbers = np.concatenate([terms_of[piece.all_numbers()] for piece, terms_of in pairs])
        return self.terms.words(numbers[numbers > 0])

    def sampled_terms(self, most: int) -> Codes:
        """The terms of evenly spaced tokens of the first piece."""
        terms = self.terms_of[0][self.pieces[0].sampled_numbers(most)]
        return terms[terms > 0]

    def count(self, weighting: Weighting) -> tuple[Rows, Array]:
        """A column for each term, and each term's numbers of documents and occurrences."""
        tallies = [np.zeros((len(self.terms), 2), np.int64) for _ in self.pieces]
        rows = self._count(weighting, None, len(self.terms), tallies)
        return rows, reduce(operator.iadd, tallies)

    def frequencies_in(self, is_counted: Array) -> Array:
        """As `count` gives them, in some of the documents."""
        rows, _ = self.count(Weighting.COUNT)
        kept = is_counted.repeat(np.diff(rows.indptr))
        sums = [
            np.bincount(rows.indices, each, len(self.terms)) for each in (kept, kept * rows.data)
        ]
        return np.column_stack(sums).astype(np.int64)

    def count_into(self, weighting: Weighting, columns_of: Codes, n_columns: int) -> Rows:
        """Term t goes to column `columns_of[t]`, or nowhere if that is -1."""
        for way, columns, rows in self._counted:
            if (way, rows.shape[1]) == (weighting, n_columns) and (columns == columns_of).all():
                return rows
        rows = self._count(weighting, columns_of, n_columns, [None] * len(self.pieces))
        self._counted.append((weighting, columns_of, rows))
        return rows

    def _count(
        self, weighting: Weighting, columns_of: Codes | None, n_columns: int, frequencies: Any
    ) -> Rows:
        size = sum(piece.size + 1 for piece in self.pieces)
        columns, values = np.empty(size, np.int32), np.empty(size)
        steps, indptrs, start = [], [], 0
        for piece, terms_of, tally in zip(self.pieces, self.terms_of, frequencies, strict=True):
            indptrs.append(np.full(piece.n_documents + 1, start, np.int64))
            arrays = (np.zeros(len(self.terms), np.int32), tally, columns, values, indptrs[-1])
            steps.append(partial(count_terms, piece, terms_of, columns_of, weighting, *arrays))
            start += piece.size + 1
        _run(steps, [(0, piece.n_documents) for piece in self.pieces])

        end = indptrs[0][-1]
        for indptr in indptrs[1:]:  # close the gap that each piece left behind it
            start, size = indptr[0], indptr[-1] - indptr[0]
            columns[end : end + size] = columns[start : start + size]
            values[end : end + size] = values[start : start + size]
            indptr += end - start
            end += size
        indptr = np.concatenate([indptrs[0], *(indptr[1:] for indptr in indptrs[1:])])
        return Rows(values[:end], columns[:end], indptr, (len(indptr) - 1, n_columns))


class Analyzer:
    def __init__(self, options: Options, n_jobs: int | None) -> None:
        self.options, self.n_jobs, self._terms = options, n_jobs, Terms(options)

    @cached_property
    def doubts(self) -> dict[Any, str]:
        """Of the options."""
        options = self.options
        odd = sorted(word for word in options.stop_words if not word.isalnum())
        if not odd:
            return {}
        plain = Analyzer(Options(options.lowercase, options.strip_accents, options.stop_words), 1)
        if options.analyzer == "word":  # what is left of a word that matches is nothing
            odd = [word for word in odd if plain.analyze(whole([word])).tokens()]
        else:
            odd = [word for word in odd if len(word.split()) > 1]
        message = (
            f"The stop words {a_few(odd)} never match, since each is not one token. List the "
            "tokens that Vectorizer().tokenize gives for them instead."
        )
        return {"stop words": message} if odd else {}

    def analyze(self, documents: Documents) -> Analysis:
        if not isinstance(documents, Corpus):
            return self._analyze(documents)
        key = tuple(id(option) if callable(option) else option for option in self.options)
        if key not in documents.analyses:
            documents.analyses = {key: self._analyze(documents)}
        return documents.analyses[key]

    def _analyze(self, documents: Documents) -> Analysis:
        options = self.options
        keeps_symbols = options.analyzer != "word"
        roles = characters.roles(documents.widest, keeps_symbols)
        work = WORK_PER_CHARACTER * documents.n_characters
        ranges = documents.ranges(pool.count_threads(self.n_jobs, work))
        pieces = [Tokens() for _ in ranges]
        cut = partial(scan, documents, roles, options.lowercase, keeps_symbols)
        _run([partial(cut, piece) for piece in pieces], ranges)

        words = Analysis(pieces)
        words.terms, terms_of = self._terms.of(words.terms)
        words.terms_of = [terms_of[numbers] for numbers in words.terms_of]
        return self._ngrams(words) if keeps_symbols or options.ngram_range != (1, 1) else words

    def _ngrams(self, words: Analysis) -> Analysis:
        unit, lengths = UNITS[self.options.analyzer], self.options.ngram_range
        pieces = [Tokens() for _ in words.pieces]
        steps = [
            partial(join_ngrams, own, terms_of, words.terms, unit, *lengths, grams)
            for own, terms_of, grams in zip(words.pieces, words.terms_of, pieces, strict=True)
        ]
        _run(steps, [(0, piece.n_documents) for piece in words.pieces])
        return Analysis(pieces)


def _run(steps: Sequence[Callable[[int, int], int]], ranges: Sequence[tuple[int, int]]) -> None:
    tasks = [(partial(partial, step), *bounds) for step, bounds in zip(steps, ranges, strict=True)]
    pool.run(tasks, len(tasks))
