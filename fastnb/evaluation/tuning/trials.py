"""Measures and ranks candidate models on held-out folds."""

from typing import Any

import numpy as np
import scipy

from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.evaluation import measures
from fastnb.evaluation.costs import against_size
from fastnb.evaluation.folds.held_out import Folds
from fastnb.evaluation.report import EPSILON
from fastnb.evaluation.tuning.temperature import fit_temperature, sample_of

WITH_COSTS = {"balanced_accuracy": measures.balanced_accuracy, "macro_f1": measures.macro_f1}
SCORINGS = ("accuracy", "log_loss", *WITH_COSTS)
MOST_KEPT = 1 << 25  # scores of all the candidates together; past that, of a sample of the rows

Measures = dict[str, float]


class Sample:
    """Gathers candidates' `scores`, fold by fold, for at most `most` of the rows."""

    def __init__(self, shape: tuple[int, ...], weights: Floats | None, most: int) -> None:
        """`shape` is that of all the scores: (n_candidates, n_rows, n_classes)."""
        self.rows = sample_of(shape[1], weights, most)
        self.weights = np.ones(len(self.rows)) if weights is None else weights[self.rows]
        self.scores = np.empty((shape[0], len(self.rows), shape[2]))
        self._places = np.full(shape[1], -1)
        self._places[self.rows] = np.arange(len(self.rows))

    def put(self, candidate: int, rows: Array, scores: Floats) -> None:
        places = self._places[rows]
        self.scores[candidate, places[places >= 0]] = scores[places >= 0]


def measure(models: list[Any], folds: Folds, scoring: str) -> list[Measures]:
    """Each one's accuracy and log-loss and, for another `scoring`, what it reaches at its best."""
    _, codes, weights, class_weights = folds.labels
    shares = (np.ones(len(codes)) if weights is None else weights) / class_weights.sum()
    most = MOST_KEPT // (len(models) * folds.n_classes) if scoring != "accuracy" else 1
    sample = Sample((len(models), len(codes), folds.n_classes), weights, most)
    sums = np.zeros((len(models), 2))
    for i, (rows, logs, _, predicted) in folds.answers(models):
        is_right = (logs.argmax(axis=1) if predicted is None else predicted) == codes[rows]
        sums[i] += [(shares[rows] * each).sum() for each in (is_right, _losses(logs, codes[rows]))]
        sample.put(i, rows, logs)
    found = [{"accuracy": accuracy, "log_loss": loss} for accuracy, loss in sums.tolist()]
    for measured, logs in zip(found, sample.scores, strict=True) if scoring != "accuracy" else ():
        truth = codes[sample.rows], sample.weights
        measured |= _at_its_best(tempered(logs, *truth), *truth, scoring)
    return found


def tempered(logs: Floats, truth: Array, weights: Floats) -> Floats:
    """At the temperature that suits them."""
    return scipy.special.log_softmax(logs / fit_temperature(logs, truth, weights), axis=1)


def _losses(logs: Floats, truth: Array) -> Floats:
    return -logs[np.arange(len(truth)), truth].clip(np.log(EPSILON))


def _at_its_best(logs: Floats, truth: Array, weights: Floats, scoring: str) -> Measures:
    """The log-loss, and what the best costs reach if the scoring has them."""
    found = {"log_loss": float(np.average(_losses(logs, truth), weights=weights))}
    if scoring in WITH_COSTS:
        found[scoring] = against_size(logs, truth, weights, WITH_COSTS[scoring])[1]
    return found


def surely_best(
    logs: Floats, truth: Array, weights: Floats, scoring: str
) -> tuple[int, list[Measures]]:
    """Among ever more complex models' held-out logs, and each one's measures.

    One replaces a simpler one if its log-loss is lower by a standard error and it scores no worse,
    or if it is right more often by two.
    """
    losses, are_right = [_losses(each, truth) for each in logs], logs.argmax(axis=2) == truth
    best, found = 0, [_at_its_best(each, truth, weights, scoring) for each in logs]
    for measured, is_right in zip(found, are_right, strict=True):
        measured["accuracy"] = float(np.average(is_right, weights=weights))

    def errors(gains: Floats) -> float:
        return weights @ gains / (np.linalg.norm(weights * gains) + 1e-9)

    for i in range(1, len(logs)):
        is_no_worse = scoring == "log_loss" or found[i][scoring] >= found[best][scoring] - 1e-12
        is_more_right = scoring == "accuracy" and errors(1.0 * are_right[i] - are_right[best]) > 2
        if is_more_right or (is_no_worse and errors(losses[best] - losses[i]) > 1):
            best = i
    return best, found
