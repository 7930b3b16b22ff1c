"""Why a model answers as it does."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fastnb.display import aligned, shown
from fastnb.engine.scoring.evidence import Evidence, leading_evidence_of
from fastnb.engine.scoring.scorer import Scorer
from fastnb.engine.statistics.learnt import Statistics
from fastnb.engine.weights.encoder import Names
from fastnb.kernels.score.answer import Output
from fastnb.models.answering import answer
from fastnb.models.inputs import MatrixInput
from fastnb.models.settings import Settings


@dataclass(frozen=True, repr=False)
class Explanation:
    """Why a row got `label` rather than `rival`: prior + contributions + rest = log_odds.

    `contributions` are (feature, value) pairs, largest size first; a positive value speaks for
    `label`. `rest` is all that isn't listed. A model of one class has no rival, and log odds of 0.
    """

    label: Any
    rival: Any
    log_odds: float
    prior: float
    contributions: list[tuple[Any, float]]
    rest: float

    def __repr__(self) -> str:
        terms = [("(prior)", self.prior), *self.contributions, ("(the rest)", self.rest)]
        against = "" if self.rival is None else f" rather than {shown(self.rival)}"
        table = aligned([[f"  {shown(name)}", f"{value:+z.3f}"] for name, value in terms])
        return f"{shown(self.label)}{against}: log odds {self.log_odds:.3f}\n{table}"


def explain(form: MatrixInput, scorer: Scorer, X: Any, top: int) -> list[Explanation]:
    weights, rows = scorer.weights, form.rows(X, scorer)
    logs, labels = answer(form, scorer, rows, Output.LOG_PROBABILITIES), weights.classes.tolist()
    if len(labels) == 1:
        return [Explanation(labels[0], None, 0.0, 0.0, [], 0.0) for _ in logs]
    terms = form.each_term(rows, scorer, partial(leading_evidence_of, scorer, top))
    explanations = []
    for row, row_logs in enumerate(logs):
        pair = np.argsort(-row_logs, kind="stable")[:2]
        log_odds = float(row_logs[pair[0]] - row_logs[pair[1]])
        evidence = [of_term(row, pair) for of_term in terms]
        listed = _largest(evidence, top, weights.temperature, np.isinf(log_odds))
        start = weights.start
        if listed is None:  # the prior decided, even in a model that otherwise adds none
            start, listed = weights.log_prior, []
        prior = float(start[pair[0]] - start[pair[1]]) / weights.temperature
        explained = prior + sum(value for _, value in listed)
        rest = 0.0 if explained == log_odds else log_odds - explained
        rivals = labels[pair[0]], labels[pair[1]]
        explanations.append(Explanation(*rivals, log_odds, prior, listed, rest))
    return explanations


def top_features(
    statistics: Statistics, settings: Settings, names: Names, n: int
) -> dict[Any, list[tuple[Any, float]]]:
    """From the statistics, since "all other classes" is a sum of counts that no weights hold."""
    contrasts = statistics.likelihood.contrasts(
        settings.likelihood, statistics.class_weights, names
    )
    tops = {}
    for row, label in enumerate(statistics.classes.tolist()):
        found = []
        for contrast in contrasts:
            features, ratios, counts = contrast.of_class(row)
            best = np.lexsort((-counts, -ratios))[:n]
            found += [(contrast.name(int(features[i])), float(ratios[i])) for i in best]
        tops[label] = sorted(found, key=lambda pair: -pair[1])[:n]
    return tops


def _largest(
    evidence: list[Evidence], top: int, temperature: float, is_certain: bool
) -> list[tuple[Any, float]] | None:
    """None if the features rule out both classes."""
    found: list[tuple[Any, float]] = []
    for scores, name in evidence:
        with np.errstate(invalid="ignore"):
            values = (scores[:, 0] - scores[:, 1]) / temperature
        if not (np.isfinite(values) | (is_certain & (values > 0))).all():
            return None
        best = np.argsort(-abs(values), kind="stable")[:top]
        found += [(name(int(i)), float(values[i])) for i in best if values[i]]
    return sorted(found, key=lambda pair: -abs(pair[1]))[:top]
