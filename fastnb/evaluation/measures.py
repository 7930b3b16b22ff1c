"""Measures of predicted classes. Those of margins leave out the rows that got none."""

from functools import cache

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.weights.lineage import ancestors_of


def ratio(part: Array | float, whole: Array) -> Floats:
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


def reliability(stated: Floats, came_true: Array, weights: Floats | None) -> tuple[Floats, ...]:
    """Each tenth of probability that has rows: its mean, how often it came true, and its share."""
    weights = np.ones(len(stated)) if weights is None else weights
    bins = np.minimum(stated * 10, 9).astype(np.intp)
    sums = np.array([np.bincount(bins, weights * values) for values in (stated, came_true, 1)])
    said, right, totals = sums[:, sums[2] > 0]
    return said / totals, right / totals, totals / totals.sum()


def by_depth(truth: Array, named: Array, weights: Floats | None, lineage: str) -> Floats:
    """For each depth, the shares named rightly, wrongly and not at all. None names nothing."""
    path_of = cache(lambda label: [] if label is None else ancestors_of(label, lineage))
    pairs = [(path_of(t), path_of(n)) for t, n in zip(truth.tolist(), named.tolist(), strict=True)]
    depths = np.arange(max(len(path) for pair in pairs for path in pair))[:, None]
    is_right = depths < [sum(map(str.__eq__, *pair)) for pair in pairs]
    is_named = depths < [len(path) for _, path in pairs]
    return np.average([is_right, is_named & ~is_right, ~is_named], 2, weights).T
