"""Input that is degenerate but ordinary works, in every model."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import MODELS, make
from scipy import sparse
from sklearn.base import clone
from stream_cases import saved

import fastnb
from fastnb import ComplementNB, GaussianNB, MixedNB, TextNB
from fastnb.text import Vectorizer

G, Y = [[0, 1], [2, 0], [1, 3], [0, 4], [3, 0], [5, 2]], [0, 0, 0, 1, 1, 1]
TEXTS = ["a b", "a c", "b a a", "c d", "d e", "e c"]
TABLE = [[n, m, "pq"[n % 2], text] for (n, m), text in zip(G, TEXTS, strict=True)]
KINDS = {0: "gaussian", 1: "kernel", 2: "categorical", 3: "text"}
# For each model: its parameters, its rows, and a row unlike them.
CASES = dict.fromkeys(MODELS, ({}, G, [1e7, 9])) | {
    "TextNB": ({"min_df": 2}, TEXTS, "b b new words"),
    "MixedNB": ({"columns": KINDS}, TABLE, [1e7, 0.001, "r", "new words"]),
}
every_model = pytest.mark.parametrize("name", CASES)


def fitted(name):
    parameters, X, _ = CASES[name]
    return make(name, **parameters).fit(X, Y), X


def empty_batches(name):
    width = {"TextNB": 1, "MixedNB": 4}.get(name, 2)
    yield from ([], np.zeros((0, width)), pd.DataFrame(columns=range(width)))
    yield from {"TextNB": [iter([])], "MixedNB": [{}]}.get(name, [sparse.csr_array((0, 2))])


@every_model
def test_an_empty_batch_changes_nothing_and_gets_no_answers(name):
    model, X = fitted(name)
    before = saved(model)
    for empty in empty_batches(name):
        assert saved(model.partial_fit(empty, [], sample_weight=[]).forget(empty, [])) == before
        assert (model.predict(empty).shape, model.predict(empty).dtype) == (
            (0,),
            model.classes_.dtype,
        )
        assert model.predict_proba(empty).shape == model.predict_top(empty, 2)[1].shape == (0, 2)
        assert model.explain(empty) == []
        for refused in (model.fit, model.score, model.partial_fit):
            with pytest.raises(ValueError, match="no rows"):
                refused(empty, [0] * (refused == model.partial_fit))
    stream = pickle.loads(pickle.dumps(clone(model).partial_fit([], [], [0, 1, 2])))
    assert stream.partial_fit(X, Y).classes_.tolist() == [0, 1, 2]


def test_an_empty_batch_of_another_width_is_refused():
    with pytest.raises(ValueError, match="3 features"):
        fitted("GaussianNB")[0].predict(np.zeros((0, 3)))


def test_the_vectorizer_takes_an_empty_batch():
    assert Vectorizer().fit(TEXTS).partial_fit([]).transform([]).shape == (0, 5)


@every_model
@pytest.mark.usefixtures("no_calibration")
def test_a_row_of_weight_zero_is_no_row(name):
    (expected, X), odd = fitted(name), CASES[name][2]
    for model in (
        clone(expected).fit([*X, odd], [*Y, 0], [1] * 6 + [0]),
        clone(expected).fit(X, Y).partial_fit([odd], [0], sample_weight=[0]),
        clone(expected).partial_fit([odd], [0], sample_weight=[0]).partial_fit(X, Y),
    ):
        assert_allclose(model.predict_proba([*X, odd]), expected.predict_proba([*X, odd]), 1e-9)
    if name == "GaussianNB":
        assert_allclose(model.predict_proba([[5, 2]]), [[3.344052e-05, 0.9999666]], 1e-6)


@pytest.mark.parametrize(
    ("model", "X"),
    [
        *[(make(name, **parameters), X) for name, (parameters, X, _) in CASES.items()],
        (ComplementNB(norm=True, fit_prior=False), G),
        (ComplementNB(alpha=0, fit_prior=False), G),
        (TextNB("complement"), TEXTS),
        (MixedNB({3: TextNB("complement")}), TABLE),
    ],
    ids=repr,
)
def test_a_class_with_no_rows_is_never_the_answer(model, X):
    for learnt in (
        clone(model).partial_fit(X, Y, [0, 1, 2]),
        model.fit([*X, X[0]], [*Y, 2], [1] * 6 + [0]),
    ):
        assert not learnt.predict_proba(X)[:, 2].any()
        assert all(why.label != 2 and why.log_odds >= 0 for why in learnt.explain(X))


def test_the_complement_of_no_rows():
    model = ComplementNB().partial_fit([[3, 1], [1, 3]], [0, 1], [0, 1, 2])
    assert_allclose(model.predict_proba([[1, 1]]), [[0.5, 0.5, 0]])


class OwnFit(GaussianNB):
    def fit(self, X, y):
        return super().fit(X, y)


@pytest.mark.filterwarnings("ignore:The classes")
@pytest.mark.parametrize("kind", [fastnb.MultinomialNB, fastnb.CategoricalNB, GaussianNB, OwnFit])
def test_a_given_prior_outlives_a_class_of_one_row(kind):
    name = "priors" if issubclass(kind, GaussianNB) else "class_prior"
    X, y, model = [*G, [1, 1]], [*Y, 2], kind(**{name: [0.2, 0.6, 0.2]})
    report = fastnb.cross_validate(model, X, y, "loo")
    expected = kind(**{name: [0.25, 0.75]}).fit(G, Y).predict_proba([[1, 1]])[0]
    assert_allclose(report.probabilities[-1], [*expected, 0])
    assert len(fastnb.tune(model, X, y, folds=2).classes_) == 3
    with pytest.raises(ValueError, match="2 priors and 3 classes"):
        fastnb.cross_validate(kind(**{name: [0.5, 0.5]}), X, y, "loo")


@pytest.mark.parametrize(
    "form",
    [
        dict,
        pd.DataFrame,
        pl.DataFrame,
        pa.table,
        pa.record_batch,
        lambda X: np.array([X["text"]]).T,
    ],
)
def test_a_table_of_one_column_is_that_column(form):
    X, expected = form({"text": TEXTS}), TextNB().fit(TEXTS, Y)
    assert_array_equal(TextNB().fit(X, Y).predict_proba(X), expected.predict_proba(TEXTS))
    assert fastnb.cross_validate(expected, X, Y, 2).n == Vectorizer().fit_transform(X).shape[0] == 6


def test_a_key_that_a_dict_lacks_is_missing():
    model = MixedNB(textbook=True).fit([{"a": "x", "b": "p"}, {"a": "y", "b": "q"}], [0, 1])
    assert_allclose(model.predict_proba([{"a": "x"}]), [[2 / 3, 1 / 3]])
    assert_allclose(model.predict_proba([{}]), [[0.5, 0.5]])
    assert model.partial_fit([{"b": "p"}], [0]).tables().frequency["a"]["x"] == {0: 1, 1: 0}
    with pytest.raises(ValueError, match="lacks the model's columns"):
        model.predict([{"c": "x"}])


def test_format_characters_split_no_word():
    tokenize = Vectorizer(stop_words=["th\u00ade"]).tokenize
    assert tokenize("the pri\u00adze \ufeffca\u200dsh\u200e no\u200bw") == [
        "prize",
        "cash",
        "no",
        "w",
    ]
