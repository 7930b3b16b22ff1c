"""A chunk of documents as numbered tokens, which can be counted in any way."""

import operator
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from fastnb.engine.inputs.matrices import Rows
from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Array, Codes, Floats
from fastnb.kernels.text import Tokens, Vocabulary, Weighting, count_terms

SAMPLED_TOKENS = 1024
SIZE = operator.attrgetter("size")


class Analysis:
    """A chunk's tokens, in a piece for each thread. Word w of piece p is term `terms_of[p][w]`.

    If there are `amounts`, token i of the one piece stands for `amounts[i]` occurrences.
    """

    def __init__(self, pieces: Sequence[Tokens], amounts: Floats | None = None) -> None:
        self.pieces, self.amounts = pieces, amounts
        self.terms = pieces[0].vocabulary
        self.terms_of: list[Any] = [np.arange(len(self.terms), dtype=np.int32)]
        for piece in pieces[1:]:
            self.terms_of.append(self.terms.number_from(piece.vocabulary, None, True))

    def numbers_in(self, vocabulary: Vocabulary) -> Codes:
        """Each term's number there, or 0."""
        if vocabulary is self.terms:  # a model was made of this analysis
            return np.arange(len(vocabulary), dtype=np.int32)
        return vocabulary.number_from(self.terms, None, False)

    def sample_in(self, vocabulary: Vocabulary) -> Codes:
        """Likewise, of evenly spaced tokens."""
        terms = self.terms_of[0][_sample_of(self.pieces[0])]
        return vocabulary.number_from(self.terms, terms[terms > 0], False)

    def tokens(self) -> Iterator[list[str]]:
        """Each document's terms, in order."""
        for piece, terms_of in zip(self.pieces, self.terms_of, strict=True):
            for numbers in np.split(terms_of[piece.all_numbers()], piece.all_ends()[:-1]):
                yield self.terms.words(numbers[numbers > 0])

    def leave_out(self, phrases: list[Codes], forms: Codes) -> None:
        """The runs of tokens that spell these, where term t is spelt `forms[t]`."""
        phrases = [phrase for phrase in phrases if phrase.all()]
        for piece, terms_of in zip(self.pieces, self.terms_of, strict=True):
            tokens, ends = forms[terms_of][piece.all_numbers()], piece.all_ends()
            starts = np.flatnonzero(np.isin(tokens, [phrase[0] for phrase in phrases]))
            room = ends[ends.searchsorted(starts, side="right")] - starts
            for length in set(map(len, phrases)):
                runs, row = starts[room >= length, None] + np.arange(length), f"V{4 * length}"
                wanted = np.array([phrase for phrase in phrases if len(phrase) == length])
                piece.leave_out(
                    runs[np.isin(tokens[runs].view(row), wanted.view(row))[:, 0]].ravel()
                )

    def count_into(
        self, weighting: Weighting, columns_of: Codes | None, n_columns: int, tallies: Any = None
    ) -> Rows:
        """Term t goes to column `columns_of[t]`, or nowhere if that is -1."""
        size = sum(map(SIZE, self.pieces)) + len(self.pieces)
        columns, values = np.empty(size, np.int32), np.empty(size)
        steps, ranges, indptrs, start = [], [], [], 0
        for p, piece in enumerate(self.pieces):
            indptrs.append(np.empty(piece.n_documents + 1, np.int64))
            indptrs[p][0] = start
            ranges.append((0, piece.n_documents))
            counts = np.empty(n_columns if columns_of is None else len(columns_of), np.int32)
            given = (piece, self.amounts, self.terms_of[p], columns_of, weighting)
            written = (counts, None if tallies is None else tallies[p], columns, values, indptrs[p])
            steps.append(partial(count_terms, *given, *written))
            start += piece.size + 1
        run_pieces(steps, ranges)

        end, ends = indptrs[0].item(-1), indptrs[:1]
        for indptr in indptrs[1:]:  # close the gap that each piece left behind it
            start, size = indptr[0], indptr[-1] - indptr[0]
            columns[end : end + size] = columns[start : start + size]
            values[end : end + size] = values[start : start + size]
            ends.append(indptr[1:] + (end - start))
            end += size
        indptr = np.concatenate(ends) if len(ends) > 1 else ends[0]
        return Rows(values[:end], columns[:end], indptr, (len(indptr) - 1, n_columns))

    def count(self, weighting: Weighting) -> tuple[Rows, Array]:
        """A column for each term, and each term's numbers of documents and occurrences."""
        tallies = [np.zeros((len(self.terms), 2), np.int64) for _ in self.pieces]
        rows = self.count_into(weighting, None, len(self.terms), tallies)
        return rows, reduce(operator.iadd, tallies)

    def frequencies_in(self, is_counted: Array) -> Array:
        """As `count` gives them, in some of the documents."""
        rows, _ = self.count(Weighting.COUNT)
        kept, n_terms = is_counted.repeat(np.diff(rows.indptr)), len(self.terms)
        sums = [np.bincount(rows.indices, each, n_terms) for each in (kept, kept * rows.data)]
        return np.column_stack(sums).astype(np.int64)


class LookedUp(Analysis):
    """N-grams that were looked up in a model's vocabulary as they were made, on every thread.

    They have no `terms`, which scoring doesn't need, and so take two thirds of the time.
    """

    def __init__(self, pieces: Sequence[Tokens], n_known: int) -> None:
        self.pieces, self.amounts, self.terms_of = pieces, None, [None] * len(pieces)
        self._numbers = np.arange(n_known + max(len(p.vocabulary) for p in pieces), dtype=np.int32)
        self._numbers[n_known:] = 0

    def numbers_in(self, vocabulary: Vocabulary) -> Codes:
        """It must be the model's."""
        return self._numbers

    def sample_in(self, vocabulary: Vocabulary) -> Codes:
        return self._numbers[_sample_of(self.pieces[0])]


def _sample_of(piece: Tokens) -> Codes:
    return piece.all_numbers(1 + piece.size // SAMPLED_TOKENS)


def run_pieces(steps: Sequence[pool.Step], ranges: Sequence[tuple[int, int]]) -> None:
    if len(steps) == 1:
        pool.work_through(steps[0], *ranges[0])
    else:
        each = zip(steps, ranges, strict=True)
        pool.run([(partial(partial, step), *bounds) for step, bounds in each], len(steps))
