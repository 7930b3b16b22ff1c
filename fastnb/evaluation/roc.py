"""One class's receiver operating characteristic."""

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats


@np.errstate(divide="ignore", invalid="ignore")
def log_odds(logs: Floats) -> Floats:
    """(n_classes, n_rows): each class against the rest, from rows of log probabilities."""
    if logs.shape[1] == 2:
        odds = logs[:, 1] - logs[:, 0]
        return np.array([-odds, odds])
    rest = np.log1p(-np.exp(logs))
    rows, sure = np.nonzero(logs > -0.01)  # 1 - p has lost digits, which the others' sum has
    others = logs[rows]
    others[np.arange(len(rows)), sure] = -np.inf
    rest[rows, sure] = np.logaddexp.reduce(others, axis=1)
    return np.ascontiguousarray((logs - rest).T)


def curve(scores: Floats, positive: Array, weights: Floats | None) -> tuple[Floats, Floats] | None:
    """The false and true positive rates at each threshold, or None if either side has no rows."""
    order = np.argsort(scores)[::-1]
    ranked = scores[order]
    # Rows of equal score cross the threshold together.
    ends = np.append(np.flatnonzero(ranked[1:] != ranked[:-1]), len(order) - 1)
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
