"""Columns that are present, absent or missing.

The table counts presence. Once a NaN has been met it is twice as wide, and counts those too.
"""

from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from fastnb.engine import faults, pool
from fastnb.engine.arrays import Array, Floats, Indices, aligned_zeros
from fastnb.engine.block import Change, Part
from fastnb.engine.contrast import Contrast, Names
from fastnb.engine.counting import Batch
from fastnb.engine.discrete import Alpha, DiscreteBlock, LogTable
from fastnb.engine.evidence import Witness, witness_of
from fastnb.engine.inputs import MOST_COLUMNS
from fastnb.engine.record import Record
from fastnb.engine.rounding import DEFICIT, NotLearnt
from fastnb.engine.table import Cells, CountTable, count
from fastnb.kernels.linear import LinearWeights
from fastnb.kernels.matrix import Matrix
from fastnb.kernels.reader import Meaning, Rule
from fastnb.kernels.score import Weights
from fastnb.kernels.smooth import smooth_missing, smooth_presence


class BernoulliSettings(NamedTuple):
    owner: str
    n_jobs: int | None
    alpha: Alpha
    threshold: float | None


def _rule(threshold: float | None) -> Rule:
    return Rule(Meaning.FRACTIONS) if threshold is None else Rule(Meaning.PRESENCE, threshold)


def _faults(threshold: float | None) -> tuple[faults.Fault, ...]:
    return (faults.INFINITE, faults.NOT_A_FRACTION) if threshold is None else (faults.INFINITE,)


class BernoulliPart(Part):
    """A row of absent columns scores `base`; a present column adds log(p / (1 - p))."""

    def __init__(
        self, settings: BernoulliSettings, rule: Rule, table: Floats, base: Floats
    ) -> None:
        self.settings, self.rule, self.table, self.base = settings, rule, table, base
        self.vetoes = settings.alpha.has_zero
        self.n_classes = len(base) // (2 if self.vetoes else 1)
        self.weights = self._weights(table)

    def _weights(self, table: Floats) -> Weights:
        veto = -np.inf if self.vetoes else 0.0
        return LinearWeights(self.rule, len(self.table), table, self.base, self.base, None, veto)

    @cached_property
    def _weights_with_missing(self) -> Weights:
        n_columns, lanes = self.table.shape
        table = aligned_zeros(2 * n_columns, lanes)
        table[:n_columns] = self.table
        smooth_missing(self.table, self.n_classes, self.vetoes, table[n_columns:])
        return self._weights(table)

    def recover(self, matrix: Matrix, weights: Weights) -> Weights:
        if weights is self.weights:
            return self._weights_with_missing
        faults.refuse(matrix, self.settings.owner, *_faults(self.settings.threshold))

    def log_odds(self, columns: Any = slice(None), classes: Any = None) -> Floats:
        """(n_classes, n_columns): log(p / (1 - p))."""
        n = self.n_classes
        classes = slice(n) if classes is None else classes
        odds = self.table[:, classes][columns].T
        if not self.vetoes:
            return odds
        vetoes = self.table[:, n : 2 * n][:, classes][columns].T
        return np.select([vetoes > 0, vetoes < 0], [-np.inf, np.inf], odds)

    def log_probabilities(self) -> Floats:
        return -np.logaddexp(0, -self.log_odds())

    def cell_scores(self, columns: Array, values: Floats, classes: Indices) -> Floats:
        """`values` are 1 for present, 0 for absent, or a fraction."""
        odds = self.log_odds(columns, classes)
        present = np.where(values > 0, np.logaddexp(0, -odds), 0.0)
        absent = np.where(values < 1, np.logaddexp(0, odds), 0.0)
        return -(values * present + (1 - values) * absent).T

    def witness(self, source: Matrix, names: Names) -> Witness:
        threshold = self.settings.threshold
        if threshold is not None and source.source.dtype == np.float32:
            threshold = float(np.float32(threshold))  # as the kernels compare them

        def cell_scores(columns: Array, values: Floats, classes: Indices) -> Floats:
            presence = values if threshold is None else (values > threshold).astype(np.float64)
            return self.cell_scores(columns, presence, classes)

        return witness_of(source, names, cell_scores, zeros_count=True)


