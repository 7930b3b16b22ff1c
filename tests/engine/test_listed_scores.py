"""Weights kept as lists give labels and top classes that agree with the probabilities."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import LAYOUTS, make
from scipy import sparse

from fastnb import BernoulliNB, MultinomialNB, TextNB

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(autouse=True)
def lists(use_form):
    use_form("sparse")


def documents(n_rows, n_words=40, n_columns=3000, seed=0):
    """Columns that every class has, that some have, and that few or none have."""
    ranks = n_columns ** np.random.default_rng(seed).random(n_rows * n_words)
    starts = n_words * np.arange(n_rows + 1)
    X = sparse.csr_array((np.ones(len(ranks)), ranks.astype(int), starts), (n_rows, n_columns))
    X.sum_duplicates()
    return X


def assert_consistent(model, X, k=5):
    expected, (top, probabilities) = model.predict_proba(X), model.predict_top(X, k)
    assert_allclose(probabilities, -np.sort(-expected)[:, :k], 1e-9, 1e-300)
    assert_allclose(np.take_along_axis(expected, top, 1), probabilities, 1e-9, 1e-300)
    if not (model.costs or model.min_probability):
        assert_array_equal(model.predict(X), top[:, 0])


@pytest.mark.parametrize("name", ["MultinomialNB", "ComplementNB", "BernoulliNB"])
@pytest.mark.parametrize("n_classes", [3, 129, 700])
@pytest.mark.parametrize("k", [1, 24])
def test_any_number_of_classes(name, n_classes, k, cpu_level):
    X = documents(2 * n_classes)
    model = make(name, alpha=0.01, temperature=1e-5 if name == "ComplementNB" else 1)
    model.fit(X, np.arange(2 * n_classes) % n_classes)
    assert_consistent(
        model, sparse.vstack([X[:50], documents(51, seed=1), 0 * X[:1]]), min(k, n_classes)
    )


@pytest.mark.parametrize("layout", [name for name in LAYOUTS if name.startswith("csr")])
def test_any_layout(layout):
    X = documents(150)
    assert_consistent(MultinomialNB(alpha=0.01).fit(X, range(150)), LAYOUTS[layout](X.toarray()))


def test_more_classes_than_16_bits_number():
    X = documents(70_000, 6, 200_000)
    model = MultinomialNB(alpha=1e-6).fit(X, range(70_000))
    assert_consistent(model, 5 * X[::1000])


@pytest.mark.parametrize("scale", [1e-300, 1e-40, 1, 30, 1e12, 1e30])
@pytest.mark.parametrize("n_others", [0, 200])
def test_near_ties(scale, n_others, cpu_level):
    X = documents(2 + n_others)
    model = MultinomialNB(alpha=0.01).fit(X, range(X.shape[0]))
    first, second = X[:2].toarray()
    gap = model.feature_log_prob_[0] - model.feature_log_prob_[1]
    tie = gap @ second / (gap @ second - gap @ first)
    shares = tie + np.append(0, np.outer([-1, 1], np.geomspace(1e-17, 1e-2, 200)))[:, None]
    rows = sparse.csr_array(scale * (shares * first + (1 - shares) * second))
    labels = model.predict(rows)
    assert_array_equal(model.predict_top(rows, 2)[0][:, 0], labels)
    assert_array_equal(model.predict_top(rows, 1)[0][:, 0], labels)
    assert scale < 1 or {0, 1} <= set(labels)


@pytest.mark.parametrize("alpha", [1e-3, 1.1e-3, 1.3e-3, 1.7e-3, 2e-3])
def test_near_ties_far_behind_the_best_class(alpha):
    """Class 1 has the row's words and class 2 lacks them. Both have many that the row lacks."""
    X = np.ones((3, 201_000))
    X[0, 1000:] = X[2, :1000] = X[2, 1000:2000] = 0
    X, prior = sparse.csr_array(X), np.ones(3)
    model = BernoulliNB(alpha=alpha, class_prior=prior / 3).fit(X, range(3))
    scores = model.predict_joint_log_proba(X[:1])[0]
    for hair, order in ((-3e-8, [0, 1, 2]), (3e-8, [0, 2, 1])):
        prior[2] = np.exp(scores[1] - scores[2] + hair)
        model.set_params(class_prior=prior / prior.sum())
        assert model.predict_top(X[:1], 3)[0].tolist() == [order]


def test_ties_keep_the_order_of_the_classes(cpu_level):
    X = documents(100)
    model = MultinomialNB(alpha=0.01).fit(sparse.vstack([X, X]), range(200))
    assert_consistent(model, X)
    assert_array_equal(model.predict_top(X, 2)[0], np.arange(200).reshape(2, -1).T)


def test_a_tail_of_any_weight_is_counted(cpu_level):
    X = documents(900)
    model = MultinomialNB(alpha=0.01).fit(X, range(900))
    rows = sparse.diags_array(np.geomspace(0.01, 2, 900)) @ X
    expected = model.predict_proba(rows).max(axis=1)
    assert expected.min() < 0.1 < 1 - 1e-15 < expected.max()
    assert_allclose(model.predict_top(rows, 1)[1][:, 0], expected, 1e-13)


@pytest.mark.parametrize(
    "parameters",
    [
        {"alpha": 0},
        {"alpha": 1e-300},
        {"alpha": 1e15},
        {"class_prior": np.arange(200) % 2 / 100},
        {"class_prior": np.where(np.arange(200) < 2, 0.5, 0)},
        {"temperature": 1e-9},
        {"temperature": 1e9},
        {"costs": {3: 1e9, 4: 0}},
        {"min_probability": 0.9, "fallback": -1, "alpha": 0.5},
    ],
    ids=lambda given: str(given)[:30],
)
def test_extreme_settings(parameters):
    X = documents(200)
    assert_consistent(MultinomialNB(**{"alpha": 0.01} | parameters).fit(X, range(200)), X)


def test_weights_that_change_between_calls():
    X, model = documents(400), MultinomialNB(alpha=0.01)
    for start in range(0, 400, 50):
        model.partial_fit(X[start : start + 50], np.arange(start, start + 50) % 170)
        assert_consistent(model, X[:99])
    assert_consistent(model.forget(X[:50], range(50)), X[:99])


def test_gaps_and_text():
    X = documents(150)
    model = BernoulliNB(alpha=0.01).fit(X, range(150))
    texts = [" ".join(f"w{j}" for j in row.nonzero()[0]) for row in X.toarray()]
    X.data[::500] = np.nan
    assert_consistent(model, X)
    for kind in ("multinomial", "complement", "bernoulli"):
        assert_consistent(
            TextNB(kind, alpha=0.01).fit(texts, range(150)), [t + " new" for t in texts]
        )


@pytest.mark.parametrize("method", ["predict", "predict_top"])
@pytest.mark.parametrize(
    ("array", "value", "cause"),
    [
        ("data", -1e-200, "Negative"),
        ("data", np.nan, "NaN"),
        ("data", np.inf, "infinity"),
        ("indices", 3000, "out of range"),
        ("indices", -1, "out of range"),
    ],
)
@pytest.mark.parametrize("row", [0, 71])
def test_a_bad_cell_is_refused(method, array, value, cause, row, cpu_level):
    X = documents(150)
    model = MultinomialNB().fit(X, range(150))
    getattr(X, array)[X.indptr[row]] = value
    with pytest.raises(ValueError, match=cause):
        model.predict(X) if method == "predict" else model.predict_top(X, 3)
