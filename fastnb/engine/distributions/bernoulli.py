"""Columns that are present, absent or missing.

The table counts presence. Once a NaN has been met it is twice as wide, and counts those too.
"""

from collections.abc import Iterable
from functools import partial, reduce
from typing import Any, NamedTuple, Self

import numpy as np

from fastnb.engine.distributions.discrete import Alpha, DiscreteLikelihood, LogCache, Trials
from fastnb.engine.distributions.encoders import Cells
from fastnb.engine.inputs import faults, unfamiliar
from fastnb.engine.inputs.batch import Batch
from fastnb.engine.inputs.matrices import MOST_COLUMNS
from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Array, Floats, Indices
from fastnb.engine.statistics.counting import count
from fastnb.engine.statistics.forms import DenseCounts, SparseCounts, Triplets
from fastnb.engine.statistics.likelihood import Change, NotLearnt
from fastnb.engine.statistics.record import Record
from fastnb.engine.statistics.table import CountTable
from fastnb.engine.weights.tables import DenseWeights, SparseWeights, WeightTable
from fastnb.engine.weights.terms import Linear, Term
from fastnb.kernels.count import DEFICIT, ClassLists
from fastnb.kernels.read import Matrix
from fastnb.kernels.smooth import smooth_listed_presence, smooth_presence

Logs = tuple[WeightTable, Floats]  # the log odds, and the base


class BernoulliSettings(NamedTuple):
    owner: str
    n_jobs: int | None
    alpha: Alpha
    threshold: float | None

    @property
    def veto(self) -> float:
        return -np.inf if self.alpha.has_zero else 0.0


