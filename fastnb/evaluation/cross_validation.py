"""Tests a kind of model on rows that it didn't learn from."""

from functools import partial
from typing import Any

import numpy as np

from fastnb.engine.inputs.streams import labelled_in_memory
from fastnb.engine.inputs.unfamiliar import UNFAMILIAR
from fastnb.engine.runtime import pool
from fastnb.engine.runtime.machine import require_memory
from fastnb.engine.runtime.warn import warning_once
from fastnb.evaluation.folds.held_out import CountedFolds, Folds, LogsIf, underflow
from fastnb.evaluation.folds.refitting import OVERRIDABLE, RefittedFolds
from fastnb.evaluation.multi_label import LabelFolds
from fastnb.evaluation.report import Report, with_logs
from fastnb.kernels.score import place_answers
from fastnb.models import internals
from fastnb.models.base import NaiveBayes
from fastnb.models.multi_label.model import MultiLabel


def cross_validate(
    model: Any, X: Any, y: Any, folds: Any = 10, seed: int | None = 0, sample_weight: Any = None
) -> Any:
    """Score each row with the model that the other folds give, as refitting would.

    `folds` is a number of stratified folds, "loo" for leave-one-out, or each row's fold number.
    Only the parameters of `model` are used, and it is left as it was.
    """
    X, y, sample_weight = labelled_in_memory(X, y, sample_weight)
    with warning_once(UNFAMILIAR):
        if isinstance(model, MultiLabel):
            return LabelFolds(model, X, y, folds, seed, sample_weight).report(model.model)
        return held_out_report(model, split(model, X, y, folds, seed, sample_weight), underflow)


def split(model: Any, X: Any, y: Any, folds: Any, seed: int | None, sample_weight: Any) -> Folds:
    internals.kind_of(model)
    refits = internals.overridden(model, *OVERRIDABLE) or internals.is_bounded(model)
    way = RefittedFolds if refits else CountedFolds
    return way(model, X, y, folds, seed, sample_weight)


def held_out_report(model: NaiveBayes, folds: Folds, logs_if: LogsIf) -> Report:
    classes, codes, weights, _ = folds.labels
    n_rows, n_classes = len(codes), len(classes)
    require_memory(
        8 * n_rows * n_classes,
        f"A report of {n_rows:,} rows by {n_classes:,} classes",
        "Cross-validate a sample of the rows.",
    )
    probabilities, class_counts = np.empty((n_rows, n_classes)), []
    logs, predicted = [], np.empty(n_rows, np.intp)
    n_jobs, decision = internals.n_jobs_of(model), internals.decision_of(model, classes)
    for _, answers in folds.answers([model], logs_if):
        answers = answers.widened(n_classes)
        own = np.ascontiguousarray(answers.probabilities, np.float64)
        place = partial(place_answers, own, answers.rows, probabilities, predicted)
        pool.for_ranges(place, len(own), n_classes, n_jobs)
        class_counts.append(answers.class_weights)
        if answers.logs is not None:
            logs.append((answers.rows, answers.logs))
        if answers.predicted is not None:
            predicted[answers.rows] = answers.predicted
        elif not decision.is_plain:
            predicted[answers.rows] = decision.positions(own)
    report = Report(
        classes,
        codes,
        probabilities,
        predicted=predicted,
        weights=weights,
        class_counts=np.vstack(class_counts),
        folds=folds.numbers,
    )
    return with_logs(report, logs)
