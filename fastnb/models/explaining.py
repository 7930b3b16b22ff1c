"""Why a model answers as it does."""

import math
from functools import partial
from typing import Any

import numpy as np

from fastnb.engine.runtime.arrays import Floats
from fastnb.engine.scoring.evidence import SILENT, Evidence, leading_evidence_of
from fastnb.engine.scoring.scorer import Scorer
from fastnb.engine.statistics.learnt import Statistics
from fastnb.engine.weights.encoder import Names
from fastnb.kernels.score import Output
from fastnb.models.answering import answer
from fastnb.models.explanation import Explanation as Explanation  # released pickles name it here
from fastnb.models.settings import Settings

# A top feature must have been seen once more for each so many rows, up to a limit.
ROWS_A_SIGHTING, ENOUGH_SIGHTINGS = 100, 5


def explain(model: Any, scorer: Scorer, X: Any, top: int) -> list[Explanation]:
    weights, rows = scorer.weights, model._read(X, scorer)
    logs, labels = answer(model, scorer, rows, Output.LOG_PROBABILITIES), weights.classes.tolist()
    if len(labels) == 1:
        return [Explanation(labels[0], None, 0.0, 0.0, [], 0.0) for _ in logs]
    terms = model._each_term(rows, scorer, partial(leading_evidence_of, scorer, top))
    decision, temperature = weights.decision, weights.temperature
    leanings, decided = decision.leanings(len(labels), 1.0), None
    if not decision.is_plain:  # the kernel's own answers, so that rounding can't part the two
        decided = answer(model, scorer, rows, Output.LABELS).tolist()
    places, explanations = {label: at for at, label in enumerate(labels)}, []
    for row, row_logs in enumerate(logs):
        pair = np.argsort(-(row_logs + leanings), kind="stable")[:2]
        is_declined = decided is not None and decided[row] not in places
        if decided is not None and decision.tree:
            is_declined = decided[row] != labels[pair[0]]
        elif decided is not None and places.get(decided[row]) == pair[1]:
            pair = pair[::-1].copy()
        log_odds = float(row_logs[pair[0]] - row_logs[pair[1]])
        evidence = [of_term(row, pair) for of_term in terms]
        with np.errstate(invalid="ignore"):
            gaps = [term.scores[:, 0] - term.scores[:, 1] for term in evidence]
        values = [np.where(abs(gap) <= SILENT, 0, gap) / temperature for gap in gaps]
        start, is_certain = weights.start, np.isinf(log_odds)
        if (blank := weights.blank) is not None:  # a row that says nothing gets no offsets
            of_blank = (float(blank[pair[0]]) - float(blank[pair[1]])) / temperature
            start = blank if math.isclose(log_odds, of_blank, abs_tol=10 * SILENT) else start
        if not all((np.isfinite(part) | (is_certain & (part > 0))).all() for part in values):
            # Both are ruled out. The prior decided, even in a model that otherwise adds none.
            start, evidence, values = weights.log_prior, [], []
        listed, cells = _largest(evidence, values, top)
        prior = float(start[pair[0]] - start[pair[1]]) / temperature
        explained = prior + sum(value for _, value in listed)
        chosen, rival = labels[pair[0]], labels[pair[1]]
        explanation = Explanation(
            *(decided[row] if decided and is_declined else chosen, rival, log_odds, prior, listed),
            rest=0.0 if explained == log_odds else log_odds - explained,
            cells=cells,
            log_cost_ratio=float(leanings[pair[0]] - leanings[pair[1]]),
            declined=chosen if is_declined else None,
        )
        each = zip(evidence, values, strict=True)
        if passages := [(term.passage, part) for term, part in each if term.passage and len(part)]:
            vars(explanation)["_passages"] = passages
        explanations.append(explanation)
    return explanations


def top_features(
    statistics: Statistics, settings: Settings, names: Names, n: int
) -> dict[Any, list[tuple[Any, float]]]:
    """From the statistics, since "all other classes" is a sum of counts that no weights hold."""
    tops, sizes = {}, statistics.class_weights
    contrasts = statistics.likelihood.contrasts(settings.likelihood, sizes, names)
    enough = min(1 + sizes.sum() // ROWS_A_SIGHTING, ENOUGH_SIGHTINGS)
    for row, label in enumerate(statistics.classes.tolist()):
        found = []
        least = min(enough, sizes[row])
        for contrast in contrasts:
            features, ratios, counts = contrast.of_class(row)
            best = np.lexsort((-counts, -ratios))
            if (seen := contrast.times_seen) is not None:
                best = best[seen[features[best]] >= least]
            best = best[:n]
            found += [(contrast.name(int(features[i])), float(ratios[i])) for i in best]
        tops[label] = sorted(found, key=lambda pair: -pair[1])[:n]
    return tops


def _largest(
    evidence: list[Evidence], values: list[Floats], top: int
) -> tuple[list[tuple[Any, float]], dict[Any, Any]]:
    """The features with the largest values, and the row's cells for those that are columns."""
    found = [
        (term, int(i), float(sizes[i]))
        for term, sizes in zip(evidence, values, strict=True)
        for i in np.argsort(-abs(sizes), kind="stable")[:top]
        if sizes[i]
    ]
    # Columns that tie keep their order, whatever the processor does to the last digits.
    found = sorted(found, key=lambda feature: -abs(float(f"{feature[2]:.12g}")))[:top]
    cells = {term.name(i): term.cell(i) for term, i, _ in found if term.cell}
    return [(term.name(i), value) for term, i, value in found], cells
