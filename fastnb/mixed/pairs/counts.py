"""A pair's joint counts, and its term: log P(a, b) - log P(a) - log P(b) within each class."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime.arrays import Array, Floats, huge_page_zeros
from fastnb.engine.statistics.record import Record
from fastnb.engine.weights.codes import CodeLayout
from fastnb.engine.weights.tables import dense_shape
from fastnb.engine.weights.terms import Lookup
from fastnb.kernels.read import Matrix
from fastnb.mixed.columns.base import Lines
from fastnb.mixed.columns.encoders import ColumnEncoder
from fastnb.mixed.frames.column import Column
from fastnb.mixed.histogram import Histogram
from fastnb.mixed.pairs.axis import Axis, bins_of, has_value

MOST_CELLS = 1 << 24  # classes by values by values
INDEPENDENT_ROWS = 10  # made-up rows, in which the two columns are independent


def log_lifts(joint: Array, first: Array, second: Array, whole: Array) -> Floats:
    """From a class's weight in a cell, in its row, in its column and in all."""
    total = np.maximum(whole, 1e-300)
    by_chance = (first / total) * (second / total)
    is_known = by_chance > 1e-24
    ratio = np.divide(joint, by_chance, out=np.zeros(is_known.shape), where=is_known)
    return np.log((ratio + INDEPENDENT_ROWS) / (whole + INDEPENDENT_ROWS)) * is_known


def margins(counts: Array) -> tuple[Floats, Floats, Floats, Floats]:
    """What `log_lifts` takes, of `counts[class, a, b]`."""
    first, second = counts.sum(axis=2, keepdims=True), counts.sum(axis=1, keepdims=True)
    return counts, first, second, first.sum(axis=1, keepdims=True)


@dataclass
class Cells(ColumnEncoder):
    """Reads two columns. Bins a and b have the code a * len(firsts[1]) + b."""

    firsts: tuple[Array, Array]  # as `Axis.binned` gives them

    def encode(self, source: Any) -> Matrix:
        a, b = map(bins_of, source, self.firsts)
        codes = np.where((a < 0) | (b < 0), np.nan, a * len(self.firsts[1]) + b)
        return Matrix(codes.astype(np.float32)[:, None])

    def cell(self, source: Any, row: int) -> Any:
        return tuple(
            column.cell(row) if firsts.dtype.hasobject else column.numbers()[row].item()
            for column, firsts in zip(source, self.firsts, strict=True)
        )


class PairCounts(Histogram[Axis]):
    """Of the rows that have both values."""

    @classmethod
    def count(cls, columns: Sequence[Column], are_categories: list[bool], labels: Labels) -> Self:
        is_whole = np.logical_and(*map(has_value, columns, are_categories))
        rows = np.flatnonzero(is_whole if labels.weights is None else is_whole * labels.weights)
        (first, a), (second, b) = map(Axis.of, columns, are_categories, [rows, rows])
        weights = np.ones(len(rows)) if labels.weights is None else labels.weights[rows]
        return cls.of(len(labels.classes), (first, second), (labels.codes[rows], a, b), weights)

    def require_small(self) -> Self:
        """Its term has a weight for every class and cell."""
        a, b = (len(axis.cells) for axis in self.axes)
        if self.n_classes * a * b > MOST_CELLS:
            raise ValueError(
                f"{self.n_classes:,} classes by {a:,} by {b:,} values are past a pair's limit of "
                f"{MOST_CELLS:,} cells. Pair columns that have fewer values."
            )
        return self

    def turned(self) -> Self:
        classes, a, b = self.indices
        return self.of(self.n_classes, self.axes[::-1], (classes, b, a), self.amounts)

    def _binned(self) -> tuple[Floats, tuple[Array, Array]]:
        counts, firsts = self.dense(), []
        n_classes = int(np.count_nonzero(self.totals(0))) or 1
        for side, axis in enumerate(self.axes, 1):
            starts, first = axis.binned(self.totals(side), n_classes)
            counts = np.add.reduceat(counts, starts, axis=side) if counts.size else counts
            firsts.append(first)
        return counts, (firsts[0], firsts[1])

    def term(self) -> Lookup:
        counts, firsts = self._binned()
        n_classes, n_cells = len(counts), counts[0].size
        layout = CodeLayout(np.array([max(1, n_cells)]))
        table = huge_page_zeros(*dense_shape(layout.size, n_classes, False))
        table[1 : 1 + n_cells, :n_classes] = log_lifts(*margins(counts)).reshape(n_classes, -1).T
        return Lookup(table, layout, np.zeros(n_classes), encoder=Cells(firsts))

    def lines(self, values_of: Sequence[Callable[[str], Any]]) -> tuple[Lines, Lines]:
        """The joint counts, and P(a, b) / (P(a) P(b)), for the cells that any class has had."""
        counts, firsts = self._binned()
        names = [
            list(map(value_of, side)) if side.dtype.hasobject else _ranges(side)
            for side, value_of in zip(firsts, values_of, strict=True)
        ]
        lifts = np.exp(log_lifts(*margins(counts)))
        cells = {(names[0][a], names[1][b]): (a, b) for a, b in np.argwhere(counts.any(axis=0))}
        return (
            {name: counts[:, a, b] for name, (a, b) in cells.items()},
            {name: lifts[:, a, b] for name, (a, b) in cells.items()},
        )

    def write(self, record: Record) -> None:
        for side, axis in enumerate(self.axes):
            axis.write(record.section(str(side)))
        self.write_amounts(record)

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        axes = Axis.read(record.section("0")), Axis.read(record.section("1"))
        counts = cls.read_amounts(record, n_classes, axes).require_small()
        record.require(counts.amounts.sum() < 1e280, "amounts", "are too large")
        return counts


def _ranges(firsts: Floats) -> list[str]:
    return [f"[{low:.15g}, {high:.15g})" for low, high in pairwise([-np.inf, *firsts[1:], np.inf])]
