"""Each fold's weights for a count model of a CSR matrix, at the cost of that fold's cells.

The rows are counted once, into a list of distinct cells for each fold and class, and those add up
to the whole table. A fold's cells are then swapped out of it, and only their columns are smoothed.
"""

from collections.abc import Iterator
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
    Codes,
    Floats,
    Indices,
    aligned_zeros,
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
from fastnb.kernels.count.cells import add_to, drain, exchange, take_from
from fastnb.kernels.count.sums import Sums
from fastnb.kernels.read.matrix import Matrix
from fastnb.kernels.smooth.chosen import smooth_chosen_counts, smooth_chosen_presence, sum_absences
from fastnb.models.settings import Settings

CELL_WORK = 32  # cell operations that a visit to a listed cell is worth: most miss the cache
SCATTERED = 4  # columns that lie apart cost this many that are smoothed in order
LIST_COST, COLUMNS_A_CELL = 2048, 32  # a list costs as many stored cells, and one for these columns


def lists_pay(X: Matrix, n_lists: int) -> bool:
    return X.n_stored >= n_lists * (LIST_COST + X.n_columns // COLUMNS_A_CELL)


class Cells(NamedTuple):
    """Of one class in one fold."""

    code: int
    columns: Codes
    amounts: Floats  # the fold's own at first, and then those that the table doesn't hold just now
    total: float


class SparseFolds:
    """`cells[fold]` are the fold's. `class_weights[fold]` and `totals[fold]` are of the others."""

    def __init__(self, batch: Batch, cells: list[list[Cells]], fold_weights: Floats) -> None:
        self.batch, self.cells, n_columns = batch, cells, batch.matrix.n_columns
        fold_totals = np.zeros(fold_weights.shape)
        by_class: list[list[Cells]] = [[] for _ in range(batch.n_classes)]
        for fold, own in enumerate(cells):
            for part in own:
                fold_totals[fold, part.code] = part.total
                by_class[part.code].append(part)
        self.class_weights, self.totals = _of_others(fold_weights), _of_others(fold_totals)
        self.counts = huge_page_zeros(batch.n_classes, row_capacity(n_columns))
        self.table = huge_page_zeros(*dense_shape(n_columns, batch.n_classes, False))
        every = [part for own in cells for part in own]
        pool.apply(self._add_up, by_class, self._count_threads(every))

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

    def _without_each_in_counts(self) -> Iterator[tuple[int, Indices]]:
        """Each fold and the columns that its rows fill, while the counts are without those rows."""
        for fold, cells in enumerate(self.cells):
            is_used, n_threads = np.zeros(len(self.table), np.uint8), self._count_threads(cells)
            pool.apply(partial(self._exchange, is_used), cells, n_threads)
            yield fold, np.flatnonzero(is_used.view(bool))
            pool.apply(partial(self._exchange, None), cells, n_threads)

    def _without_each_in_weights(self, settings: Settings) -> Iterator[int]:
        """A multinomial weight follows from its own count alone, so the cells become weights."""
        (n_columns, lanes), flat = self.table.shape, self.table.reshape(-1)
        alpha = settings.likelihood.alpha.values
        self._smooth_counts(np.arange(n_columns), settings)

        def swap(part: Cells) -> None:
            exchange(flat, part.columns * lanes + part.code, part.amounts, None)

        def smooth_and_swap(part: Cells) -> None:
            np.log(part.amounts + (alpha[part.columns] if alpha.ndim else alpha), out=part.amounts)
            swap(part)

        for fold, cells in enumerate(self.cells):
            pool.apply(smooth_and_swap, cells, self._count_threads(cells))
            yield fold
            pool.apply(swap, cells, self._count_threads(cells))

    def _scorer(self, fold: int, term: Linear, settings: Settings) -> Scorer:
        classes, priors = self.batch.labels.classes, settings.prior.logs(self.class_weights[fold])
        weights = Weights(classes, [term], *priors, settings.temperature, NO_HEADER)
        return Scorer(weights, settings.owner, settings.n_jobs)

    def _smooth_counts(self, columns: Indices, settings: Settings) -> None:
        own, work = settings.likelihood, SCATTERED * self.batch.n_classes
        arrays = (self.counts, own.alpha.each(len(self.table)), own.complement, columns, self.table)
        pool.for_ranges(partial(smooth_chosen_counts, *arrays), len(columns), work, settings.n_jobs)

    def _count_term(self, fold: int, settings: Settings) -> Linear:
        own, totals = settings.likelihood, self.totals[fold]
        totals = totals.sum() - totals if own.complement else totals
        slope = np.log(totals + own.alpha.sum(len(self.table)))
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
        for code, columns, amounts, _ in parts:
            add_to(self.counts[code], columns, amounts)
        for code, columns, amounts, _ in parts:
            take_from(self.counts[code], columns, amounts)

    def _exchange(self, is_used: np.ndarray | None, part: Cells) -> None:
        exchange(self.counts[part.code], part.columns, part.amounts, is_used)

    def _count_threads(self, parts: list[Cells]) -> int:
        work = CELL_WORK * sum(len(part.columns) for part in parts)
        return pool.count_threads(self.batch.n_jobs, work)


def _count_groups(
    batch: Batch, settings: Settings, order: Codes, sizes: Indices
) -> list[Cells] | None:
    """The cells of each run of `order` that has rows; None if a cell is wrong or missing."""
    own, matrix = settings.likelihood, batch.matrix
    rule = faults.presence_rule(own.threshold) if isinstance(own, BernoulliSettings) else RULE
    bounds = np.append(0, sizes[sizes > 0].cumsum()).tolist()
    targets, found = np.zeros(batch.n_classes, np.int32), dict[int, Cells]()
    n_threads = pool.count_threads(batch.n_jobs, 2 * matrix.n_stored)
    room: dict[int, tuple[Floats, Codes, Floats]] = {}  # of each thread: one class's, so in cache

    def make_step() -> pool.Step:
        if get_ident() not in room:
            size = row_capacity(matrix.n_columns)
            room[get_ident()] = aligned_zeros(1, size), np.empty(size, np.int32), np.empty(size)
        sums, columns, amounts = room[get_ident()]
        count = counter(batch, Sums(sums, matrix.n_columns), rule, targets, order)

        @np.errstate(over="ignore")
        def step(start: int, stop: int) -> int:
            if (start := count(start, stop)) == stop:
                n, code = drain(sums[0], columns, amounts), int(batch.labels.codes[order[stop - 1]])
                total = float(amounts[:n].sum())
                found[stop] = Cells(code, columns[:n].copy(), amounts[:n].copy(), total)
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
