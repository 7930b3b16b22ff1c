"""A column of numbers is counted in single passes, to the same grid and to exact moments."""

from fractions import Fraction

import numpy as np
import pytest
from mixed_cases import entries_of
from numpy.testing import assert_allclose, assert_array_equal

from fastnb import MixedNB
from fastnb.kernels.count import sum_by_step

N = 60_000
COLUMNS = {
    "normal": lambda random: random.normal(0, 3, N),
    "float32": lambda random: random.normal(-50, 3, N).astype("f4"),
    "gaps": lambda random: np.where(random.random(N) < 0.3, np.nan, random.normal(0, 1e-9, N)),
    "beside zero": lambda random: np.append(random.normal(0, 1, N - 3), [-1e-30, -0.0, 1e-30]),
    "far from zero": lambda random: random.normal(1e12, 1, N),
    "few integers": lambda random: random.integers(-9, 9, N),
    "many integers": lambda random: random.integers(0, 15_000, N).astype("u2"),
    "booleans": lambda random: random.random(N) < 0.5,
    "strided": lambda random: random.normal(0, 1, (N, 2))[::-1, 1],
    "an outlier": lambda random: np.append(random.normal(0, 1, N - 1), 1e30),
    "few fractions": lambda random: random.integers(0, 99, N) / 10,
    "huge integers": lambda random: 2**62 + random.integers(0, 9, N),
    "only gaps": lambda _: np.full(N, np.nan),
}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", COLUMNS)
def test_the_grid_is_the_finest_that_fits(name, weighted):
    random = np.random.default_rng(0)
    values, y = COLUMNS[name](random), random.integers(0, 3, N)
    weights = random.integers(0, 9, N) / 4 if weighted else np.ones(N)
    model = MixedNB({0: "bins"}).fit(values[:, None], y, weights if weighted else None)
    entries = entries_of(model)
    kept = ~np.isnan(values) & (weights > 0)
    values, exponent = values[kept].astype(float), entries["0/grid/exponent"]

    def rounded(exponent):
        return values if exponent < -999 else np.floor(values / 2.0**exponent) * 2.0**exponent

    cells, places = np.unique(rounded(exponent) + 0.0, return_inverse=True)
    assert entries["0/grid/cells"].tobytes() == cells.tobytes()
    assert len(cells) <= 4096
    assert exponent == -1074 or len(np.unique(rounded(exponent - 1))) > 4096
    counts = np.bincount(y[kept] * len(cells) + places, weights[kept])
    assert_array_equal(entries["0/grid/places"], np.flatnonzero(counts))
    assert_array_equal(entries["0/grid/amounts"], counts[counts > 0])


def exact_moments(values):
    distinct, sizes = np.unique(values[~np.isnan(values)], return_counts=True)
    pairs = list(zip(map(Fraction, distinct), sizes.tolist(), strict=True))
    mean = sum(x * n for x, n in pairs) / int(sizes.sum())
    return [sizes.sum(), float(mean), float(sum(n * (x - mean) ** 2 for x, n in pairs))]


def moments_of(values, y):
    entries = entries_of(MixedNB({0: "gaussian"}).fit(values[:, None], y))
    return np.array([entries[f"0/classes/{name}"][:, 0] for name in ("weight", "mean", "squares")])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", [name for name in COLUMNS if name != "only gaps"])
def test_each_class_has_its_exact_moments(name):
    random = np.random.default_rng(0)
    values, y = COLUMNS[name](random), random.integers(0, 3, N)
    expected = exact_moments(values[y == 1].astype(float))
    assert_allclose(moments_of(values, y)[:, 1], expected, 1e-11)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("centre", [0, 1e9])
@pytest.mark.parametrize("first", [0, 1, 1100])
def test_moments_keep_their_digits_after_outliers(first, centre):
    values = np.random.default_rng(0).normal(centre + 1, 1, 5000)
    values[5::7] = np.nan
    values[:first] += 1e12
    found = moments_of(values, np.zeros(5000, int)).ravel()
    size, mean, squares = exact_moments(values)
    assert_allclose(found[::2], [size, squares], 1e-13)
    assert_allclose(found[1], mean, 1e-13, 1e-12 * np.sqrt(squares / size))


def test_rounding_does_not_pile_up_in_a_long_column_of_two_values():
    values = np.random.default_rng(0).choice([0.1, 0.7], 1_000_000)
    found = moments_of(values, np.zeros(len(values), int)).ravel()
    assert_allclose(found, exact_moments(values), 1e-13)


def test_tiny_weights_of_tiny_values_give_the_same_means():
    X, y = np.random.default_rng(0).normal(size=(3000, 1)) * 1e-30, np.arange(3000) % 2
    means = MixedNB(textbook=True).fit(X, y, np.full(3000, 1e-300)).tables().likelihood[0]["mean"]
    assert_allclose(list(means.values()), [X[::2].mean(), X[1::2].mean()], 1e-9)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_constant_is_its_own_mean_and_a_class_without_values_is_zeros():
    y = np.arange(N) % 3
    values = np.choose(y, [0.1, np.nan, np.random.default_rng(0).normal(size=N)])
    assert moments_of(values, y)[:, :2].tolist() == [[N / 3, 0], [0.1, 0], [0, 0]]


@pytest.mark.parametrize("classes", [[0, 2], [0, -1], [0]])
def test_labels_that_do_not_fit_are_refused(classes):
    with pytest.raises(ValueError, match="class"):
        sum_by_step(np.zeros(2), 1.0, 0, 1, np.int32(classes), 2)