class BernoulliBlock(DiscreteBlock):
    def __init__(self, counted: CountTable | Cells, n_columns: int) -> None:
        super().__init__(counted, n_columns)
        # No column of a class has less absent weight than this, which spares `forget` a search.
        self.least_absent = np.zeros(len(counted.totals))

    @classmethod
    def count(cls, batch: Batch, threshold: float | None) -> Self:
        matrix = batch.matrix
        for width in (matrix.n_columns, 2 * matrix.n_columns):  # a NaN doesn't fit the first
            counted = count(batch, _rule(threshold), width, listable=matrix.is_sparse)
            if counted is not None:
                return cls(counted, matrix.n_columns)
        faults.refuse(matrix, batch.owner, *_faults(threshold))

    def add_counts(self, counted: CountTable | Cells, change: Change) -> None:
        super().add_counts(counted, change)
        if change.sign > 0:
            return
        least = self.least_absent.copy()
        least[change.rows] -= change.amounts
        for row in change.rows[least[change.rows] < 0]:
            taken = self.table.counts[row].reshape(-1, self.n_columns).sum(axis=0)
            least[row] = change.class_weights[row] - taken.max()
            if least[row] < -DEFICIT * change.class_peaks[row]:
                raise NotLearnt(
                    f"column {taken.argmax()} would be present in more rows than "
                    f"{change.label(row)} has"
                )
        change.journal.set(self, least_absent=least)

    def part(self, settings: BernoulliSettings, class_weights: Floats) -> BernoulliPart:
        logs = self.log_table(settings, self.n_columns)
        if logs.stale_classes.any():
            self._refresh(logs, settings, class_weights)
        return BernoulliPart(settings, _rule(settings.threshold), logs.lend(), logs.base)

    def word_part(
        self, settings: BernoulliSettings, class_weights: Floats, n_words: int
    ) -> BernoulliPart:
        logs, alpha = self.log_table(settings, self.n_columns), settings.alpha.total
        unseen = alpha / (class_weights + 2 * alpha) if alpha else np.zeros(len(class_weights))
        if logs.stale_classes.any():
            self._refresh(logs, settings, class_weights)
            if alpha:  # an unseen word has no absence to take the place of
                logs.writable()[0, : logs.n_classes] = np.log(unseen)
        base = logs.base.copy()
        base[: logs.n_classes] -= (self.n_columns - n_words) * np.log1p(-unseen)
        # A row may hold several unseen words, which must not be summed into one cell.
        return BernoulliPart(settings, Rule(Meaning.COUNTS), logs.lend(), base)

    def contrast(
        self, settings: BernoulliSettings, class_weights: Floats, names: Names
    ) -> Contrast:
        n, alphas = self.n_columns, settings.alpha.each(self.n_columns)
        missing = self.table.cells().by_class()[:, n:]
        missing.resize(len(class_weights), n)
        all_observed = class_weights.sum() - missing.sum(axis=0)

        def trials(row: int, columns: Array) -> tuple[Any, Floats, Floats]:
            unobserved = missing[[row]].toarray()[0, columns] if missing.nnz else 0.0
            return class_weights[row] - unobserved, all_observed[columns], 2 * alphas[columns]

        return self.count_contrast(settings.alpha, trials, names)

    def _refresh(self, logs: LogTable, settings: BernoulliSettings, class_weights: Floats) -> None:
        classes, table = np.flatnonzero(logs.stale_classes), logs.writable()
        missing_offset = self.n_columns if self.table.n_columns > self.n_columns else 0
        alpha = settings.alpha.each(self.n_columns)
        bases: dict[int, Floats] = {}

        def smooth(start: int, stop: int) -> None:
            bases[start] = np.zeros(logs.n_lanes)
            smooth_presence(
                self.table.buffer, alpha, class_weights, missing_offset, classes, logs.vetoes,
                table, bases[start], start, stop,
            )  # fmt: skip

        pool.for_ranges(smooth, self.n_columns, logs.n_classes, settings.n_jobs)
        base = sum(bases[start] for start in sorted(bases))
        logs.base = np.where(np.resize(logs.stale_classes, logs.n_lanes), base, logs.base)

    def write(self, record: Record) -> None:
        super().write(record)
        record.put(n_columns=self.n_columns)

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        table = CountTable.read(record.section("table"), n_classes)
        n_columns = record.size("n_columns", MOST_COLUMNS)
        fits = table.n_columns in (n_columns, 2 * n_columns)
        record.require(fits, "n_columns", "doesn't match the table")
        return cls(table, n_columns)
