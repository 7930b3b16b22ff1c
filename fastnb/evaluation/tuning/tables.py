"""Chooses a mixed table's text options, column weights and pairs.

Each term's held-out scores are taken once, for a sample of the rows. Factors and pairs are then
chosen without one fold at a time, and kept only if they do better on that fold.
"""

from typing import Any, NamedTuple

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.evaluation.folds.held_out import CountedFolds
from fastnb.evaluation.softmax import softmax
from fastnb.evaluation.tuning import trials
from fastnb.evaluation.tuning.factors import COLUMN, PAIR, bounded, fit_factors, margins_of
from fastnb.evaluation.tuning.grids import try_words
from fastnb.evaluation.tuning.pairing import Pairing
from fastnb.evaluation.tuning.search import Parameters, Search, show_progress
from fastnb.evaluation.tuning.temperature import fit_temperature, sample_of
from fastnb.kernels.score import Output
from fastnb.mixed.columns.grid import MOST_CELLS
from fastnb.mixed.kinds import NUMERIC_KINDS
from fastnb.mixed.layout import UNPAIRED
from fastnb.models import internals
from fastnb.models.text import TextNB

MOST_SCORES = 1 << 23  # rows by terms by classes
MOST_ROWS, ENOUGH_JUDGED = 50_000, 10_000
LEAST_ROWS = 20
MOST_FOLDS, MOST_PAIRS = 10, 100
LEAST_FACTOR = 0.01  # of a pair that is kept


class Weighted(NamedTuple):
    parameters: Parameters
    temperature: float
    logs: Floats  # for fitting costs
    rows: Array
    measures: trials.Measures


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
            means, start = (np.append(own, [PAIR] * len(pairs)) for own in (self.means, factors))
            factors, _ = fit_factors(margins, weights, means, start)
            found.append(self._result(self.keys + pairs, factors, self.scores, more))
        return [found[0], found[-1]]

    def _result(self, keys: list[Any], factors: Floats, *parts: Floats) -> Any:
        sums = sum(map(np.tensordot, np.split(factors, [len(parts[0])]), parts, (1, 1)))
        logs = softmax(np.ascontiguousarray(sums), Output.LOG_PROBABILITIES, 1.0, 1)
        return dict(zip(keys, factors[1:].tolist(), strict=True)), float(factors[0]), logs


def keep_folds(search: Search) -> None:
    """`weighted` scores with the grid's fold models again. Without text, they are small."""
    folds, kinds = search.folds, internals.layout_of(search.model, search.folds.X).kinds
    size = len(folds.labels.classes) * len(kinds) * folds.n_folds * min(folds.X.n_rows, MOST_CELLS)
    if "text" not in kinds.values() and size <= MOST_SCORES and folds.n_folds <= MOST_FOLDS:
        folds.kept = {}


