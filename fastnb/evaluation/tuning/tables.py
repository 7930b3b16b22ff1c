"""Chooses a mixed table's text options, column weights and pairs.

Each term's held-out scores are taken once, for a sample of the rows. Factors and pairs are then
chosen without one fold at a time, and kept only if they do better on that fold.
"""

from typing import Any

import numpy as np
import scipy

from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.scoring.scorer import Scorer
from fastnb.evaluation.folds.held_out import CountedFolds
from fastnb.evaluation.tuning import trials
from fastnb.evaluation.tuning.factors import COLUMN, PAIR, bounded, fit_factors, margins_of
from fastnb.evaluation.tuning.grids import try_words
from fastnb.evaluation.tuning.pairing import Pairing
from fastnb.evaluation.tuning.search import Parameters, Search, is_default, show_progress
from fastnb.evaluation.tuning.temperature import sample_of
from fastnb.kernels.score import Output
from fastnb.mixed.kinds import NUMERIC_KINDS
from fastnb.mixed.layout import UNPAIRED, Layout
from fastnb.models.text import TextNB

MOST_SCORES = 1 << 23  # rows by terms by classes
MOST_ROWS, ENOUGH_JUDGED = 50_000, 10_000
LEAST_ROWS = 20
MOST_FOLDS, MOST_PAIRS = 10, 100
LEAST_FACTOR = 0.01  # of a pair that is kept


class Terms:
    """The held-out scores of a sample of the rows, and the factors that suit some of those."""

    def __init__(self, scores: Floats, truth: Array, weights: Floats, keys: list[Any]) -> None:
        self.weights = weights * (scores[0, np.arange(len(truth)), truth] > -np.inf)
        self.scores, self.truth, self.keys = bounded(scores), truth, keys
        self.margins = margins_of(self.scores, truth)
        self.means = np.array([1.0, *(PAIR if isinstance(k, tuple) else COLUMN for k in keys)])
        self.factors, self.loss = fit_factors(self.margins, self.weights, self.means)

    def fitted(
        self, is_used: Any, pairing: Pairing | None
    ) -> list[tuple[dict[Any, float], float, Floats]]:
        """From the rows that are used: without new pairs, and with them.

        Each is the terms' factors, the prior's, and every row's log probabilities.
        """
        weights = self.weights * is_used
        factors, _ = fit_factors(self.margins, weights, self.means, self.factors)
        found = [self._result(self.keys, factors, self.scores)]
        most = min(2 * len(self.keys), MOST_PAIRS)
        if pairing and (pairs := pairing.best(np.exp(found[0][2]), weights, most)):
            more = np.array([pairing.scores(pair, weights) for pair in pairs])
            margins = np.concatenate([self.margins, margins_of(more, self.truth)])
            means, start = (np.append(old, [PAIR] * len(pairs)) for old in (self.means, factors))
            factors, _ = fit_factors(margins, weights, means, start)
            found.append(self._result(self.keys + pairs, factors, self.scores, more))
        return [found[0], found[-1]]

    def _result(self, keys: list[Any], factors: Floats, *parts: Floats) -> Any:
        sums = sum(map(np.tensordot, np.split(factors, [len(parts[0])]), parts, (1, 1)))
        logs = scipy.special.log_softmax(sums, axis=1)
        return dict(zip(keys, factors[1:].tolist(), strict=True)), float(factors[0]), logs


