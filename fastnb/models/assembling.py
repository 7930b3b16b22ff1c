"""Likelihoods from sums that something else has counted. Each array has a row a class."""

import numpy as np

from fastnb.engine.distributions.bernoulli import BernoulliLikelihood
from fastnb.engine.distributions.categorical import CategoricalLikelihood
from fastnb.engine.distributions.gaussian import GaussianLikelihood
from fastnb.engine.distributions.multinomial import MultinomialLikelihood
from fastnb.engine.runtime.arrays import Floats
from fastnb.engine.statistics.moments import Moments
from fastnb.engine.statistics.table import CountTable
from fastnb.engine.weights.codes import CodeLayout


def of_counts(kind: str, counts: Floats) -> BernoulliLikelihood | MultinomialLikelihood:
    likelihood = BernoulliLikelihood if kind == "BernoulliNB" else MultinomialLikelihood
    return likelihood(_table(counts, stays_dense=False), counts.shape[1])


def of_categories(counts: list[Floats]) -> CategoricalLikelihood:
    """`counts` has an array for each column."""
    widths = np.array([own.shape[1] for own in counts])
    slots = np.hstack([np.pad(own, ((0, 0), (1, 1))) for own in counts])
    return CategoricalLikelihood(_table(slots, stays_dense=True), CodeLayout(widths), widths)


def of_moments(moments: Moments, overall: Moments | None = None) -> GaussianLikelihood:
    return GaussianLikelihood(moments, moments.pooled() if overall is None else overall)


def _table(counts: Floats, stays_dense: bool) -> CountTable:
    table = CountTable.zeros(*counts.shape)
    table.counts[:], table.stays_dense = counts, stays_dense
    table.totals = counts.sum(axis=1, dtype=np.float64)
    return table
