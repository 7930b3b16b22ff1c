"""Numeric columns that keep a grid: Gaussian, kernel density and bins."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy

from fastnb.engine.distributions.gaussian import GaussianLikelihood, filled_in, normal_term
from fastnb.engine.inputs import faults
from fastnb.engine.inputs.batch import Batch
from fastnb.engine.inputs.matrices import as_matrix
from fastnb.engine.runtime.arrays import Array, Floats, Indices
from fastnb.engine.statistics.contrast import Contrast, Contrasts, normal_divergences
from fastnb.engine.statistics.counting import count_moments
from fastnb.engine.statistics.likelihood import Change
from fastnb.engine.statistics.moments import Moments
from fastnb.engine.statistics.record import Record
from fastnb.engine.weights.encoder import Names
from fastnb.engine.weights.terms import Piecewise, Term
from fastnb.mixed.columns.base import (
    ColumnLikelihood,
    ColumnSettings,
    Lines,
    exact_values_of,
    ranges_of,
)
from fastnb.mixed.columns.categories import ValuesLikelihood, lookup_of
from fastnb.mixed.columns.density import estimate_density
from fastnb.mixed.columns.encoders import Numbers
from fastnb.mixed.columns.grid import Grid
from fastnb.mixed.frames.column import Column


@dataclass(eq=False)
class GridLikelihood(ColumnLikelihood):
    grid: Grid

    @classmethod
    def count(cls, batch: Batch[Column], settings: ColumnSettings) -> Self:
        return cls(Grid.count(batch.rows.numbers(), batch.labels)[0])

    def add(self, other: Self, change: Change) -> None:
        change.journal.set(self, grid=self.grid.added(other.grid, change))

    def arranged(self, sources: Indices, factor: float = 1.0) -> Self:
        return replace(self, grid=self.grid.arranged(sources, factor))

    def n_exact_values(self) -> int:
        return 0 if self.grid.step else len(self.grid.cells)

    def exact_values(self) -> tuple[list[str], Array, Floats]:
        return exact_values_of(self.grid)

    def moments(self) -> Moments:
        return self.grid.moments()

    def normal(self) -> tuple[Floats, Floats]:
        """Each class's mean and floored variance, which is 0 if the column never varies."""
        means, variances = filled_in(self.moments())
        return means, np.maximum(variances, self.grid.least_variance()) * (len(self.grid.cells) > 1)

    def lines(self, settings: ColumnSettings, class_weights: Floats) -> tuple[Lines, Lines]:
        means, variances = self.normal()
        likelihood = {"mean": means[:, 0], "std": np.sqrt(variances[:, 0])}
        return {"values": self.grid.totals(0)}, likelihood

    def contrasts(self, settings: ColumnSettings, class_weights: Floats, names: Names) -> Contrasts:
        moments, least = self.moments(), self.grid.least_variance()
        return [Contrast.of_columns(normal_divergences(moments, least).__getitem__, names)]

    def write(self, record: Record) -> None:
        self.grid.write(record.section("grid"))

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        return cls(Grid.read(record.section("grid"), n_classes))


@dataclass(eq=False)
class NormalLikelihood(GridLikelihood):
    """Exact moments give the distributions; the grid gives only the floor of their variances."""

    exact: GaussianLikelihood

    @classmethod
    def count(cls, batch: Batch[Column], settings: ColumnSettings) -> Self:
        grid, moments = Grid.count(values := batch.rows.numbers(), batch.labels)
        if moments is None:
            matrix = as_matrix(values[:, None])
            moments = count_moments(batch.of(matrix)) or faults.refuse(matrix, batch.owner)
        return cls(grid, GaussianLikelihood(moments, moments.pooled()))

    def add(self, other: Self, change: Change) -> None:
        super().add(other, change)
        self.exact.add(other.exact, change)

    def arranged(self, sources: Indices, factor: float = 1.0) -> Self:
        return type(self)(self.grid.arranged(sources, factor), self.exact.arranged(sources, factor))

    def moments(self) -> Moments:
        return self.exact.moments

    def terms(self, settings: ColumnSettings, class_weights: Floats) -> list[Term]:
        return [normal_term(*self.normal(), class_weights, Numbers(self.moments().spread()))]

    def write(self, record: Record) -> None:
        super().write(record)
        self.exact.write(record)

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        exact = GaussianLikelihood.read(record, n_classes)
        record.require(exact.n_columns == 1, "classes", "must have one column")
        return cls(Grid.read(record.section("grid"), n_classes), exact)


