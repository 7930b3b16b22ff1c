"""Measures and ranks candidate models on held-out folds."""

from typing import Any

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats, log
from fastnb.evaluation import measures
from fastnb.evaluation.costs import against_size
from fastnb.evaluation.folds.held_out import Folds
from fastnb.evaluation.report import EPSILON, Report
from fastnb.evaluation.softmax import softmax
from fastnb.evaluation.tuning.temperature import fit_temperature, sample_of
from fastnb.kernels.score import Output

WITH_COSTS = {"balanced_accuracy": measures.balanced_accuracy, "macro_f1": measures.macro_f1}
SCORINGS = ("accuracy", "log_loss", *WITH_COSTS)
MOST_KEPT = 1 << 25  # scores of all the candidates together; past that, of a sample of the rows

Measures = dict[str, float]


def measure(models: list[Any], folds: Folds, scoring: str) -> list[Measures]:
    """Each one's accuracy and log-loss and, for another `scoring`, what it reaches at its best."""
    classes, codes, weights, class_weights = folds.labels
    sums, keeps = np.zeros((len(models), 2)), scoring != "accuracy"
    sample = sample_of(codes, weights, MOST_KEPT // (len(models) * len(classes)) if keeps else 1)
    places = np.full(len(codes), -1)
    places[sample] = np.arange(len(sample))
    kept = np.zeros((len(models), len(sample), len(classes)) if keeps else 0)
    for i, answers in folds.answers(models, lambda _: keeps):
        rows, _, counts, probabilities, logs, predicted = answers.widened(len(classes))
        own = None if weights is None else weights[rows]
        if share := (len(rows) if own is None else own.sum()) / class_weights.sum():
            report = Report(
                classes,
                codes[rows],
                probabilities,
                predicted=predicted,
                weights=own,
                class_counts=np.atleast_2d(counts),
            )
            sums[i] += share * np.array([report.accuracy, report.log_loss])
        if keeps:
            is_kept = places[rows] >= 0
            kept[i, places[rows][is_kept]] = (log(probabilities) if logs is None else logs)[is_kept]
    found = [{"accuracy": accuracy, "log_loss": loss} for accuracy, loss in sums.tolist()]
    for own_measures, scores in zip(found, kept, strict=False):
        own = None if weights is None else weights[sample]
        own_measures |= at_its_best(scores, codes[sample], own, scoring)
    return found


def at_its_best(logs: Floats, truth: Array, weights: Floats | None, scoring: str) -> Measures:
    """With a temperature, and with costs if the scoring has them."""
    logs = softmax(logs, Output.LOG_PROBABILITIES, fit_temperature(logs, truth, weights), 1)
    losses = -logs[np.arange(len(truth)), truth].clip(np.log(EPSILON))
    found = {"log_loss": float(np.average(losses, weights=weights))}
    if scoring in WITH_COSTS:
        found[scoring] = against_size(logs, truth, weights, WITH_COSTS[scoring])[1]
    return found


def rank(found: list[Measures], scoring: str) -> list[int]:
    """The candidates' positions, best first."""

    def badness(i: int) -> tuple[float, float]:
        gain = 0.0 if scoring == "log_loss" else round(found[i][scoring], 12)
        return -gain, round(found[i]["log_loss"], 9)

    return sorted(range(len(found)), key=badness)


def surely_best(logs: Floats, truth: Array, weights: Floats, scoring: str) -> tuple[int, Measures]:
    """Among ever more complex models' held-out logs, and its gains over the first.

    One replaces a simpler one if its log-loss is lower by a standard error and it scores no worse,
    or if it is right more often by two.
    """
    losses = -logs[:, np.arange(len(truth)), truth].clip(np.log(EPSILON))
    are_right, found, best = logs.argmax(axis=2) == truth, [], 0
    for own, loss, is_right in zip(logs, losses, are_right, strict=True):
        found.append({"accuracy": np.average(is_right, weights=weights)})
        found[-1]["log_loss"] = np.average(loss, weights=weights)
        if scoring in WITH_COSTS:
            found[-1][scoring] = against_size(own, truth, weights, WITH_COSTS[scoring])[1]

    def errors(gains: Floats) -> float:
        return weights @ gains / (np.linalg.norm(weights * gains) + 1e-9)

    for i in range(1, len(logs)):
        is_no_worse = scoring == "log_loss" or found[i][scoring] >= found[best][scoring] - 1e-12
        is_more_right = scoring == "accuracy" and errors(1.0 * are_right[i] - are_right[best]) > 2
        if is_more_right or (is_no_worse and errors(losses[best] - losses[i]) > 1):
            best = i
    gains = {name: float(value - found[0][name]) for name, value in found[best].items()}
    return best, gains | {"own log_loss": float(found[best]["log_loss"])}
