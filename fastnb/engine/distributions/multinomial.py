"""Counts of words or events: the multinomial and complement models.

A score is the sum of x * log(count + alpha), less the sum of x times log(total + alpha * k). So a
batch makes stale only the cells that it touches, and one number a class.
"""

from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from fastnb.engine.distributions.discrete import Alpha, DiscreteLikelihood, LogCache, Trials
from fastnb.engine.inputs import faults
from fastnb.engine.inputs.batch import Batch
from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Floats
from fastnb.engine.statistics.counting import count
from fastnb.engine.statistics.forms import SparseCounts
from fastnb.engine.statistics.record import Record
from fastnb.engine.statistics.table import CountTable
from fastnb.engine.weights.tables import DenseWeights, SparseWeights, WeightTable
from fastnb.engine.weights.terms import Linear, Term
from fastnb.kernels.count import ClassLists
from fastnb.kernels.read import Coding, Matrix, Meaning
from fastnb.kernels.smooth import scale_weights, smooth_counts, smooth_listed_counts, sum_weights

COUNTS = Coding(Meaning.COUNTS)


class MultinomialSettings(NamedTuple):
    owner: str
    n_jobs: int | None
    alpha: Alpha
    complement: bool = False
    norm: bool = False


class MultinomialLikelihood(DiscreteLikelihood):
    @classmethod
    def count(cls, batch: Batch[Matrix], settings: Any = None) -> Self:
        matrix = batch.rows
        counted = count(batch, COUNTS, matrix.n_columns)
        if counted is None:
            faults.refuse(matrix, batch.owner, *faults.COUNT_FAULTS)
        return cls(counted, matrix.n_columns)

    def terms(self, settings: MultinomialSettings, class_weights: Floats) -> list[Term]:
        return [self.word_term(settings, class_weights, self.n_columns)]

    def word_term(
        self, settings: MultinomialSettings, class_weights: Floats, n_words: int
    ) -> Linear:
        """The smoothing of counts and of words: the slope is made here, and the table below."""
        form, totals = self.table.form, self.table.totals
        if settings.complement:
            totals = totals.sum() - totals
        totals = totals + settings.alpha.sum(n_words)
        slope = np.log(totals, out=np.zeros(len(totals)), where=totals > 0)
        veto = np.inf if settings.alpha.has_zero else 0.0
        if not settings.complement:
            slope, veto = -slope, -veto
        logs: WeightTable
        if isinstance(form, SparseCounts):
            logs = self._listed_logs(form.lists, settings)
        else:
            cache = self.smoothed(settings, self.n_columns, settings.complement)
            logs = DenseWeights(cache.lend(), cache.n_classes, cache.vetoes)
            if settings.norm:  # it overwrites them, and any batch changes all that it writes
                self.logs = None
        term = Linear(logs, np.zeros(len(slope) * (2 if veto else 1)), slope, veto)
        return _normalised(term, settings.n_jobs) if settings.norm else term

    def trials(self, alpha: Alpha, class_weights: Floats, n_words: int) -> Trials:
        totals = self.table.totals
        sums = totals.sum(), alpha.sum(n_words)
        return lambda row, _: (totals[row], *sums)

    def smoothed(self, settings: Any, n_rows: int, complement: bool) -> LogCache:
        """log(count + alpha) of a dense table, a row a column. Rows past those are the caller's."""
        logs = self.dense_log_table(settings, n_rows)
        if not logs.stale_classes.any():
            return logs
        counts, alpha = self.table.dense_form.buffer, settings.alpha.each(self.n_columns)
        smooth = partial(smooth_counts, counts, alpha, complement, logs.vetoes, logs.writable())
        # Of a complement, a changed cell costs its whole column.
        if logs.stale_places is None or (complement and logs.n_stale > self.n_columns):
            pool.for_ranges(partial(smooth, None), self.n_columns, logs.n_classes, settings.n_jobs)
        else:
            for places in logs.stale_places:
                smooth(places, 0, len(places))
        return logs

    def _listed_logs(self, counts: ClassLists, settings: MultinomialSettings) -> SparseWeights:
        sizes = (self.n_columns, len(counts.amounts))
        logs = self.log_table(settings, (SparseWeights.arena_size(*sizes),))
        if logs.stale_classes.any():
            columns = np.unique(np.concatenate(logs.stale_places)) if logs.stale_places else None
            alpha = settings.alpha.each(self.n_columns)
            out = SparseWeights.within(logs.writable(), *sizes, logs.slope).arrays
            step = partial(smooth_listed_counts, counts, alpha, settings.complement, *out, columns)
            size = self.n_columns if columns is None else len(columns)
            pool.for_ranges(step, size, 1 + counts.n_stored // self.n_columns, settings.n_jobs)
        return SparseWeights.within(logs.lend(), *sizes, logs.slope)

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        table = CountTable.read(record.section("table"), n_classes)
        return cls(table, table.n_columns)


def _normalised(term: Linear, n_jobs: int | None) -> Linear:
    """Each class's complement weights over their sum. Infinite ones share it equally."""
    n_classes = term.table.n_classes
    if term.n_columns == 1:  # its probability is 1 in every class, so the ratio is 0 / 0
        return Linear.of(np.ones((n_classes, 1)))
    if term.slope is not None and not term.veto:
        return Linear(_over_sums(term.table, term.slope, n_jobs), np.zeros(n_classes))
    weights = term.by_class()
    infinite = np.isinf(weights)
    np.copyto(weights, infinite, where=infinite.any(axis=1, keepdims=True))
    weights *= _inverse(weights.sum(axis=1, keepdims=True))
    return Linear.of(weights)


def _over_sums(logs: WeightTable, slope: Floats, n_jobs: int | None) -> WeightTable:
    """Finite weights, with their slope, over each class's sum. A dense table is overwritten."""
    if isinstance(logs, SparseWeights):
        logs = logs._replace(slope=slope)
        return logs._replace(scale=_inverse(logs.class_sums()))
    table, shape = logs.table, (logs.n_columns, logs.n_classes)
    sums = np.sum(pool.for_ranges(partial(sum_weights, table, slope), *shape, n_jobs), axis=0)
    pool.for_ranges(partial(scale_weights, table, slope, _inverse(sums)), *shape, n_jobs)
    return logs


def _inverse(sums: Floats) -> Floats:
    return np.divide(1, sums, out=np.zeros(sums.shape), where=sums > 0)
