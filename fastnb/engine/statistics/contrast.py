"""How much a feature speaks for one class against all the others."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.statistics.moments import Moments
from fastnb.engine.weights.encoder import Names


class Contrast(NamedTuple):
    of_class: Callable[[int], tuple[Array, Floats, Floats]]  # features, log ratios and counts
    name: Callable[[int], Any]  # of a feature
    times_seen: Array | None = None  # each feature, in all classes; None if that is unknown

    def times(self, factor: float) -> "Contrast":
        def of_class(row: int) -> tuple[Array, Floats, Floats]:
            features, ratios, counts = self.of_class(row)
            return features, factor * ratios, counts

        return self._replace(of_class=of_class)

    @classmethod
    def of_columns(cls, ratios_of: Callable[[int], Floats], names: Names) -> "Contrast":
        """For columns that every class has, and that have no counts to break a tie."""
        columns = np.arange(len(names))
        return cls(lambda row: (columns, ratios_of(row), np.zeros(len(names))), names.__getitem__)


Contrasts = list[Contrast]


def times_seen(counts: Floats) -> Floats | None:
    """Fractions, such as tf-idf, don't tell how often a feature was met."""
    return counts if (counts == np.floor(counts)).all() else None


@np.errstate(divide="ignore", invalid="ignore")
def log_ratio(
    count: Floats, total: Any, all_count: Floats, all_total: Any, alpha: Any, all_alphas: Any
) -> Floats:
    """log P(feature | class) - log P(feature | any other class), both smoothed."""
    in_class = (count + alpha) / (total + all_alphas)
    others = (np.maximum(all_count - count, 0) + alpha) / (all_total - total + all_alphas)
    return np.nan_to_num(np.log(in_class) - np.log(others), nan=0, posinf=np.inf, neginf=-np.inf)


def normal_divergences(moments: Moments, least_variance: Any) -> Floats:
    """Classes by columns: Kullback and Leibler's divergence of a class from the others pooled."""
    if len(moments.weight) == 1:
        return np.zeros(moments.weight.shape)
    others = _others(moments)
    variance, theirs = (np.maximum(side.variance(), least_variance) for side in (moments, others))
    ratio = variance / theirs
    divergence = (ratio + (moments.mean - others.mean) ** 2 / theirs - 1 - np.log(ratio)) / 2
    return np.where((moments.weight > 0) & (others.weight > 0), divergence, 0.0)


def _others(moments: Moments) -> Moments:
    """For each class, all the others pooled: its neighbour, and all that is outside their pair.

    Subtracting a class from the whole would lose the others' digits where it is far from them.
    """
    n, others = len(moments.weight), Moments(*map(np.zeros_like, moments))
    if n == 1:
        return others
    even, odd = moments.rows(np.s_[::2]), moments.rows(np.s_[1::2])
    if n % 2:
        odd = Moments(*(np.pad(plane, ((0, 1), (0, 0))) for plane in odd))
    outside = _others(even.plus(odd))
    others.set_rows(np.s_[::2], outside.plus(odd))
    others.set_rows(np.s_[1::2], outside.plus(even).rows(np.s_[: n // 2]))
    return others
