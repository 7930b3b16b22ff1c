"""One side of a histogram: a column's categories, or its numbers in cells that nest.

A number's cell is the number without its last bits. Such cells widen with the number's size, which
suits skew, and the order of batches and merges doesn't change them.
"""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime.arrays import Array, Codes, Floats, Indices
from fastnb.engine.statistics.record import Record
from fastnb.kernels.count import count_pairs
from fastnb.kernels.read import number_values
from fastnb.mixed.frames.column import Column
from fastnb.mixed.histogram import Histogram

FINEST_CELLS = 4096  # whole powers of two are fewer, so these keep the exponent and NaN apart
MOST_BITS = 58  # which leaves 64 cells for all of float64


def rounded_down(values: Floats, bits: int) -> Floats:
    sizes, is_negative = abs(values).view(np.int64), values < 0
    sizes = (sizes + is_negative * ((1 << bits) - 1)) >> bits << bits
    return np.where(is_negative, -sizes.view(np.float64), sizes.view(np.float64))


def fewest_bits(cells: Floats, least: int, most_cells: int) -> int:
    """That leave so few of these sorted cells."""

    def are_few(bits: int) -> bool:
        return int(np.count_nonzero(np.diff(rounded_down(cells, bits)))) < most_cells

    is_fine = len(cells) <= most_cells
    return least if is_fine else bisect_left(range(MOST_BITS), True, least, key=are_few)


class Axis(NamedTuple):
    bits: int | None  # that the numbers have lost; None for categories
    cells: Array  # sorted: numbers rounded down, or keys

    @classmethod
    def of(cls, column: Column, is_category: bool, most_cells: int) -> tuple["Axis", Codes]:
        """With it comes each row's cell, or for a gap the number of cells."""
        if (key := (cls, is_category, most_cells)) in column.memo:
            return column.memo[key]
        if is_category:
            codes, found = column.categories[0], np.array(column.keys, object)
            is_value = found != ""
            axis = cls(None, np.unique(found[is_value]))
            places = axis.cells.searchsorted(found)
        else:
            bits, codes, found = _finest(column)
            is_value = ~np.isnan(found)
            axis = cls(bits, np.unique(found[is_value])).within(most_cells)
            places = axis.places_of(cls(bits, found))
        places = np.where(is_value, places, len(axis.cells)).astype(np.int32)
        return column.memo.setdefault(key, (axis, places.take(codes)))

    def within(self, most_cells: int) -> "Axis":
        if self.bits is None:
            return self
        bits = fewest_bits(self.cells, self.bits, most_cells)
        return Axis(bits, np.unique(rounded_down(self.cells, bits)))

    def joined(self, other: "Axis", may_coarsen: bool) -> "Axis":
        """It leaves coarsening to `CellCounts.within`."""
        if not (len(self.cells) and len(other.cells)):  # its kind may have been provisional
            return self if len(self.cells) else other
        cells = np.union1d(self.cells, other.cells)
        if self.bits is None or other.bits is None:
            return Axis(None, cells)
        bits = max(self.bits, other.bits)
        return Axis(bits, np.unique(rounded_down(cells, bits)))

    def places_of(self, other: "Axis") -> Indices:
        """Where each of its cells falls, on an axis that it has joined."""
        if self.bits is None or not len(other.cells):
            return self.cells.searchsorted(other.cells)
        return self.cells.searchsorted(rounded_down(other.cells, self.bits))

    def cuts(self) -> Floats:
        """Midway between each cell's end and the next cell. A cut falls to its left."""
        low, high = self.cells[:-1], self.cells[1:]
        width = (1 << (self.bits or 0)) - 1
        ends = (low.view(np.int64) + np.where(low < 0, -width, width)).view(np.float64)
        return np.minimum(ends / 2 + high / 2, np.nextafter(high, -np.inf))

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


def _finest(column: Column) -> tuple[int, Codes, Floats]:
    """Some bits, and row r's number without them as `found[codes[r]]`. No long column is sorted."""
    if _finest not in column.memo:
        # Rounded down, a lower number would be infinite.
        values = np.maximum(column.numbers(), -(2.0**961), dtype=np.float64)
        some = np.unique(values[:: max(1, len(values) // (4 * FINEST_CELLS))])
        bits = fewest_bits(some[~np.isnan(some)], 0, FINEST_CELLS)  # the whole needs no fewer
        patterns, codes = values.view(np.int64), np.empty(len(values), np.int32)
        found = values[
            number_values((patterns - (values < 0)) >> bits if bits else patterns, codes)
        ]
        column.memo[_finest] = (
            bits,
            codes,
            np.where(found == found, rounded_down(found, bits), found),
        )
    return column.memo[_finest]


class CellCounts(Histogram):
    """On one `Axis` or two, of the rows that have a value on each."""

    @classmethod
    def count(
        cls, columns: Sequence[Column], are_categories: Sequence[bool], labels: Labels, most: int
    ) -> Self:
        """`most` is the number of cells that a column of numbers may have."""
        n_classes = len(labels.classes)
        if labels.weights is not None and labels.weights.any() and not labels.weights.all():
            rows = np.flatnonzero(labels.weights)  # the others must not coarsen the cells
            columns, labels = [column.take(rows) for column in columns], labels.take(rows)
        each = zip(columns, are_categories, strict=True)
        axes, codes = zip(*(Axis.of(*side, most) for side in each), strict=True)
        shape = [len(axis.cells) + 1 for axis in axes]
        indices: Any
        if n_classes * (size := int(np.prod(shape))) > len(labels.codes):
            indices, amounts = (labels.codes, *codes), labels.row_weights()
        else:
            counts = np.zeros((n_classes, size))
            cells = codes[0] * np.int32(shape[1]) + codes[1] if len(codes) > 1 else codes[0]
            count_pairs(cells, np.arange(size), labels.codes, labels.weights, counts)
            indices = np.nonzero(counts := counts.reshape(n_classes, *shape))
            amounts = counts[indices]
        is_whole = np.all([at < n - 1 for at, n in zip(indices[1:], shape, strict=True)], axis=0)
        return cls.of(n_classes, axes, [at[is_whole] for at in indices], amounts[is_whole])

    def within(self, most: int) -> Self:
        """With no more cells on an axis of numbers."""
        if all(axis.bits is None or len(axis.cells) <= most for axis in self.axes):
            return self
        axes = [axis.within(most) for axis in self.axes]
        each = zip(axes, self.axes, self.indices[1:], strict=True)
        cells = [new.places_of(old)[at] for new, old, at in each]
        return self.of(self.n_classes, axes, [self.indices[0], *cells], self.amounts)

    def write(self, record: Record) -> None:
        for side, axis in enumerate(self.axes):
            axis.write(record.section(str(side)))
        self.write_amounts(record)

    @classmethod
    def read(cls, record: Record, n_classes: int, n_axes: int) -> Self:
        axes = [Axis.read(record.section(str(side))) for side in range(n_axes)]
        counts = cls.read_amounts(record, n_classes, axes)
        record.require(counts.amounts.sum() < 1e280, "amounts", "are too large")
        return counts