def weighted(search: Search, plain_logs: Floats) -> Weighted | None:
    """What beats the best plain model, whose held-out logs are given, if anything does."""
    folds, model = search.folds, search.model
    classes, codes, all_weights, _ = folds.labels
    layout = internals.layout_of(model, folds.X)
    n_terms = len(layout.terms()) + min(2 * len(layout.used()), MOST_PAIRS)
    rows = sample_of(codes, all_weights, min(MOST_ROWS, MOST_SCORES // (n_terms * len(classes))))
    if len(rows) < LEAST_ROWS or len(classes) < 2:
        return None
    if folds.n_folds > MOST_FOLDS:
        folds = CountedFolds(model, folds.X, classes[codes], folds.numbers % 5, None, all_weights)
    truth, weights = codes[rows], np.ones(len(rows)) if all_weights is None else all_weights[rows]
    weights = weights / weights.mean()
    changes, terms = _best_terms(search, folds, layout, rows, weights)
    pairing = None
    if search.may_choose("pairs"):
        pairing = Pairing(_pairable(folds.X, layout, terms), rows, folds.labels, weights)

    judged, logs = np.zeros(len(rows), bool), np.zeros((3, len(rows), len(classes)))
    cold = fit_temperature(plain_logs[rows], truth, weights)
    logs[0] = softmax(plain_logs[rows], Output.LOG_PROBABILITIES, cold, 1)
    for number in range(folds.n_folds):
        is_held = folds.numbers[rows] == number
        if judged.sum() < ENOUGH_JUDGED and is_held.any():
            show_progress(f"column weights and pairs (fold {number + 1})")
            for i, (_, _, own) in enumerate(terms.fitted(~is_held, pairing), 1):
                logs[i, is_held] = own[is_held]
            judged |= is_held
    best, gains = trials.surely_best(
        logs[:, judged], truth[judged], weights[judged], search.scoring
    )
    if not best:
        return None
    factors, prior, own = terms.fitted(True, pairing if best == 2 else None)[1]
    pairs = [k for k in list(factors)[len(terms.keys) :] if factors[k] >= LEAST_FACTOR]
    changes["column_weights"] = {k: round(factors[k] / prior, 4) for k in terms.keys + pairs}
    changes |= {"pairs": pairs} if pairs else {}
    before = search.measures[search.ranking()[0]]
    measures = {name: before[name] + gains[name] for name in before}
    measures["log_loss"] = gains["own log_loss"]
    return Weighted(changes, float(f"{1 / prior:.4g}"), own, rows, measures)


def _best_terms(
    search: Search, folds: CountedFolds, layout: Any, rows: Array, weights: Floats
) -> tuple[Parameters, Terms]:
    """The kind of number that does best alone is often not the best once it is weighted."""
    texts, best = _text_columns(search, folds, layout), None
    named = {
        layout.key_of(k, "")
        for k, v in internals.named_kinds(search.model).items()
        if v != "ignore"
    }
    has_numbers = any(own in NUMERIC_KINDS and k not in named for k, own in layout.kinds.items())
    starts = (
        [search.best(numeric=kind) for kind in NUMERIC_KINDS] if has_numbers else [search.best()]
    )
    for number, start in enumerate(starts):
        if start not in starts[:number]:
            show_progress("column weights")
            scores = folds.term_scores(search.candidate(start | texts), rows)
            terms = Terms(scores, folds.labels.codes[rows], weights, layout.terms())
            if best is None or terms.loss < best[1].loss:
                best = start | texts, terms
    assert best is not None
    return best


def _text_columns(search: Search, folds: CountedFolds, layout: Any) -> Parameters:
    """Each column of text is tuned alone. Options that its own TextNB sets are kept."""
    model, (classes, codes, weights, _) = search.model, folds.labels
    named, chosen = internals.named_kinds(model, list(layout.kinds)), {}
    for position, key in enumerate(layout.kinds):
        if layout.kinds[key] == "text" and key not in layout.unsettled:
            own, fixed = named.get(key), set(search.fixed)
            if isinstance(own, TextNB):
                fixed |= {
                    k for k, v in own.get_params().items() if repr(v) != repr(getattr(TextNB(), k))
                }
            else:
                own = TextNB(alpha=model.alpha, unseen=model.unseen, n_jobs=model.n_jobs)
            documents = folds.X.column(position).corpus
            alone = CountedFolds(own, documents, classes[codes], folds.numbers, None, weights)
            try_words(words := Search(own, alone, search.scoring, fixed))
            chosen[key] = internals.blank(own, **words.best())
    return {"columns": named | chosen} if chosen else {}


def _pairable(frame: Any, layout: Any, terms: Terms) -> dict[Any, Any]:
    strengths = terms.factors[1:] * terms.margins[1:].std(axis=(1, 2))
    positions = {key: position for position, key in enumerate(layout.kinds)}
    keys = [terms.keys[i] for i in np.argsort(-strengths, kind="stable")]
    return {
        key: (frame.column(positions[key]), layout.kinds[key] == "categorical")
        for key in keys
        if layout.kinds[key] not in UNPAIRED and key not in layout.unsettled
    }
