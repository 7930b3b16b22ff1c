"""A column of counts: log P(x) = x log(rate) - rate - log(x!)."""

import numpy as np
import scipy

from fastnb.engine.runtime.arrays import Floats, log
from fastnb.engine.statistics.contrast import Contrast, Contrasts
from fastnb.engine.weights.encoder import Names
from fastnb.mixed.columns.base import ColumnSettings, Lines
from fastnb.mixed.columns.sums import SumsLikelihood


def _rates(sums: Floats, alpha: float) -> Floats:
    """Each class's mean, after `alpha` more rows at the mean of all classes.

    Smoothing toward any fixed rate would let a constant column favour the larger classes.
    """
    totals, weights = sums.T
    pooled = totals.sum() / (weights.sum() or 1.0)
    rates = np.full(len(totals), pooled)
    return np.divide(totals + alpha * pooled, weights + alpha, out=rates, where=weights > 0)


class PoissonLikelihood(SumsLikelihood):
    @staticmethod
    def features(values: Floats) -> Floats:
        wrong = (values < 0) | (values > 2.0**63) | (values != np.floor(values))
        if wrong.any():
            raise ValueError(
                "a Poisson column holds whole numbers from 0 to 2^63, and it has "
                f"{values[wrong.argmax()]:g} at row {wrong.argmax()}."
            )
        return np.column_stack([values, np.ones(len(values)), scipy.special.gammaln(values + 1)])

    @staticmethod
    def weights(sums: Floats, alpha: float) -> Floats:
        rates = _rates(sums, alpha)
        if not rates.any():  # a count above zero would rule out every class
            return np.zeros((len(rates), 3))
        return np.column_stack([log(rates), -rates, np.full(len(rates), -1.0)])

    @staticmethod
    def describe(sums: Floats, alpha: float) -> tuple[Lines, Lines]:
        rates = _rates(sums, alpha)
        return {"values": sums[:, 1], "sum": sums[:, 0]}, {"mean": rates, "std": np.sqrt(rates)}

    def contrasts(self, settings: ColumnSettings, class_weights: Floats, names: Names) -> Contrasts:
        sums = self.table.dense()

        def divergence(row: int) -> Floats:
            sides = np.array([sums[row], np.delete(sums, row, axis=0).sum(axis=0)])
            rate, others = _rates(sides, settings.alpha.total)
            return np.array([scipy.special.rel_entr(rate, others) - rate + others])

        return [Contrast.of_columns(divergence, names)]
