"""Fits a factor to each term of held-out scores, by L-BFGS on their log-loss."""

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats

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


def margins_of(scores: Floats, truth: Array) -> Floats:
    """(n_terms, n_classes - 1, n_rows): each wrong class's score, less the true one's."""
    n_terms, n_rows, n_classes = scores.shape
    wrong = np.arange(n_classes - 1)[:, None]
    flat, starts = scores.reshape(n_terms, -1), n_classes * np.arange(n_rows)
    margins = flat.take(starts + wrong + (wrong >= truth), axis=1)
    margins -= flat.take(starts + truth, axis=1)[:, None]
    return margins


def fit_factors(
    margins: Floats, weights: Floats, means: Floats, start: Floats | None = None
) -> tuple[Floats, float]:
    """The factors, the prior's first, and their loss. The rows' weights average about 1."""
    from scipy.optimize import minimize  # a slow import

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
    first, options = scales * (means if start is None else start), {"ftol": 1e-6, "maxiter": 200}
    found = minimize(loss, first, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return found.x / scales, float(found.fun)
