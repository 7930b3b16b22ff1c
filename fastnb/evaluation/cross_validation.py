"""Tests a kind of model on rows that it didn't learn from."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from fastnb.engine.inputs.labels import as_label_array
from fastnb.engine.inputs.streams import labelled_in_memory
from fastnb.engine.inputs.unfamiliar import UNFAMILIAR
from fastnb.engine.runtime.machine import require_memory
from fastnb.engine.runtime.warn import warning_once
from fastnb.evaluation.folds.held_out import CountedFolds, Folds
from fastnb.evaluation.folds.refitting import OVERRIDABLE, RefittedFolds, lineage_of
from fastnb.evaluation.measures import by_depth
from fastnb.evaluation.multi_label import LabelFolds
from fastnb.evaluation.report import Doubt, Origin, Report, underflows, with_logs, with_origin
from fastnb.models import checks
from fastnb.models.copies import copies_for
from fastnb.models.protocol import require_model
from fastnb.models.settings import Rule


def cross_validate(
    model: Any,
    X: Any,
    y: Any,
    folds: Any = 10,
    seed: int | None = 0,
    sample_weight: Any = None,
    groups: Any = None,
    time: Any = None,
) -> Any:
    """Score each row with the model that the other folds give, as refitting would.

    `folds` is a number of stratified folds, "loo" for leave-one-out, or each row's fold number.
    Rows with one value in `groups` share a fold. Without it, the copies of a row do, where they
    are too many to be chance. With `time`, a number or a date for each row, each fold is a period
    that is judged by a fit on the earlier rows. The first period is only trained on, and the
    report's `rows` says which were judged.
    No row is judged by a calibration that saw its label; past 20 folds, several share one.
    Only the parameters of `model` are used, and it is left as it was.

    Parameters
    ----------
    model : a fastnb model
    X : array, sparse matrix or table of shape (n_rows, n_features), or n_rows strings
    y : array of shape (n_rows,)
    folds : int, "loo" or array of shape (n_rows,), default 10
    seed : int or None, default 0
    sample_weight, groups, time : arrays of shape (n_rows,), optional

    Returns
    -------
    Report, or MultiLabelReport

    Examples
    --------
    >>> X, y = [[1], [2], [3], [4], [21], [22], [23], [24]], ["low"] * 4 + ["high"] * 4
    >>> cross_validate(fastnb.GaussianNB(), X, y, folds=4).accuracy
    1.0
    """
    X, y, sample_weight = labelled_in_memory(X, y, sample_weight)
    X, groups = (list(v) if isinstance(v, Iterator) else v for v in (X, groups))
    with warning_once(UNFAMILIAR):
        held_out = split(model, X, y, folds, seed, sample_weight, groups, time=time)
        if isinstance(held_out, LabelFolds):
            return held_out.report(model)
        report = held_out_report(model, held_out)
    origin = Origin(
        model._clone(**held_out.spelling), X, held_out.labels[:3], held_out.numbers, groups
    )
    return with_origin(report, origin)


def doubtful(model: Any, X: Any, y: Any, top: int = 20) -> list[Doubt]:
    """The rows whose labels the other rows contradict most. A row's copies don't vouch for it.

    Parameters
    ----------
    model : a model of one label a row
        Only its parameters are used, and it is left as it was.
    X : n_rows of what the model reads
    y : array of shape (n_rows,)
    top : int, default 20
        The most rows to list.

    Returns
    -------
    list of (row, label, likelier, probability)
        As `Report.doubtful` gives them, for five held-out folds.

    Examples
    --------
    >>> from fastnb import GaussianNB
    >>> X = [[1], [2], [3], [2], [1], [8], [9], [7], [8], [9]]
    >>> [doubt[:3] for doubt in doubtful(GaussianNB(), X, list("aaaaabbbba"), top=1)]
    [(9, 'a', 'b')]
    """
    checks.count("top", top)
    if require_model(model)._is_multi_label:
        raise ValueError("doubtful needs a model of one label a row.")
    X, y, _ = labelled_in_memory(X, y, None)
    X, y = (list(each) if isinstance(each, Iterator) else each for each in (X, y))
    copies = None
    with suppress(ValueError, TypeError):  # only a subclass may know how to read X
        copies = copies_for(model, model._read(X), however_few=True)
    folds = min(5, max(2, as_label_array(y).size))
    return cross_validate(model, X, y, folds, groups=copies).doubtful(top)


def split(model: Any, *arguments: Any, time: Any = None) -> Folds:
    """The kind of folds that suits the model, from `cross_validate`'s arguments."""
    if require_model(model)._is_multi_label:
        return LabelFolds(model, *arguments, time=time)
    if time is not None:  # even the columns' kinds must come from the earlier rows
        return RefittedFolds(model, *arguments, time=time)
    refits = model._overridden(*OVERRIDABLE) or model._counting().is_bounded
    refits = refits or (model.lineage and model.min_probability)  # a blank row is never named
    return (RefittedFolds if refits else CountedFolds)(model, *arguments)


def held_out_report(model: Any, folds: Folds) -> Report:
    classes, codes, _, _ = folds.labels
    n_rows, n_classes = len(codes), len(classes)
    require_memory(
        8 * n_rows * n_classes,
        f"A report of {n_rows:,} rows by {n_classes:,} classes",
        "Cross-validate a sample of the rows.",
    )
    probabilities, predicted = np.empty((n_rows, n_classes)), np.empty(n_rows, np.intp)
    decision, exact_logs = Rule.of(model).for_classes(classes), []
    class_counts = np.zeros((folds.n_folds, n_classes))
    lineage, named = lineage_of(model, classes), np.empty(n_rows, object)
    for _, (rows, logs, class_weights, decided, paths) in folds.answers([model]):
        probabilities[rows] = of_fold = np.exp(logs)
        if decided is None:
            decided = of_fold.argmax(axis=1) if decision.is_plain else decision.positions(of_fold)
        predicted[rows] = decided
        if lineage:
            named[rows] = classes[decided] if paths is None else paths
        class_counts[np.unique(folds.numbers[rows])] = class_weights
        if underflows(of_fold):
            exact_logs.append((rows, logs))
    kept, weights = folds.scored, folds.weighted(folds.scored).get("sample_weight")
    report = Report(
        classes,
        codes[kept],
        probabilities[kept],
        predicted=predicted[kept],
        weights=weights,
        class_counts=class_counts,
        folds=folds.numbers[kept],
        depths=by_depth(folds.y[kept], named[kept], weights, lineage) if lineage else None,
    )
    if folds.is_timed:
        report.rows = kept
        exact_logs = [(kept.searchsorted(rows), logs) for rows, logs in exact_logs]
    return with_logs(report, exact_logs)
