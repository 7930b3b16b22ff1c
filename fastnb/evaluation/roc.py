"""What one class wins and loses at each threshold: its ROC and precision-recall curves."""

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


def passing(
    scores: Floats, positive: Array, weights: Floats | None
) -> tuple[Floats, Floats, Floats]:
    """The distinct scores, falling, and the negative and positive weight at or above each."""
    order = np.argsort(scores)[::-1]
    ranked = scores[order]
    # Rows of equal score cross the threshold together.
    ends = np.append(np.flatnonzero(ranked[1:] != ranked[:-1]), len(order) - 1)
    false, true = (
        np.cumsum((side if weights is None else side * weights)[order])[ends]
        for side in (~positive, positive)
    )
    return ranked[ends], false, true


def curve(scores: Floats, positive: Array, weights: Floats | None) -> tuple[Floats, Floats] | None:
    """The false and true positive rates at each threshold, or None if either side has no rows."""
    _, false, true = passing(scores, positive, weights)
    if not (false[-1] and true[-1]):
        return None
    return np.append(0.0, false / false[-1]), np.append(0.0, true / true[-1])


def precision_recall(
    scores: Floats, positive: Array, weights: Floats | None
) -> tuple[Floats, Floats] | None:
    """At each threshold that some weight passes, or None if there is no positive row."""
    _, false, true = passing(scores, positive, weights)
    false, true = false[false + true > 0], true[false + true > 0]
    return (true / (false + true), true / true[-1]) if true[-1] else None


def average_precision(scores: Floats, positive: Array, weights: Floats | None) -> float:
    """The mean, over the positive rows, of the precision at the threshold that lets each in."""
    points = precision_recall(scores, positive, weights)
    return np.nan if points is None else float(points[0] @ np.diff(points[1], prepend=0))


def area(scores: Floats, positive: Array, weights: Floats | None) -> float:
    """The chance that a positive row outscores a negative one, a tie counting half."""
    rates = curve(scores, positive, weights)
    if rates is None:
        return np.nan
    false, true = rates
    return float((np.diff(false) * (true[1:] + true[:-1])).sum() / 2)
