"""The sums of kernels by series, against those taken kernel by kernel."""

import numpy as np
import pytest
from mixed_cases import log_likelihoods
from numpy.testing import assert_allclose

from fastnb import MixedNB
from fastnb.kernels.smooth import sum_kernels


def plain_sums(centres, weights, bandwidth, knots):
    z = (knots[:, None] - centres) * (1 / bandwidth)
    return np.where(abs(z) > 8, 0, np.exp(-0.5 * z * z)) @ weights


@pytest.mark.parametrize("offset", [0, 1e9])
@pytest.mark.parametrize("bandwidth", [1e-4, 0.02, 0.25, 3, 1e6])
@pytest.mark.parametrize("n_centres", [0, 1, 300])
def test_each_sum_keeps_its_digits_also_in_the_tails(n_centres, bandwidth, offset):
    random = np.random.default_rng(n_centres)
    centres = np.sort(random.standard_cauchy(n_centres)) + offset
    weights = 10 ** random.uniform(-12, 12, n_centres)
    at_reach = np.add.outer(centres, [-8 * bandwidth, 0, 8 * bandwidth])
    knots = np.unique(np.append(np.linspace(-30, 30, 4000) + offset, at_reach))
    sum_kernels(centres, weights, bandwidth, knots, found := np.zeros(len(knots)))
    assert_allclose(found, plain_sums(centres, weights, bandwidth, knots), 1e-11)


def test_arrays_of_other_lengths_are_refused():
    with pytest.raises(ValueError, match="a weight for each centre"):
        sum_kernels(np.ones(3), np.ones(2), 1.0, np.ones(2), np.ones(2))


@pytest.mark.parametrize("scale", [1e-100, 1, 1e100])
def test_the_log_density_is_that_of_its_formula(scale):
    random = np.random.default_rng(0)
    y = random.integers(0, 3, 400).astype(np.int32)
    values = scale * np.append(random.lognormal(y[1:]), 1e4)
    model = MixedNB(numeric="kernel", textbook=True).fit(values[:, None], y)
    shapes = model.tables().likelihood[0]
    for c, found in enumerate(log_likelihoods(model, values[:, None]).T):  # each value is a knot
        h, centres = shapes["bandwidth"][c], np.sort(values[y == c])
        spread = centres.var() + values.var()
        wide = -((values - centres.mean()) ** 2) / (2 * spread) - np.log(spread) / 2
        with np.errstate(divide="ignore"):
            kernels = np.log(plain_sums(centres, np.ones(len(centres)), h, values) / h)
        expected = np.logaddexp(kernels, wide) - np.log(np.sqrt(2 * np.pi) * (len(centres) + 1))
        assert_allclose(found, expected, 1e-12, 1e-10)
