"""One side of a pair: a column's categories, or its numbers in cells that nest."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats, Indices
from fastnb.engine.statistics.record import Record
from fastnb.mixed.frames.column import Column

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
            record.require(
                (rounded_down(axis.cells, bits) == axis.cells).all(), "cells", "are off the grid"
            )
        else:
            axis = cls(None, np.array(record.strings("keys") or [], object))
        record.require((axis.cells[:-1] < axis.cells[1:]).all(), "cells", "are not sorted")
        return axis


def has_value(column: Column, is_category: bool) -> Array:
    return ~(column.missing() if is_category else np.isnan(column.numbers()))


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
