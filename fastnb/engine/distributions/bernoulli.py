"""Columns that are present, absent or missing.

The table counts presence. Once a NaN has been met it is twice as wide, and counts those too.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from fastnb.engine.distributions.contrast import Contrast, Names
from fastnb.engine.distributions.discrete import Alpha, DiscreteBlock, LogTable
from fastnb.engine.inputs import faults
from fastnb.engine.inputs.matrices import MOST_COLUMNS
from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Array, Floats, Indices
from fastnb.engine.runtime.locks import cached_property
from fastnb.engine.scoring.evidence import Witness, witness_of
from fastnb.engine.statistics.counting import count
from fastnb.engine.statistics.forms import DenseStore, SparseStore
from fastnb.engine.statistics.likelihood import Change, Part
from fastnb.engine.statistics.record import Record
from fastnb.engine.statistics.rounding import DEFICIT, NotLearnt
from fastnb.engine.statistics.sharing import Batch
from fastnb.engine.statistics.table import CountTable
from fastnb.engine.statistics.triplets import Cells
from fastnb.engine.weights.tables import DenseLogs, ListedLogs, Logs, every_cell
from fastnb.kernels.read.matrix import Matrix
from fastnb.kernels.read.reader import Meaning, Rule
from fastnb.kernels.score.driver import Weights
from fastnb.kernels.smooth.dense import smooth_presence
from fastnb.kernels.smooth.sparse import smooth_listed_presence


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

    def __init__(self, settings: BernoulliSettings, rule: Rule, logs: Logs, base: Floats) -> None:
        self.settings, self.rule, self.logs, self.base = settings, rule, logs, base
        self.veto = -np.inf if settings.alpha.has_zero else 0.0
        self.weights = logs.weights(rule, base, None, self.veto)

    @cached_property
    def _weights_with_missing(self) -> Weights:
        return self.logs.weights_with_missing(self.rule, self.base, self.veto)

    def recover(self, matrix: Matrix, weights: Weights) -> Weights:
        if weights is self.weights:
            return self._weights_with_missing
        faults.refuse(matrix, self.settings.owner, *_faults(self.settings.threshold))

    def log_odds(self, columns: Array, classes: Indices) -> Floats:
        """(classes, columns): log(p / (1 - p))."""
        return self.logs.at(columns, classes).T

    def log_probabilities(self) -> Floats:
        return every_cell(self.logs, lambda *cells: -np.logaddexp(0, -self.logs.at(*cells)))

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
            counted = count(batch, _rule(threshold), width)
            if counted is not None:
                return cls(counted, matrix.n_columns)
        faults.refuse(matrix, batch.owner, *_faults(threshold))

    def add_counts(self, counted: CountTable | Cells, change: Change) -> None:
        super().add_counts(counted, change)
        if change.sign > 0:
            return
        least = self.least_absent.copy()
        least[change.rows] -= change.amounts
        doubtful = change.rows[least[change.rows] < 0]
        if len(doubtful):
            cells = self.table.cells(doubtful)
            # A column's present and missing weights together.
            taken = cells._replace(columns=cells.columns % self.n_columns).by_class()
            most = taken.max(axis=1).toarray().ravel()
            least[doubtful] = change.class_weights[doubtful] - most[doubtful]
            for row in doubtful[least[doubtful] < -DEFICIT * change.class_peaks[doubtful]]:
                raise NotLearnt(
                    f"column {taken[[row]].argmax()} would be present in more rows than "
                    f"{change.label(row)} has"
                )
        change.journal.set(self, least_absent=least)

    def part(self, settings: BernoulliSettings, class_weights: Floats) -> BernoulliPart:
        logs, base = self._logs(settings, class_weights, None)
        return BernoulliPart(settings, _rule(settings.threshold), logs, base)

    def word_part(
        self, settings: BernoulliSettings, class_weights: Floats, n_words: int
    ) -> BernoulliPart:
        alpha, n_classes = settings.alpha.total, len(class_weights)
        unseen = alpha / (class_weights + 2 * alpha) if alpha else np.zeros(n_classes)
        # An unseen word has no absence to take the place of.
        logs, base = self._logs(settings, class_weights, np.log(unseen) if alpha else None)
        base = base.copy()
        base[:n_classes] -= (self.n_columns - n_words) * np.log1p(-unseen)
        # A row may hold several unseen words, which must not be summed into one cell.
        return BernoulliPart(settings, Rule(Meaning.COUNTS), logs, base)

    def _logs(
        self, settings: BernoulliSettings, class_weights: Floats, first_column: Floats | None
    ) -> tuple[Logs, Floats]:
        """The log odds, with those of column 0 replaced if they are given, and the base."""
        # With an alpha for each column, no two empty cells need have the same odds.
        if isinstance(self.table.store, SparseStore) and not settings.alpha.values.ndim:
            return self._listed_logs(self.table.store, settings, class_weights, first_column)
        logs = self.dense_log_table(settings, self.n_columns)
        if logs.stale_classes.any():
            self._refresh(logs, settings, class_weights)
            if first_column is not None:
                logs.writable()[0, : logs.n_classes] = first_column
        return DenseLogs(logs.lend(), logs.n_classes, logs.vetoes), logs.base

    def _listed_logs(
        self,
        store: SparseStore,
        settings: BernoulliSettings,
        class_weights: Floats,
        first_column: Floats | None,
    ) -> tuple[Logs, Floats]:
        n_classes, counts, missing = len(class_weights), store.lists, None
        if store.n_columns > self.n_columns:  # lay both halves on the same entries
            classes, columns, amounts = store.entries()
            halves, columns = np.divmod(columns, self.n_columns)
            counts, absent = (
                SparseStore.of(
                    (classes, columns, amounts * (halves == half)), n_classes, self.n_columns
                ).lists
                for half in (0, 1)
            )
            missing = absent.amounts
        sizes = (self.n_columns, len(counts.amounts) + n_classes)  # with room for a first column
        logs = self.log_table(settings, (ListedLogs.arena_size(*sizes),))
        if logs.stale_classes.any():
            logs.base, logs.slope = np.zeros(logs.n_lanes), np.zeros(n_classes)
            listed = ListedLogs.within(logs.writable(), *sizes, logs.slope)
            smooth_listed_presence(
                counts,
                missing,
                settings.alpha.total,
                class_weights,
                *listed.arrays,
                logs.slope,
                logs.base,
            )
            if first_column is not None:
                listed.replace_first_column(first_column)
        listed = ListedLogs.within(logs.lend(), *sizes, logs.slope)
        never_vetoed = np.flatnonzero(class_weights == 0) if logs.vetoes else None
        return listed._replace(never_vetoed=never_vetoed), logs.base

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
        store = self.table.store
        if isinstance(store, SparseStore):
            store = DenseStore.of(store.entries(), store.n_classes, store.n_columns)

        def smooth(start: int, stop: int) -> None:
            bases[start] = np.zeros(logs.n_lanes)
            smooth_presence(
                store.buffer, alpha, class_weights, missing_offset, classes, logs.vetoes,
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
        n_columns = record.size("n_columns", MOST_COLUMNS)
        table = CountTable.read(record.section("table"), n_classes, (n_columns, 2 * n_columns))
        return cls(table, n_columns)
