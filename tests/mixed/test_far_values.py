"""A few far values, such as placeholders, don't blur a kernel or bins column."""

import numpy as np
import pytest
from mixed_cases import through_file
from numpy.testing import assert_allclose

from fastnb import MixedNB

FAR = {
    "placeholder in both classes": [999999, 999999],
    "in one class": [999999],
    "below": [-999999, -999999],
    "both sides": [999999, -999999, -999999, 999999],
    "huge": [1e12, -1e12, 1e12],
    "largest": [1e139, -1e100],
    "near": [99, 60],
    "growing": 10.0 ** np.arange(2, 14),
    "scattered": np.random.default_rng(0).uniform(0, 1e6, 40),
}


def humps(n_rows, seed):
    y = np.arange(n_rows) % 2
    return np.random.default_rng(seed).normal(4 * y)[:, None], y


@pytest.mark.parametrize("n_rows", [2000, 30_000])
@pytest.mark.parametrize("kind", ["kernel", "bins", "levels"])
@pytest.mark.parametrize("far", FAR.values(), ids=FAR)
def test_two_humps_are_told_apart(far, kind, n_rows):
    X, y = humps(n_rows, 0)
    X[: len(far), 0] = far
    assert MixedNB({0: kind}, textbook=kind != "levels").fit(X, y).score(*humps(2000, 1)) > 0.965


@pytest.mark.parametrize("far", [999999, -1e12])
def test_the_probabilities_are_nearly_those_without_them(far):
    (X, y), probe = humps(2000, 0), np.linspace(-3, 7, 101)[:, None]
    expected = MixedNB({0: "kernel"}).fit(X, y).predict_proba(probe)
    model = MixedNB({0: "kernel"}).fit(X, y).partial_fit([[far]] * 3, [0, 0, 1])
    assert_allclose(through_file(model).predict_proba(probe), expected, atol=0.01)


def test_a_common_placeholder():
    X, y = humps(2000, 0)
    X[:1200] = 999999
    assert MixedNB({0: "kernel"}).fit(X, y).score(*humps(2000, 1)) > 0.965


@pytest.mark.parametrize("n_values", [2, 5])
def test_a_column_of_few_values(n_values):
    values = np.arange(2000) % n_values
    X = np.append(values, [999999] * n_values)[:, None]
    model = MixedNB({0: "kernel"}).fit(X, np.append(values, range(n_values)))
    assert model.score(values[:, None], values) == 1


def test_a_class_that_lies_far_off_keeps_its_range():
    X, y = humps(2000, 0)
    far = np.random.default_rng(2).normal(1e6, 1e4, 100)
    model = MixedNB({0: "kernel"}).fit(np.append(X, far)[:, None], np.append(y, [2] * 100))
    bandwidths = model.tables().likelihood[0]["bandwidth"]
    assert bandwidths[2] == pytest.approx(np.ptp(far) / 10)
    assert bandwidths[0] == pytest.approx(np.ptp(X[y == 0]) / 1000**0.5)
