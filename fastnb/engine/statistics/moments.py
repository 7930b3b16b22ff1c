"""Weight, mean and squared deviations, and how two sets of them add and subtract."""

from typing import Any, NamedTuple

import numpy as np

from fastnb.engine.runtime.arrays import Floats
from fastnb.engine.statistics.record import Record
from fastnb.kernels.count import DEFICIT, settle

EPSILON = np.finfo(np.float64).eps


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.divide(above, below, out=np.zeros(above.shape), where=below > 0)


class Moments(NamedTuple):
    """Three arrays of one shape. A cell without weight is all zeros."""

    weight: Floats
    mean: Floats
    squares: Floats

    def rows(self, rows: Any) -> "Moments":
        return Moments(*(plane[rows] for plane in self))

    def set_rows(self, rows: Any, values: "Moments") -> None:
        for plane, value in zip(self, values, strict=True):
            plane[rows] = value

    def variance(self) -> Floats:
        return _ratio(self.squares, self.weight)

    def is_finite(self) -> bool:
        return bool(np.isfinite(self.squares).all() and np.isfinite(self.mean).all())

    @np.errstate(over="ignore", invalid="ignore")
    def plus(self, other: "Moments") -> "Moments":
        """Chan, Golub and LeVeque's pairwise update."""
        weight = self.weight + other.weight
        share, gap = _ratio(other.weight, weight), other.mean - self.mean
        # Step from the heavier side: the step is then small, and exact if that side is everything.
        mean = np.where(
            share <= 0.5, self.mean + share * gap, other.mean - _ratio(self.weight, weight) * gap
        )
        return Moments(weight, mean, self.squares + other.squares + self.weight * share * gap * gap)

    @np.errstate(over="ignore", invalid="ignore")
    def minus(
        self, other: "Moments", peak_weight: Floats, peak_squares: Floats
    ) -> "Moments | None":
        """What `other` was added to; None if it can't have been.

        The peaks are the largest values that this or an earlier subtraction started from, which
        set how much rounding there may be.
        """
        weight = settle(self.weight - other.weight, self.weight, peak_weight)
        gap, left = self.mean - other.mean, weight > 0
        leverage = _ratio(other.weight, weight)
        squares = self.squares - other.squares - leverage * self.weight * gap * gap

        # Means are rounded in proportion to their size, and that error enters the squares.
        size = abs(self.mean) * np.sqrt(self.weight)
        noise = (peak_squares + 1e-4 * size * np.sqrt(peak_squares) + 1e-14 * size * size) * (
            10 * DEFICIT * _ratio(peak_weight + 0 * weight, np.where(left, weight, self.weight))
        )
        mismatch = np.where(left, -squares, abs(squares) + other.weight * gap * gap)
        if (weight < 0).any() or not (mismatch <= noise).all():
            return None
        residue = 16 * EPSILON * (self.squares + size * np.sqrt(self.squares)) * (other.weight > 0)
        return Moments(
            weight,
            np.where(left, self.mean + leverage * gap, 0.0),
            np.where(left & (squares > residue), squares, 0.0),
        )

    @np.errstate(over="ignore", invalid="ignore")
    def pooled(self) -> "Moments":
        """All rows as one."""
        weight = self.weight.sum(axis=0, keepdims=True)
        anchor = np.take_along_axis(self.mean, self.weight.argmax(axis=0, keepdims=True), axis=0)
        mean = anchor + _ratio((self.weight * (self.mean - anchor)).sum(0, keepdims=True), weight)
        gap = self.mean - mean
        return Moments(weight, mean, (self.squares + self.weight * gap * gap).sum(0, keepdims=True))

    def spread(self) -> tuple[Floats, Floats]:
        """Each column's mean and standard deviation over all rows."""
        pooled = self.pooled()
        return pooled.mean[0], np.sqrt(pooled.variance()[0])

    def write(self, record: Record) -> None:
        record.put(**{name: plane.copy() for name, plane in self._asdict().items()})

    @classmethod
    def read(cls, record: Record, n_rows: int, n_columns: int | None) -> "Moments":
        weight = record.floats("weight", n_rows, n_columns)
        mean = record.floats("mean", *weight.shape, signed=True)
        return cls(weight, mean, record.floats("squares", *weight.shape))
