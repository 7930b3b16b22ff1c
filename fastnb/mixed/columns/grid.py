"""Each class's weights on a grid: values rounded down to a power-of-two step.

The step is the finest that leaves at most MOST_CELLS occupied. Such grids nest, so the order of
batches and merges doesn't matter.
"""

import math
from typing import NamedTuple

import numpy as np

from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime.arrays import Array, Codes, Floats, Indices, arranged
from fastnb.engine.runtime.machine import require_memory
from fastnb.engine.statistics.likelihood import Change
from fastnb.engine.statistics.moments import Moments
from fastnb.engine.statistics.record import Record
from fastnb.engine.statistics.rounding import NotLearnt, settle
from fastnb.kernels.count import count_steps
from fastnb.kernels.read import number_values
from fastnb.mixed.columns.base import count_codes

MOST_CELLS = 4096
LEAST_ROWS = 20_000  # for a counter at every step to repay its setting up
EXACT = -1074  # the exponent of the step between the nearest two doubles
LARGEST = 1e140  # past this, squares overflow
# A grid is saved as a list of its filled cells, which takes format 2, only if that saves much.
MOST_SAVED_WHOLE, LISTED_FILL = 1 << 16, 1 / 4


def rounded_down(values: Array, exponent: int) -> Array:
    if exponent == EXACT:
        return values
    with np.errstate(over="ignore"):
        step = np.ldexp(1.0, exponent)
        cells = np.divide(values, step, dtype=np.float64)
        np.floor(cells, out=cells)
        cells *= step
    # Only a tiny step can overflow the quotient, and then the value is a multiple of it already.
    return np.where(np.isinf(cells), values, cells) if exponent < -500 else cells


def finest_exponent(cells: Floats, least: int) -> int:
    """`cells` are sorted and distinct, and lie on the grid of the exponent `least`."""
    if len(cells) <= MOST_CELLS:
        return least
    too_fine = max(least, int(np.frexp(np.diff(cells).min())[1]) - 1)
    coarse = int(np.frexp(cells[-1] - cells[0])[1])
    while coarse - too_fine > 1:
        middle = (too_fine + coarse) // 2
        if np.count_nonzero(np.diff(rounded_down(cells, middle))) < MOST_CELLS:
            coarse = middle
        else:
            too_fine = middle
    return coarse


def countable(values: Array) -> Array:
    """In a type that the kernels take."""
    is_taken = values.dtype in (np.float64, np.float32, np.int64)
    return values if is_taken else values.astype(np.float64)


def _distinct(values: Array) -> Floats:
    return np.unique(values[~np.isnan(values)].astype(np.float64))


