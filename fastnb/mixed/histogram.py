"""Each class's weights in the cells of one or two columns, kept as a list of the filled cells.

With many classes nearly all cells are empty, so memory follows the rows and not classes by cells.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats, Indices
from fastnb.engine.runtime.machine import require_memory
from fastnb.engine.statistics.likelihood import Change, NotLearnt
from fastnb.engine.statistics.record import Record
from fastnb.kernels.count import settle

MARKED_SHARE = 16  # marking numbers in a table beats sorting them, if it is at most so much longer

Axes = Sequence[Any]


@dataclass(frozen=True, eq=False)
class Histogram:
    """An axis is a named tuple of the `cells` into which a column's values fall, none empty.

    `a.joined(b, may_coarsen)` is an axis for both, and its `places_of(b)` where b's cells fall.
    """

    n_classes: int
    axes: Axes
    indices: tuple[Indices, ...]  # sorted: the classes, and then the cells on each axis
    amounts: Floats

    @classmethod
    def of(cls, n_classes: int, axes: Axes, indices: Sequence[Array], amounts: Floats) -> Self:
        """From weights in any order, which may be 0 or share a cell."""
        found, at = _distinct_cells(indices, _shape(n_classes, axes))
        return cls._at(n_classes, axes, found, np.bincount(at, amounts))

    @classmethod
    def _at(cls, n_classes: int, axes: Axes, indices: Sequence[Indices], amounts: Array) -> Self:
        """From sorted, distinct cells, less those that are empty."""
        is_filled = amounts > 0
        kept_axes, kept = [], [indices[0][is_filled]]
        for axis, cells in zip(axes, indices[1:], strict=True):
            occupied, renumbered = _distinct(cells[is_filled], len(axis.cells))
            kept_axes.append(axis._replace(cells=axis.cells[occupied]))
            kept.append(renumbered)
        return cls(n_classes, kept_axes, tuple(kept), amounts[is_filled].astype(np.float64))

    def added(self, other: Self, change: Change) -> Self:
        axes, indices = [], [np.append(self.indices[0], change.rows[other.indices[0]])]
        for side, (old, new) in enumerate(zip(self.axes, other.axes, strict=True), 1):
            axes.append(axis := old.joined(new, may_coarsen=change.sign > 0))
            old_cells = axis.places_of(old)[self.indices[side]]
            indices.append(np.append(old_cells, axis.places_of(new)[other.indices[side]]))
        found, at = _distinct_cells(indices, _shape(self.n_classes, axes))
        n_old, size = len(self.amounts), len(found[0])
        before = np.bincount(at[:n_old], self.amounts, size)
        after: Floats = before + float(change.sign) * np.bincount(at[n_old:], other.amounts, size)
        if change.sign < 0:
            after = settle(after, before, change.class_peaks[found[0]])
            if (after < 0).any():
                row, *cells = (index[after.argmin()] for index in found)
                values = (axis.cells[cell] for axis, cell in zip(axes, cells, strict=True))
                shown = " with ".join(v[1:] if isinstance(v, str) else f"{v:g}" for v in values)
                raise NotLearnt(f"{change.label(row)} has too few values of {shown}")
        return self._at(self.n_classes, axes, found, after)

    def arranged(self, sources: Indices, factor: float = 1.0) -> Self:
        """As `Likelihood.arranged`."""
        starts, stops = (self.indices[0].searchsorted(sources, side) for side in ("left", "right"))
        sizes = stops - starts
        taken = np.arange(sizes.sum()) + (stops - sizes.cumsum()).repeat(sizes)
        indices = np.arange(len(sources)).repeat(sizes), *(at[taken] for at in self.indices[1:])
        return self._at(len(sources), self.axes, indices, self.amounts[taken] * factor)

    def totals(self, side: int) -> Floats:
        """Of each class for side 0, and else of each cell on that axis."""
        size = len(self.axes[side - 1].cells) if side else self.n_classes
        return np.bincount(self.indices[side], self.amounts, size).astype(np.float64)

    def dense(self) -> Floats:
        """(n_classes, the cells of each axis)."""
        shape = self.n_classes, *(len(axis.cells) for axis in self.axes)
        require_memory(8 * math.prod(shape), f"A grid of classes by values, of shape {shape},")
        counts = np.zeros(shape)
        counts[self.indices] = self.amounts
        return counts

    def write_amounts(self, record: Record) -> None:
        places = np.ravel_multi_index(self.indices, _shape(self.n_classes, self.axes))
        record.put(places=places.astype(np.int64), amounts=self.amounts.copy())

    @classmethod
    def read_amounts(cls, record: Record, n_classes: int, axes: Axes) -> Self:
        amounts, shape = record.floats("amounts", None), _shape(n_classes, axes)
        size = n_classes * math.prod(len(axis.cells) for axis in axes)
        places = record.indices("places", size, len(amounts))
        record.require((np.diff(places) > 0).all(), "places", "are not ascending")
        read = cls._at(n_classes, axes, np.unravel_index(places, shape), amounts)
        record.require(_shape(n_classes, read.axes) == shape, "amounts", "leave a cell empty")
        return read


def _shape(n_classes: int, axes: Axes) -> tuple[int, ...]:
    """NumPy numbers no places in a shape with a 0."""
    return max(1, n_classes), *(max(1, len(axis.cells)) for axis in axes)


def _distinct_cells(indices: Sequence[Array], shape: Sequence[int]) -> tuple[Any, Indices]:
    """The indices of each distinct cell, sorted, and where among those each given one is."""
    distinct, at = _distinct(np.ravel_multi_index(indices, shape), math.prod(shape))
    return np.unravel_index(distinct, shape), at


def _distinct(numbers: Indices, stop: int) -> tuple[Indices, Indices]:
    """`np.unique` with its inverse, of numbers below `stop`."""
    if stop > MARKED_SHARE * len(numbers):
        return np.unique(numbers, return_inverse=True)
    is_met, position = np.zeros(stop, bool), np.empty(stop, np.intp)
    is_met[numbers] = True
    distinct = np.flatnonzero(is_met)
    position[distinct] = np.arange(len(distinct))
    return distinct, position[numbers]
