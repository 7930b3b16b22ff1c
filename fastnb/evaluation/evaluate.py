"""Tests a fitted model on labelled rows."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from fastnb.engine.arrays import Floats, arranged
from fastnb.engine.labels import listed, locate, union
from fastnb.evaluation.report import Report
from fastnb.models import checks


def evaluate(model: Any, X: Any, y: Any, sample_weight: Any = None) -> Report:
    """How well a fitted model labels the rows of X, whose true labels are y.

    A label that the model doesn't know joins the report with probability zero, and a warning.
    """
    return report_of(model, model.predict_proba(X), y, sample_weight)


def report_of(model: Any, probabilities: Floats, y: Any, sample_weight: Any) -> Report:
    if not len(probabilities):
        raise ValueError("X has no rows, so there is nothing to evaluate.")
    y, sample_weight = (list(v) if isinstance(v, Iterator) else v for v in (y, sample_weight))
    labels = checks.labels_of("evaluate", y, sample_weight, len(probabilities))
    classes, counts = model.classes_, model.class_count_
    unknown = labels.classes[locate(classes, labels.classes) < 0]
    if len(unknown):
        warnings.warn(
            f"The model never saw the labels {listed(unknown)}, so their rows count as wrong. "
            f"Its classes are {listed(classes)}.",
            stacklevel=3,
        )
        classes = union(classes, unknown)
        sources = locate(model.classes_, classes)
        probabilities, counts = arranged(probabilities.T, sources).T, arranged(counts, sources)
    return Report(
        classes,
        locate(classes, labels.classes)[labels.codes],
        probabilities,
        weights=labels.weights,
        class_counts=counts[np.newaxis],
    )
