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
    TextNB(min_df=9, textbook=True),
    TextNB("bernoulli", select=2, textbook=True),
    TextNB("complement", weighting="log-l2", textbook=True),
    MixedNB({"note": "text", "n": "kernel"}, class_alpha=1, textbook=True),
    MixedNB({"note": "text", "n": "bins"}, pairs=[("n", "kind")], textbook=True),
]
DEFAULTS = [
    TextNB(),
    TextNB(min_df=9, unseen="smooth"),
    TextNB(select=2),
    TextNB("bernoulli"),
    MixedNB({"note": "text"}),
    MixedNB({"note": "text", "n": "poisson"}, pairs=[("n", "kind")]),
]
each_model = pytest.mark.parametrize("inner", MODELS + DEFAULTS, ids=repr)
each_default = pytest.mark.parametrize("inner", DEFAULTS, ids=repr)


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
    model = MultiLabel(inner).partial_fit(X, lists(Y), sample_weight=weights)
    each = [clone(inner).partial_fit(X, y, sample_weight=weights) for y in Y.T]
    expected = np.array([alone.predict_proba(X)[:, 1] for alone in each]).T
    assert_allclose(model.predict_proba(X), expected, 1e-7)
    assert_allclose(model.for_label("b").predict_proba(X)[:, 1], expected[:, 1], 1e-7)
    assert model.predict(X) == lists(model.predict_proba(X) > 0.5)
    assert [list(whys) for whys in model.explain(X[:9])] == model.predict(X[:9])
    assert list(model.top_features()) == model.classes_.tolist() == ["a", "b", "c"]


@each_model
def test_counts_kept_as_lists_give_the_same_answers(inner, use_form):
    X, Y = rows(inner)
    expected = MultiLabel(inner).partial_fit(X, Y).predict_proba(X)
    use_form("sparse")
    assert_allclose(MultiLabel(inner).partial_fit(X, Y).predict_proba(X), expected, 1e-7)


@each_model
def test_it_streams_merges_forgets_decays_and_saves(inner):
    X, Y = rows(inner)
    Y[:40, 2], Y[:5] = False, False
    y, streamed, merged = lists(Y), MultiLabel(inner), MultiLabel(inner)
    for part in (np.s_[:5], np.s_[5:5], np.s_[5:40], np.s_[40:]):
        streamed.partial_fit(X[part], y[part])
        merged.merge(MultiLabel(inner).partial_fit(X[part], y[part]))
    streamed.save(file := io.BytesIO())
    whole, loaded = MultiLabel(inner).partial_fit(X, y), fastnb.load(io.BytesIO(file.getvalue()))
    for same in (streamed, merged, loaded, pickle.loads(pickle.dumps(streamed))):
        assert_allclose(same.predict_proba(X), whole.predict_proba(X), 1e-7)
    expected = MultiLabel(inner).partial_fit(X[:150], y[:150]).predict_proba(X)
    assert_allclose(loaded.forget(X[150:], y[150:]).predict_proba(X), expected, 1e-6)
    assert streamed.forget(X[40:], y[40:]).classes_.tolist() == ["a", "b"]
    expected = MultiLabel(inner).partial_fit(X, y, None, np.full(len(y), 0.5)).predict_proba(X)
    assert_allclose(merged.decay(0.5).predict_proba(X), expected, 1e-7)


def proba_by_label(model, X):
    return np.array([model.for_label(one).predict_proba(X)[:, 1] for one in model.classes_]).T


@each_default
@pytest.mark.parametrize("weight", [1, 0.001])
def test_a_fit_is_calibrated_about_as_well_as_a_model_for_each_label(inner, weight):
    X, Y = rows(inner, 900)
    weights = weight * np.linspace(0.5, 2, 600)
    model = MultiLabel(inner).fit(X[:600], lists(Y[:600]), weights)
    found = model.predict_proba(X[600:])
    assert_allclose(proba_by_label(model, X[600:]), found, 1e-7)
    each = [clone(inner).fit(X[:600], y, weights).predict_proba(X[600:])[:, 1] for y in Y[:600].T]
    losses = [metrics.log_loss(Y[600:].ravel(), p.ravel()) for p in (found, np.array(each).T)]
    # Labels that select their own terms gain most from factors of their own.
    assert losses[0] < losses[1] + (0.04 if getattr(inner, "select", None) else 0.015)
    assert [list(whys) for whys in model.explain(X[:9])] == model.predict(X[:9])
    assert list(model.calibration_.offsets) == ["a", "b", "c"]
    assert "Offset" in repr(model.calibration_)


@pytest.mark.parametrize("inner", [TextNB(), MixedNB({0: "text", 1: "categorical"})], ids=repr)
def test_words_that_say_nothing_leave_the_prior(inner):
    rng = np.random.default_rng(0)
    Y, words = rng.random((1200, 30)) < 0.2, rng.integers(0, 3000, (1200, 12))
    X = [" ".join(f"w{word}" for word in row) for row in words] + ["unseen"]
    if isinstance(inner, MixedNB):
        X = [[text, text[:3]] for text in X]
    model = MultiLabel(inner).fit(X[:900], Y[:900])
    assert abs(model.predict_proba(X[900:]) - 0.2).mean() < 0.025
    assert_allclose(model.predict_proba(X[-1:])[0], Y[:900].mean(axis=0))
    assert_allclose(proba_by_label(model, X[-1:])[0], Y[:900].mean(axis=0))


