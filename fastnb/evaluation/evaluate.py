"""Tests a fitted model on labelled rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fastnb.engine.inputs.labels import as_label_array, listed, locate, union
from fastnb.engine.inputs.streams import labelled_in_memory
from fastnb.engine.runtime.warn import type_name, warn, warning_once
from fastnb.evaluation.folds.held_out import widened
from fastnb.evaluation.folds.refitting import Asked, ask, last_step, lineage_of, placed
from fastnb.evaluation.measures import by_depth
from fastnb.evaluation.multi_label import evaluate_labels
from fastnb.evaluation.report import Origin, Report, with_logs, with_origin
from fastnb.models import checks


def evaluate(model: Any, X: Any, y: Any, sample_weight: Any = None) -> Any:
    """How well a fitted model labels the rows of X, whose true labels are y.

    Any classifier with `predict_proba` and `classes_` will do, such as a scikit-learn `Pipeline`.
    A label that the model doesn't know joins the report with probability zero, and a warning.
    With a `lineage`, only a new first rank gives the warning.

    Parameters
    ----------
    model : a fitted classifier
    X : array, sparse matrix or table of shape (n_rows, n_features), or n_rows strings
    y : array of shape (n_rows,)
    sample_weight : array of shape (n_rows,), optional

    Returns
    -------
    Report, or MultiLabelReport

    Examples
    --------
    >>> model = fastnb.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
    >>> evaluate(model, [[1, 0], [1, 0]], ["a", "b"]).confusion.tolist()
    [[1, 0], [1, 0]]
    """
    if not hasattr(model, "predict_proba"):
        raise TypeError(f"evaluate needs a model with predict_proba, not a {type_name(model)}.")
    X, y, sample_weight = labelled_in_memory(X, y, sample_weight)
    with warning_once():
        if getattr(model, "_is_multi_label", False):
            return evaluate_labels(model, X, y, sample_weight)
        X = list(X) if isinstance(X, Iterator) else X
        report = report_of(model, ask(model, X), y, sample_weight)
    return with_origin(report, Origin(model, X, (report.classes, report.truth, report.weights)))


def report_of(model: Any, answers: Asked, y: Any, sample_weight: Any) -> Report:
    probabilities, logs, predicted = answers
    if not len(probabilities):
        raise ValueError("X has no rows, so there is nothing to evaluate.")
    y, sample_weight = (list(v) if isinstance(v, Iterator) else v for v in (y, sample_weight))
    labels = checks.labels_of("evaluate", y, sample_weight, len(probabilities))
    learnt = as_label_array(model.classes_)
    classes = np.sort(learnt)
    labels = labels.spelt_as(classes)
    unknown = labels.classes[locate(classes, labels.classes) < 0]
    strangers, lineage = unknown, lineage_of(model, classes)
    if lineage and unknown.dtype.kind in "UO":  # a new branch of a known root is ordinary
        roots = {label.partition(lineage)[0] for label in classes.tolist()}
        strangers = unknown[[label.partition(lineage)[0] not in roots for label in unknown]]
    if len(strangers):
        warn(
            f"The model never saw the labels {listed(strangers)}, so their rows count as wrong. "
            f"Its classes are {listed(classes)}."
        )
    classes = union(classes, unknown) if len(unknown) else classes
    known, truth = locate(classes, learnt), locate(classes, labels.classes)[labels.codes]
    # A model that doesn't keep its training rows' sizes is given those of these rows.
    counts: Any = getattr(last_step(model), "class_count_", None)
    counts = np.bincount(truth, labels.weights, len(classes))[known] if counts is None else counts
    predicted, named = placed(predicted, classes, known)
    report = Report(
        classes,
        truth,
        widened(probabilities, known, len(classes)),
        predicted=predicted,
        weights=labels.weights,
        class_counts=np.atleast_2d(widened(counts, known, len(classes))),
        depths=by_depth(classes[truth], named, labels.weights, lineage) if lineage else None,  # type: ignore[arg-type]
    )
    exact = [] if logs is None else [(np.s_[:], widened(logs, known, len(classes), -np.inf))]
    return with_logs(report, exact)
