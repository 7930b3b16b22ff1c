"""Tests a kind of model on rows that it didn't learn from."""

from typing import Any

import numpy as np

from fastnb.engine.arrays import Array, Floats
from fastnb.engine.machine import require_memory
from fastnb.evaluation.held_out import Split
from fastnb.evaluation.report import Report
from fastnb.kernels.answer import Output
from fastnb.models.base import NaiveBayes


def cross_validate(
    model: Any, X: Any, y: Any, folds: Any = 10, seed: int | None = 0, sample_weight: Any = None
) -> Report:
    """Score each row with the model that the other folds give, as refitting would.

    `folds` is a number of stratified folds, "loo" for leave-one-out, or each row's fold number.
    Only the parameters of `model` are used, and it is left as it was.
    """
    split = Split(model, X, y, folds, seed, sample_weight)
    probabilities, class_counts = held_out_answers(model, split, Output.PROBABILITIES)
    classes, codes, weights, _ = split.labels
    return Report(
        classes,
        codes,
        probabilities,
        weights=weights,
        class_counts=class_counts,
        folds=split.numbers,
    )


def held_out_answers(model: NaiveBayes, split: Split, output: Output) -> tuple[Floats, Floats]:
    """Every row's probabilities, or their logarithms, and every fold's training class weights."""
    n_rows, n_classes = split.X.n_rows, len(split.labels.classes)
    require_memory(
        8 * n_rows * n_classes,
        f"A report of {n_rows:,} rows by {n_classes:,} classes",
        "Pass fewer rows, or call score on a test set instead.",
    )
    model, settings = model._settled(split.X), None
    answers, class_counts = np.empty((n_rows, n_classes)), np.empty((split.n_folds, n_classes))
    never = 0.0 if output == Output.PROBABILITIES else -np.inf
    for number, fold in enumerate(split.folds(model)):
        settings = settings or model._check_settings(fold.training.block.n_columns)
        own = fold.widened(fold.answer(model, settings, output), n_classes, never)
        _as_records(answers)[fold.rows] = _as_records(np.ascontiguousarray(own))
        class_counts[number] = fold.widened(fold.training.class_weights, n_classes)
    return answers, class_counts


def _as_records(table: Floats) -> Array:
    """A view with an item for each row, which NumPy scatters twice as fast as rows of numbers."""
    return table.view(f"V{table[0].nbytes}")[:, 0]
