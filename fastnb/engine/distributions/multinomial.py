"""Counts of words or events: the multinomial and complement models.

A score is the sum of x * log(count + alpha), less the sum of x times log(total + alpha * k). So a
batch makes stale only the cells that it touches, and one number a class.
"""

from functools import partial
from typing import NamedTuple, NoReturn, Self

import numpy as np

from fastnb.engine.distributions.contrast import Contrast, Names
from fastnb.engine.distributions.discrete import Alpha, DiscreteBlock
from fastnb.engine.inputs import faults
from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Array, Floats, Indices
from fastnb.engine.scoring.evidence import Witness, witness_of
from fastnb.engine.statistics.counting import count
from fastnb.engine.statistics.forms import SparseStore
from fastnb.engine.statistics.likelihood import Part
from fastnb.engine.statistics.record import Record
from fastnb.engine.statistics.sharing import Batch
from fastnb.engine.statistics.table import CountTable
from fastnb.engine.weights.tables import DenseLogs, ListedLogs, Logs, every_cell
from fastnb.kernels.count.lists import Lists
from fastnb.kernels.read.matrix import Matrix
from fastnb.kernels.read.reader import Meaning, Rule
from fastnb.kernels.score.driver import Weights
from fastnb.kernels.smooth.dense import smooth_cells, smooth_counts
from fastnb.kernels.smooth.sparse import smooth_listed_counts

RULE = Rule(Meaning.COUNTS)


class MultinomialSettings(NamedTuple):
    owner: str
    n_jobs: int | None
    alpha: Alpha
    complement: bool = False
    norm: bool = False


class MultinomialPart(Part):
    def __init__(self, owner: str, logs: Logs, slope: Floats, veto: float) -> None:
        self.owner, self.logs, self.slope, self.veto = owner, logs, slope, veto
        self.weights = logs.weights(RULE, np.zeros(len(slope) * (2 if veto else 1)), slope, veto)

    def recover(self, matrix: Matrix, weights: Weights) -> NoReturn:
        faults.refuse(matrix, self.owner, *faults.COUNT_FAULTS)

    def _unit_scores(self, columns: Array, classes: Indices) -> Floats:
        logs = self.logs.at(columns, classes)
        return np.where(np.isinf(logs), self.veto, logs + self.slope[classes])

    def log_probabilities(self) -> Floats:
        """(n_classes, n_columns): what one count of a column adds to a class's score."""
        return every_cell(self.logs, self._unit_scores)

    def cell_scores(self, columns: Array, values: Floats, classes: Indices) -> Floats:
        return self._unit_scores(columns, classes) * values[:, None]

    def witness(self, source: Matrix, names: Names) -> Witness:
        return witness_of(source, names, self.cell_scores, zeros_count=False)


class MultinomialBlock(DiscreteBlock):
    @classmethod
    def count(cls, batch: Batch) -> Self:
        matrix = batch.matrix
        counted = count(batch, RULE, matrix.n_columns)
        if counted is None:
            faults.refuse(matrix, batch.owner, *faults.COUNT_FAULTS)
        return cls(counted, matrix.n_columns)

    def part(self, settings: MultinomialSettings, class_weights: Floats) -> MultinomialPart:
        return self.word_part(settings, class_weights, self.n_columns)

    def word_part(
        self, settings: MultinomialSettings, class_weights: Floats, n_words: int
    ) -> MultinomialPart:
        store, totals = self.table.store, self.table.totals
        logs: Logs
        if isinstance(store, SparseStore):
            logs = self._listed_logs(store.lists, settings)
        else:
            logs = self._dense_logs(settings)
        if settings.complement:
            totals = totals.sum() - totals
        totals = totals + settings.alpha.sum(n_words)
        slope = np.log(totals, out=np.zeros(len(totals)), where=totals > 0)
        veto = np.inf if settings.alpha.has_zero else 0.0
        if not settings.complement:
            slope, veto = -slope, -veto
        part = MultinomialPart(settings.owner, logs, slope, veto)
        return _normalised(part) if settings.norm else part

    def contrast(
        self, settings: MultinomialSettings, class_weights: Floats, names: Names
    ) -> Contrast:
        return self.word_contrast(settings, class_weights, names, self.n_columns)

    def word_contrast(
        self, settings: MultinomialSettings, class_weights: Floats, names: Names, n_words: int
    ) -> Contrast:
        totals = self.table.totals
        sums = (totals.sum(), settings.alpha.sum(n_words))
        return self.count_contrast(settings.alpha, lambda row, _: (totals[row], *sums), names)

    def _dense_logs(self, settings: MultinomialSettings) -> DenseLogs:
        logs = self.dense_log_table(settings, self.n_columns)
        if logs.stale_classes.any():
            alpha = settings.alpha.each(self.n_columns)
            tables = (self.table.buffer, alpha, settings.complement, logs.vetoes, logs.writable())
            if logs.stale_places is None:
                kernel = partial(smooth_counts, *tables)
                pool.for_ranges(kernel, self.n_columns, logs.n_classes, settings.n_jobs)
            for places in logs.stale_places or ():
                smooth_cells(*tables, places)
        return DenseLogs(logs.lend(), logs.n_classes, logs.vetoes)

    def _listed_logs(self, counts: Lists, settings: MultinomialSettings) -> ListedLogs:
        sizes = (self.n_columns, len(counts.amounts))
        logs = self.log_table(settings, (ListedLogs.arena_size(*sizes),))
        if logs.stale_classes.any():
            columns = np.unique(np.concatenate(logs.stale_places)) if logs.stale_places else None
            alpha = settings.alpha.each(self.n_columns)
            arrays = ListedLogs.within(logs.writable(), *sizes, logs.slope).arrays
            pool.for_ranges(
                partial(smooth_listed_counts, counts, alpha, settings.complement, *arrays, columns),
                self.n_columns if columns is None else len(columns),
                1 + counts.n_stored // self.n_columns,
                settings.n_jobs,
            )
        return ListedLogs.within(logs.lend(), *sizes, logs.slope)

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        table = CountTable.read(record.section("table"), n_classes)
        return cls(table, table.n_columns)


def _normalised(part: MultinomialPart) -> MultinomialPart:
    """Each class's complement weights over their sum. Infinite ones share it equally."""
    n_classes, n_columns = part.logs.n_classes, part.logs.n_columns
    logs: Logs
    if n_columns == 1:  # its probability is 1 in every class, so the ratio is 0 / 0
        logs = DenseLogs.of(np.ones((n_classes, 1)))
    elif isinstance(part.logs, ListedLogs) and not part.veto:
        logs = part.logs._replace(slope=part.slope)
        logs = logs._replace(scale=_inverse(logs.class_sums()))
    else:
        weights = part.log_probabilities()
        infinite = np.isinf(weights)
        np.copyto(weights, infinite, where=infinite.any(axis=1, keepdims=True))
        weights *= _inverse(weights.sum(axis=1, keepdims=True))
        logs = DenseLogs.of(weights)
    return MultinomialPart(part.owner, logs, np.zeros(n_classes), 0.0)


def _inverse(sums: Floats) -> Floats:
    return np.divide(1, sums, out=np.zeros(sums.shape), where=sums > 0)
