"""Each class's weights on a grid: values rounded down to a power-of-two step.

The step is the finest that leaves at most MOST_CELLS occupied, so a far value takes one cell and
coarsens nothing. Such grids nest, so the order of batches and merges doesn't matter.
"""

import math
from bisect import bisect_left
from typing import NamedTuple, Self

import numpy as np

from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime.arrays import Array, Floats, Indices
from fastnb.engine.statistics.moments import Moments
from fastnb.engine.statistics.record import Record
from fastnb.kernels.count import count_pairs, sum_by_step
from fastnb.kernels.read import number_values
from fastnb.mixed.histogram import Histogram

MOST_CELLS = 4096
EXACT = -1074  # the exponent of the step between the nearest two doubles
LARGEST = 1e140  # past this, squares overflow


def rounded_down(values: Array, exponent: int) -> Array:
    if exponent == EXACT:
        return values
    with np.errstate(over="ignore"):
        step = np.ldexp(1.0, exponent)
        cells = np.floor(np.divide(values, step, dtype=np.float64)) * step
    # Only a tiny step can overflow the quotient, and then the value is a multiple of it already.
    return np.where(np.isinf(cells), values, cells) if exponent < -500 else cells


class Steps(NamedTuple):
    exponent: int
    cells: Floats  # sorted

    @classmethod
    def of(cls, values: Array, exponent: int, may_coarsen: bool = True) -> "Steps":
        """The cells of these values, at this exponent or the finest above it that leaves few."""
        cells = np.unique(rounded_down(values[~np.isnan(values)].astype(np.float64), exponent))
        if len(cells) <= MOST_CELLS or not may_coarsen:
            return cls(exponent, cells + 0.0)  # no negative zero

        def are_few(exponent: int) -> bool:
            return int(np.count_nonzero(np.diff(rounded_down(cells, exponent)))) < MOST_CELLS

        too_fine = max(exponent, int(np.frexp(np.diff(cells).min())[1]) - 1)
        tried = range(too_fine + 1, int(np.frexp(cells[-1] - cells[0])[1]))
        return cls.of(cells, tried.start + bisect_left(tried, True, key=are_few))

    def joined(self, other: "Steps", may_coarsen: bool) -> "Steps":
        exponent = max(self.exponent, other.exponent)
        return Steps.of(np.append(self.cells, other.cells), exponent, may_coarsen)

    def places_of(self, other: "Steps") -> Indices:
        return self.cells.searchsorted(rounded_down(other.cells, self.exponent))


class Grid(Histogram):
    """Its one axis is `Steps`."""

    @classmethod
    def count(cls, values: Array, labels: Labels) -> tuple[Self, Moments | None]:
        """With it come the values' exact moments, if the same pass could give them."""
        low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
        if max(high, -low) > LARGEST:
            row = np.nanargmax(abs(values))
            raise ValueError(f"it has a value too large to square: {values[row]:g} at row {row}.")
        if labels.weights is not None:  # a row without weight must not coarsen the step
            values = np.where(labels.weights > 0, values, np.nan)
        # A sample needs no coarser a step than the whole, and leaves few cells to sort.
        exponent = Steps.of(values[:: max(1, len(values) // (4 * MOST_CELLS))], EXACT).exponent
        by_step = _by_steps(values, low, high, exponent, labels)
        counted, moments = by_step or (_by_hash(rounded_down(values, exponent), labels), None)
        found, classes, codes, amounts = counted
        steps, is_present = Steps.of(found, exponent), ~np.isnan(found)[codes]
        cells = steps.places_of(Steps(exponent, found))[codes[is_present]]
        indices = classes[is_present], cells
        return cls.of(len(labels.classes), [steps], indices, amounts[is_present]), moments

    @property
    def cells(self) -> Floats:
        return self.axes[0].cells

    @property
    def step(self) -> float:
        exponent = self.axes[0].exponent
        return 0.0 if exponent == EXACT else float(np.ldexp(1.0, exponent))

    @property
    def centres(self) -> Floats:
        return self.cells + self.step / 2

    def least_variance(self) -> float:
        """What rounding to the median gap would add: a class can't be known more sharply."""
        spacing = float(np.median(np.diff(self.cells))) if len(self.cells) > 1 else 0.0
        return max(spacing**2 / 12, 1e-300)

    def moments(self) -> Moments:
        """(n_classes, 1)."""
        if not len(self.cells):
            return Moments(*np.zeros((3, self.n_classes, 1)))
        counts = self.dense().T
        centres = np.broadcast_to(self.centres[:, None], counts.shape)
        return _by_class(Moments(counts, centres, np.zeros(counts.shape)))

    def write(self, record: Record) -> None:
        record.put(exponent=self.axes[0].exponent, cells=self.cells.copy())
        self.write_amounts(record)

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        exponent, cells = record.value("exponent", int), record.floats("cells", None, signed=True)
        record.require(EXACT <= exponent <= np.log2(LARGEST), "exponent", "is out of range")
        fits = len(cells) <= MOST_CELLS and (np.diff(cells) > 0).all()
        record.require(fits and (abs(cells) < 4 * LARGEST).all(), "cells", "are not a grid")
        record.require((rounded_down(cells, exponent) == cells).all(), "cells", "are off the grid")
        return cls.read_amounts(record, n_classes, [Steps(exponent, cells)])


# Some values; and for each weight its class, its value's position among those, and its amount.
Counted = tuple[Floats, Array, Array, Floats]


def _by_steps(
    values: Array, low: float, high: float, exponent: int, labels: Labels
) -> tuple[Counted, Moments] | None:
    """With sums for every step from `low` to `high`; None if those outnumber the rows."""
    if labels.weights is not None or (exponent <= -500 and values.dtype.kind not in "biu"):
        return None
    scale = 1.0 if exponent == EXACT else 2.0**-exponent
    if not max(high, -low) * scale < 2.0**52:
        return None
    first, n_classes = math.floor(low * scale), len(labels.classes)
    n_steps = math.floor(high * scale) - first + 1
    if n_steps * n_classes > len(values):
        return None
    values = values if values.dtype == np.int64 else values.astype(np.float64, copy=False)
    sums = sum_by_step(values, scale, first, n_steps, labels.codes, n_classes)
    steps = np.flatnonzero(sums[0].any(axis=1))
    counts, firsts, deviations, squares = sums[:, steps]
    gaps = deviations / np.maximum(counts, 1)
    origins = firsts[counts.argmax(axis=0), np.arange(n_classes)]  # or far means would be rounded
    pooled = _by_class(Moments(counts, firsts - origins + gaps, squares - gaps * deviations))
    moments = Moments(pooled.weight, pooled.mean + origins[:, None], pooled.squares.clip(0))
    return _listed((first + steps) / scale, counts.T), moments


def _by_hash(values: Array, labels: Labels) -> Counted:
    codes = np.empty(len(values), np.int32)
    found = values[number_values(values, codes)].astype(np.float64)
    if len(found) * len(labels.classes) > len(values):
        weights = np.ones(len(values)) if labels.weights is None else labels.weights
        return found, labels.codes, codes, weights
    counts = np.zeros((len(labels.classes), len(found)))
    count_pairs(codes, np.arange(len(found)), labels.codes, labels.weights, counts)
    return _listed(found, counts)


def _by_class(of_cells: Moments) -> Moments:
    """(n_classes, 1), from cells by classes."""
    return Moments(*(plane.T for plane in of_cells.pooled()))


def _listed(found: Floats, counts: Floats) -> Counted:
    classes, codes = np.nonzero(counts > 0)
    return found, classes, codes, counts[classes, codes]
