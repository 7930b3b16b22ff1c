"""Cross-validating a sparse matrix takes the memory of a few tables, whichever way it goes."""

import numpy as np
from evaluation_cases import refitted
from memory import peak_of
from numpy.testing import assert_allclose
from scipy import sparse

from fastnb import ComplementNB, MultinomialNB, cross_validate


def rows_of(n_rows, n_columns, length):
    columns = np.random.default_rng(0).integers(n_columns, size=n_rows * length, dtype=np.int32)
    ends = np.arange(n_rows + 1, dtype=np.int32) * length
    return sparse.csr_array((np.ones(len(columns)), columns, ends), (n_rows, n_columns))


def test_long_rows_are_not_copied():
    X = rows_of(4000, 5000, 1000)
    assert peak_of(cross_validate, MultinomialNB(), X, np.arange(4000) % 3, 5) < X.data.nbytes


def test_wide_folds_that_cannot_be_subtracted_keep_few_tables():
    X, y, folds = rows_of(640, 50_000, 50), np.arange(640) // 16 % 10, np.arange(640) % 16
    X.data[0], model = 1e-10, ComplementNB(norm=True)
    assert peak_of(cross_validate, model, X, y, folds) < 10 * (8 * 10 * 50_000)
    found = cross_validate(model, X, y, folds).probabilities
    assert_allclose(found, refitted(model, X, y, folds, None), 1e-9)
