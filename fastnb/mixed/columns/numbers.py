"""Numeric columns that keep a grid: Gaussian, kernel density and bins."""

from functools import cache
from itertools import pairwise
from typing import Self

import numpy as np

from fastnb.engine.distributions.gaussian import GaussianLikelihood, filled_in, normal_term
from fastnb.engine.inputs import faults
from fastnb.engine.inputs.batch import Batch
from fastnb.engine.inputs.matrices import as_matrix
from fastnb.engine.runtime.arrays import Floats, Indices
from fastnb.engine.statistics.contrast import Contrast, normal_divergences
from fastnb.engine.statistics.counting import count_moments
from fastnb.engine.statistics.likelihood import Change
from fastnb.engine.statistics.moments import Moments
from fastnb.engine.statistics.record import Record
from fastnb.engine.weights.encoder import Names
from fastnb.engine.weights.terms import Piecewise, Term
from fastnb.kernels.count import column_moments
from fastnb.mixed.columns.base import ColumnLikelihood, ColumnSettings, Lines
from fastnb.mixed.columns.categories import CountsByValue
from fastnb.mixed.columns.cuts import find_cuts
from fastnb.mixed.columns.density import Density, estimate_density
from fastnb.mixed.columns.doubts import constant_class, far_values
from fastnb.mixed.columns.encoders import Numbers
from fastnb.mixed.columns.grid import Grid, countable
from fastnb.mixed.frames.column import Column, Key


class GridLikelihood(ColumnLikelihood):
    def __init__(self, grid: Grid) -> None:
        self.grid = grid

    @classmethod
    def count(cls, batch: Batch[Column], settings: ColumnSettings) -> Self:
        return cls(Grid.count(batch.rows.numbers(), batch.labels))

    def add(self, other: Self, change: Change) -> None:
        change.journal.set(self, grid=self.grid.added(other.grid, change))

    def arranged(self, sources: Indices, factor: float = 1.0) -> Self:
        return type(self)(self.grid.arranged(sources, factor))

    def moments(self) -> Moments:
        return self.grid.moments

    def normal(self) -> tuple[Floats, Floats]:
        """Each class's mean and floored variance, which is 0 if the column never varies."""
        means, variances = filled_in(self.moments())
        return means, np.maximum(variances, self.grid.least_variance()) * (len(self.grid.cells) > 1)

    def encoder(self, cuts: Floats | None = None) -> Numbers:
        moments = Moments(*(plane.copy() for plane in self.moments()))
        return Numbers(cache(moments.spread), cuts)

    def lines(self, settings: ColumnSettings, class_weights: Floats) -> tuple[Lines, Lines]:
        means, variances = self.normal()
        likelihood = {"mean": means[:, 0], "std": np.sqrt(variances[:, 0])}
        return {"values": self.grid.totals(0)}, likelihood

    def contrasts(
        self, settings: ColumnSettings, class_weights: Floats, names: Names
    ) -> list[Contrast]:
        moments, least = self.moments(), self.grid.least_variance()
        return [Contrast.of_columns(normal_divergences(moments, least).__getitem__, names)]

    def write(self, record: Record) -> None:
        self.grid.write(record.section("grid"))

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        return cls(Grid.read(record.section("grid"), n_classes))


