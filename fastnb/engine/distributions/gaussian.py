"""Real-valued columns, each normal within a class."""

from functools import cache
from typing import NamedTuple, Self

import numpy as np

from fastnb.engine.distributions.encoders import Measurements
from fastnb.engine.inputs import faults, unfamiliar
from fastnb.engine.inputs.batch import Batch
from fastnb.engine.runtime.arrays import Floats, Indices, arranged
from fastnb.engine.statistics.contrast import Contrast, normal_divergences
from fastnb.engine.statistics.counting import as_one_class, count_moments
from fastnb.engine.statistics.likelihood import Change, Likelihood, NotLearnt
from fastnb.engine.statistics.moments import Moments
from fastnb.engine.statistics.record import Record
from fastnb.engine.weights.encoder import Encoder, Names
from fastnb.engine.weights.terms import Quadratic, Term
from fastnb.kernels.read import Matrix

POINT_MASS = 1e-30  # a variance of zero is scored as this share of the largest one
LEAST_VARIANCE = 1e-300


class GaussianSettings(NamedTuple):
    var_smoothing: float


def normal_term(means: Floats, variances: Floats, class_weights: Floats, encoder: Encoder) -> Term:
    """A cell whose variance is 0 adds nothing."""
    varies = variances > 0
    variances = np.where(varies, variances, np.inf)
    heights = np.where(varies, -0.5 * (np.log(2 * np.pi) + np.log(variances)), 0.0)
    intercept = np.where(class_weights > 0, 0.0, -np.inf)
    return Quadratic(means * varies, 0.5 / variances, heights, intercept, encoder)


class GaussianLikelihood(Likelihood):
    """Moments for each class, and `overall` for all the rows that have weight, as if it were 1.

    scikit-learn scales `var_smoothing` by the unweighted variance, so that is kept too.
    """

    def __init__(self, moments: Moments, overall: Moments, peaks: Floats | None = None) -> None:
        self.moments, self.overall = moments, overall
        self.n_columns = moments.mean.shape[1]
        # Each column's largest squares that a subtraction started from: of a class, and overall.
        self.peaks = np.zeros((2, self.n_columns)) if peaks is None else peaks

    @classmethod
    def count(cls, batch: Batch[Matrix], settings: GaussianSettings) -> Self:
        moments = overall = count_moments(batch)
        if moments is not None:
            unweighted = batch.labels.weights is None
            overall = moments.pooled() if unweighted else count_moments(as_one_class(batch))
        if moments is None or overall is None or not overall.is_finite():
            faults.refuse(batch.rows, batch.owner, faults.INFINITE)
        return cls(moments, overall)

    def add(self, other: Self, change: Change) -> None:
        before = self.moments.rows(change.rows)
        for plane, old in zip(self.moments, before, strict=True):
            change.journal.remember(plane, change.rows, old)
        if change.sign < 0:
            return self._subtract(before, other, change)
        after, overall = before.plus(other.moments), self.overall.plus(other.overall)
        if not (after.is_finite() and overall.is_finite()):
            raise ValueError("The variance of a column would be too large for float64.")
        self.moments.set_rows(change.rows, after)
        change.journal.set(self, overall=overall, peaks=np.maximum(self.peaks, other.peaks))

    def _subtract(self, before: Moments, other: Self, change: Change) -> None:
        peaks = np.maximum(self.peaks, [before.squares.max(axis=0), self.overall.squares[0]])
        after = before.minus(other.moments, change.class_peaks[change.rows, None], peaks[0])
        if after is None:
            raise NotLearnt("a column's weight or variance would be negative, or its mean differs")
        if after.weight[change.class_weights[change.rows] == 0].any():
            raise NotLearnt("a class would have values left, but no rows")
        self.moments.set_rows(change.rows, after)
        overall = self.overall.minus(other.overall, self.overall.weight, peaks[1])
        # Rows that lose only part of their weight are still there, which `overall` can't express.
        if overall is None or self.moments.weight[:, overall.weight[0] == 0].any():
            overall = self.moments.pooled()
        change.journal.set(self, overall=overall, peaks=peaks)

    def arranged(self, sources: Indices, factor: float = 1.0) -> Self:
        weight, mean, squares = (arranged(plane, sources) for plane in self.moments)
        peaks = self.peaks * [[factor], [1.0]]
        return type(self)(Moments(weight * factor, mean, squares * factor), self.overall, peaks)

    def of_classes(self, kept: Indices, class_weights: Floats) -> Self:
        moments = self.arranged(kept).moments
        return type(self)(moments, moments.pooled(), self.peaks.copy())

    def largest_variance(self) -> float:
        return float(self.overall.variance().max())

    def terms(self, settings: GaussianSettings, class_weights: Floats) -> list[Term]:
        largest = self.largest_variance()
        means, variances = filled_in(self.moments)
        variances += settings.var_smoothing * largest
        variances[variances == 0] = POINT_MASS * (largest or 1.0)
        variances = variances.clip(LEAST_VARIANCE) * self.moments.weight.any(axis=0)
        was_full = unfamiliar.is_full(self.moments.weight.sum(axis=0), class_weights.sum())
        encoder = Measurements(was_full, cache(self.overall.spread))
        return [normal_term(means, variances, class_weights, encoder)]

    def contrasts(
        self, settings: GaussianSettings, class_weights: Floats, names: Names
    ) -> list[Contrast]:
        least = max(settings.var_smoothing, POINT_MASS) * (self.largest_variance() or 1.0)
        return [Contrast.of_columns(normal_divergences(self.moments, least).__getitem__, names)]

    def write(self, record: Record) -> None:
        self.moments.write(record.section("classes"))
        self.overall.write(record.section("overall"))
        record.put(peaks=self.peaks.copy())

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        overall = Moments.read(record.section("overall"), 1, None)
        n_columns = overall.mean.shape[1]
        moments = Moments.read(record.section("classes"), n_classes, n_columns)
        return cls(moments, overall, record.floats("peaks", 2, n_columns))


def filled_in(moments: Moments) -> tuple[Floats, Floats]:
    """Means and variances. Where a class has no value for a column, those of all classes."""
    if moments.weight.all():
        return moments.mean.copy(), moments.variance()
    pooled, observed = moments.pooled(), moments.weight > 0
    means = np.where(observed, moments.mean, pooled.mean)
    return means, np.where(observed, moments.variance(), pooled.variance())
