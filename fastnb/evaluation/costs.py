"""Finds the costs that meet a demand, or that make the most of a measure."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fastnb import parameters
from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.runtime.warn import warn
from fastnb.evaluation import roc
from fastnb.evaluation.measures import margins_of, ratio

REACH = 690.0  # the largest log of a cost, within which float64 holds it and its inverse
POWERS = (0, 0.25, 0.5, 0.75, 1, 1.25, 1.5)
SHIFTS = sorted(np.linspace(-3, 3, 31), key=abs)[1:]  # the smallest of equal ones wins
MOST_SHIFTED = 32  # classes

Measure = Callable[[Floats], float]  # of `margins_of`


def cost_for(
    logs: Floats, code: int, truth: Array, weights: Floats | None, demands: dict[str, Any]
) -> float:
    """The cost of class `code`, with the others' at 1. `logs` are log probabilities."""
    demand, wanted = _the_demand(demands)
    with np.errstate(invalid="ignore"):
        leads = logs[:, code] - np.delete(logs, code, axis=1).max(axis=1, initial=-np.inf)
    # Rounding in another pass over the same rows must not part what is taken for a tie here.
    leads = np.nan_to_num(leads, nan=-REACH).clip(-REACH, REACH).round(8)
    levels, false, true = roc.passing(leads, truth == code, weights)
    if not (true[-1] and false[-1]):
        raise ValueError("The report must have rows of this label, and rows of another.")
    # Choice i gives the label to the rows of the first i levels.
    false, true = np.append(0, false), np.append(0, true)
    above, below = np.append(levels[0] + 2, levels), np.append(levels, levels[-1] - 2)
    thresholds = (above + below) / 2
    rates = {"precision": ratio(true, true + false), "recall": true / true[-1]}
    rates["false_positive_rate"] = false / false[-1]
    sign = -1 if demand == "false_positive_rate" else 1
    reached = np.where(abs(thresholds) < REACH, sign * rates[demand], -np.inf)
    choices = np.flatnonzero(reached >= sign * wanted - 1e-12)
    if not len(choices):
        raise ValueError(
            f"No cost gives a {demand.replace('_', ' ')} of {wanted:g} on these rows: the best is "
            f"{sign * reached.max():.4g}. Ask for less, or tune the model (--tune)."
        )
    gain, then = (rates["precision"], true) if demand == "recall" else (true, -false)
    best = choices[np.lexsort((then[choices], gain[choices]))[-1]]
    if not true[best]:
        warn("That demand is met only by never giving the label to a row that has it.")
    return float(np.exp(-thresholds[best]))


def _the_demand(demands: dict[str, Any]) -> tuple[str, float]:
    given = {name: parameters.plain(value) for name, value in demands.items() if value is not None}
    if len(given) != 1:
        raise ValueError("Give exactly one of precision, recall and false_positive_rate.")
    ((name, value),) = given.items()
    if not (parameters.is_number(value) and 0 <= value <= 1):
        raise ValueError(f"{name} must be a number from 0 to 1, not {value!r}.")
    return name, float(value)


def against_size(
    logs: Floats, truth: Array, weights: Floats | None, measure: Measure
) -> tuple[Floats, float]:
    """Log costs that are a power of each class's rarity, and what they measure.

    With honest probabilities, the power 1 gives the best balanced accuracy. One number can't
    overfit, however many classes there are.
    """
    sizes = np.bincount(truth, weights, logs.shape[1])
    rarity = np.log(sizes.max() / np.where(sizes > 0, sizes, sizes.max()))
    answers = ((logs + power * rarity).argmax(axis=1) for power in POWERS)
    tried = [measure(margins_of(truth, given, weights, len(sizes))) for given in answers]
    best = int(np.argmax(np.round(tried, 12)))
    return POWERS[best] * rarity, tried[best]


def fit_costs(logs: Floats, truth: Array, weights: Floats | None, measure: Measure) -> Floats:
    """From `against_size`, each cost moves in turn, if that helps both halves of the rows."""
    leanings, _ = against_size(logs, truth, weights, measure)
    n_classes, by_class = logs.shape[1], np.argsort(truth, kind="stable")
    halves = [
        (rows, truth[rows], None if weights is None else weights[rows])
        for rows in (by_class[::2], by_class[1::2])
    ]
    for code in range(n_classes if n_classes <= MOST_SHIFTED and len(truth) > 1 else 0):
        others = logs + leanings
        moved, others[:, code] = others[:, code].copy(), -np.inf
        rivals, bars = others.argmax(axis=1), others.max(axis=1)
        answers = (np.where(moved + shift > bars, code, rivals) for shift in (0, *SHIFTS))
        margins = np.array(
            [[margins_of(t, each[rows], w, n_classes) for rows, t, w in halves] for each in answers]
        )
        scores = np.array([[*map(measure, pair), measure(pair.sum(axis=0))] for pair in margins])
        gains = (scores - scores[0]).round(12)
        leanings[code] += (0, *SHIFTS)[np.argmax(np.where((gains > 0).all(axis=1), gains[:, 2], 0))]
    return np.exp(leanings - leanings.min())
