"""A chunk of documents as numbered tokens, which can be counted in any way."""

import operator
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import scipy

from fastnb.engine.inputs.matrices import Rows
from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Array, Codes, Floats
from fastnb.kernels.text import Tokens, Vocabulary, Weighting, count_terms

KEPT_MATRICES = 2  # with the unseen words, and without


class Part(NamedTuple):
    """What one thread hands to `count_terms`."""

    tokens: Tokens
    terms_of: Codes | None
    columns_of: Codes | None
    n_terms: int
    frequencies: Array | None = None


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

    def tokens_by_document(self) -> Iterator[list[str]]:
        for piece, terms_of in zip(self.pieces, self.terms_of, strict=True):
            for numbers in np.split(terms_of[piece.all_numbers()], piece.all_ends()[:-1]):
                yield self.terms.words(numbers[numbers > 0])

    def sampled_terms(self, most: int) -> Codes:
        """The terms of evenly spaced tokens of the first piece."""
        return _sampled_terms(self.pieces[0], self.terms_of[0], most)

    def count(self, weighting: Weighting) -> tuple[Rows, Array]:
        """A column for each term, and each term's numbers of documents and occurrences."""
        tallies = [np.zeros((len(self.terms), 2), np.int64) for _ in self.pieces]
        rows = self._count(weighting, None, len(self.terms), tallies)

        def add_up(start: int, stop: int) -> None:
            reduce(operator.iadd, (tally[start:stop] for tally in tallies))

        pool.for_ranges(add_up, len(self.terms), 2 * len(tallies), len(tallies))
        return rows, tallies[0]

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
        parts = [
            Part(piece, terms_of, columns_of, len(self.terms), tally)
            for piece, terms_of, tally in zip(self.pieces, self.terms_of, frequencies, strict=True)
        ]
        return _counted(parts, weighting, n_columns)


class LookedUp:
    """A chunk's tokens by their numbers in a model's vocabulary: all that scoring needs."""

    def __init__(
        self, pieces: Sequence[tuple[Tokens, Codes | None, slice]], numbers: Codes
    ) -> None:
        """Each piece has its words' terms, and where those terms are in `numbers`.

        `numbers` is as `Analysis.numbers_in`, but pieces may each have a term for one word.
        """
        self.pieces, self.numbers = pieces, numbers

    @classmethod
    def of_known(cls, pieces: Sequence[Tokens], n_known: int) -> Self:
        """From tokens that were looked up as they were cut."""
        numbers = np.arange(n_known + max(len(own.vocabulary) for own in pieces), dtype=np.int32)
        numbers[n_known:] = 0
        return cls([(piece, None, slice(None)) for piece in pieces], numbers)

    @classmethod
    def of_own(cls, pieces: Sequence[Tokens], found: Sequence[tuple[Codes, Codes]]) -> Self:
        """From each piece's own terms, and their numbers in the model.

        It keeps those terms, which come in order of arrival, and so are counted in cache.
        """
        terms_of, numbers = zip(*found, strict=True)
        spans = (slice(*ends) for ends in pairwise(accumulate(map(len, numbers), initial=0)))
        return cls(list(zip(pieces, terms_of, spans, strict=True)), np.concatenate(numbers))

    def sampled_terms(self, most: int) -> Codes:
        return _sampled_terms(*self.pieces[0][:2], most)

    def count_into(self, weighting: Weighting, columns_of: Codes, n_columns: int) -> Rows:
        parts = [
            Part(piece, terms_of, columns_of[span], len(columns_of[span]))
            for piece, terms_of, span in self.pieces
        ]
        return _counted(parts, weighting, n_columns)


class AnalysisOfAmounts(Analysis):
    """Of one piece, whose token i stands for `amounts[i]` occurrences."""

    def __init__(self, piece: Tokens, amounts: Floats) -> None:
        super().__init__([piece])
        cells = amounts * (piece.all_numbers() > 0), piece.all_numbers().copy()
        shape = piece.n_documents, len(self.terms)
        self._rows = scipy.sparse.csr_array((*cells, np.append(0, piece.all_ends())), shape)
        self._rows.sum_duplicates()
        self._rows.eliminate_zeros()

    def _count(
        self, weighting: Weighting, columns_of: Codes | None, n_columns: int, frequencies: Any
    ) -> Rows:
        values, terms, indptr = self._rows.data, self._rows.indices, self._rows.indptr
        if (tally := frequencies[0]) is not None:
            for side, each in enumerate((None, np.ceil(values))):
                tally[:, side] += np.bincount(terms, each, len(tally)).astype(np.int64)
        if weighting == Weighting.LOG_L2:
            rows, values = np.arange(len(indptr) - 1).repeat(np.diff(indptr)), np.log1p(values)
            values /= np.sqrt(np.bincount(rows, values**2)).clip(1e-300)[rows]
        values = np.ones(len(values)) if weighting == Weighting.BINARY else values.copy()
        own = Rows(values, terms.astype(np.int32), indptr.astype(np.int64), self._rows.shape)
        return own if columns_of is None else renumbered(own, columns_of, n_columns)


def _sampled_terms(piece: Tokens, terms_of: Codes | None, most: int) -> Codes:
    numbers = piece.sampled_numbers(most)
    terms = numbers if terms_of is None else terms_of[numbers]
    return terms[terms > 0]


def _counted(parts: Sequence[Part], weighting: Weighting, n_columns: int) -> Rows:
    size = sum(part.tokens.size + 1 for part in parts)
    columns, values = np.empty(size, np.int32), np.empty(size)
    steps, indptrs, start = [], [], 0
    for tokens, terms_of, columns_of, n_terms, frequencies in parts:
        indptrs.append(np.full(tokens.n_documents + 1, start, np.int64))
        arrays = (np.empty(n_terms, np.int32), frequencies, columns, values, indptrs[-1])
        steps.append(partial(count_terms, tokens, terms_of, columns_of, weighting, *arrays))
        start += tokens.size + 1
    run_pieces(steps, [(0, part.tokens.n_documents) for part in parts])

    end = indptrs[0][-1]
    for indptr in indptrs[1:]:  # close the gap that each piece left behind it
        start, size = indptr[0], indptr[-1] - indptr[0]
        columns[end : end + size] = columns[start : start + size]
        values[end : end + size] = values[start : start + size]
        indptr += end - start
        end += size
    indptr = np.concatenate([indptrs[0], *(indptr[1:] for indptr in indptrs[1:])])
    return Rows(values[:end], columns[:end], indptr, (len(indptr) - 1, n_columns))


def renumbered(rows: Rows, columns_of: Codes, n_columns: int) -> Rows:
    columns, data, indptr = columns_of[rows.indices], rows.data, rows.indptr
    dropped = np.flatnonzero(columns < 0)
    if len(dropped):
        kept = columns >= 0
        columns, data, indptr = columns[kept], data[kept], indptr - dropped.searchsorted(indptr)
    return Rows(data, columns, indptr, (rows.shape[0], n_columns))


def run_pieces(
    steps: Sequence[Callable[[int, int], int]], ranges: Sequence[tuple[int, int]]
) -> None:
    tasks = [(partial(partial, step), *bounds) for step, bounds in zip(steps, ranges, strict=True)]
    pool.run(tasks, len(tasks))
