"""Counts of words or events: the multinomial and complement models.

A score is the sum of x * log(count + alpha), less the sum of x times log(total + alpha * k). So a
batch makes stale only the cells that it touches, and one number a class.
"""

from functools import partial
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np

from fastnb.engine import faults, pool
from fastnb.engine.arrays import Array, Floats, Indices
from fastnb.engine.block import Part
from fastnb.engine.contrast import Contrast, Names
from fastnb.engine.counting import Batch
from fastnb.engine.discrete import Alpha, DiscreteBlock, LogTable, resolve_vetoes
from fastnb.engine.evidence import Witness, witness_of
from fastnb.engine.record import Record
from fastnb.engine.table import CountTable, count
from fastnb.kernels.linear import LinearWeights
from fastnb.kernels.matrix import Matrix
from fastnb.kernels.reader import Meaning, Rule
from fastnb.kernels.score import Weights
from fastnb.kernels.smooth import smooth_cells, smooth_counts

RULE = Rule(Meaning.COUNTS)


class MultinomialSettings(NamedTuple):
    owner: str
    n_jobs: int | None
    alpha: Alpha
    complement: bool = False
    norm: bool = False


class MultinomialPart(Part):
    def __init__(self, owner: str, table: Floats, slope: Floats, veto: float) -> None:
        self.owner, self.table, self.slope, self.veto = owner, table, slope, veto
        base = np.zeros(len(slope) * (2 if veto else 1))
        self.weights = LinearWeights(RULE, len(table), table, base, base, slope, veto)

    def recover(self, matrix: Matrix, weights: Weights) -> NoReturn:
        faults.refuse(matrix, self.owner, *faults.COUNT_FAULTS)

    def log_probabilities(self, columns: Any = slice(None)) -> Floats:
        """(n_classes, n_columns): what one count of a column adds to a class's score."""
        n, table = len(self.slope), self.table[columns]
        vetoes = table[:, n : 2 * n if self.veto else n]
        return resolve_vetoes(table[:, :n] + self.slope, vetoes, self.veto).T

    def cell_scores(self, columns: Array, values: Floats, classes: Indices) -> Floats:
        return (self.log_probabilities(columns)[classes] * values).T

    def witness(self, source: Matrix, names: Names) -> Witness:
        return witness_of(source, names, self.cell_scores, zeros_count=False)


class MultinomialBlock(DiscreteBlock):
    @classmethod
    def count(cls, batch: Batch) -> Self:
        matrix = batch.matrix
        counted = count(batch, RULE, matrix.n_columns, listable=matrix.is_sparse)
        if counted is None:
            faults.refuse(matrix, batch.owner, *faults.COUNT_FAULTS)
        return cls(counted, matrix.n_columns)

    def part(self, settings: MultinomialSettings, class_weights: Floats) -> MultinomialPart:
        return self.word_part(settings, class_weights, self.n_columns)

    def word_part(
        self, settings: MultinomialSettings, class_weights: Floats, n_words: int
    ) -> MultinomialPart:
        logs = self.log_table(settings, self.n_columns)
        self._refresh(logs, settings)
        totals = self.table.totals
        if settings.complement:
            totals = totals.sum() - totals
        totals = totals + settings.alpha.sum(n_words)
        slope = np.log(totals, out=np.zeros(len(totals)), where=totals > 0)
        veto = np.inf if logs.vetoes else 0.0
        if not settings.complement:
            slope, veto = -slope, -veto
        part = MultinomialPart(settings.owner, logs.lend(), slope, veto)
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

    def _refresh(self, logs: LogTable, settings: MultinomialSettings) -> None:
        if not logs.stale_classes.any():
            return
        alpha = settings.alpha.each(self.n_columns)
        tables = (self.table.buffer, alpha, settings.complement, logs.vetoes, logs.writable())
        if logs.stale_places is None:
            kernel = partial(smooth_counts, *tables)
            pool.for_ranges(kernel, self.n_columns, logs.n_classes, settings.n_jobs)
        else:
            for places in logs.stale_places:
                smooth_cells(*tables, places)

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        table = CountTable.read(record.section("table"), n_classes)
        return cls(table, table.n_columns)


def _normalised(part: MultinomialPart) -> MultinomialPart:
    """Each class's complement weights over their sum. Infinite ones share it equally."""
    weights = part.log_probabilities()
    infinite = np.isinf(weights)
    if part.veto:
        weights = np.where(infinite.any(axis=1, keepdims=True), infinite, weights)
    n_classes, n_columns = weights.shape
    sums = weights.sum(axis=1)
    table = LogTable(None, n_columns, n_classes, vetoes=False).writable()
    if n_columns == 1:  # its probability is 1 in every class, so the ratio is 0 / 0
        table[:] = 1
    else:
        np.divide(weights.T, sums, out=table[:, :n_classes], where=sums > 0)
    return MultinomialPart(part.owner, table, np.zeros(n_classes), 0.0)
