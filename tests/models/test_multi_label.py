"""A MultiLabel is a model for each label, however it came by its rows."""

import io
import pickle
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import metrics
from sklearn.base import clone

import fastnb
from fastnb import BernoulliNB, MixedNB, MultiLabel, MultinomialNB, TextNB

NAMES = np.array(["a", "b", "c"])
MODELS = [
    MultinomialNB(alpha=0.5, temperature=2),
    fastnb.ComplementNB(norm=True),
    BernoulliNB(class_prior="uniform"),
    fastnb.GaussianNB(),
    fastnb.CategoricalNB(min_categories=30),
    TextNB(min_df=9),
    TextNB("bernoulli", select=2),
    TextNB("complement", weighting="log-l2"),
    MixedNB({"note": "text", "n": "kernel"}, class_alpha=1),
    MixedNB({"note": "text", "n": "bins"}, pairs=[("n", "kind")]),
]
each_model = pytest.mark.parametrize("inner", MODELS, ids=repr)


def rows(inner, n=240):
    rng = np.random.default_rng(0)
    Y = rng.random((n, 3)) < [0.5, 0.3, 0.1]
    X = rng.poisson(0.4 + Y @ rng.uniform(0, 2, (3, 6)))
    texts = np.array(
        [" ".join(np.repeat(list("uvwxyz"), row)) + f" id{row[0]}" for row in X], object
    )
    if isinstance(inner, MixedNB):
        X = pd.DataFrame(
            {"x": X[:, 0] / 3, "n": X[:, 1], "kind": X[:, 2].astype(str), "note": texts}
        )
    return texts if isinstance(inner, TextNB) else X, Y


def lists(Y):
    return [NAMES[row].tolist() for row in Y]


@each_model
@pytest.mark.parametrize("is_weighted", [False, True])
def test_each_label_gets_the_answer_of_its_own_model(inner, is_weighted):
    X, Y = rows(inner)
    weights = np.linspace(0.5, 2, len(Y)) if is_weighted else None
    model = MultiLabel(inner).fit(X, lists(Y), weights)
    expected = np.array([clone(inner).fit(X, y, weights).predict_proba(X)[:, 1] for y in Y.T]).T
    assert_allclose(model.predict_proba(X), expected, 1e-7)
    assert_allclose(model.for_label("b").predict_proba(X)[:, 1], expected[:, 1], 1e-7)
    assert model.predict(X) == lists(model.predict_proba(X) > 0.5)
    assert [list(whys) for whys in model.explain(X[:9])] == model.predict(X[:9])
    assert list(model.top_features()) == model.classes_.tolist() == ["a", "b", "c"]


@each_model
def test_counts_kept_as_lists_give_the_same_answers(inner, use_form):
    X, Y = rows(inner)
    expected = MultiLabel(inner).fit(X, Y).predict_proba(X)
    use_form("sparse")
    assert_allclose(MultiLabel(inner).fit(X, Y).predict_proba(X), expected, 1e-7)


@each_model
def test_it_streams_merges_forgets_decays_and_saves(inner):
    X, Y = rows(inner)
    Y[:40, 2], Y[:5] = False, False
    y, streamed, merged = lists(Y), MultiLabel(inner), MultiLabel(inner)
    for part in (np.s_[:5], np.s_[5:5], np.s_[5:40], np.s_[40:]):
        streamed.partial_fit(X[part], y[part])
        merged.merge(MultiLabel(inner).partial_fit(X[part], y[part]))
    streamed.save(file := io.BytesIO())
    whole, loaded = MultiLabel(inner).fit(X, y), fastnb.load(io.BytesIO(file.getvalue()))
    for same in (streamed, merged, loaded, pickle.loads(pickle.dumps(streamed))):
        assert_allclose(same.predict_proba(X), whole.predict_proba(X), 1e-7)
    expected = MultiLabel(inner).fit(X[:150], y[:150]).predict_proba(X)
    assert_allclose(loaded.forget(X[150:], y[150:]).predict_proba(X), expected, 1e-6)
    assert streamed.forget(X[40:], y[40:]).classes_.tolist() == ["a", "b"]
    expected = MultiLabel(inner).fit(X, y, np.full(len(y), 0.5)).predict_proba(X)
    assert_allclose(merged.decay(0.5).predict_proba(X), expected, 1e-7)


@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist, sparse.csr_array, pd.DataFrame])
def test_a_matrix_is_answered_with_a_matrix(form):
    X, Y = rows(None)
    Y = np.column_stack([Y, np.zeros(len(Y)), np.ones(len(Y))]).astype(int)
    model = MultiLabel(MultinomialNB()).fit(X, form(Y))
    found = model.predict(X)
    assert sparse.issparse(found) == (form is sparse.csr_array)
    found = sparse.csr_array(found).toarray()
    assert lists(found[:, :3] > 0) == MultiLabel(MultinomialNB()).fit(
        X, lists(Y[:, :3] > 0)
    ).predict(X)
    assert_array_equal(found[:, 3:], Y[:, 3:])
    assert model.predict(X[:0]).shape == (0, 5)
    assert model.score(X, form(Y)) == metrics.accuracy_score(Y, found)


