"""Each kind of column against a naive twin."""

import numpy as np
import pytest
from mixed_cases import KINDS, blank, log_likelihoods, random_table
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.base import clone

from fastnb import MixedNB, TextNB

MOST_CELLS = 4096  # of a grid


def fitted(kind, x, y, **parameters):
    return MixedNB({0: kind}, textbook=True, **parameters).fit(np.asarray(x)[:, None], y)


def least_variance(x):
    return np.median(np.diff(np.unique(x))) ** 2 / 12


def span(values, column):
    """The range, less the gaps wider than the core if that range is over ten cores."""
    values, column = np.unique(values), np.unique(column)
    core = max(
        min(b - a for a, b in zip(v, v[len(v) // 2 :], strict=False)) for v in (values, column)
    )
    gaps = np.diff(values)
    return gaps.sum() if gaps.sum() <= 10 * core else gaps[gaps <= core].sum()


@pytest.fixture
def rows():
    return random_table(400, gaps=0)


def test_gaussian(rows):
    x, y = rows[0]["gaussian"].to_numpy(), rows[1]
    expected = [stats.norm.logpdf(x, x[y == c].mean(), x[y == c].std()) for c in range(3)]
    assert_allclose(log_likelihoods(fitted("gaussian", x, y), x[:, None]).T, expected, 1e-9)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_a_class_without_spread_gets_the_floor_of_its_column(scale):
    model = fitted("gaussian", scale * np.array([2, 2, 2, 0, 4, 6]), [0, 0, 0, 1, 1, 1])
    assert model.tables().likelihood[0]["std"][0] == pytest.approx(scale * 2 / 12**0.5)


@pytest.mark.parametrize("n_rows", [40, 400, 3 * MOST_CELLS])
@pytest.mark.parametrize("column", ["gaussian", "kernel", "poisson"])
def test_kernel_density_is_the_sum_of_kernels(column, n_rows):
    X, y = random_table(n_rows, gaps=0)
    x, probe = X[column].to_numpy(), random_table(200, seed=1, gaps=0)[0][column].to_numpy()
    if n_rows > MOST_CELLS:  # no far values, since the core would be that of the grid
        x = x.clip(max=12)
    found = np.exp(log_likelihoods(fitted("kernel", x, y), probe[:, None]))
    for c in range(3):
        values, least = x[y == c], least_variance(x)
        bandwidth = max(span(values, x) / np.sqrt(len(values)), np.sqrt(least))
        kernels = stats.norm.pdf(probe[:, None], values, bandwidth).sum(axis=1)
        wide = stats.norm.pdf(probe, values.mean(), np.sqrt(max(values.var(), least) + x.var()))
        expected = (kernels + wide) / (len(values) + 1)
        assert_allclose(found[:, c], expected, 0.03, 1e-3 * expected.max())


def entropy(y):
    return stats.entropy(np.bincount(y), base=2)


def plain_cuts(x, y):
    values = np.unique(x)
    candidates = (values[:-1] + values[1:]) / 2
    if not len(candidates):
        return []
    left = [sum(side.mean() * entropy(y[side]) for side in (x <= c, x > c)) for c in candidates]
    cut = candidates[np.argmin(np.round(left, 12))]
    low, high = x <= cut, x > cut
    k, k1, k2 = (len(set(labels)) for labels in (y, y[low], y[high]))
    delta = np.log2(3**k - 2) - (k * entropy(y) - k1 * entropy(y[low]) - k2 * entropy(y[high]))
    if entropy(y) - min(left) <= (np.log2(len(candidates)) + delta) / len(x):
        return []
    return [*plain_cuts(x[low], y[low]), cut, *plain_cuts(x[high], y[high])]


@pytest.mark.parametrize("seed", range(4))
def test_bins(seed):
    X, y = random_table(200, seed, gaps=0)
    x = X["bins"].to_numpy().round(1)
    cuts = np.array(plain_cuts(x, y))
    assert len(cuts) > 1
    counts = np.zeros((len(cuts) + 1, 3))
    np.add.at(counts, (cuts.searchsorted(x), y), 1)
    expected = np.log((counts + 1) / (counts + 1).sum(axis=0))
    probe = np.concatenate([x, cuts, [-1e9, 1e9]])
    found = log_likelihoods(fitted("bins", x, y), probe[:, None])
    assert_allclose(found, expected[cuts.searchsorted(probe)], 1e-9)


def test_noise_is_not_cut():
    x, y = np.random.default_rng(0).integers(0, [200, 3], (2400, 2)).T
    assert list(fitted("bins", x, y).tables().frequency[0]) == ["(-inf, inf)"]


@pytest.mark.parametrize("alpha", [0, 2])
def test_poisson(rows, alpha):
    x, y = rows[0]["poisson"].to_numpy(), rows[1]
    rates = (np.bincount(y, x) + alpha * x.mean()) / (np.bincount(y) + alpha)
    found = log_likelihoods(fitted("poisson", x, y, alpha=alpha), x[:, None])
    assert_allclose(found, stats.poisson.logpmf(x[:, None], rates), 1e-9)


def test_poisson_without_smoothing_rules_out_a_class_of_zeros():
    model = fitted("poisson", [0, 0, 1, 3], [0, 0, 1, 1], alpha=0)
    assert_allclose(log_likelihoods(model, [[0], [1]]), [[0, -2], [-np.inf, np.log(2) - 2]])


@pytest.mark.parametrize(
    ("unseen", "of_green"), [("smooth", [0.5 / 3, 0.5 / 4]), ("ignore", [1, 1])]
)
def test_categorical(unseen, of_green):
    x = ["r", "r", None, "b", "r", "b"]
    model = fitted("categorical", x, [0, 0, 0, 1, 1, 1], alpha=0.5, unseen=unseen)
    found = np.exp(log_likelihoods(model, [["r"], ["g"], [None]]))
    assert_allclose(found, [[2.5 / 3, 1.5 / 4], of_green, [1, 1]])


@pytest.mark.parametrize("kind", ["text", TextNB("bernoulli", ngram_range=(1, 2), alpha=0.3)])
def test_text(rows, kind):
    texts, y = rows[0]["text"].tolist(), rows[1]
    alone = (TextNB() if kind == "text" else clone(kind)).set_params(textbook=True).fit(texts, y)
    found = fitted(kind, texts, y).predict_joint_log_proba({"any": texts})
    assert_allclose(found, alone.predict_joint_log_proba(texts), 1e-9)


@pytest.mark.parametrize("alpha", [0, 1])
def test_columns_add_up_and_missing_cells_are_skipped(alpha, n_jobs):
    X, y = random_table(300 if n_jobs == 1 else 20_000)  # long enough for threads
    X["second"] = np.arange(len(y)) % 7
    kinds = {kind: kind for kind in KINDS} | {"second": "gaussian"}
    expected = np.zeros((len(y), 3))
    for name, kind in kinds.items():
        there = X[name].notna().to_numpy()
        alone = MixedNB({name: kind}, alpha=alpha, textbook=True).fit(
            X.loc[there, [name]], y[there]
        )
        expected[there] += log_likelihoods(alone, X[there])
    found = log_likelihoods(blank(alpha=alpha, n_jobs=n_jobs, textbook=True).fit(X, y), X)
    assert_allclose(found, expected, 1e-9)


def test_class_alpha_smooths_the_prior():
    model = fitted("gaussian", [1, 2, 3], [0, 1, 1], class_alpha=1)
    assert_allclose(np.exp(model.class_log_prior_), [2 / 5, 3 / 5])


@pytest.mark.parametrize("alpha", [0, 1])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("value", [None, 0, 1000])
def test_a_missing_or_constant_column_is_harmless(kind, value, alpha):
    X, y = {"x": [1, 2, 3, 4, 6, 7, 9]}, [0, 0, 1, 1, 1, 1, 1]
    is_numeric = kind not in ("categorical", "text")
    value = value if is_numeric or value is None else f"w{value}"
    model = MixedNB({"idle": kind}, alpha=alpha, textbook=True).fit(X | {"idle": [value] * 7}, y)
    for probe in [value, None, *[5] * is_numeric]:
        found = model.predict_proba(X | {"idle": [probe] * 7})
        assert_allclose(found, MixedNB(textbook=True).fit(X, y).predict_proba(X), 1e-9)
    assert "idle" in str(model.tables())


@pytest.mark.parametrize("alpha", [0, 1])
@pytest.mark.parametrize("kind", KINDS[:-1])
def test_a_class_without_values_is_not_ruled_out(kind, alpha):
    model = fitted(kind, [1, 2, 1, 2, np.nan, np.nan], [0, 0, 0, 0, 1, 1], alpha=alpha)
    assert_allclose(model.predict_proba([[1]]), [[2 / 3, 1 / 3]], 1e-9)