class Grid(NamedTuple):
    exponent: int
    cells: Floats  # sorted, each with some weight
    counts: Floats  # (n_classes, n_cells)

    @classmethod
    def of(cls, values: Array, labels: Labels) -> "Grid":
        low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
        if max(high, -low) > LARGEST:
            row = np.nanargmax(abs(values))
            raise ValueError(f"it has a value too large to square: {values[row]:g} at row {row}.")
        if labels.weights is not None:  # a row without weight must not coarsen the step
            values = np.where(labels.weights > 0, values, np.nan)
        if len(values) <= MOST_CELLS:
            codes = np.arange(len(values), dtype=np.int32)
            return cls._of_codes(codes, values.astype(np.float64), EXACT, labels)
        # A sample needs no coarser a step than the whole, and leaves few cells to sort.
        sample = values[:: max(1, len(values) // (4 * MOST_CELLS))]
        exponent = finest_exponent(_distinct(sample), EXACT)
        if (counted := cls._by_steps(values, low, high, exponent, labels)) is not None:
            return counted
        values, codes = rounded_down(values, exponent), np.empty(len(values), np.int32)
        found = values[number_values(values, codes)].astype(np.float64)
        return cls._of_codes(codes, found, finest_exponent(_distinct(found), exponent), labels)

    @classmethod
    def _of_codes(cls, codes: Codes, found: Floats, exponent: int, labels: Labels) -> "Grid":
        """Row r holds `found[codes[r]]`."""
        cells, cell_of = np.unique(rounded_down(found, exponent), return_inverse=True)
        counts = count_codes(codes, cell_of, len(cells), labels)
        counts[:, np.isnan(cells)] = 0
        return cls(exponent, cells + 0.0, counts).occupied()  # no negative zero

    @classmethod
    def _by_steps(
        cls, values: Array, low: float, high: float, exponent: int, labels: Labels
    ) -> "Grid | None":
        """With a counter for every step from `low` to `high`; None if those are too many."""
        if not (len(values) >= LEAST_ROWS and (exponent > -500 or values.dtype.kind in "biu")):
            return None
        scale = 1.0 if exponent == EXACT else 2.0**-exponent
        if not max(high, -low) * scale < 2.0**52:
            return None
        first, n_classes = math.floor(low * scale), len(labels.classes)
        n_steps = math.floor(high * scale) - first + 1
        if n_steps * n_classes > len(values):
            return None
        counts = np.zeros((n_classes, n_steps))
        count_steps(countable(values), scale, first, labels.codes, labels.weights, counts)
        fine = cls(exponent, np.arange(first, first + n_steps) / scale, counts).occupied()
        exponent = finest_exponent(fine.cells, exponent)
        cells = np.unique(rounded_down(fine.cells, exponent))
        return cls(exponent, cells + 0.0, fine._counts_on(cells, exponent))

    def occupied(self) -> "Grid":
        kept = self.counts.any(axis=0)
        return Grid(self.exponent, self.cells[kept], self.counts.compress(kept, axis=1))

    def _counts_on(self, cells: Floats, exponent: int) -> Floats:
        counts = np.zeros((len(self.counts), len(cells)))
        places = cells.searchsorted(rounded_down(self.cells, exponent))
        starts = np.flatnonzero(np.diff(places, prepend=-1))
        if len(starts):
            counts[:, places[starts]] = np.add.reduceat(self.counts, starts, axis=1)
        return counts

    def added(self, other: "Grid", change: Change) -> "Grid":
        exponent = max(self.exponent, other.exponent)
        cells = np.unique(rounded_down(np.concatenate([self.cells, other.cells]), exponent))
        if change.sign > 0:
            exponent = finest_exponent(cells, exponent)
            cells = np.unique(rounded_down(cells, exponent))
        counts = self._counts_on(cells, exponent)
        before = counts[change.rows]
        after = before + change.sign * other._counts_on(cells, exponent)
        if change.sign < 0:
            after = settle(after, before, change.class_peaks[change.rows, None])
            if (after < 0).any():
                raise NotLearnt(f"a class has too few values of {cells[after.min(0).argmin()]:g}")
        counts[change.rows] = after
        return Grid(exponent, cells, counts).occupied()

    def arranged(self, sources: Indices, factor: float) -> "Grid":
        return self._replace(counts=arranged(self.counts, sources) * factor).occupied()

    @property
    def step(self) -> float:
        return 0.0 if self.exponent == EXACT else float(np.ldexp(1.0, self.exponent))

    @property
    def centres(self) -> Floats:
        return self.cells + self.step / 2

    def spacing(self) -> float:
        """The usual gap between neighbouring values; 0 if there is none. Outliers don't move it."""
        gaps = np.sort(np.diff(self.cells))  # several times as quick as np.median
        return float(gaps[len(gaps) // 2] + gaps[~(len(gaps) // 2)]) / 2 if len(gaps) else 0.0

    def least_variance(self) -> float:
        """What rounding to the spacing would add: a class can't be known more sharply."""
        return max(self.spacing() ** 2 / 12, 1e-300)

    def moments(self) -> Moments:
        """(n_classes, 1)."""
        if not len(self.cells):
            return Moments(*np.zeros((3, len(self.counts), 1)))
        centres = np.broadcast_to(self.centres[:, None], self.counts.T.shape)
        pooled = Moments(self.counts.T, centres, np.zeros(centres.shape)).pooled()
        return Moments(*(plane.T for plane in pooled))

    def write(self, record: Record) -> None:
        record.put(exponent=self.exponent, cells=self.cells.copy())
        size = self.counts.size
        if size <= MOST_SAVED_WHOLE or np.count_nonzero(self.counts) >= LISTED_FILL * size:
            record.put(counts=self.counts.copy())
        else:
            places = np.flatnonzero(self.counts != 0).astype(np.int64)
            record.put(places=places, amounts=self.counts.take(places))

    @classmethod
    def read(cls, record: Record, n_classes: int) -> "Grid":
        exponent, cells = record.value("exponent", int), record.floats("cells", None, signed=True)
        record.require(EXACT <= exponent <= np.log2(LARGEST), "exponent", "is out of range")
        fits = len(cells) <= MOST_CELLS and (np.diff(cells) > 0).all()
        record.require(fits and (abs(cells) < 4 * LARGEST).all(), "cells", "are not a grid")
        record.require((rounded_down(cells, exponent) == cells).all(), "cells", "are off the grid")
        counts = _read_counts(record, n_classes, len(cells))
        record.require(counts.any(axis=0).all(), "counts", "leave a cell empty")
        return cls(exponent, cells, counts)


def _read_counts(record: Record, n_classes: int, n_cells: int) -> Floats:
    if record.has_array("counts"):
        return record.floats("counts", n_classes, n_cells)
    amounts, size = record.floats("amounts", None), n_classes * n_cells
    places = record.indices("places", size, len(amounts))
    record.require((np.diff(places) > 0).all(), "places", "are not ascending")
    require_memory(8 * size, f"A grid of {n_classes:,} classes by {n_cells:,} values")
    counts = np.zeros((n_classes, n_cells))
    counts.put(places, amounts)
    return counts
