"""Fits the temperature that makes held-out probabilities honest."""

from typing import Any

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.evaluation.report import EPSILON

MOST_SCORES = 1 << 21  # a few numbers need no more evidence than this
LOG_TEMPERATURES = np.arange(-16.0, 17.0, 2.0)


def sample_of(n_rows: int, weights: Floats | None, most: int) -> Array:
    """The rows that have weight, or so many of them, in order."""
    rows = np.arange(n_rows) if weights is None else np.flatnonzero(weights)
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, max(1, most), replace=False))


def sampled(logs: Floats, truth: Array, weights: Floats | None) -> tuple[Floats, Array, Any]:
    rows = sample_of(len(truth), weights, MOST_SCORES // logs.shape[1])
    return logs[rows], truth[rows], None if weights is None else weights[rows]


def fit_temperature(logs: Floats, truth: Array, weights: Floats | None) -> float:
    """The temperature of least log-loss, for log probabilities taken at a temperature of 1.

    One more row, an average mistake, is counted in, as in Platt's scaling: otherwise rows that are
    all right would drive the temperature to zero.
    """
    from scipy.optimize import minimize_scalar  # a slow import

    logs, truth, weights = sampled(logs, truth, weights)
    gaps, each = logs - logs.max(axis=1, keepdims=True), np.arange(len(truth))
    if not (np.isfinite(gaps) & (gaps < 0)).any():
        return 1.0
    of_truth, of_rival = gaps[each, truth], np.partition(gaps, -2, axis=1)[:, -2]

    @np.errstate(over="ignore")
    def loss(log_temperature: float) -> float:
        coldness = np.exp(-log_temperature)
        # exp is slow where it underflows.
        totals = np.exp(np.maximum(gaps * coldness, -50.0)).sum(axis=1)
        real, made_up = (
            np.minimum(np.log(totals) - gap * coldness, -np.log(EPSILON))
            for gap in (of_truth, of_rival)
        )
        return float(np.average(real + made_up / len(truth), weights=weights))

    best = min(LOG_TEMPERATURES, key=loss)
    found = minimize_scalar(loss, bounds=(best - 2, best + 2), options={"xatol": 1e-3})
    return float(f"{np.exp(found.x):.4g}")
