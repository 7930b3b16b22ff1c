"""Learns from rows without labels too, by giving them the model's own."""

from typing import Any, TypeVar

import numpy as np
import scipy

from fastnb.engine.inputs.labels import Labels
from fastnb.engine.inputs.matrices import NoRows
from fastnb.engine.inputs.streams import labelled_in_memory
from fastnb.engine.inputs.unfamiliar import UNFAMILIAR
from fastnb.engine.runtime.arrays import Floats, log
from fastnb.engine.runtime.warn import warning_once
from fastnb.evaluation import measures
from fastnb.evaluation.folds.dealing import dealt
from fastnb.evaluation.tuning.samples import sample_of
from fastnb.models import checks
from fastnb.models.base import NaiveBayes
from fastnb.models.copies import copies_for
from fastnb.models.protocol import require_model

Model = TypeVar("Model", bound=NaiveBayes)

ROUNDS, LABELLED_WEIGHT = 10, 5.0
SHARPNESS = 3.0  # of a score that is one standard deviation
SETTLED = 0.005  # the share of rows whose label may still change in the last round
FOLDS, MOST_TRIED = 3, 20_000  # rows without labels, in a fold's trial
PLAIN_TEXT = {"textbook": True, "kind": None, "weighting": None, "class_prior": None}
# The parameters that speak of classes, unset: a fold may lack some.
NO_LABELS = dict.fromkeys(["costs", "class_prior", "priors", "fallback"]) | {"min_probability": 0.0}


def self_train(model: Model, X: Any, y: Any, unlabelled: Any) -> Model:
    """A new fitted model that has learnt from the rows of `unlabelled` too.

    Those must be of the same classes, in about the same shares. If held-out labels show that they
    do harm, it gives the model of the labelled rows alone. Only the true labels
    calibrate it. A textbook `TextNB` with no kind or weighting set becomes "complement" and
    "log-l2" if that does better.

    Parameters
    ----------
    model : a fastnb model
    X, unlabelled : rows as for `fit`, of shapes (n_rows, n_features) and (n_more, n_features)
    y : array of shape (n_rows,)

    Returns
    -------
    a fitted model of the same class

    Examples
    --------
    >>> X, y = ["cash prize", "win cash", "lunch today", "late lunch"], ["spam"] * 2 + ["ham"] * 2
    >>> self_train(fastnb.TextNB(), X, y, ["cash bonus", "lunch menu"]).predict(["cash"]).tolist()
    ['spam']
    """
    if require_model(model)._is_multi_label:
        raise TypeError("self_train needs a model of one label a row, not a MultiLabel.")
    if model._kind == "SequenceNB":
        raise TypeError("self_train can't take a SequenceNB: a read may be of no known class.")
    X, y, _ = labelled_in_memory(X, y, None)
    rows = model._read(X)
    named = X if model._reads == "matrix" else rows
    labels = checks.labels_of("self_train", y, None, rows.n_rows)
    y = labels.classes[labels.codes]
    with warning_once(UNFAMILIAR):
        plain = model._clone().fit(named, y)
        try:
            more = plain._read(unlabelled, plain._scorer())
        except NoRows:
            return plain
        variants = [model]
        if all(repr(getattr(model, k, ...)) == repr(v) for k, v in PLAIN_TEXT.items()):
            variants.append(model._clone(kind="complement", weighting="log-l2"))
        scores = _held_out_scores(variants, rows, labels, more)
        if scores[0] > scores[1:].max():
            return plain
        return _self_trained(variants[scores[1:].argmax()], named, y, more)


def _self_trained(model: Any, X: Any, y: Any, more: Any) -> Any:
    start = model._clone().fit(X, y, np.full(len(y), LABELLED_WEIGHT))
    current, labels, shares = start, np.full(more.n_rows, -1), start.class_count_
    for _ in range(ROUNDS if len(shares) > 1 else 0):
        soft = _soft_labels(current.predict_log_proba(more), shares / shares.sum())
        labels, before = soft.argmax(axis=1), labels
        current = model._clone().merge(start)
        current.partial_fit(more, start.classes_[labels], sample_weight=soft.max(axis=1))
        if np.mean(labels != before) <= SETTLED:
            break
    return current


def _soft_labels(logs: Floats, shares: Floats) -> Floats:
    """Naive Bayes is too sure, or too unsure, so only the scores' order of size is trusted."""
    lowest = logs[np.isfinite(logs)].min() - 1
    scores = logs.clip(lowest)
    scores -= scores.mean(axis=1, keepdims=True)
    scores -= np.median(scores, axis=0)
    scores *= SHARPNESS / (np.median(scores.std(axis=1)) or 1)
    for _ in range(30):  # or a class that gains rows would gain ever more
        soft = scipy.special.softmax(scores, axis=1)
        scores += log(shares / soft.mean(axis=0).clip(1e-9))
    return soft


def _held_out_scores(models: list[Any], rows: Any, labels: Labels, more: Any) -> Floats:
    """Accuracy plus balanced accuracy: of the first model as it is, then of each self-trained."""
    classes, codes, _, _ = labels
    unset = {name: NO_LABELS[name] for name in NO_LABELS.keys() & models[0].get_params()}
    models = [model._clone(**unset)._settled(rows) for model in models]
    numbers = dealt(codes, FOLDS, 0, copies_for(models[0], rows))
    answers = np.zeros((1 + len(models), len(codes)), np.intp)
    if more.n_rows > MOST_TRIED:
        more = more.take(sample_of(more.n_rows, None, MOST_TRIED))
    for number in np.unique(numbers) if len(codes) > 1 else ():
        held, others = np.flatnonzero(numbers == number), np.flatnonzero(numbers != number)
        training, test = (rows.take(others), codes[others]), rows.take(held)
        fitted = [models[0]._clone().fit(*training)]
        fitted += [_self_trained(model, *training, more) for model in models]
        answers[:, held] = [model.predict(test) for model in fitted]
    margins = [measures.margins_of(codes, given, None, len(classes)) for given in answers]
    return (answers == codes).mean(axis=1) + list(map(measures.balanced_accuracy, margins))