def try_weights(
    search: Search, layout: Layout, plain_logs: Floats
) -> tuple[float, Floats, Array] | None:
    """If they beat the best plain model, whose held-out logs are given, they head the record.

    With them come their temperature, and their log probabilities for some rows, and those rows.
    """
    folds, model = search.folds, search.model
    classes, codes, all_weights, _ = folds.labels
    n_scores = len(classes) * (len(layout.terms()) + min(2 * len(layout.used()), MOST_PAIRS))
    rows = sample_of(len(codes), all_weights, min(MOST_ROWS, MOST_SCORES // n_scores))
    if len(rows) < LEAST_ROWS or len(classes) < 2:
        return None
    if folds.n_folds > MOST_FOLDS:
        folds = CountedFolds(model, folds.X, folds.y, folds.numbers % 5, None, all_weights)
    truth, weights = codes[rows], np.ones(len(rows)) if all_weights is None else all_weights[rows]
    weights = weights / weights.mean()
    changes, terms = _best_terms(search, folds, layout, rows, weights)
    pairing = None
    if search.may_choose("pairs"):
        pairing = Pairing(_pairable(folds.X, layout, terms), rows, folds.labels, weights)

    judged, logs = np.zeros(len(rows), bool), np.zeros((3, len(rows), len(classes)))
    logs[0] = trials.tempered(plain_logs[rows], truth, weights)
    for number in range(folds.n_folds):
        is_held = folds.numbers[rows] == number
        if judged.sum() < ENOUGH_JUDGED and is_held.any():
            show_progress(f"column weights and pairs (fold {number + 1})")
            for i, (_, _, fitted) in enumerate(terms.fitted(~is_held, pairing), 1):
                logs[i, is_held] = fitted[is_held]
            judged |= is_held
    best, found = trials.surely_best(
        logs[:, judged], truth[judged], weights[judged], search.scoring
    )
    if not best:
        return None
    factors, prior, fitted = terms.fitted(True, pairing if best == 2 else None)[1]
    pairs = [k for k in list(factors)[len(terms.keys) :] if factors[k] >= LEAST_FACTOR]
    changes["column_weights"] = {k: round(factors[k] / prior, 4) for k in terms.keys + pairs}
    changes |= {"pairs": pairs} if pairs else {}
    before, gained = search.record[0], found[best]
    measures = {name: before[name] + gained[name] - found[0][name] for name in sorted(gained)}
    search.record.insert(0, {"parameters": changes, **measures, "log_loss": gained["log_loss"]})
    return float(f"{1 / prior:.4g}"), fitted, rows


def _best_terms(
    search: Search, folds: CountedFolds, layout: Layout, rows: Array, weights: Floats
) -> tuple[Parameters, Terms]:
    """The kind of number that does best alone is often not the best once it is weighted."""
    texts, best = _text_columns(search, folds, layout), None
    named = search.model._named_kinds(list(layout.kinds))
    has_numbers = any(layout.kinds[key] in NUMERIC_KINDS for key in layout.kinds.keys() - named)
    starts = [search.best(numeric=kind) if has_numbers else search.best() for kind in NUMERIC_KINDS]
    for number, start in enumerate(starts):
        if start not in starts[:number]:
            show_progress("column weights")
            scores = _term_scores(search.candidate(start | texts), folds, rows, len(layout.terms()))
            terms = Terms(scores, folds.labels.codes[rows], weights, layout.terms())
            if best is None or terms.loss < best[1].loss:
                best = start | texts, terms
    assert best is not None
    return best


def _term_scores(model: Any, folds: CountedFolds, rows: Array, n_terms: int) -> Floats:
    """(1 + n_terms, len(rows), n_classes): the log prior and each term, of the other folds' model.

    A class that a fold's model lacks has a prior of -inf.
    """
    scores = np.zeros((1 + n_terms, len(rows), folds.n_classes))
    scores[0] = -np.inf
    for number, scorer in folds.scorers(model):
        if len(places := np.flatnonzero(folds.numbers[rows] == number)):
            weights = scorer.weights._replace(start=np.zeros(len(scorer.weights.classes)))
            cells = np.ix_(places, weights.classes)
            scores[0][cells] = weights.log_prior
            for i, matrix in enumerate(model._encode(folds.X.take(rows[places]), scorer)):
                alone = Scorer(weights._replace(terms=[weights.terms[i]]), scorer.owner, 1)
                scores[1 + i][cells] = alone.score([matrix], Output.JOINT)[0]
    return scores


def _text_columns(search: Search, folds: CountedFolds, layout: Layout) -> Parameters:
    """Each column of text is tuned alone. Options that its own TextNB sets are kept."""
    model, weights = search.model, folds.labels.weights
    named, chosen = model._named_kinds(list(layout.kinds)), {}
    for position, key in enumerate(layout.kinds):
        if layout.kinds[key] == "text" and key not in layout.unsettled:
            text, fixed = named.get(key, "text"), set(search.fixed)
            if isinstance(text, str):
                text = TextNB(alpha=model.alpha, unseen=model.unseen, n_jobs=model.n_jobs)
            else:
                fixed |= {name for name in text.get_params() if not is_default(text, name)}
            documents = folds.X.column(position).corpus
            alone = CountedFolds(text, documents, folds.y, folds.numbers, None, weights)
            try_words(words := Search(text, alone, search.scoring, fixed))
            chosen[key] = text._clone(**words.best())
    return {"columns": named | chosen} if chosen else {}


def _pairable(frame: Any, layout: Layout, terms: Terms) -> dict[Any, Any]:
    strengths = terms.factors[1:] * terms.margins[1:].std(axis=(1, 2))
    positions = {key: position for position, key in enumerate(layout.kinds)}
    keys = [terms.keys[i] for i in np.argsort(-strengths, kind="stable")]
    return {
        key: (frame.column(positions[key]), layout.kinds[key] == "categorical")
        for key in keys
        if layout.kinds[key] not in UNPAIRED and key not in layout.unsettled
    }
