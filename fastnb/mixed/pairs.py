"""The term of two columns that depend on each other: log P(a, b) - log P(a) - log P(b) in a class.

Each side of a pair is an `Axis`: a column's categories, or its numbers in cells that nest.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime.arrays import Array, Floats, Indices, dense_shape, huge_page_zeros
from fastnb.engine.statistics.record import Record
from fastnb.engine.weights.codes import CodeLayout
from fastnb.engine.weights.terms import Lookup
from fastnb.kernels.read import Matrix
from fastnb.mixed.columns.base import Lines, lines_of
from fastnb.mixed.columns.encoders import ColumnEncoder
from fastnb.mixed.frames.column import Column
from fastnb.mixed.histogram import Histogram

MOST_CELLS = 1 << 24  # classes by values by values
INDEPENDENT_ROWS = 10  # made-up rows, in which the two columns are independent
# Numbers are counted more finely than they are scored, since `forget` can't refine their grid.
COUNTED_CELLS, SCORED_CELLS = 256, 64
MOST_BINS, ROWS_A_CELL = 10, 10
MOST_BITS = 58  # which leaves 64 cells for all of float64


def rounded_down(values: Floats, bits: int) -> Floats:
    """Without their last bits. Such cells nest, and widen with a number's size, as suits skew."""
    sizes, is_negative = abs(values).view(np.int64), values < 0
    sizes = (sizes + is_negative * ((1 << bits) - 1)) >> bits << bits
    return np.where(is_negative, -sizes.view(np.float64), sizes.view(np.float64))


def fewest_bits(cells: Floats, least: int, most_cells: int) -> int:
    """That leave so few of these sorted cells."""

    def are_few(bits: int) -> bool:
        return int(np.count_nonzero(np.diff(rounded_down(cells, bits)))) < most_cells

    return bisect_left(range(MOST_BITS), True, least, key=are_few)


class Axis(NamedTuple):
    bits: int | None  # that the numbers have lost; None for categories
    cells: Array  # sorted: numbers rounded down, or keys

    @classmethod
    def of(cls, column: Column, is_category: bool, rows: Array) -> tuple["Axis", Indices]:
        """Of these rows, which have values. With it comes each one's cell."""
        if is_category:
            cells, places = np.unique(np.array(column.keys, object), return_inverse=True)
            return cls(None, cells), places.take(column.categories[0][rows])
        found, places = np.unique(column.numbers()[rows].astype(np.float64), return_inverse=True)
        bits = fewest_bits(found, 0, COUNTED_CELLS)
        cells, coarse = np.unique(rounded_down(found, bits), return_inverse=True)
        return cls(bits, cells), coarse.take(places)

    def joined(self, other: "Axis", may_coarsen: bool) -> "Axis":
        if not (len(self.cells) and len(other.cells)):  # its kind may have been provisional
            return self if len(self.cells) else other
        cells = np.union1d(self.cells, other.cells)
        if self.bits is None or other.bits is None:
            return Axis(None, cells)
        bits = max(self.bits, other.bits)
        cells = np.unique(rounded_down(cells, bits))
        bits = fewest_bits(cells, bits, COUNTED_CELLS) if may_coarsen else bits
        return Axis(bits, np.unique(rounded_down(cells, bits)))

    def places_of(self, other: "Axis") -> Indices:
        """Where each of its cells falls, on an axis that it has joined."""
        if self.bits is None or not len(other.cells):
            return self.cells.searchsorted(other.cells)
        return self.cells.searchsorted(rounded_down(other.cells, self.bits))

    def binned(self, weights: Array, n_classes: int) -> tuple[Indices, Array]:
        """Each bin's first cell, and its least value or its key. Bins are about equally heavy."""
        if self.bits is None or not len(self.cells):
            return np.arange(len(self.cells)), self.cells
        coarse = rounded_down(self.cells, fewest_bits(self.cells, self.bits, SCORED_CELLS))
        starts = np.flatnonzero(np.diff(coarse, prepend=-np.inf))
        sums = np.add.reduceat(weights, starts)
        across = np.sqrt(sums.sum() / (ROWS_A_CELL * n_classes))
        n_bins = 2 * int(np.clip(across / 2 + 0.5 + 1e-9, 1, MOST_BINS / 2))  # with a median cut
        if len(starts) > n_bins:
            bins = np.floor(n_bins * (sums.cumsum() - sums / 2) / sums.sum() + 1e-9)
            starts = starts[np.diff(bins, prepend=-1) > 0]
        return starts, coarse[starts]

    def write(self, record: Record) -> None:
        if self.bits is None:
            record.put(keys=self.cells.tolist())
        else:
            record.put(bits=self.bits, cells=self.cells.copy())

    @classmethod
    def read(cls, record: Record) -> "Axis":
        if record.has_array("cells"):
            axis = cls(bits := record.value("bits", int), record.floats("cells", None, signed=True))
            record.require(0 <= bits <= MOST_BITS, "bits", "is out of range")
            is_on_grid = rounded_down(axis.cells, bits) == axis.cells
            record.require(is_on_grid.all(), "cells", "are off the grid")
        else:
            axis = cls(None, np.array(record.strings("keys") or [], object))
        record.require((axis.cells[:-1] < axis.cells[1:]).all(), "cells", "are not sorted")
        return axis


def bins_of(column: Column, firsts: Array) -> Indices:
    """Each row's bin, given what `binned` gave; -1 for a missing or unseen value."""
    if not len(firsts):
        return np.full(column.size, -1)
    if firsts.dtype.hasobject:
        codes, keys = column.categories[0], np.array(column.keys, object)
        places = firsts.searchsorted(keys)
        return np.where(firsts.take(places, mode="clip") == keys, places, -1).take(codes)
    numbers = column.numbers()
    return np.where(np.isnan(numbers), -1, firsts[1:].searchsorted(numbers, "right"))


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


class PairCounts(Histogram):
    """Of the rows that have both values."""

    @classmethod
    def count(cls, columns: Sequence[Column], are_categories: list[bool], labels: Labels) -> Self:
        is_whole = np.logical_and(*map(Column.has_value, columns, are_categories))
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
        a, b = np.nonzero(counts.any(axis=0))
        cells = [(names[0][i], names[1][j]) for i, j in zip(a, b, strict=True)]
        return lines_of(cells, counts[:, a, b], np.exp(log_lifts(*margins(counts)))[:, a, b])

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
