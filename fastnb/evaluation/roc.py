"""What one class wins and loses at each threshold: its curves, and the cost that meets a demand."""

from typing import Any

import numpy as np

from fastnb import parameters
from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.evaluation.measures import ratio

REACH = 690.0  # the largest log of a cost, within which float64 holds it and its inverse

Curve = tuple[Floats, Floats]  # across, and up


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


@np.errstate(over="ignore", invalid="ignore")
def passing(scores: Floats, positive: Array, weights: Floats | None) -> tuple[Floats, ...]:
    """Falling thresholds round the scores, and the negative and positive weight above each."""
    order = np.argsort(scores)[::-1]
    ranked = scores[order]
    # Rows of equal score cross the threshold together.
    ends = np.append(np.flatnonzero(ranked[1:] != ranked[:-1]), len(order) - 1)
    levels = np.concatenate([ranked[:1] + 2, ranked[ends], ranked[-1:] - 2])
    sides = (side if weights is None else side * weights for side in (~positive, positive))
    false, true = (np.append(0, side[order].cumsum()[ends]) for side in sides)
    return (levels[:-1] + levels[1:]) / 2, false, true


@np.errstate(invalid="ignore")
def rates(false: Floats, true: Floats) -> Curve:
    """The false and true positive rates at each threshold: NaN for a side without rows."""
    return false / false[-1], true / true[-1]


@np.errstate(invalid="ignore")
def precisions(false: Floats, true: Floats) -> Curve:
    """The recall, from 0, and the precision. Recall is NaN if there is no positive row."""
    false, true = false[false + true > 0], true[false + true > 0]
    precision = true / (false + true)
    return np.append(0, true / true[-1]), np.append(precision[0], precision)


def cost_for(
    logs: Floats, code: int, truth: Array, weights: Floats | None, demands: dict[str, Any]
) -> float:
    """The cost of class `code`, with the others' at 1. `logs` are log probabilities."""
    given = {name: parameters.plain(value) for name, value in demands.items() if value is not None}
    if len(given) != 1:
        raise ValueError("Give exactly one of precision, recall and false_positive_rate.")
    ((demand, wanted),) = given.items()
    if not (parameters.is_number(wanted) and 0 <= wanted <= 1):
        raise ValueError(f"{demand} must be a number from 0 to 1, not {wanted!r}.")
    wanted = float(wanted)
    with np.errstate(invalid="ignore"):
        leads = logs[:, code] - np.delete(logs, code, axis=1).max(axis=1, initial=-np.inf)
    # Rounding in another pass over the same rows must not part what is taken for a tie here.
    leads = np.nan_to_num(leads, nan=-REACH).clip(-REACH, REACH).round(8)
    thresholds, false, true = passing(leads, truth == code, weights)
    if not (true[-1] and false[-1]):
        raise ValueError("The report must have rows of this label, and rows of another.")
    shares = {"precision": ratio(true, true + false), "recall": true / true[-1]}
    shares["false_positive_rate"] = false / false[-1]
    sign = -1 if demand == "false_positive_rate" else 1
    reached = np.where(abs(thresholds) < REACH, sign * shares[demand], -np.inf)
    choices = np.flatnonzero(reached >= sign * wanted - 1e-12)
    if not len(choices):
        raise ValueError(
            f"No cost gives a {demand.replace('_', ' ')} of {wanted:g} on these rows: the best is "
            f"{sign * reached.max():.4g}. Ask for less, or tune the model (--tune)."
        )
    gain, then = (shares["precision"], true) if demand == "recall" else (true, -false)
    best = choices[np.lexsort((then[choices], gain[choices]))[-1]]
    if not true[best]:
        raise ValueError("That demand is met only by never giving the label to a row that has it.")
    return float(np.exp(-thresholds[best]))
