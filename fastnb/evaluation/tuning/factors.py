"""Fits a factor to each term of held-out scores, by L-BFGS on their log-loss."""

from typing import Any

import numpy as np
import scipy

from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.evaluation.tuning.samples import Sample

PULL = 2.0  # the precision of a normal prior on each factor
COLUMN, PAIR = 0.5, 0.0  # its mean
LEAST_PRIOR = 0.05  # the prior's factor is 1 / temperature
FARTHEST = 1e3  # a term counts no further against a class, which keeps the loss finite


def bounded(scores: Floats) -> Floats:
    """(n_terms, n_rows, n_classes), less each row's best in each term, in place."""
    np.nan_to_num(scores, copy=False, posinf=1e300, neginf=-1e300)
    best = scores[:, :, 0].copy()
    for code in range(1, scores.shape[2]):  # several times as quick as `max` along a short axis
        np.maximum(best, scores[:, :, code], out=best)
    scores -= best[:, :, None]
    return np.maximum(scores, -FARTHEST, out=scores)


def _margins_of(scores: Floats, truth: Array) -> Floats:
    """(n_terms, n_classes - 1, n_rows): each wrong class's score, less the true one's."""
    n_terms, n_rows, n_classes = scores.shape
    wrong = np.arange(n_classes - 1)[:, None]
    flat, starts = scores.reshape(n_terms, -1), n_classes * np.arange(n_rows)
    margins = flat.take(starts + wrong + (wrong >= truth), axis=1)
    margins -= flat.take(starts + truth, axis=1)[:, None]
    return margins


class Terms:
    """A sample's `bounded` scores, the log prior's first, and the factors that suit them."""

    def __init__(self, keys: list[Any], scores: Floats, sample: Sample, start: Any = ()) -> None:
        """The search for the first factors may be given a `start`."""
        self.keys, self.scores, self.sample = keys, scores, sample
        has_prior = scores[0, np.arange(len(sample.truth)), sample.truth] > -FARTHEST
        self.weights, self.margins = sample.weights * has_prior, _margins_of(scores, sample.truth)
        means = np.array([1.0, *(PAIR if isinstance(key, tuple) else COLUMN for key in keys)])
        start = np.append(start, means[len(start) :])
        self.factors, self.loss = _fit(self.margins, self.weights, means, start)

    def logs(self) -> Floats:
        return scipy.special.log_softmax(np.tensordot(self.factors, self.scores, 1), axis=1)


def _fit(margins: Floats, weights: Floats, means: Floats, start: Floats) -> tuple[Floats, float]:
    flat = margins.reshape(len(margins), -1)
    # In these units the loss curves about alike in each factor.
    scales = np.sqrt(PULL + 0.05 * np.einsum("tr,tr->t", flat, flat) / margins.shape[1])

    def loss(scaled: Floats) -> tuple[float, Floats]:
        factors = scaled / scales
        leads = (factors @ flat).reshape(margins.shape[1:])
        peaks = leads.max(axis=0, initial=0)
        odds = np.exp(np.maximum(leads - peaks, -50))  # exp is slow where it underflows
        totals = odds.sum(axis=0) + np.exp(-np.minimum(peaks, 50))
        value = weights @ (peaks + np.log(totals)) + PULL / 2 * ((factors - means) ** 2).sum()
        slopes = flat @ (odds * (weights / totals)).ravel() + PULL * (factors - means)
        return value, slopes / scales

    bounds = [(LEAST_PRIOR * scales[0], None), *[(0, None)] * (len(means) - 1)]
    options = {"ftol": 1e-6, "maxiter": 200}  # for L-BFGS-B, which bounds select
    found = scipy.optimize.minimize(loss, scales * start, jac=True, bounds=bounds, options=options)
    return found.x / scales, float(found.fun)
