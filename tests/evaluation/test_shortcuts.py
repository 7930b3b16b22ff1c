"""Each shortcut and cache gives the long way's answer."""

import copy
import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import fastnb
from fastnb import GaussianNB, MixedNB, MultinomialNB, TextNB
from fastnb.text import Vectorizer

RANDOM = np.random.default_rng(0)
Y = np.arange(60) % 3
X = RANDOM.poisson(2 + 9 * (np.arange(4) == Y[:, None]))
FOLDS = np.arange(60) // 3 % 4
TEXTS = ["win cash now", "see you at noon", "cash at noon"]


def log1p(X):
    return X.log1p() if sparse.issparse(X) else np.log1p(np.asarray(X))


class Logged(MultinomialNB):
    def fit(self, X, y):
        return super().fit(log1p(X), y)

    def predict_proba(self, X):
        return super().predict_proba(log1p(X))


class Cautious(MultinomialNB):
    def predict(self, X):
        return np.where(self.predict_proba(X)[:, 0] > 1e-4, 0, super().predict(X))


def by_refitting(model, method="predict_proba"):
    return cross_val_predict(model, X, Y, cv=PredefinedSplit(FOLDS), method=method)


@pytest.mark.parametrize(
    "form",
    [
        np.array,
        np.ndarray.tolist,
        sparse.coo_array,
        pd.DataFrame,
        pl.DataFrame,
        lambda X: pa.table(pd.DataFrame(X)),
    ],
)
def test_cross_validation_obeys_a_subclass(form):
    report = fastnb.cross_validate(Logged(), form(X), Y, FOLDS)
    assert_allclose(report.probabilities, by_refitting(Logged()))


def test_tuning_obeys_a_subclass():
    tuned = fastnb.tune(Logged(), X, Y, {"alpha": [0.1, 30]}, FOLDS)
    for trial in tuned.tuning_:
        expected = log_loss(Y, by_refitting(Logged(**trial["parameters"])))
        assert trial["log_loss"] == pytest.approx(expected)
    assert_allclose(tuned.predict_proba(X), Logged(**tuned.get_params()).fit(X, Y).predict_proba(X))


def test_reports_obey_a_subclasses_labels():
    model = Cautious().fit(X, Y)
    assert (
        fastnb.evaluate(model, X, Y).accuracy
        == model.score(X, Y)
        < MultinomialNB().fit(X, Y).score(X, Y)
    )
    found = fastnb.cross_validate(model, X, Y, FOLDS).predicted
    assert_array_equal(found, by_refitting(model, "predict"))


def test_a_subclass_without_a_temperature_is_tuned():
    class Lidstone(MultinomialNB):
        def __init__(self, alpha=0.5):
            super().__init__(alpha=alpha)

    assert fastnb.tune(Lidstone(), X, Y, {"alpha": [2]}).alpha == 2


@pytest.mark.parametrize(
    ("model", "rows", "change"),
    [
        (MixedNB({"t": TextNB()}), {"t": TEXTS}, lambda m: m.columns["t"].set_params(alpha=9)),
        (MixedNB({"t": TextNB()}), {"t": TEXTS}, lambda m: m.columns.update(t=TextNB(alpha=9))),
        (MultinomialNB(alpha=np.ones(4)), X[:3], lambda m: m.alpha.fill(9)),
        (MultinomialNB(class_prior=[0.2, 0.3, 0.5]), X[:3], lambda m: m.class_prior.reverse()),
        (
            GaussianNB(priors=np.array([0.2, 0.3, 0.5])),
            np.ones((3, 1)),
            lambda m: m.priors[::-1].sort(),
        ),
    ],
)
def test_a_parameter_changed_in_place_takes_effect(model, rows, change):
    before = model.fit(rows, [0, 1, 2]).predict_proba(rows)
    change(model)
    after = model.predict_proba(rows)
    model.save(file := io.BytesIO())
    assert_array_equal(after, fastnb.load(io.BytesIO(file.getvalue())).predict_proba(rows))
    assert (after != before).any()


def test_stop_words_changed_in_place_are_noticed():
    words = ["at"]
    model, vectorizer = TextNB(stop_words=words).fit(TEXTS, [0, 1, 2]), Vectorizer(stop_words=words)
    vectorizer.fit_transform(TEXTS)
    words.append("cash")
    with pytest.raises(ValueError, match="counted with stop_words"):
        model.predict(TEXTS)
    assert (vectorizer.transform(TEXTS) != copy.deepcopy(vectorizer).transform(TEXTS)).nnz == 0


def test_a_tuned_model_shares_no_parameter():
    model = MultinomialNB(class_prior=[0.2, 0.3, 0.5])
    tuned = fastnb.tune(model, X, Y)
    model.class_prior.reverse()
    assert tuned.class_prior == [0.2, 0.3, 0.5]


def test_fit_leaves_nothing_of_an_earlier_fit():
    model = fastnb.tune(MultinomialNB(), pd.DataFrame(X).add_prefix("x"), Y)
    assert model.feature_log_prob_.shape == (3, 4)
    fresh = MultinomialNB(**model.get_params()).fit(X[:2, :2], ["a", "b"])
    model.fit(X[:2, :2], ["a", "b"])
    assert vars(model).keys() == vars(fresh).keys()
    assert not hasattr(model, "tuning_")
    assert not hasattr(model, "feature_names_in_")
    assert_array_equal(model.feature_log_prob_, fresh.feature_log_prob_)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_long_documents_are_ranked_by_log_odds(n_classes):
    y = Y % n_classes
    long = 3000 * RANDOM.poisson(5 + (np.arange(4) == y[:, None]))
    model = MultinomialNB().fit(long, y)
    held_out = cross_val_predict(
        model, long, y, cv=PredefinedSplit(FOLDS), method="predict_log_proba"
    )
    for report, logs in [
        (fastnb.cross_validate(model, long, y, FOLDS), held_out),
        (fastnb.evaluate(model, long, y), model.predict_log_proba(long)),
    ]:
        assert np.isin(report.probabilities, [0, 1]).mean() > 0.5
        for code, area in enumerate(report.roc_auc):
            odds = logs[:, code] - np.logaddexp.reduce(np.delete(logs, code, 1), axis=1)
            assert area == pytest.approx(roc_auc_score(y == code, odds), 1e-12)
        assert n_classes > 2 or report.roc_auc[0] == report.roc_auc[1]
