"""Measures of predicted classes. Each leaves out the rows that got none."""

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats


def ratio(part: Array, whole: Array) -> Floats:
    """With 0 / 0 = 0."""
    return np.divide(part, whole, out=np.zeros(np.shape(whole)), where=whole > 0)


def margins_of(truth: Array, predicted: Array, weights: Floats | None, n_classes: int) -> Floats:
    """For each class, the weight that is right, that is truly its, and that was given it."""
    weights = np.where(predicted < 0, 0.0, 1.0 if weights is None else weights)
    sums = (truth, weights * (truth == predicted)), (truth, weights), (predicted.clip(0), weights)
    return np.array([np.bincount(codes, amounts, n_classes) for codes, amounts in sums])


def balanced_accuracy(margins: Floats) -> float:
    right, true, _ = margins
    return float(ratio(right, true).sum() / max(1, np.count_nonzero(true)))


def macro_f1(margins: Floats) -> float:
    right, true, given = margins
    return float(ratio(2 * right, true + given).sum() / max(1, np.count_nonzero(true + given)))
