"""Rows for the two models that calibrate themselves, and measures of their answers."""

import numpy as np
import pandas as pd
import pytest

from fastnb import MixedNB, TextNB

both_models = pytest.mark.parametrize("kind", [TextNB, MixedNB])


def rows_for(kind, n_rows, seed=0, shares=(0.5, 0.3, 0.2)):
    """The evidence is repeated, which makes plain Naive Bayes too sure."""
    random = np.random.default_rng(seed)
    y = random.choice(len(shares), n_rows, p=shares)
    if kind is TextNB:
        words = random.integers(0, 30, (n_rows, 4)) + 8 * y[:, None]
        return pd.Series([" ".join(f"a{w} b{w} c{w}" for w in row) for row in words]), y
    x = random.normal(y)
    columns = {f"x{copy}": x + random.normal(0, 0.1, n_rows) for copy in range(3)}
    colour = np.array(list("abcdefgh"))[(y + random.integers(0, 4, n_rows)) % 8]
    return pd.DataFrame(columns | {"colour": colour}), y


def xor(n_rows, seed=0, names="ab"):
    """Two columns decide together, and no column says anything alone."""
    X = pd.DataFrame(np.random.default_rng(seed).normal(size=(n_rows, 4)), columns=list("abcd"))
    return X, ((X[names[0]] > 0) ^ (X[names[1]] > 0)).to_numpy(int)


def log_loss(model, X, y):
    return -model.predict_log_proba(X)[np.arange(len(y)), model.classes_.searchsorted(y)].mean()


def numbers_of(model):
    """Its calibration, as one flat dict."""
    found = model.calibration_
    factors = {(term, v): f for term, views in found.factors.items() for v, f in views.items()}
    return factors | found.offsets


def pairs_of(model):
    return {term for term in model.calibration_.factors if isinstance(term, tuple)}
