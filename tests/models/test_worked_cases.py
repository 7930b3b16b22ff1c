"""Small inputs whose answers were worked out with exact arithmetic."""

import itertools

import numpy as np
import pytest
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal
from samples import assert_close, every_model, make, sample
from scipy.sparse import csr_array

import fastnb
from fastnb import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB, reference

C = [[0, 0], [0, 1], [1, 1], [1, 0], [1, 1]], [0, 0, 1, 1, 1]
M = [[3, 0, 1], [2, 1, 0], [0, 2, 2]], [0, 0, 1]
G = [[0, 1], [2, 0], [1, 3], [0, 4], [3, 0], [5, 2]], [0, 0, 0, 1, 1, 1]
HOLES = [[1, nan], [1, 0], [0, 0], [nan, 1], [0, 1]], C[1]
FLAT = [[0, 0], [1, 0], [2, 0], [3, 0]], [0, 0, 1, 1]
APART = [[1, 0, 0], [1, 0, 0], [0, 1, 0]], [0, 0, 1]
BLANK = [[nan], [nan], [0], [1], [1]], C[1]
G_AT_5_2 = [3.344052e-05, 0.9999666]

CASES = {
    "unseen category": ("CategoricalNB", {}, C, [1, 2], [25 / 121, 96 / 121]),
    "unseen ignored": ("CategoricalNB", {"unseen": "ignore"}, C, [1, 2], [5 / 29, 24 / 29]),
    "declared is not unseen": (
        "CategoricalNB",
        {"unseen": "error", "min_categories": [2, 3]},
        C,
        [1, 2],
        [1 / 5, 4 / 5],
    ),
    "truncated codes": ("CategoricalNB", {}, C, [1.9, 2.2], [25 / 121, 96 / 121]),
    "huge unseen code": ("CategoricalNB", {}, C, [1, 1e15], [25 / 121, 96 / 121]),
    "missing number": ("GaussianNB", {}, G, [2, nan], [0.5561484, 0.4438516]),
    "missing flag": ("BernoulliNB", {}, HOLES, [nan, 1], [10 / 37, 27 / 37]),
    "missing category": ("CategoricalNB", {}, HOLES, [nan, 1], [10 / 37, 27 / 37]),
    "all missing": ("GaussianNB", {}, C, [nan, nan], [2 / 5, 3 / 5]),
    "zero among numbers": ("GaussianNB", {}, G, [2, 0], [0.6623121, 0.3376879]),
    "no smoothing": (
        "MultinomialNB",
        {"alpha": 0},
        ([[2, 0, 1], [1, 1, 0]], [0, 1]),
        [1, 0, 0],
        [4 / 7, 3 / 7],
    ),
    "all ruled out": ("MultinomialNB", {"alpha": 0}, APART, [0, 0, 1], [2 / 3, 1 / 3]),
    "class without counts": (
        "MultinomialNB",
        {"alpha": 0},
        ([[0, 0], [1, 1]], [0, 1]),
        [1, 0],
        [0, 1],
    ),
    "infinite tie": ("ComplementNB", {"alpha": 0}, APART, [1, 1, 0], [2 / 3, 1 / 3]),
    "flag never observed": ("BernoulliNB", {"alpha": 0}, BLANK, [1], [1 / 3, 2 / 3]),
    "code never observed": ("CategoricalNB", {"alpha": 0}, BLANK, [1], [1 / 3, 2 / 3]),
    "number never observed": ("GaussianNB", {}, BLANK, [4], [2 / 5, 3 / 5]),
    "sums to one": ("GaussianNB", {}, FLAT, [3, 1e5], [6.144175e-06, 0.9999939]),
    "one row": ("GaussianNB", {}, ([[2, 7]], [1]), [2, 7], [1]),
    "constant columns": ("GaussianNB", {}, ([[2], [2], [2]], [0, 0, 1]), [3], [2 / 3, 1 / 3]),
    "tiny weights": ("GaussianNB", {}, (*G, [1e-9] * 6), [5, 2], G_AT_5_2),
    "weightless class": (
        "GaussianNB",
        {"priors": [0.5, 0.5]},
        (*G, [1, 1, 1, 0, 0, 0]),
        [5, 2],
        [1, 0],
    ),
    "alpha by feature": ("BernoulliNB", {"alpha": [1, 5]}, C, [1, 1], [65 / 401, 336 / 401]),
    "temperature": (
        "MultinomialNB",
        {"temperature": 2},
        ([[3, 0], [0, 3]], [0, 1]),
        [1, 0],
        [2 / 3, 1 / 3],
    ),
}
# These need what the columns share taken out before summing, which the reference doesn't do.
PAST_THE_REFERENCE = {"sums to one", "constant columns"}


