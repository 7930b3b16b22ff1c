"""Each fold's weights for a count model of a CSR matrix, at the cost of that fold's cells.

The rows are counted once, into a list of distinct cells for each fold and class, and those add up
to the whole table. A fold's cells are then swapped out of it, and only their columns are smoothed.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from threading import get_ident
from typing import NamedTuple, Self

import numpy as np

from fastnb.engine.distributions.bernoulli import HASHED, BernoulliSettings
from fastnb.engine.distributions.multinomial import RULE
from fastnb.engine.inputs import faults
from fastnb.engine.inputs.frames import NO_HEADER
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import (
    Array,
    Codes,
    Floats,
    Indices,
    aligned_empty,
    huge_page_zeros,
    row_capacity,
)
from fastnb.engine.scoring.scorer import Scorer
from fastnb.engine.statistics import forms
from fastnb.engine.statistics.sharing import Batch, counter
from fastnb.engine.statistics.table import LARGEST_TOTAL
from fastnb.engine.weights.tables import DenseWeights, dense_shape
from fastnb.engine.weights.terms import Linear, Weights
from fastnb.evaluation.folds.leave_one_out import has_plain_weights
from fastnb.kernels.count.cells import FoldCells, MarkedSums, add_to, take_from
from fastnb.kernels.read.matrix import Matrix
from fastnb.kernels.smooth.chosen import smooth_chosen_presence, sum_absences
from fastnb.kernels.smooth.counts import smooth_counts
from fastnb.models.settings import Settings

CELL_WORK = 32  # cell operations that a visit to a listed cell is worth: most miss the cache
SCATTERED = 4  # columns that lie apart cost this many that are smoothed in order
SLAB_CELLS = 1 << 20  # lists share arrays that are large enough for huge pages
LIST_COST = 2048  # a list costs as many stored cells,
COLUMNS_A_CELL = 256  # and one more for these columns


def lists_pay(X: Matrix, n_lists: int) -> bool:
    return X.n_stored >= n_lists * (LIST_COST + X.n_columns // COLUMNS_A_CELL)


class Cells(NamedTuple):
    """Of one class in one fold."""

    code: int
    columns: Codes
    amounts: Floats  # the fold's own at first, and then those that the table doesn't hold just now
    total: float


class SparseFolds:
    """`cells[fold]` are the fold's. Its `class_weights`, `totals` and `n_words` are the others'."""

    def __init__(self, batch: Batch, cells: list[list[Cells]], fold_weights: Floats) -> None:
        self.batch, self.cells, n_columns = batch, cells, batch.matrix.n_columns
        fold_totals = np.zeros(fold_weights.shape)
        by_class: list[list[Cells]] = [[] for _ in range(batch.n_classes)]
        for fold, own in enumerate(cells):
            for part in own:
                fold_totals[fold, part.code] = part.total
                by_class[part.code].append(part)
        self.class_weights, self.totals = _of_others(fold_weights), _of_others(fold_totals)
        self.n_words = np.full(len(cells), n_columns)
        self.counts = aligned_empty(batch.n_classes, row_capacity(n_columns))
        self.table = huge_page_zeros(*dense_shape(n_columns, batch.n_classes, False))
        work = CELL_WORK * sum(len(part.columns) for own in cells for part in own)
        pool.apply(self._add_up, by_class, pool.count_threads(batch.n_jobs, work))

    @staticmethod
    def suits(X: Matrix, labels: Labels, settings: Settings) -> bool:
        return (
            X.is_sparse
            and not forms.is_large(len(labels.classes), X.n_columns)
            and has_plain_weights(settings, labels)
            and X.source.data[:HASHED].min(initial=0) >= 0  # or else a fit may have to warn
        )

    @classmethod
    def count(cls, X: Matrix, labels: Labels, numbers: Codes, settings: Settings) -> Self | None:
        """None if a cell is wrong or missing, a fold's model lacks a class, or it won't pay."""
        batch = Batch(X, labels, settings.owner, settings.n_jobs, is_increment=False)
        shape = int(numbers.max()) + 1, batch.n_classes
        if shape[0] * shape[1] > X.n_stored:  # too many lists even to weigh up
            return None
        groups = np.ravel_multi_index((numbers, labels.codes), shape).astype(np.int32)
        sizes = np.bincount(groups, minlength=shape[0] * shape[1])
        n_folds_of = np.count_nonzero(sizes.reshape(shape), axis=0)
        if n_folds_of.min() < 2 or not lists_pay(X, int(n_folds_of.sum())):
            return None
        lists = _count_groups(batch, settings, forms.class_order(groups, len(sizes)), sizes)
        if lists is None:
            return None
        cells: list[list[Cells]] = [[] for _ in range(shape[0])]
        for group, own in zip(np.flatnonzero(sizes).tolist(), lists, strict=True):
            cells[group // shape[1]].append(own)
        weights = np.bincount(groups, labels.weights, len(sizes)).astype(np.float64)
        return cls(batch, cells, weights.reshape(shape))

    def scorers(self, every: dict[int, Settings]) -> Iterator[tuple[int, int, Scorer]]:
        """Each fold, key and scorer, good for that fold's rows until the next. Call it once."""
        (key, settings), *others = every.items()
        own = settings.likelihood
        if not (others or isinstance(own, BernoulliSettings) or own.complement):
            for fold in self._without_each_in_weights(settings):
                yield fold, key, self._scorer(fold, self._count_term(fold, settings), settings)
            return
        for fold, columns in self._without_each_in_counts():
            for key, settings in every.items():
                if isinstance(own := settings.likelihood, BernoulliSettings):
                    term = self._presence_term(self.class_weights[fold], columns, own)
                else:
                    self._smooth_counts(columns, settings)
                    term = self._count_term(fold, settings)
                yield fold, key, self._scorer(fold, term, settings)

    def matrix_for(self, settings: Settings) -> Matrix:
        """All the rows, as the scorers of these settings read them."""
        return self.batch.matrix

    def _without_each_in_counts(self) -> Iterator[tuple[int, Indices]]:
        """Each fold and the columns that its rows fill, while the counts are without those rows."""
        is_used = np.zeros(len(self.table), np.uint8)
        for fold in self._swapping(self.counts, is_used, None):
            yield fold, np.flatnonzero(is_used.view(bool))
            is_used[:] = 0

    def _without_each_in_weights(self, settings: Settings) -> Iterator[int]:
        """A multinomial weight follows from its own count alone, so the cells become weights."""
        alpha = settings.likelihood.alpha.each(len(self.table))
        self._by_columns(partial(smooth_counts, self.counts, alpha, False, False, self.table, None))
        return self._swapping(self.table.T, None, alpha)

    def _swapping(
        self, table: Floats, is_used: Array | None, alpha: Floats | None
    ) -> Iterator[int]:
        """Each fold, once the last one's cells are back in the table and its own are out."""

        def swap(last: FoldCells, own: FoldCells, start: int, stop: int) -> None:
            if alpha is not None:
                own.smooth(alpha, start, stop)
            last.exchange(table, None, start, stop)
            own.exchange(table, is_used, start, stop)

        for fold, pair in enumerate(pairwise(map(FoldCells, [[], *self.cells]))):
            self._by_columns(partial(swap, *pair))
            yield fold

    def _by_columns(self, kernel: Callable[[int, int], None]) -> None:
        pool.for_ranges(kernel, len(self.table), self.batch.n_classes, self.batch.n_jobs)

    def _scorer(self, fold: int, term: Linear, settings: Settings) -> Scorer:
        classes, priors = self.batch.labels.classes, settings.prior.logs(self.class_weights[fold])
        weights = Weights(classes, [term], *priors, settings.temperature, NO_HEADER)
        return Scorer(weights, settings.owner, settings.n_jobs)

    def _smooth_counts(self, columns: Indices, settings: Settings) -> None:
        own, work = settings.likelihood, SCATTERED * self.batch.n_classes
        known = (self.counts, own.alpha.each(len(self.table)), own.complement, False)
        smooth = partial(smooth_counts, *known, self.table, columns)
        pool.for_ranges(smooth, len(columns), work, settings.n_jobs)

    def _count_term(self, fold: int, settings: Settings) -> Linear:
        own, totals = settings.likelihood, self.totals[fold]
        totals = totals.sum() - totals if own.complement else totals
        slope = np.log(totals + own.alpha.sum(self.n_words[fold]))
        table = DenseWeights(self.table, len(totals), False)
        return Linear(table, np.zeros(len(totals)), slope if own.complement else -slope)

    def _presence_term(
        self, class_weights: Floats, columns: Indices, settings: BernoulliSettings
    ) -> Linear:
        n, n_columns = len(class_weights), len(self.table)
        base, known = np.zeros(n), (self.counts, settings.alpha.each(n_columns), class_weights)
        smooth = partial(smooth_chosen_presence, *known, columns, self.table)
        pool.for_ranges(smooth, len(columns), SCATTERED * n, settings.n_jobs)
        pool.for_ranges(partial(sum_absences, *known, base), n, n_columns, settings.n_jobs)
        table = DenseWeights(self.table, n, False)
        return Linear(table, base, reads="presence", threshold=settings.threshold)

    def _add_up(self, parts: list[Cells]) -> None:
        self.counts[parts[0].code] = 0  # fresh pages of zeros would fault twice: read and written
        for code, columns, amounts, _ in parts:
            add_to(self.counts[code], columns, amounts)
        for code, columns, amounts, _ in parts:
            take_from(self.counts[code], columns, amounts)


