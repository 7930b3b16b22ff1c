"""A column of numbers is counted in single passes, to the same grid and to exact moments."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fastnb.engine.inputs.labels import encode
from fastnb.kernels.count.numbers import column_moments, count_steps
from fastnb.mixed.columns import grid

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
}
UNSTEPPED = {
    "an outlier": lambda random: np.append(random.normal(0, 1, N - 1), 1e30),
    "few fractions": lambda random: random.integers(0, 99, N) / 10,
    "huge integers": lambda random: 2**62 + random.integers(0, 9, N),
    "only gaps": lambda _: np.full(N, np.nan),
}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", COLUMNS | UNSTEPPED)
def test_a_counter_at_every_step_gives_the_same_grid(name, weighted, monkeypatch):
    random, calls = np.random.default_rng(0), []
    values = (COLUMNS | UNSTEPPED)[name](random)
    labels = encode(random.integers(0, 3, N), random.integers(0, 9, N) / 4 if weighted else None)
    monkeypatch.setattr(grid, "count_steps", lambda *a: calls.append(count_steps(*a)))
    found = grid.Grid.of(values, labels)
    assert weighted or bool(calls) == (name in COLUMNS)
    monkeypatch.setattr(grid, "LEAST_ROWS", N + 1)
    expected = grid.Grid.of(values, labels)
    assert found.exponent == expected.exponent
    assert found.cells.tobytes() == expected.cells.tobytes()
    assert_array_equal(found.counts, expected.counts)


def exact_moments(values, weights):
    pairs = [(Fraction(x), Fraction(w)) for x, w in zip(values, weights, strict=True) if x == x]
    weight = sum(w for _, w in pairs)
    mean = sum(x * w for x, w in pairs) / weight
    return [float(own) for own in (weight, mean, sum(w * (x - mean) ** 2 for x, w in pairs))]


@pytest.mark.parametrize("centre", [0, 1e9])
@pytest.mark.parametrize("start", ["usual", "an outlier", "a light outlier", "a light run"])
def test_moments_keep_their_digits(start, centre):
    random = np.random.default_rng(0)
    values, weights = random.normal(centre + 1, 1, 3000), random.random(3000)
    values[5::7] = np.nan
    first = {"usual": 0, "a light run": 1500}.get(start, 1)
    values[:first] += 1e12
    weights[:first] = 1e-30 if "light" in start else 1
    found = column_moments(values, np.zeros(3000, np.int32), weights, 1).ravel()
    assert_allclose(found, exact_moments(values, weights), 1e-13)


def test_a_constant_is_its_own_mean_and_a_class_without_values_is_zeros():
    classes = np.arange(5000, dtype=np.int32) % 3
    values, weights = np.array([0.1, np.nan, 7.0])[classes], np.array([0.3, 1, 0])[classes]
    _, means, squares = column_moments(values, classes, weights, 4)[:, :, 0]
    assert means.tolist() == [0.1, 0, 0, 0]
    assert not squares.any()


@pytest.mark.parametrize("classes", [[0, 2], [0, -1], [0]])
def test_labels_that_do_not_fit_are_refused(classes):
    with pytest.raises(ValueError, match="class"):
        column_moments(np.zeros(2), np.int32(classes), None, 2)
    with pytest.raises(ValueError, match="class"):
        count_steps(np.zeros(2), 1.0, 0, np.int32(classes), None, np.zeros((2, 1)))
