"""One class's receiver operating characteristic."""

import numpy as np

from fastnb.engine.arrays import Array, Floats


def curve(scores: Floats, positive: Array, weights: Floats | None) -> tuple[Floats, Floats] | None:
    """The false and true positive rates at each threshold, or None if either side has no rows."""
    order = np.argsort(scores)[::-1]
    # Rows of equal score cross the threshold together.
    ends = np.append(np.flatnonzero(np.diff(scores[order])), len(order) - 1)
    rates = []
    for side in (~positive, positive):
        passed = np.cumsum((side if weights is None else side * weights)[order])[ends]
        if not passed[-1]:
            return None
        rates.append(np.append(0.0, passed / passed[-1]))
    return rates[0], rates[1]


def area(scores: Floats, positive: Array, weights: Floats | None) -> float:
    """The chance that a positive row outscores a negative one, a tie counting half."""
    rates = curve(scores, positive, weights)
    if rates is None:
        return np.nan
    false, true = rates
    return float((np.diff(false) * (true[1:] + true[:-1])).sum() / 2)
