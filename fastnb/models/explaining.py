"""Why a model answers as it does."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastnb.display import aligned, shown
from fastnb.engine.inputs.matrices import NoRows
from fastnb.engine.scoring.evidence import Evidence
from fastnb.kernels.score.answer import Output
from fastnb.models.predicting import Predicting
from fastnb.parameters import is_integer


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


class Explaining(Predicting):
    def explain(self, X: Any, top: int = 10) -> list[Explanation]:
        """For each row, the `top` features that most set its label apart from the runner-up."""
        _require_count("top", top)
        scorer = self._scorer()
        try:
            rows = self._checked_rows(scorer, X)
        except NoRows as empty:
            self._accept_no_rows(empty)
            return []
        logs = self._answer(scorer, rows, Output.LOG_PROBABILITIES)
        witnesses = self._witnesses(scorer, rows)
        labels = scorer.classes.tolist()
        if len(labels) == 1:
            return [Explanation(labels[0], None, 0.0, 0.0, [], 0.0) for _ in logs]
        explanations = []
        for row, row_logs in enumerate(logs):
            pair = np.argsort(-row_logs, kind="stable")[:2]
            log_odds = float(row_logs[pair[0]] - row_logs[pair[1]])
            evidence = [witness(row, pair) for witness in witnesses]
            listed = _largest(evidence, top, scorer.temperature, np.isinf(log_odds))
            start = scorer.start
            if listed is None:  # the prior decided, even in a model that otherwise adds none
                start, listed = scorer.log_prior, []
            prior = float(start[pair[0]] - start[pair[1]]) / scorer.temperature
            explained = prior + sum(value for _, value in listed)
            rest = 0.0 if explained == log_odds else log_odds - explained
            rivals = labels[pair[0]], labels[pair[1]]
            explanations.append(Explanation(*rivals, log_odds, prior, listed, rest))
        return explanations

    def top_features(self, n: int = 10) -> dict[Any, list[tuple[Any, float]]]:
        """For each class, the `n` features that most set it apart from all other classes.

        A value is log P(feature | class) - log P(feature | other classes), for a feature that the
        class has had. For a numeric column it is that ratio's average over the class.
        """
        _require_count("n", n)
        state, tops = self._fitted_state(), {}
        with state.lock:
            statistics, block = state.statistics, state.statistics.block
            names = self._names(statistics.header.names, block.n_columns)
            contrasts = block.contrasts(
                self._settings(state).block, statistics.class_weights, names
            )
            for row, label in enumerate(statistics.classes.tolist()):
                found = []
                for contrast in contrasts:
                    features, ratios, counts = contrast.of_class(row)
                    best = np.lexsort((-counts, -ratios))[:n]
                    found += [(contrast.name(int(features[i])), float(ratios[i])) for i in best]
                tops[label] = sorted(found, key=lambda pair: -pair[1])[:n]
        return tops


def _require_count(name: str, value: Any) -> None:
    if not is_integer(value) or value < 0:
        raise ValueError(f"{name} must be an integer, 0 or more, not {value!r}.")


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
