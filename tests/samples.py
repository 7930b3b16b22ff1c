"""Seeded inputs for each model, the layouts they come in, and comparisons."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import fastnb
from fastnb import reference

MODELS = ["MultinomialNB", "ComplementNB", "BernoulliNB", "GaussianNB", "CategoricalNB"]
COUNT_MODELS = MODELS[:2]
SKIPPING_MODELS = MODELS[2:]
every_model = pytest.mark.parametrize("name", MODELS)


def make(name, **params):
    return getattr(fastnb, name)(**params)


def sample(name, n_rows=120, n_columns=9, n_classes=3, *, dtype="f8", missing=0.0, seed=0):
    """X and y, with every class present and about half of the cells zero."""
    rng = np.random.default_rng(seed)
    shape, dtype = (n_rows, n_columns), np.dtype(dtype)
    X = rng.integers(1, 6, shape).astype(float)
    if dtype.kind == "f" and name != "CategoricalNB":
        X += rng.random(shape)
    if dtype.kind in "if" and name in ("GaussianNB", "BernoulliNB"):
        X -= 2
    X[rng.random(shape) < 0.5] = 0
    if missing and dtype.kind == "f" and name in SKIPPING_MODELS:
        X[rng.random(shape) < missing] = np.nan
    return X.astype(dtype), rng.permutation(np.arange(n_rows) % n_classes)


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def unaligned(X):
    moved = np.zeros(X.nbytes + 1, np.uint8)[1:].view(X.dtype).reshape(X.shape)
    moved[:] = X
    return moved


def csr(X, indices=np.int32, indptr=np.int32):
    X = scipy.sparse.csr_array(X)
    X.indices, X.indptr = X.indices.astype(indices), X.indptr.astype(indptr)
    for array in (X.data, X.indices, X.indptr):
        array.flags.writeable = False
    return X


def shuffled_csr(shape, rows, columns, values):
    order = np.lexsort((np.random.default_rng(0).random(len(rows)), rows))
    indptr = np.append(0, np.bincount(rows, minlength=shape[0]).cumsum())
    return scipy.sparse.csr_array((values[order], columns[order], indptr), shape=shape)


def unsorted_csr(X):
    return shuffled_csr(X.shape, *X.nonzero(), X[X.nonzero()])


def duplicate_csr(X):
    """Every cell is stored as two entries that add up to it exactly."""
    values = X[X.nonzero()]
    part = values if X.dtype == bool else (values / 2).astype(X.dtype)
    rest = np.zeros_like(values) if X.dtype == bool else values - part
    return shuffled_csr(X.shape, *np.tile(X.nonzero(), 2), np.append(part, rest))


def stored_zeros_csr(X):
    rows, columns = np.indices(X.shape).reshape(2, -1)
    return scipy.sparse.csr_array((X.ravel(), (rows, columns)), shape=X.shape)


LAYOUTS = {
    "c": np.ascontiguousarray,
    "fortran": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "backwards": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "backwards-fortran": lambda X: X[::-1, ::-1].copy("F")[::-1, ::-1],
    "read-only": read_only,
    "unaligned": unaligned,
    "byte-swapped": lambda X: X.astype(X.dtype.newbyteorder()),
    "pandas": pd.DataFrame,
    "lists": np.ndarray.tolist,
    "csr": csr,
    "csr-64": lambda X: csr(X, np.int64, np.int64),
    "csr-64-32": lambda X: csr(X, np.int64, np.int32),
    "csr-32-64": lambda X: csr(X, np.int32, np.int64),
    "csr-unsorted": unsorted_csr,
    "csr-duplicates": duplicate_csr,
    "csr-stored-zeros": stored_zeros_csr,
    "csr-matrix": scipy.sparse.csr_matrix,
    "csc": scipy.sparse.csc_array,
    "coo": scipy.sparse.coo_array,
    "lil": scipy.sparse.lil_array,
}
MAIN_LAYOUTS = ["c", "fortran", "csr"]


def assert_close(actual, expected, message=""):
    assert_allclose(actual, expected, rtol=1e-9, atol=1e-11, equal_nan=False, err_msg=message)


def assert_same_attributes(model, oracle):
    """Every fitted attribute that the oracle has."""
    names = [name for name in vars(oracle) if name.endswith("_") and not name.startswith("_")]
    assert "class_count_" in names
    for name in names:
        actual, expected = getattr(model, name), getattr(oracle, name)
        if isinstance(expected, list):
            assert [table.shape for table in actual] == [table.shape for table in expected]
            actual, expected = np.hstack(actual), np.hstack(expected)
        assert np.shape(actual) == np.shape(expected), name
        assert_close(actual, expected, name)


def assert_same_answers(model, X, oracle, oracle_X):
    joint = oracle.predict_joint_log_proba(oracle_X)
    assert_close(model.predict_joint_log_proba(X), joint)
    # A difference of scores is only as exact as the scores are.
    slack = 1e-11 + 1e-13 * np.where(np.isfinite(joint), abs(joint), 0).max(axis=1, keepdims=True)
    logs = oracle.predict_log_proba(oracle_X)
    assert_array_equal(np.isclose(model.predict_log_proba(X), logs, 1e-9, slack), True)
    proba = model.predict_proba(X)
    assert_array_equal(np.isclose(proba, oracle.predict_proba(oracle_X), 1e-9, slack), True)
    assert_close(proba.sum(axis=1), 1)
    chosen = np.take_along_axis(logs, model.classes_.searchsorted(model.predict(X))[:, None], 1)
    assert_array_equal(chosen >= logs.max(axis=1, keepdims=True) - slack, True)


def check_against_reference(
    name, X, y, layout="c", *, weights=None, queries=None, n_jobs=1, **params
):
    queries = X if queries is None else queries
    model = make(name, n_jobs=n_jobs, **params).fit(LAYOUTS[layout](X), y, weights)
    oracle = getattr(reference, name)(**params).fit(X, y, weights)
    assert_same_attributes(model, oracle)
    assert_same_answers(model, LAYOUTS[layout](queries), oracle, queries)
