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

    @classmethod
    def of_columns(cls, ratios_of: Callable[[int], Floats], names: Names) -> "Contrast":
        """For columns that every class has, and that have no counts to break a tie."""
        columns = np.arange(len(names))
        return cls(lambda row: (columns, ratios_of(row), np.zeros(len(names))), names.__getitem__)


@np.errstate(divide="ignore", invalid="ignore")
def log_ratio(
    count: Floats, total: Any, all_count: Floats, all_total: Any, alpha: Any, all_alphas: Any
) -> Floats:
    """log P(feature | class) - log P(feature | any other class), both smoothed."""
    own = (count + alpha) / (total + all_alphas)
    others = (np.maximum(all_count - count, 0) + alpha) / (all_total - total + all_alphas)
    return np.nan_to_num(np.log(own) - np.log(others), nan=0, posinf=np.inf, neginf=-np.inf)


def normal_divergence(moments: Moments, row: int, least_variance: Any) -> Floats:
    """The log ratio of the two densities, averaged over the class: Kullback and Leibler's."""
    if len(moments.weight) == 1:
        return np.zeros(moments.weight.shape[1])
    own = moments.rows([row])
    others = moments.rows(np.arange(len(moments.weight)) != row).pooled()
    variance, theirs = (np.maximum(side.variance(), least_variance) for side in (own, others))
    ratio = variance / theirs
    divergence = (ratio + (own.mean - others.mean) ** 2 / theirs - 1 - np.log(ratio)) / 2
    return np.where((own.weight > 0) & (others.weight > 0), divergence, 0.0)[0]