def check_case(package, case, layout):
    name, params, (X, *rest), row, expected = CASES[case]
    model = getattr(package, name)(**params).fit(layout(X), *rest)
    assert_allclose(model.predict_proba(layout([row])), [expected], rtol=1e-6)
    assert model.predict(layout([row])) == model.classes_[np.argmax(expected)]


@pytest.mark.parametrize("layout", [np.array, csr_array])
@pytest.mark.parametrize("case", CASES)
def test_case(case, layout, cpu_level):
    check_case(fastnb, case, layout)


@pytest.mark.parametrize("case", sorted(CASES.keys() - PAST_THE_REFERENCE))
def test_case_in_the_reference(case):
    check_case(reference, case, np.array)


def test_gaussian_a_row_at_a_time():
    model = GaussianNB()
    for row, label in zip([[1, 5], [2, 5], [4, 6], [6, 8]], [0, 0, 1, 1], strict=True):
        model.partial_fit([row], [label])
    assert_allclose(model.predict_proba([[1.5, 5]]), [[1, 8.988627e-09]], rtol=1e-6)


def test_an_undeclared_label_is_refused():
    model = MultinomialNB().partial_fit(*M, classes=[0, 1])
    with pytest.raises(ValueError, match=r"\[2\]"):
        model.partial_fit([[0, 0, 9]], [2])
    assert_array_equal(model.class_count_, [2, 1])


def test_classes_are_open_unless_declared():
    model = MultinomialNB().partial_fit(*M).partial_fit([[0, 0, 9]], [2])
    assert_array_equal(model.class_count_, [2, 1, 1])


def test_a_refused_batch_does_no_damage():
    model = GaussianNB().partial_fit(*G, classes=[0, 1])
    with pytest.raises(ValueError, match="7"):
        model.partial_fit([[0, 0], [1e6, 0]], [0, 7])
    assert_allclose(model.predict_proba([[5, 2]]), [G_AT_5_2], rtol=1e-6)


def test_float32_is_summed_in_float64():
    X = np.tile(np.float32([1000.1, 1000.3]), 100_000)[:, None]
    model = GaussianNB(var_smoothing=0).fit(X, np.zeros(len(X), int))
    assert_allclose(model.var_, [[0.01000122]], rtol=1e-6)


def test_a_cell_stored_twice_counts_once():
    X = csr_array(([1.0, 1.0, 1.0], [0, 0, 1], [0, 2, 3]), shape=(2, 2))
    assert_array_equal(BernoulliNB().fit(X, [0, 1]).feature_count_, [[1, 0], [0, 1]])
    assert (X.data.tolist(), X.indices.tolist()) == ([1, 1, 1], [0, 0, 1])


def test_complement_without_smoothing_has_infinite_scores():
    assert ComplementNB(alpha=0).fit(*APART).predict_joint_log_proba([[1, 0, 0]])[0, 0] == inf


def test_two_dice():
    throws = np.array(list(itertools.product(range(1, 7), repeat=2)))
    model = CategoricalNB(alpha=0).fit(throws, throws.sum(axis=1) <= 4)
    assert_close(np.exp(model.class_log_prior_[1]), 6 / 36)
    assert_close(np.exp(model.feature_log_prob_[0][1, 2]), 2 / 6)


@every_model
def test_temperature_changes_only_probabilities(name):
    X, y = sample(name)
    model = make(name).fit(X, y)
    joint, labels, proba = (
        model.predict_joint_log_proba(X),
        model.predict(X),
        model.predict_proba(X),
    )
    model.set_params(temperature=2.0)
    assert_array_equal(model.predict_joint_log_proba(X), joint)
    assert_array_equal(model.predict(X), labels)
    assert_close(model.predict_proba(X), proba**0.5 / (proba**0.5).sum(axis=1, keepdims=True))
