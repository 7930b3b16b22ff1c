"""The logarithms of smoothed counts, against NumPy's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_array_max_ulp

from fastnb import ComplementNB, MultinomialNB
from fastnb.kernels.smooth import smooth_counts

N_CLASSES, N_COLUMNS = 7, 333


def smoothed(counts, alpha, complement=False, is_by_cell=False):
    table = np.full((N_COLUMNS, 8), np.nan)
    arguments = (counts, np.broadcast_to(alpha, N_COLUMNS), complement, False, table)
    if is_by_cell:
        smooth_counts(*arguments, np.random.default_rng(0).permutation(counts.size), 0, counts.size)
    else:
        smooth_counts(*arguments, None, 0, N_COLUMNS)
    return table[:, :N_CLASSES].T


def counts_of(share_filled):
    rng, shape = np.random.default_rng(0), (N_CLASSES, N_COLUMNS)
    return rng.exponential(3, shape) * (rng.random(shape) < share_filled)


@pytest.mark.parametrize("exponents", [(-323, -295), (-300, 300), (-0.2, 0.2), (-1e-9, 1e-9)])
def test_numbers_of_any_size(exponents, cpu_level):
    counts = 10 ** np.random.default_rng(0).uniform(*exponents, (N_CLASSES, N_COLUMNS))
    assert_array_max_ulp(smoothed(counts, 5e-324), np.log(counts + 5e-324), 2)


@pytest.mark.parametrize("share_filled", [0, 0.05, 0.6, 1])
@pytest.mark.parametrize("alpha", [0.3, np.linspace(0.1, 2, N_COLUMNS)], ids=["one", "each"])
def test_a_weight_has_the_same_bits_however_it_is_reached(share_filled, alpha, cpu_level):
    counts = counts_of(share_filled)
    whole = smoothed(counts, alpha)
    assert_array_max_ulp(whole, np.log(counts + alpha), 2)
    assert_array_equal(smoothed(counts, alpha, is_by_cell=True), whole)

    whole = smoothed(counts, alpha, complement=True)
    assert_allclose(whole, -np.log(counts.sum(axis=0) - counts + alpha), 1e-13, 1e-13)
    assert_array_equal(smoothed(counts, alpha, True, is_by_cell=True), whole)


@pytest.mark.parametrize("kind", [MultinomialNB, ComplementNB])
def test_equal_counts_tie_after_an_update(kind, cpu_level):
    row = counts_of(0.1)[:1]
    model = kind().fit(np.vstack([row, 0 * row]), [0, 1], [1, 0])
    model.predict(row)
    scores = model.partial_fit(row, [1]).predict_joint_log_proba(counts_of(1))
    assert_array_equal(scores[:, 0], scores[:, 1])


def test_normalising_again_leaves_earlier_weights_alone():
    X, y = counts_of(0.3), np.arange(N_CLASSES) % 3
    model = ComplementNB(norm=True).fit(X[:5], y[:5])
    (term,) = model._scorer().weights.terms
    before = term.table.table.copy()
    found = model.partial_fit(X[5:], y[5:]).predict_joint_log_proba(X)
    assert_allclose(found, ComplementNB(norm=True).fit(X, y).predict_joint_log_proba(X), 1e-12)
    assert_array_equal(term.table.table, before)