@pytest.mark.parametrize("inner", [TextNB(), MixedNB({"note": "text"})], ids=repr)
def test_the_calibration_follows_the_model(inner):
    X, Y = rows(inner)
    y = lists(Y)
    model = MultiLabel(inner).fit(X[:160], y[:160])
    before, expected = model.calibration_, model.predict_proba(X)
    model.save(file := io.BytesIO())
    for same in (fastnb.load(io.BytesIO(file.getvalue())), pickle.loads(pickle.dumps(model))):
        assert_allclose(same.predict_proba(X), expected, 1e-9)
    assert model.partial_fit(X[:1], [["new"]]).calibration_.offsets == before.offsets | {"new": 0}
    assert model.forget(X[:1], [["new"]]).decay(0.5).calibration_.factors == before.factors
    other = MultiLabel(inner).fit(X[160:], y[160:])
    mean = (before.offsets["a"] + other.calibration_.offsets["a"]) / 2
    assert model.merge(other).calibration_.offsets["a"] == pytest.approx(mean, abs=0.02)
    assert MultiLabel(inner).partial_fit(X, y).calibration_ is None


@pytest.mark.parametrize("names", [[3, 1, 2], [b"a", b"b", b"c"]])
def test_labels_of_any_type_keep_their_calibration_in_a_file(names):
    X, Y = rows(TextNB())
    model = MultiLabel(TextNB()).fit(X, [np.array(names)[row].tolist() for row in Y])
    model.save(file := io.BytesIO())
    assert fastnb.load(io.BytesIO(file.getvalue())).calibration_ == model.calibration_


@pytest.mark.parametrize("inner", [TextNB(), MixedNB({"note": "text"})], ids=repr)
def test_a_fold_is_judged_by_a_fit_of_the_other_rows(inner):
    (X, Y), folds = rows(inner), np.arange(240) % 3
    expected = MultiLabel(inner).fit(X[folds > 0], Y[folds > 0]).predict_proba(X[folds == 0])
    found = fastnb.cross_validate(MultiLabel(inner), X, Y, folds).probabilities[folds == 0]
    assert_allclose(found, expected, 1e-6)


@pytest.mark.parametrize("inner", [MultinomialNB(), TextNB(), MixedNB({"note": "text"})], ids=repr)
def test_it_is_calibrated_on_other_rows(inner):
    X, Y = rows(inner, 600)
    model = MultiLabel(inner).partial_fit(X[:300], lists(Y[:300]))
    shuffled = lists(np.random.default_rng(0).permutation(Y[300:]))
    with pytest.raises(ValueError, match="not among the labels"):
        model.calibrate(X[:1], [["z"]])
    spread = model.predict_proba(X).std(axis=0)
    found = model.calibrate(X[300:], shuffled).predict_proba(X)
    assert (found.std(axis=0) < spread / 2).all()
    assert_allclose(proba_by_label(model, X), found, 1e-7)
    assert model.class_count_.tolist() == Y[:300].sum(axis=0).tolist()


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
@pytest.mark.parametrize(
    "inner",
    [fastnb.GaussianNB(var_smoothing=0), MixedNB(numeric="gaussian", textbook=True)],
    ids=repr,
)
def test_an_outlier_that_spoils_the_variance_of_the_rest_is_refused(inner):
    X, y = np.random.default_rng(0).gamma(2, 1, (200, 3)), np.arange(200) % 2
    labels, probe = [["odd"] * own for own in y], X.copy()
    X[1, 0] = 1e5
    expected = clone(inner).fit(X, y).predict_proba(probe)[:, 1:]
    assert_allclose(MultiLabel(inner).fit(X, labels).predict_proba(probe), expected, rtol=1e-4)
    X[1, 0] = 999_999_999
    with pytest.raises(ValueError, match="spoilt the variance"):
        MultiLabel(inner).fit(X, labels).predict(probe)


def test_weights_that_a_subtraction_would_lose_are_refused():
    X, y = np.random.default_rng(0).integers(0, 3, (200, 3)), np.arange(200) % 2
    labels, weights, inner = [["odd"] * own for own in y], np.full(200, 0.7), BernoulliNB()
    weights[:2] = 0, 1e8
    expected = clone(inner).fit(X, y, weights).predict_proba(X)[:, 1:]
    assert_allclose(MultiLabel(inner).fit(X, labels, weights).predict_proba(X), expected, 1e-6)
    weights[1] = 1e12
    with pytest.raises(ValueError, match="under a billionth"):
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
            return model.merge(MultiLabel(inner).partial_fit(X[part], y[part]))
        return model.partial_fit(X[part], y[part])

    begun = {threading.get_ident()}
    model = MultiLabel(clone(inner).set_params(temperature=Late(1)))
    with ThreadPoolExecutor(len(parts)) as pool:
        list(pool.map(bring, parts))
    assert model.class_count_.tolist() == Y.sum(axis=0).tolist()
    assert_allclose(
        model.predict_proba(X), MultiLabel(inner).partial_fit(X, y).predict_proba(X), 1e-7
    )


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


@pytest.mark.parametrize("inner", [MixedNB(textbook=True), MixedNB(), TextNB()], ids=repr)
def test_many_labels_take_memory_in_step_with_the_statistics(inner):
    X = np.random.default_rng(0).standard_normal((2000, 4))
    if isinstance(inner, TextNB):
        X = [" ".join(f"w{abs(x):.4f}".replace(".", "") for x in row) for row in X]
    y = [[row % 1000] for row in range(len(X))]
    tracemalloc.start()
    try:
        found = MultiLabel(inner).partial_fit(X, y).predict_proba(X[:20])
        kept, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 60e6  # every label's rest at once would take 128 MB
    assert kept < 10e6
    for label in (0, 500, 999):
        alone = clone(inner).partial_fit(X, [label in labels for labels in y])
        assert_allclose(found[:, label], alone.predict_proba(X[:20])[:, 1], 1e-6)
