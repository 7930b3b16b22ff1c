"""Small seeded inputs for all seven models, and cross-validation done the slow way."""

import numpy as np
import pandas as pd
from scipy import sparse

from fastnb import (
    BernoulliNB,
    CategoricalNB,
    ComplementNB,
    GaussianNB,
    MixedNB,
    MultinomialNB,
    TextNB,
)

MATRIX_MODELS = [MultinomialNB, ComplementNB, BernoulliNB, GaussianNB, CategoricalNB]
MODELS = [*MATRIX_MODELS, TextNB, MixedNB]


def wide_csr(X):
    X = sparse.csr_array(X)
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    return X


LAYOUTS = {
    "C": np.ascontiguousarray,
    "Fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "float32": lambda X: X.astype(np.float32),
    "Fortran float32": lambda X: np.asfortranarray(X, np.float32),
    "int64": lambda X: X.astype(np.int64),
    "CSR": sparse.csr_array,
    "CSR float32": lambda X: sparse.csr_array(X.astype(np.float32)),
    "CSR 64-bit": wide_csr,
    "frame": lambda X: pd.DataFrame(X).add_prefix("x"),
}


def sample(kind, n=60, seed=0):
    """Rows of three overlapping classes. Some words and categories are in one row only."""
    rng = np.random.default_rng(seed)
    codes = rng.permutation(n) % 3
    y = np.array(["a", "b", "c"])[codes]
    texts = [
        " ".join(f"w{word}" for word in rng.geometric(0.15, rng.integers(9)) + 2 * code)
        + (f" only{row}" if row % 7 == 0 else "")
        for row, code in enumerate(codes)
    ]
    if kind is TextNB:
        return texts, y
    if kind is MixedNB:
        table = {
            "size": np.where(rng.random(n) < 0.1, np.nan, rng.normal(codes)),
            "visits": rng.poisson(1 + codes),
            "colour": [f"c{value}" for value in rng.geometric(0.4, n) + codes],
            "note": texts,
        }
        return pd.DataFrame(table), y
    X = rng.poisson(0.5 + (np.arange(6) % 3 == codes[:, None])).astype(float)
    X[5, 0] = 11
    return X, y


def make(kind, /, **parameters):
    if kind is MixedNB:
        parameters = {"columns": {"visits": "poisson", "note": "text"}} | parameters
    return kind(**parameters)


def textbook(kind, /, **parameters):
    """One whose fit only counts."""
    return make(kind, **parameters | ({} if kind in MATRIX_MODELS else {"textbook": True}))


def rows_of(X, mask):
    return [X[row] for row in np.flatnonzero(mask)] if isinstance(X, list) else X[mask]


def refitted(model, X, y, folds, weights=None):
    """Each row's probabilities from a new model, fitted on the other folds."""
    classes = np.unique(y)
    probabilities = np.zeros((len(y), len(classes)))
    for fold in np.unique(folds):
        held = folds == fold
        fitted = type(model)(**model.get_params())
        fitted.fit(rows_of(X, ~held), y[~held], None if weights is None else weights[~held])
        places = np.ix_(held, np.searchsorted(classes, fitted.classes_))
        probabilities[places] = fitted.predict_proba(rows_of(X, held))
    return probabilities