def test_the_report_agrees_with_scikit_learn():
    X, Y = rows(None)
    model, weights = MultiLabel(MultinomialNB(costs={"c": 4})), np.linspace(0, 2, len(Y))
    report = fastnb.evaluate(model.fit(X, lists(Y)), X, lists(Y), weights)
    given = model.predict_proba(X) * [1, 1, 4] > 1 - model.predict_proba(X)
    assert_array_equal(report.predicted, given)
    for name, average in (("micro_f1", "micro"), ("macro_f1", "macro"), ("f1", None)):
        assert_allclose(
            getattr(report, name),
            metrics.f1_score(Y, given, average=average, sample_weight=weights),
        )
    assert report.hamming_loss == pytest.approx(
        metrics.hamming_loss(Y, given, sample_weight=weights)
    )
    assert report.accuracy == pytest.approx(model.score(X, lists(Y), weights))
    folds = np.arange(len(Y)) % 3
    report = fastnb.cross_validate(model, X, lists(Y), folds)
    assert lists(report.predicted[folds == 0]) == model.fit(
        X[folds > 0], lists(Y[folds > 0])
    ).predict(X[folds == 0])
    assert "Micro F1" in repr(report)
    with pytest.warns(UserWarning, match="never saw the labels"):
        assert fastnb.evaluate(model, X[:1], [["new"]]).recall[-1] == 0


@pytest.mark.parametrize("inner", [MultinomialNB(), TextNB(), MixedNB({"note": "text"})], ids=repr)
@pytest.mark.parametrize("scoring", ["accuracy", "macro_f1"])
def test_tuning_sets_a_threshold_that_helps(inner, scoring):
    X, Y = rows(inner, 500)
    tuned = fastnb.tune(MultiLabel(inner), X, lists(Y), folds=3, scoring=scoring)
    name = scoring.replace("accuracy", "micro_f1")
    before, after = (
        getattr(fastnb.cross_validate(m, X, lists(Y), 3), name) for m in (MultiLabel(inner), tuned)
    )
    assert after == pytest.approx(tuned.tuning_[0][name], abs=0.003)
    assert after >= before


def test_a_change_to_the_inner_model_is_noticed():
    X, Y = rows(None)
    model = MultiLabel(MultinomialNB()).fit(X, Y)
    model.predict(X)
    expected = MultiLabel(MultinomialNB(alpha=50)).fit(X, Y).predict_proba(X)
    assert_allclose(model.set_params(model__alpha=50).predict_proba(X), expected)
    assert clone(model).model.alpha == 50


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["a", "b"], "a list of labels for each row"),
        ([["a"]], "inconsistent numbers"),
        ([[1], [2, 3]], "strings.*numbers"),
        ([["a"], [None]], "missing label"),
        (np.eye(2), "can't be mixed"),
        (np.array([[0, 2], [1, 0]]), "has 2 at row 0, column 1"),
    ],
)
def test_a_bad_batch_changes_nothing(y, message):
    model = MultiLabel(BernoulliNB()).fit([[1, 0], [0, 1], [1, 1]], [["a"], [], ["a", "a", "b"]])
    before = model.predict_proba([[1, 0]])
    with pytest.raises(ValueError, match=message):
        model.partial_fit([[1, 0], [0, 1]], y)
    with pytest.raises(ValueError, match="never learnt"):
        model.forget([[0, 1]], [["z"]])
    assert_array_equal(model.predict_proba([[1, 0]]), before)
    assert model.class_count_.tolist() == [2, 1]


@pytest.mark.parametrize(
    ("inner", "message"),
    [
        (None, "one of fastnb's"),
        (BernoulliNB(min_probability=0.6), "Use costs"),
        (BernoulliNB(costs={"z": 2}), "'z'"),
    ],
)
def test_a_model_that_does_not_suit(inner, message):
    with pytest.raises((TypeError, ValueError), match=message):
        MultiLabel(inner).fit([[1], [0]], [["a"], []])


@pytest.mark.filterwarnings("ignore:.*a few far values")
@pytest.mark.parametrize("inner", [fastnb.GaussianNB(var_smoothing=0), MixedNB()], ids=repr)
def test_an_outlier_that_spoils_the_variance_of_the_rest_is_told(inner):
    X, y = np.random.default_rng(0).gamma(2, 1, (200, 3)), np.arange(200) % 2
    labels, probe = [["odd"] * own for own in y], X.copy()
    X[1, 0] = 1e5
    expected = clone(inner).fit(X, y).predict_proba(probe)[:, 1:]
    assert_allclose(MultiLabel(inner).fit(X, labels).predict_proba(probe), expected, rtol=1e-4)
    X[1, 0] = 999_999_999
    with pytest.warns(UserWarning, match="spoilt the variance"):
        MultiLabel(inner).fit(X, labels).predict(probe)


