"""A column of counts: log P(x) = x log(rate) - rate - log(x!), which is linear in three cells."""

from typing import Self

import numpy as np
import scipy

from fastnb.engine.distributions.contrast import Contrast, Names
from fastnb.engine.distributions.lookup import lookup_part
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime.arrays import Floats, Indices, log
from fastnb.engine.statistics.likelihood import Change
from fastnb.engine.statistics.record import Record
from fastnb.engine.statistics.table import CountTable
from fastnb.kernels.read.matrix import Matrix
from fastnb.mixed.columns.base import (
    OWNER,
    ColumnBlock,
    ColumnPart,
    ColumnSettings,
    Lines,
    count_matrix,
)
from fastnb.mixed.frames.column import Column


def _cells(column: Column) -> Floats:
    """Each row's count, and 1 if it has one."""
    values = column.numbers().astype(np.float64)
    is_there = ~np.isnan(values)
    wrong = is_there & ((values < 0) | (values > 2.0**63) | (values != np.floor(values)))
    if wrong.any():
        raise ValueError(
            "a Poisson column holds whole numbers from 0 to 2^63, and it has "
            f"{values[wrong.argmax()]:g} at row {wrong.argmax()}."
        )
    return np.column_stack([np.where(is_there, values, 0.0), is_there])


def _rates(counts: Floats, alpha: float) -> Floats:
    """Each class's mean, after `alpha` more rows at the mean of all classes.

    Smoothing toward any fixed rate would let a constant column favour the larger classes.
    """
    sums, weights = counts.T
    pooled = sums.sum() / (weights.sum() or 1.0)
    rates = np.full(len(sums), pooled)
    return np.divide(sums + alpha * pooled, weights + alpha, out=rates, where=weights > 0)


class PoissonBlock(ColumnBlock):
    def __init__(self, table: CountTable) -> None:
        self.table = table

    @classmethod
    def count(cls, column: Column, labels: Labels, settings: ColumnSettings) -> Self:
        return cls(count_matrix(Matrix(_cells(column)), labels, settings.n_jobs))

    def add(self, other: Self, change: Change) -> None:
        self.table.add(other.table, change)

    def arranged(self, sources: Indices, factor: float = 1.0) -> Self:
        return type(self)(self.table.arranged(sources, factor))

    def part(self, settings: ColumnSettings, class_weights: Floats) -> ColumnPart:
        def encode(column: Column) -> Matrix:
            cells = _cells(column)
            return Matrix(np.column_stack([cells, scipy.special.gammaln(cells[:, 0] + 1)]))

        rates = _rates(self.table.dense(), settings.alpha.total)
        logs = np.column_stack([log(rates), -rates, np.full(len(rates), -1.0)])
        if not rates.any():  # a count above zero would rule out every class
            logs[:] = 0
        return ColumnPart(lookup_part(OWNER, logs), encode)

    def lines(self, settings: ColumnSettings, class_weights: Floats) -> tuple[Lines, Lines]:
        counts = self.table.dense()
        rates = _rates(counts, settings.alpha.total)
        return {"values": counts[:, 1], "sum": counts[:, 0]}, {"mean": rates, "std": np.sqrt(rates)}

    def contrast(self, settings: ColumnSettings, class_weights: Floats, names: Names) -> Contrast:
        counts = self.table.dense()

        def divergence(row: int) -> Floats:
            sides = np.array([counts[row], np.delete(counts, row, axis=0).sum(axis=0)])
            own, others = _rates(sides, settings.alpha.total)
            return np.array([scipy.special.rel_entr(own, others) - own + others])

        return Contrast.of_columns(divergence, names)

    def write(self, record: Record) -> None:
        self.table.write(record.section("table"))

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        return cls(CountTable.read(record.section("table"), n_classes, (2,)))
