"""Each fold's weights for a count model of a CSR matrix, at the cost of that fold's cells.

The rows are counted once, into a list of distinct cells for each fold and class, and those add up
to the whole table. A fold's cells are then swapped out of it, and only their columns are smoothed.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import pairwise
from threading import get_ident
from typing import NamedTuple, Self

import numpy as np

from fastnb.engine.distributions.bernoulli import BernoulliSettings
from fastnb.engine.inputs.frames import NO_HEADER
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
from fastnb.evaluation.folds.counted import CountedCells, Deal, Question, rule_of
from fastnb.kernels.count import FoldCells, MarkedSums, add_to, take_from
from fastnb.kernels.smooth import smooth_chosen_presence, smooth_counts, sum_absences
from fastnb.models import internals
from fastnb.models.settings import Settings

CELL_WORK = 32  # cell operations that a visit to a listed cell is worth: most miss the cache
SCATTERED = 4  # columns that lie apart cost this many that are smoothed in order
SLAB_CELLS = 1 << 20  # lists share arrays that are large enough for huge pages


class Cells(NamedTuple):
    """Of one class in one fold."""

    code: int
    columns: Codes
    amounts: Floats  # the fold's own at first, and then those that the table doesn't hold just now
    total: float


class SwappedCells(CountedCells):
    def __init__(
        self, batch: Batch, deal: Deal, cells: list[list[Cells]], fold_weights: Floats
    ) -> None:
        fold_totals, n_columns = np.zeros(fold_weights.shape), batch.matrix.n_columns
        by_class: list[list[Cells]] = [[] for _ in range(batch.n_classes)]
        for fold, own in enumerate(cells):
            for part in own:
                fold_totals[fold, part.code] = part.total
                by_class[part.code].append(part)
        super().__init__(batch, deal, fold_weights, fold_totals)
        self.cells, self.counts = cells, aligned_empty(batch.n_classes, row_capacity(n_columns))
        self.table = huge_page_zeros(*dense_shape(n_columns, batch.n_classes, False))
        work = CELL_WORK * sum(len(part.columns) for own in cells for part in own)
        pool.apply(self._add_up, by_class, pool.count_threads(batch.n_jobs, work))

    @classmethod
    def count(
        cls, batch: Batch, deal: Deal, settings: Settings, groups: Codes, fold_weights: Floats
    ) -> Self | None:
        sizes = np.bincount(groups, minlength=fold_weights.size)
        lists = _count_groups(batch, settings, forms.class_order(groups, len(sizes)), sizes)
        if lists is None:
            return None
        cells: list[list[Cells]] = [[] for _ in range(deal.n_folds)]
        for group, own in zip(np.flatnonzero(sizes).tolist(), lists, strict=True):
            cells[group // batch.n_classes].append(own)
        return cls(batch, deal, cells, fold_weights)

    def columns_of(self, fold: int) -> Indices:
        return np.concatenate([part.columns for part in self.cells[fold]], dtype=np.intp)

    def questions(
        self, every: dict[int, Settings], skipping: Collection[int] = ()
    ) -> Iterator[Question]:
        whole = seen = self.batch.matrix
        if skipping:
            data = whole.source.data * self.is_seen.take(whole.source.indices)
            seen = whole.source._replace(data=data).matrix()
        for fold, key, term in self._terms(every):
            rows, scorer = self.deal.rows(fold), self._scorer(fold, term, every[key])
            X = (seen if key in skipping else whole).take(rows)
            ask = partial(internals.answer_matrix, scorer, X)
            yield Question(key, rows, self.class_weights[fold], ask)

    def _terms(self, every: dict[int, Settings]) -> Iterator[tuple[int, int, Linear]]:
        """Each fold, key and term, which is good for that fold's rows until the next."""
        (key, settings), *others = every.items()
        own = settings.likelihood
        if not (others or isinstance(own, BernoulliSettings) or own.complement):
            for fold in self._without_each_in_weights(settings):
                yield fold, key, self._count_term(fold, settings)
            return
        for fold, columns in self._without_each_in_counts():
            for key, settings in every.items():
                if isinstance(own := settings.likelihood, BernoulliSettings):
                    yield fold, key, self._presence_term(self.class_weights[fold], columns, own)
                else:
                    self._smooth_counts(columns, settings)
                    yield fold, key, self._count_term(fold, settings)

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
        n = self.batch.n_classes
        return Linear(DenseWeights(self.table, n, False), np.zeros(n), self.slope(fold, settings))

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
    rule, matrix = rule_of(settings), batch.matrix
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
