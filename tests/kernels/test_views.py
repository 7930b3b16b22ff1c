"""The views that a calibration weighs, against plain NumPy and against really leaving a row out."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax

from fastnb import MixedNB, TextNB
from fastnb.engine.calibration.fitting import Fitting
from fastnb.kernels.count import find_bins

N_ROWS, N_CLASSES, ALPHA, REST_ALPHA = 60, 4, 0.05, 0.3
weighted_or_not = pytest.mark.parametrize("is_weighted", [False, True])
each_form = pytest.mark.parametrize("form", ["dense", "sparse", "changing"])


@pytest.mark.parametrize("dtype", ["f8", "i8"])
@pytest.mark.parametrize("n_cuts", [0, 1, 2, 7, 8, 300])
@pytest.mark.parametrize("n_values", [0, 1, 16, 101])
def test_bins_are_those_of_a_search(dtype, n_cuts, n_values):
    random = np.random.default_rng(0)
    cuts = np.sort(random.integers(-400, 400, n_cuts)) / 2
    odd = [np.nan, np.inf, -np.inf, -0.0] * (1 + n_cuts // 10) * (dtype == "f8")
    values = random.choice([*cuts, *range(-9, 9), *odd], 2 * n_values).astype(dtype)[::-2]
    expected = np.where(np.isnan(values), -7, cuts.searchsorted(values))
    assert_array_equal(find_bins(values, cuts, -7), expected)


@pytest.fixture
def judged(monkeypatch):
    """The scores, classes by rows, that calibrations have been given for each view."""
    found, add = {}, Fitting.add

    def noting(fitting, scores, views):
        found.update(scores)
        add(fitting, scores, views)

    monkeypatch.setattr(Fitting, "add", noting)
    return found


def labels(is_weighted):
    weights = np.random.default_rng(1).uniform(0.2, 3, N_ROWS) if is_weighted else np.ones(N_ROWS)
    return np.arange(N_ROWS) % N_CLASSES, weights


def word_counts():
    """Of common words, of words that only one row has, and with an empty row."""
    counts = np.random.default_rng(0).poisson(3 / np.arange(1, 81) ** 1.2, (N_ROWS, 80))
    counts[np.arange(N_ROWS), np.arange(N_ROWS) % N_CLASSES] += 1
    counts[7] = 0
    assert ((counts > 0).sum(axis=0) == 1).any()
    return counts[:, counts.any(axis=0)]


def texts_of(counts):
    return [" ".join(f"w{word}" for word in np.arange(len(row)).repeat(row)) for row in counts]


def text_model(**options):
    return TextNB(alpha=ALPHA, weighting="count", ngram_range=(1, 1), **options)


def plain_views(counts, y, weights, queries, n_terms):
    """The multinomial's scores, the complement's and the length's. Unseen words are skipped."""
    own = (np.eye(N_CLASSES)[y].T * weights) @ counts
    rest, queries = own.sum(axis=0) - own, queries * own.any(axis=0)
    divisors = own.sum(axis=1, keepdims=True) + ALPHA * n_terms
    rest_divisors = rest.sum(axis=1, keepdims=True) + REST_ALPHA * n_terms
    multinomial = queries @ np.log((own + ALPHA) / divisors).T
    complement = -queries @ np.log((rest + REST_ALPHA) / rest_divisors).T
    return multinomial, complement, queries.sum(axis=1, keepdims=True) * np.log(divisors).T


def assert_same_gaps(found, expected, tolerance=1e-9):
    """Only differences between a row's classes matter."""
    assert_allclose(found - found[:, :1], expected - expected[:, :1], atol=tolerance)


def assert_is_the_blend(model, counts, y, weights):
    queries = word_counts()[10:30] + 1
    n_terms = counts[weights > 0].any(axis=0).sum()
    multinomial, complement, length = plain_views(counts, y, weights, queries, n_terms)
    factors, offsets = model.calibration_.factors["all"], model.calibration_.offsets
    scores = np.log(np.bincount(y, weights)) + list(offsets.values()) + factors["length"] * length
    scores += factors["multinomial"] * (multinomial - complement)
    scores += factors["complement"] * complement
    assert_allclose(model.predict_log_proba(texts_of(queries)), log_softmax(scores, 1), atol=1e-8)