class NormalLikelihood(GridLikelihood):
    """Exact moments give the distributions; the grid gives only the floor of their variances."""

    def __init__(self, grid: Grid, exact: GaussianLikelihood) -> None:
        self.grid, self.exact = grid, exact

    @classmethod
    def count(cls, batch: Batch[Column], settings: ColumnSettings) -> Self:
        values, labels = countable(batch.rows.numbers()), batch.labels
        grid = Grid.count(values, labels)
        if labels.weights is None:  # three times as quick as the kernel for many columns
            moments = Moments(*column_moments(values, labels.codes, batch.n_classes))
        else:  # plain sums of weighted values could underflow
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

    def doubt(self, key: Key, is_named: bool) -> str | None:
        weights, _, squares = self.exact.moments
        return far_values(self.grid) or constant_class(self.grid, weights, squares)

    def terms(self, settings: ColumnSettings, class_weights: Floats) -> list[Term]:
        return [normal_term(*self.normal(), class_weights, self.encoder())]

    def write(self, record: Record) -> None:
        super().write(record)
        self.exact.write(record)

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        exact = GaussianLikelihood.read(record, n_classes)
        record.require(exact.n_columns == 1, "classes", "must have one column")
        return cls(Grid.read(record.section("grid"), n_classes), exact)


class DensityLikelihood(GridLikelihood):
    """`closes_gaps` is False only in a stored model whose bandwidths took in far values."""

    _estimated: tuple[Grid, Density] | None = None

    def __init__(self, grid: Grid, closes_gaps: bool = True) -> None:
        self.grid, self.closes_gaps = grid, closes_gaps

    def arranged(self, sources: Indices, factor: float = 1.0) -> Self:
        return type(self)(self.grid.arranged(sources, factor), self.closes_gaps)

    def _density(self) -> Density:
        """No parameter changes it, so it outlives the settings."""
        if self._estimated is None or self._estimated[0] is not self.grid:
            overall = self.moments().pooled().variance()
            density = estimate_density(self.grid, *self.normal(), overall, self.closes_gaps)
            self._estimated = self.grid, density
        return self._estimated[1]

    def terms(self, settings: ColumnSettings, class_weights: Floats) -> list[Term]:
        knots, logs, _ = self._density()
        return [Piecewise(knots, np.ascontiguousarray(logs.T), self.encoder())]

    def lines(self, settings: ColumnSettings, class_weights: Floats) -> tuple[Lines, Lines]:
        frequency, likelihood = super().lines(settings, class_weights)
        return frequency, likelihood | {"bandwidth": self._density().bandwidths}

    def write(self, record: Record) -> None:
        super().write(record)
        record.put(closes_gaps=self.closes_gaps)

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        closes_gaps = record.value("closes_gaps", bool)
        return cls(Grid.read(record.section("grid"), n_classes), closes_gaps)


class BinsLikelihood(GridLikelihood):
    _found: tuple[Grid, Indices] | None = None  # no parameter changes the cuts

    def _bins(self) -> tuple[Floats, CountsByValue]:
        """The cut points, to whose left a value equal to one falls, and the bins' counts."""
        grid, cells, counts = self.grid, self.grid.cells, self.grid.dense()
        if self._found is None or self._found[0] is not grid:
            self._found = grid, find_cuts(counts)
        starts = self._found[1]
        cuts = (cells[starts - 1] + grid.step + cells[starts]) / 2
        names = [f"({low:.7g}, {high:.7g}]" for low, high in pairwise([-np.inf, *cuts, np.inf])]
        if len(set(names)) < len(names):
            names = [f"({low}, {high}]" for low, high in pairwise([-np.inf, *cuts, np.inf])]
        names[-1] = names[-1][:-1] + ")"
        bins = np.column_stack([part.sum(axis=1) for part in np.split(counts, starts, axis=1)])
        cuts = np.minimum(cuts, np.nextafter(cells[starts], -np.inf))
        return cuts, CountsByValue(bins, names)

    def terms(self, settings: ColumnSettings, class_weights: Floats) -> list[Term]:
        cuts, bins = self._bins()
        return [bins.term(settings)._replace(encoder=self.encoder(cuts))]

    def lines(self, settings: ColumnSettings, class_weights: Floats) -> tuple[Lines, Lines]:
        return self._bins()[1].lines(settings)

    def contrasts(
        self, settings: ColumnSettings, class_weights: Floats, names: Names
    ) -> list[Contrast]:
        return self._bins()[1].contrasts(settings, class_weights, names[0])
