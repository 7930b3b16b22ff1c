"""Chooses a mixed table's text options, column weights and pairs.

Each term's held-out scores are taken once, for a sample of the rows. Factors and pairs are then
chosen without one fold at a time, and kept only if they do better on that fold.
"""

from typing import Any

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.scoring.scorer import Scorer
from fastnb.evaluation.folds.held_out import CountedFolds
from fastnb.evaluation.report import losses
from fastnb.evaluation.tuning.factors import Terms, bounded
from fastnb.evaluation.tuning.grids import try_words
from fastnb.evaluation.tuning.pairing import MOST_PAIRS, Pairing
from fastnb.evaluation.tuning.samples import Sample
from fastnb.evaluation.tuning.search import Parameters, Search, is_default, show_progress
from fastnb.kernels.score import Output
from fastnb.mixed.kinds import NUMERIC_KINDS
from fastnb.mixed.layout import UNPAIRED, Layout
from fastnb.models.text import TextNB

MOST_SCORES = 1 << 23  # rows by terms by classes
MOST_ROWS, ENOUGH_JUDGED = 50_000, 10_000
LEAST_ROWS = 20
MOST_FOLDS = 10
LEAST_FACTOR = 0.01  # of a pair that is kept


def try_weights(search: Search, layout: Layout) -> tuple[float, Sample, Floats] | None:
    """If they beat the best plain model, they head the record.

    With them come their temperature, and a sample with its log probabilities.
    """
    folds, n_classes = search.folds, search.folds.n_classes
    n_scores = n_classes * (len(layout.terms()) + min(2 * len(layout.used()), MOST_PAIRS))
    sample = Sample.of(folds, min(MOST_ROWS, MOST_SCORES // n_scores))
    if len(sample.rows) < LEAST_ROWS or n_classes < 2:
        return None
    plain = sample.tempered(*sample.scores(folds, [search.candidate(search.best())]))
    if folds.n_folds > MOST_FOLDS:
        numbers = folds.numbers % 5
        folds = CountedFolds(search.model, folds.X, folds.y, numbers, None, folds.labels.weights)
    changes, terms = _best_terms(search, folds, layout, sample)
    pairable = _pairable(folds.X, layout, terms) if search.may_choose("pairs") else {}
    pairing = Pairing(pairable, sample, n_classes)

    judged, logs = np.zeros(len(plain), bool), np.array([plain] * 3)
    for number in range(folds.n_folds):
        is_held = folds.numbers[sample.rows] == number
        if judged.sum() < ENOUGH_JUDGED and is_held.any():
            show_progress(f"column weights and pairs (fold {number + 1})")
            others = sample._replace(weights=sample.weights * ~is_held)
            weighted = Terms(terms.keys, terms.scores, others, terms.factors)
            logs[1, is_held] = weighted.logs()[is_held]
            logs[2, is_held] = pairing.added_to(weighted).logs()[is_held]
            judged |= is_held
    found = [sample.take(judged).measures(each, search.scoring) for each in logs[:, judged]]
    if not (best := _surely_best(logs[:, judged], found, sample.take(judged), search.scoring)):
        return None
    fitted = pairing.added_to(terms) if best == 2 else terms
    prior = float(fitted.factors[0])
    factors = dict(zip(fitted.keys, fitted.factors[1:].tolist(), strict=True))
    pairs = [k for k in fitted.keys[len(terms.keys) :] if factors[k] >= LEAST_FACTOR]
    changes["column_weights"] = {k: round(factors[k] / prior, 4) for k in terms.keys + pairs}
    changes |= {"pairs": pairs} if pairs else {}
    before, gained = search.record[0], found[best]
    measures = {name: before[name] + gained[name] - found[0][name] for name in sorted(gained)}
    search.record.insert(0, {"parameters": changes, **measures, "log_loss": gained["log_loss"]})
    return float(f"{1 / prior:.4g}"), sample, fitted.logs()


def _surely_best(logs: Floats, found: list[Any], sample: Sample, scoring: str) -> int:
    """Among ever more complex models, by their held-out logs and their measures.

    One replaces a simpler one if its log-loss is lower by a standard error and it scores no worse,
    or if it is right more often by two.
    """
    best, are_right = 0, logs.argmax(axis=2) == sample.truth
    loss = [losses(each, sample.truth) for each in logs]

    def errors(gains: Floats) -> float:
        return sample.weights @ gains / (np.linalg.norm(sample.weights * gains) + 1e-9)

    for i in range(1, len(logs)):
        is_no_worse = scoring == "log_loss" or found[i][scoring] >= found[best][scoring] - 1e-12
        is_more_right = scoring == "accuracy" and errors(1.0 * are_right[i] - are_right[best]) > 2
        if is_more_right or (is_no_worse and errors(loss[best] - loss[i]) > 1):
            best = i
    return best


def _best_terms(search: Search, folds: CountedFolds, layout: Layout, sample: Sample) -> Any:
    """The kind of number that does best alone is often not the best once it is weighted."""
    texts, keys = _text_columns(search, folds, layout), layout.terms()
    named = search.model._named_kinds(list(layout.kinds))
    has_numbers = any(layout.kinds[key] in NUMERIC_KINDS for key in layout.kinds.keys() - named)
    starts = [search.best(numeric=kind) if has_numbers else search.best() for kind in NUMERIC_KINDS]
    distinct = [start | texts for at, start in enumerate(starts) if start not in starts[:at]]
    models = map(search.candidate, distinct)
    show_progress("column weights")
    scores = (_term_scores(model, folds, sample.rows, len(keys)) for model in models)
    fitted = (Terms(keys, bounded(each), sample) for each in scores)
    return min(zip(distinct, fitted, strict=True), key=lambda pair: pair[1].loss)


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