@dataclass(eq=False)
class DensityLikelihood(GridLikelihood):
    """`closes_gaps` is False only in a stored model whose bandwidths took in far values."""

    closes_gaps: bool = True

    def _density(self) -> tuple[Floats, Floats, Floats]:
        overall = self.moments().pooled().variance()
        return estimate_density(self.grid, *self.normal(), overall, self.closes_gaps)

    def terms(self, settings: ColumnSettings, class_weights: Floats) -> list[Term]:
        knots, logs, _ = self._density()
        return [Piecewise(knots, np.ascontiguousarray(logs.T), Numbers(self.moments().spread()))]

    def lines(self, settings: ColumnSettings, class_weights: Floats) -> tuple[Lines, Lines]:
        frequency, likelihood = super().lines(settings, class_weights)
        *_, bandwidths = self._density()
        return frequency, likelihood | {"bandwidth": bandwidths}

    def write(self, record: Record) -> None:
        super().write(record)
        record.put(closes_gaps=self.closes_gaps)

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        closes_gaps = record.value("closes_gaps", bool)
        return cls(Grid.read(record.section("grid"), n_classes), closes_gaps)


class BinsLikelihood(ValuesLikelihood, GridLikelihood):
    """Supervised bins: Fayyad and Irani's cuts, by minimum description length (1993)."""

    def _bins(self) -> tuple[Floats, Floats, Floats]:
        """The cuts as shown and as used, and the bins' counts. A cut falls to its left."""
        cells, counts = self.grid.cells, self.grid.dense()
        starts = _find_cuts(counts)
        cuts = (cells[starts - 1] + self.grid.step + cells[starts]) / 2
        bins = np.column_stack([part.sum(axis=1) for part in np.split(counts, starts, axis=1)])
        return cuts, np.minimum(cuts, np.nextafter(cells[starts], -np.inf)), bins

    def by_value(self) -> tuple[list[str], Floats, None]:
        cuts, _, counts = self._bins()
        return ranges_of(cuts), counts, None

    def terms(self, settings: ColumnSettings, class_weights: Floats) -> list[Term]:
        _, cuts, counts = self._bins()
        encoder = Numbers(self.moments().spread(), cuts)
        return [lookup_of(counts, settings)._replace(encoder=encoder)]


def _information(counts: Floats) -> Floats:
    """The weight times the entropy of the classes, which are the first axis, in nats."""
    total, xlogy = counts.sum(axis=0), scipy.special.xlogy
    return xlogy(total, total) - xlogy(counts, counts).sum(axis=0)


def _best_cut(counts: Floats) -> int:
    """The first cell to the right of the cut; 0 if no cut pays for its description."""
    if counts.shape[1] < 2:
        return 0
    left = counts.cumsum(axis=1)[:, :-1]
    right = counts[:, ::-1].cumsum(axis=1)[:, -2::-1]
    remaining = _information(left) + _information(right)
    whole = counts.sum(axis=1)
    # The first of equal cuts, so that rounding in the sums doesn't choose.
    best = int((remaining <= remaining.min() + 1e-10 * whole.sum()).argmax())
    sides = np.column_stack([whole, left[:, best], right[:, best]])
    information, n_classes = _information(sides), np.count_nonzero(sides, axis=0)
    spent = n_classes * information / sides.sum(axis=0)
    # As in Weka, naming the cut costs the log of the candidates, not of the rows.
    cost = np.log(len(remaining)) + n_classes[0] * np.log(3) + np.log1p(-2 * 3.0 ** -n_classes[0])
    gain = information[0] - remaining[best]
    return best + 1 if gain > max(cost - spent @ [1, -1, -1], 1e-10 * whole.sum()) else 0


def _find_cuts(counts: Floats) -> Indices:
    """The first cell of every bin but the first, for `counts[class, cell]` in the values' order."""
    cuts, ranges = [], [(0, counts.shape[1])]
    while ranges:
        start, stop = ranges.pop()
        cut = start + _best_cut(counts[:, start:stop])
        if cut > start:
            cuts.append(cut)
            ranges += [(start, cut), (cut, stop)]
    return np.array(sorted(cuts), np.intp)