class BernoulliLikelihood(DiscreteLikelihood):
    def __init__(self, counted: CountTable | Triplets, n_columns: int) -> None:
        super().__init__(counted, n_columns)
        # No column of a class has less absent weight than this, which spares `forget` a search.
        self.least_absent = np.zeros(len(counted.totals))

    @classmethod
    def count(cls, batch: Batch[Matrix], settings: BernoulliSettings) -> Self:
        matrix, threshold = batch.rows, settings.threshold
        for width in (matrix.n_columns, 2 * matrix.n_columns):  # a NaN doesn't fit the first
            counted = count(batch, faults.presence_coding(threshold), width)
            if counted is not None:
                return cls(counted, matrix.n_columns)
        faults.refuse(matrix, batch.owner, *faults.of_presence(threshold))

    def add_counts(self, counted: CountTable | Triplets, change: Change) -> None:
        super().add_counts(counted, change)
        if change.sign > 0:
            return
        least = self.least_absent.copy()
        least[change.rows] -= change.amounts
        doubtful = change.rows[least[change.rows] < 0]
        for row, observed in zip(doubtful, self._not_absent(doubtful), strict=True):
            least[row] = change.class_weights[row] - observed.max()
            if least[row] < -DEFICIT * change.class_peaks[row]:
                raise NotLearnt(
                    f"column {observed.argmax()} would be present in more rows than "
                    f"{change.label(row)} has"
                )
        change.journal.set(self, least_absent=least)

    def _not_absent(self, rows: Indices) -> Iterable[Any]:
        """For each of these classes, each column's present and missing weights together."""
        if self.table.is_dense or not len(rows):
            return (reduce(np.add, self.table.counts[r].reshape(-1, self.n_columns)) for r in rows)
        cells = self.table.triplets(rows)
        by_class = cells._replace(columns=cells.columns % self.n_columns).by_class()
        return (by_class[[row]] for row in rows)

    def terms(self, settings: BernoulliSettings, class_weights: Floats) -> list[Term]:
        """A row of absent columns scores the intercept; a present one adds log(p / (1 - p))."""
        logs, base = self._logs(settings, class_weights, None)
        total, n = class_weights.sum(), self.n_columns
        missing = self.table.column_totals()[n:] if self.table.n_columns > n else 0.0
        encoder = Cells(unfamiliar.is_full(total - missing, total))
        return [Linear(logs, base, None, settings.veto, "presence", settings.threshold, encoder)]

    def word_term(self, settings: BernoulliSettings, class_weights: Floats, n_words: int) -> Linear:
        alpha, n_classes = settings.alpha.total, len(class_weights)
        unseen = alpha / (class_weights + 2 * alpha) if alpha else np.zeros(n_classes)
        # An unseen word has no absence to take the place of.
        logs, base = self._logs(settings, class_weights, np.log(unseen) if alpha else None)
        base = base.copy()
        base[:n_classes] -= (self.n_columns - n_words) * np.log1p(-unseen)
        return Linear(logs, base, None, settings.veto, "words")

    def _logs(self, settings: BernoulliSettings, weights: Floats, first: Floats | None) -> Logs:
        """From the classes' weights. `first`, if given, replaces the log odds of column 0."""
        # With an alpha for each column, no two empty cells need have the same odds.
        if not self.table.is_dense and not settings.alpha.values.ndim:
            return self._listed_logs(settings, weights, first)
        logs = self.dense_log_table(settings, self.n_columns)
        if logs.stale_classes.any():
            self._refresh(logs, settings, weights)
            if first is not None:
                logs.writable()[0, : logs.n_classes] = first
        return DenseWeights(logs.lend(), logs.n_classes, logs.vetoes), logs.base

    def _listed_logs(self, settings: Any, weights: Floats, first: Floats | None) -> Logs:
        (counts, missing), alpha = self._halves(), settings.alpha.total
        sizes = (self.n_columns, len(counts.amounts) + len(weights))  # with room for `first`
        logs = self.log_table(settings, (SparseWeights.arena_size(*sizes),))
        if logs.stale_classes.any():
            logs.base, logs.slope = np.zeros(logs.n_lanes), np.zeros(logs.n_classes)
            out = SparseWeights.within(logs.writable(), *sizes, logs.slope)
            smooth_listed_presence(
                counts, missing, alpha, weights, *out.arrays, logs.slope, logs.base
            )
            if first is not None:
                out.replace_first_column(first)
        listed = SparseWeights.within(logs.lend(), *sizes, logs.slope)
        never_vetoed = np.flatnonzero(weights == 0) if logs.vetoes else None
        return listed._replace(never_vetoed=never_vetoed), logs.base

    def _halves(self) -> tuple[ClassLists, Floats | None]:
        """The lists of present weights, and any missing weights laid on the same entries."""
        form, shape = self.table.form, (len(self.table.totals), self.n_columns)
        if isinstance(form, SparseCounts) and form.n_columns == self.n_columns:
            return form.lists, None
        classes, columns, amounts = form.entries()
        halves, columns = np.divmod(columns, self.n_columns)
        present = SparseCounts.of((classes, columns, amounts * (halves == 0)), *shape)
        missing = SparseCounts.of((classes, columns, amounts * (halves == 1)), *shape)
        return present.lists, missing.lists.amounts

    def trials(self, alpha: Alpha, class_weights: Floats, n_words: int) -> Trials:
        n, alphas = self.n_columns, alpha.each(self.n_columns)
        missing = self.table.triplets().by_class()[:, n:]
        missing.resize(len(class_weights), n)
        all_observed = class_weights.sum() - missing.sum(axis=0)

        def trials(row: int, columns: Array) -> tuple[Any, Floats, Floats]:
            unobserved = missing[[row]].toarray()[0, columns] if missing.nnz else 0.0
            return class_weights[row] - unobserved, all_observed[columns], 2 * alphas[columns]

        return trials

    def _refresh(self, logs: LogCache, settings: BernoulliSettings, class_weights: Floats) -> None:
        form, n = self.table.form, self.n_columns
        if isinstance(form, SparseCounts):
            form = DenseCounts.of(form.entries(), form.n_classes, form.n_columns)
        counted = form.buffer, settings.alpha.each(n), class_weights, form.n_columns - n
        classes = np.flatnonzero(logs.stale_classes)
        smooth = partial(smooth_presence, *counted, classes, logs.vetoes, logs.writable())
        base = sum(pool.for_ranges(smooth, n, logs.n_classes, settings.n_jobs))
        logs.base = np.where(np.resize(logs.stale_classes, logs.n_lanes), base, logs.base)

    def write(self, record: Record) -> None:
        super().write(record)
        record.put(n_columns=self.n_columns)

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        n_columns = record.size("n_columns", MOST_COLUMNS)
        table = CountTable.read(record.section("table"), n_classes, (n_columns, 2 * n_columns))
        return cls(table, n_columns)