class _Lister:
    """One thread's. It counts a class in a fold while that is in cache, and lists the cells."""

    def __init__(self, n_columns: int) -> None:
        self.sums, self._n_columns = MarkedSums(n_columns), n_columns
        self._columns, self._amounts = np.empty(0, np.int32), np.empty(0)

    @np.errstate(over="ignore")
    def drained(self, code: int) -> Cells:
        if len(self._columns) < self._n_columns:
            size = SLAB_CELLS + self._n_columns
            self._columns, self._amounts = np.empty(size, np.int32), np.empty(size)
        n = self.sums.drain(self._columns, self._amounts)
        columns, self._columns = self._columns[:n], self._columns[n:]
        amounts, self._amounts = self._amounts[:n], self._amounts[n:]
        return Cells(code, columns, amounts, float(amounts.sum()))


def _count_groups(
    batch: Batch, settings: Settings, order: Codes, sizes: Indices
) -> list[Cells] | None:
    """The cells of each run of `order` that has rows; None if a cell is wrong or missing."""
    own, matrix = settings.likelihood, batch.matrix
    rule = faults.presence_rule(own.threshold) if isinstance(own, BernoulliSettings) else RULE
    bounds = np.append(0, sizes[sizes > 0].cumsum()).tolist()
    targets, found = np.zeros(batch.n_classes, np.int32), dict[int, Cells]()
    n_threads = pool.count_threads(batch.n_jobs, 2 * matrix.n_stored)
    listers: dict[int, _Lister] = defaultdict(partial(_Lister, matrix.n_columns))

    def make_step() -> pool.Step:
        lister = listers[get_ident()]
        count = counter(batch, lister.sums, rule, targets, order)

        def step(start: int, stop: int) -> int:
            if (start := count(start, stop)) == stop:
                found[stop] = lister.drained(int(batch.labels.codes[order[stop - 1]]))
            return start

        return step

    if not pool.run([(make_step, *rows) for rows in pairwise(bounds)], n_threads):
        return None
    lists = [found[stop] for stop in bounds[1:]]
    return lists if sum(part.total for part in lists) <= LARGEST_TOTAL else None


def _of_others(amounts: Floats) -> Floats:
    """For each row, the sum of the others, with no subtraction to lose their digits."""
    others = np.zeros(amounts.shape)
    others[1:] += amounts[:-1].cumsum(axis=0)
    others[:-1] += amounts[:0:-1].cumsum(axis=0)[::-1]
    return others
