"""The same numbers as scikit-learn, and a place among its tools."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_array_equal
from samples import (
    LAYOUTS,
    MODELS,
    assert_close,
    assert_same_answers,
    assert_same_attributes,
    every_model,
    make,
    sample,
)
from sklearn import naive_bayes
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_selection import VarianceThreshold
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

import fastnb
from fastnb import reference

PARAMETERS = [
    *[(name, {}) for name in MODELS],
    ("MultinomialNB", {"alpha": np.linspace(0.1, 2, 9), "fit_prior": False}),
    ("MultinomialNB", {"alpha": 1e-12, "class_prior": [0.2, 0.3, 0.5]}),
    ("ComplementNB", {"alpha": 0.3, "norm": True}),
    ("BernoulliNB", {"alpha": 0.3, "binarize": 1.5}),
    ("GaussianNB", {"var_smoothing": 0.1, "priors": [0.2, 0.3, 0.5]}),
    ("CategoricalNB", {"alpha": 0.3, "min_categories": 9}),
]


def both(name):
    return make(name), getattr(naive_bayes, name)()


@pytest.mark.parametrize("package", [fastnb, reference], ids=["fastnb", "reference"])
@pytest.mark.parametrize(("name", "params"), PARAMETERS)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("layout", ["c", "csr"])
def test_same_numbers(package, name, params, weighted, layout):
    X, y = sample(name, 400)
    weights = np.random.default_rng(0).exponential(size=len(y)) if weighted else None
    model = getattr(package, name)(**params).fit(LAYOUTS[layout](X), y, weights)
    theirs = getattr(naive_bayes, name)(**params).fit(X, y, weights)
    assert_same_answers(model, LAYOUTS[layout](X), theirs, X)
    assert_array_equal(model.predict(X), theirs.predict(X))
    if package is fastnb:
        assert_same_attributes(model, theirs)
        assert_close(model.score(X, y, weights), theirs.score(X, y, weights))


def test_normalised_complements_of_many_columns(n_jobs):
    X, y = np.random.default_rng(0).poisson(0.1, (21, 90_000)), np.arange(21) % 7
    theirs = naive_bayes.ComplementNB(norm=True).fit(X, y).predict_joint_log_proba(X)
    found = make("ComplementNB", norm=True, n_jobs=n_jobs).fit(X, y).predict_joint_log_proba(X)
    np.testing.assert_allclose(found, theirs, rtol=1e-11)


@every_model
def test_same_parameters_and_defaults(name):
    ours, theirs = both(name)
    assert ours.get_params().items() >= theirs.get_params().items()
    assert not hasattr(ours, "decision_function")


@parametrize_with_checks([make(name) for name in MODELS])
def test_check_estimator(estimator, check):
    check(estimator)


@every_model
def test_column_names(name):
    X, y = sample(name, n_columns=3)
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    model = make(name).fit(frame, y)
    assert model.feature_names_in_.tolist() == ["a", "b", "c"]
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[["b", "a", "c"]])
    assert not hasattr(model.fit(X, y), "feature_names_in_")
    check_dataframe_column_names_consistency(name, make(name))


@every_model
def test_grid_search_over_a_pipeline(name):
    X, y = sample(name, 300)
    grid = {f"{name.lower()}__{'var_smoothing' if name == 'GaussianNB' else 'alpha'}": [0.1, 30]}
    ours, theirs = (
        GridSearchCV(
            make_pipeline(VarianceThreshold(), model), grid, cv=2, scoring="neg_log_loss"
        ).fit(X, y)
        for model in both(name)
    )
    assert_close(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
    assert_close(ours.predict_proba(X), theirs.predict_proba(X))


@every_model
def test_calibration(name):
    X, y = sample(name, 300)
    ours, theirs = (CalibratedClassifierCV(model, cv=2).fit(X, y) for model in both(name))
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), rtol=1e-5)


@every_model
def test_metadata_routing(name):
    X, y = sample(name, 300)
    params = {"mass": np.arange(len(y)) % 7}
    with sklearn.config_context(enable_metadata_routing=True):
        ours, theirs = (
            cross_validate(
                model.set_fit_request(sample_weight="mass").set_score_request(sample_weight="mass"),
                X,
                y,
                cv=2,
                params=params,
            )["test_score"]
            for model in both(name)
        )
    assert_close(ours, theirs)


def test_a_subclass_may_have_parameters_of_its_own():
    class Lidstone(fastnb.MultinomialNB):
        def __init__(self, alpha=0.5, note=None):
            super().__init__(alpha=alpha)
            self.note = note

    X, y = sample("MultinomialNB")
    model = clone(Lidstone(note="a")).fit(X, y)
    assert repr(model) == "Lidstone(note='a')"
    assert_close(model.predict_proba(X), fastnb.MultinomialNB(alpha=0.5).fit(X, y).predict_proba(X))


def test_a_subclass_has_the_defaults_of_parameters_that_it_does_not_set():
    class Lidstone(fastnb.MultinomialNB):
        def __init__(self, alpha=0.5):
            self.alpha = alpha

    X, y = sample("MultinomialNB")
    expected = fastnb.MultinomialNB(alpha=0.5).fit(X, y).predict_proba(X)
    assert_close(clone(Lidstone()).fit(X, y).predict_proba(X), expected)


def test_an_estimator_is_no_dataclass():
    """Dask would hash it by its parameters, and so take one fit for another."""
    estimators = [*map(make, MODELS), fastnb.MultiLabel(None), fastnb.text.Vectorizer()]
    assert not any(map(dataclasses.is_dataclass, estimators))


@every_model
def test_fitted_attributes_are_read_only(name):
    model = make(name).fit(*sample(name))
    with pytest.raises(ValueError, match="read-only"):
        model.class_count_[0] = 1
    with pytest.raises(AttributeError):
        model.class_count_ = np.ones(3)