def test_weights_that_a_subtraction_would_lose_are_told():
    X, y = np.random.default_rng(0).integers(0, 3, (200, 3)), np.arange(200) % 2
    labels, weights, inner = [["odd"] * own for own in y], np.full(200, 0.7), BernoulliNB()
    weights[:2] = 0, 1e8
    expected = clone(inner).fit(X, y, weights).predict_proba(X)[:, 1:]
    assert_allclose(MultiLabel(inner).fit(X, labels, weights).predict_proba(X), expected, 1e-6)
    weights[1] = 1e12
    with pytest.warns(UserWarning, match="under a billionth"):
        MultiLabel(inner).fit(X, labels, weights)


@pytest.mark.filterwarnings("error")
def test_a_label_that_one_row_lacks_is_no_outlier():
    X = np.random.default_rng(0).standard_normal((2000, 3))
    model = MultiLabel(fastnb.GaussianNB()).fit(X, [[]] + [["most"]] * 1999)
    assert model.predict(X[:2]) == [[], ["most"]]


@pytest.mark.parametrize("inner", [MultinomialNB(), TextNB(), MixedNB({"note": "text"})], ids=repr)
@pytest.mark.parametrize("way", ["partial_fit", "merge"])
def test_threads_that_bring_the_first_batches_lose_no_row(inner, way):
    X, Y = rows(inner)
    y, parts = lists(Y), [np.s_[start : start + 60] for start in range(0, 240, 60)]
    together = threading.Barrier(len(parts), timeout=60)

    class Late(float):
        """Holds each thread, in its first check of the parameters, until all have begun."""

        def __float__(self):
            if threading.get_ident() not in begun:
                begun.add(threading.get_ident())
                together.wait()
            return 1.0

    def bring(part):
        if way == "merge":
            return model.merge(MultiLabel(inner).fit(X[part], y[part]))
        return model.partial_fit(X[part], y[part])

    begun = {threading.get_ident()}
    model = MultiLabel(clone(inner).set_params(temperature=Late(1)))
    with ThreadPoolExecutor(len(parts)) as pool:
        list(pool.map(bring, parts))
    assert model.class_count_.tolist() == Y.sum(axis=0).tolist()
    assert_allclose(model.predict_proba(X), MultiLabel(inner).fit(X, y).predict_proba(X), 1e-7)


@pytest.mark.parametrize("inner", [MultinomialNB(), TextNB(), MixedNB({"note": "text"})], ids=repr)
def test_a_batch_of_no_rows_declares_the_labels(inner):
    X, Y = rows(inner)
    y, labels = lists(Y), ["a", "b", "c", "d"]
    awaiting = pickle.dumps(MultiLabel(inner).partial_fit(X[:0], [], classes=labels))
    for model in (
        pickle.loads(awaiting).partial_fit(X, y),
        pickle.loads(awaiting).merge(MultiLabel(inner).fit(X, y)),
        MultiLabel(inner).fit(X, y).partial_fit(X[:0], [], classes=labels),
    ):
        assert model.classes_.tolist() == labels
        assert not model.predict_proba(X)[:, 3].any()
        with pytest.raises(ValueError, match="initial classes"):
            model.partial_fit(X[:1], [["e"]])
    with pytest.raises(ValueError, match="initial classes"):
        MultiLabel(inner).fit(X, y).partial_fit(X[:0], [], classes=["a"])


@pytest.mark.parametrize("form", [lists, np.asarray, sparse.csr_array])
def test_a_score_of_nothing_is_refused(form):
    X, Y = rows(None)
    model = MultiLabel(MultinomialNB()).fit(X, form(Y))
    with pytest.raises(ValueError, match="no rows"):
        model.score(X[:0], form(Y[:0]))
    with pytest.raises(ValueError, match="a weight above zero"):
        model.score(X, form(Y), np.zeros(len(Y)))


def test_a_model_that_has_met_no_label_gives_none():
    model = MultiLabel(MultinomialNB()).partial_fit([[1, 0], [0, 1]], [[], []])
    assert model.predict([[1, 1]]) == [[]]
    assert model.score([[1, 1], [1, 1]], [[], ["a"]]) == 0.5


def test_many_labels_on_numbers_take_memory_in_step_with_the_statistics():
    X = np.random.default_rng(0).standard_normal((2000, 4))
    y = [[row % 1000] for row in range(len(X))]
    tracemalloc.start()
    try:
        found = MultiLabel(MixedNB()).fit(X, y).predict_proba(X[:20])
        kept, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 60e6  # every label's rest at once would take 128 MB
    assert kept < 10e6
    for label in (0, 500, 999):
        alone = MixedNB().fit(X, [label in labels for labels in y])
        assert_allclose(found[:, label], alone.predict_proba(X[:20])[:, 1], 1e-6)