@each_form
@weighted_or_not
def test_the_weights_stay_the_blend_of_the_counts(form, is_weighted, use_form, n_jobs):
    use_form(form)
    counts, (y, weights), model = word_counts(), labels(is_weighted), text_model(n_jobs=n_jobs)
    texts, is_learnt = np.array(texts_of(counts), object), np.zeros(N_ROWS, bool)
    for call, rows in [
        (model.fit, np.s_[:30]),
        (model.partial_fit, np.s_[30:31]),
        (model.partial_fit, np.s_[31:]),
        (model.forget, np.s_[3:4]),
        (model.forget, np.s_[20:45]),
        (model.partial_fit, np.s_[25:27]),
    ]:
        call(texts[rows], y[rows], sample_weight=weights[rows])
        is_learnt[rows] = call != model.forget
        assert_is_the_blend(model, counts, y, weights * is_learnt)
    assert_is_the_blend(model.decay(0.25), counts, y, weights * is_learnt / 4)


@each_form
@weighted_or_not
def test_a_text_is_judged_without_its_own_words(form, is_weighted, use_form, n_jobs, judged):
    use_form(form)
    counts, (y, weights) = word_counts(), labels(is_weighted)
    text_model(n_jobs=n_jobs).fit(texts_of(counts), y, weights)
    each = [
        plain_views(counts, y, weights * (np.arange(N_ROWS) != row), counts[[row]], counts.shape[1])
        for row in range(N_ROWS)
    ]
    multinomial, complement, _ = np.concatenate(each, axis=1)
    assert_same_gaps(judged["complement"].T, complement)
    assert_same_gaps(judged["multinomial"].T, multinomial - complement)


def two_columns(y):
    """Of a few values, each a bin of its own if they are numbers, with gaps."""
    random = np.random.default_rng(2)
    cells = (
        y[:, None] * random.integers(0, 2, (N_ROWS, 2)) + random.integers(0, 2, (N_ROWS, 2))
    ) % 2
    return np.where(random.random(cells.shape) < 0.1, np.nan, cells)


@weighted_or_not
@pytest.mark.parametrize(("kind", "view"), [("categorical", "whole"), ("levels", "3 bins")])
def test_a_cell_is_judged_without_its_own_row(kind, view, is_weighted, judged):
    y, weights = labels(is_weighted)
    X = two_columns(y)[:, :1]
    MixedNB({0: kind}).fit(X, y, weights)
    values, made_up = np.nan_to_num(X[:, 0], nan=-1), min(8 + N_CLASSES, weights.sum() ** 0.5 / 2)
    others = (values[:, None] == values) * (1 - np.eye(N_ROWS)) * weights
    counts, prior = others @ np.eye(N_CLASSES)[y], np.bincount(y, weights) / weights.sum()
    shares = (counts + made_up * prior) / (counts.sum(axis=1, keepdims=True) + made_up)
    assert_same_gaps(judged[0, view].T, np.log(shares / prior), 1e-6)


@weighted_or_not
def test_a_pair_is_judged_as_by_a_model_without_the_row(is_weighted, judged):
    y, weights = labels(is_weighted)
    X, kinds = two_columns(y), {0: "categorical", 1: "categorical"}
    MixedNB(kinds, pairs=[(0, 1)]).fit(X, y, weights)
    for row in range(0, N_ROWS, 3):
        others = X, y, weights * (np.arange(N_ROWS) != row)
        paired, alone = (
            MixedNB(kinds, pairs=pairs, textbook=True)
            .fit(*others)
            .predict_joint_log_proba(X[[row]])
            for pairs in ([(0, 1)], None)
        )
        assert_same_gaps(judged[(0, 1), "whole"].T[[row]], paired - alone, 1e-6)
