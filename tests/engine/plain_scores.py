"""What weights mean, in plain NumPy. Every other back end is tested against this."""

from collections.abc import Sequence

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.weights.terms import Linear, Lookup, Quadratic, Term, Weights


def joint_scores(weights: Weights, inputs: Sequence[Floats]) -> Floats:
    """Rows by classes. `inputs[i]` is term i's x: dense, with NaN for missing."""
    scores, classes = np.tile(weights.start, (len(inputs[0]), 1)), np.arange(len(weights.classes))
    for term, x in zip(weights.terms, inputs, strict=True):
        if term.factor:
            added = _scores(term, x[:, :, None], classes)
            finite = np.nan_to_num(added, posinf=0, neginf=0)
            scores = np.where(np.isinf(added), added, scores + term.factor * finite)
    if weights.blank is not None:
        is_possible = np.isfinite(weights.start)
        with np.errstate(invalid="ignore"):
            added = (scores - weights.start)[:, is_possible]
            is_blank = np.ptp(added, axis=1) <= 1e-12
        scores[is_blank] = weights.blank + added[is_blank, :1]
    return scores


@np.errstate(invalid="ignore", over="ignore")
def _scores(term: Term, x: Array, classes: Array) -> Floats:
    """x is (n_rows, n_columns, 1)."""
    n, is_missing = len(classes), np.isnan(x)
    if isinstance(term, Quadratic):
        cells = term.heights.T - term.curvatures.T * (x - term.centres.T) ** 2
        return np.where(is_missing, 0, cells).sum(axis=1) + term.intercept
    if isinstance(term, Lookup):
        codes = np.where(is_missing, -1, x)[:, :, 0].clip(max=term.layout.widths).astype(int)
        lanes = term.table[term.layout.zeros + codes, : len(term.intercept)].sum(1) + term.intercept
        return np.where(lanes[:, n:] > 0, term.veto, lanes[:, :n]) if term.veto else lanes
    if not isinstance(term, Linear):
        cells = np.array([np.interp(x[:, 0, 0], term.knots, logs) for logs in term.table.T]).T
        return np.where(is_missing[:, 0], 0, cells)
    w = term.table.at(np.arange(term.n_columns), classes)
    is_certain, is_never, w = w == np.inf, w == -np.inf, np.where(np.isinf(w), 0, w)
    if term.reads == "presence" and term.threshold is not None:
        x = (x > term.threshold) * 1.0
    x = np.where(is_missing, 0, x)
    taken_back = is_missing * np.where(is_certain | is_never, 0, np.logaddexp(0, w))
    slope = 0 if term.slope is None else term.slope
    scores = (x * (w + slope) + taken_back).sum(axis=1) + term.intercept[:n]
    is_vetoed = ((x > 0) & is_never) | ((x < 1) & ~is_missing & is_certain)
    return np.where(is_vetoed.any(axis=1), term.veto, scores)
