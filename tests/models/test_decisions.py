"""Priors by label, costs and the fallback, on every model."""

import io
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import fastnb
from fastnb.engine.runtime import pool
from fastnb.engine.scoring import screen

M, M_LABELS, M_ANSWER = [[3, 0, 1], [2, 1, 0], [0, 2, 2]], [0, 0, 1], [[686 / 1061, 375 / 1061]]
KINDS = ["Multinomial", "Complement", "Bernoulli", "Gaussian", "Categorical", "Text", "Mixed"]
each_kind = pytest.mark.parametrize("kind", KINDS)
each_kind_with_a_prior = pytest.mark.parametrize("kind", [k for k in KINDS if k != "Complement"])


def make(kind, prior=None, **parameters):
    parameters["priors" if kind == "Gaussian" else "class_prior"] = prior
    return getattr(fastnb, f"{kind}NB")(**parameters)


def rows(kind, n=300):
    rng = np.random.default_rng(1)
    codes = rng.choice(3, n, p=[0.6, 0.3, 0.1])
    X = rng.poisson(rng.uniform(0.3, 2.5, (3, 5))[codes])
    if kind == "Text":
        X = np.array([" ".join(f"w{j}x{x}" for j, x in enumerate(row)) for row in X], object)
    elif kind == "Mixed":
        X = np.array([[a / 2, f"v{b}", c, f"u{d}"] for a, b, c, d, _ in X.tolist()], object)
    return X, np.array(["a", "b", "c"])[codes]


def by_the_rule(model, X):
    probabilities, labels = model.predict_proba(X), model.classes_.tolist()
    chosen = (probabilities * [(model.costs or {}).get(c, 1) for c in labels]).argmax(axis=1)
    sureness = probabilities[np.arange(len(chosen)), chosen]
    return [
        labels[c] if p >= model.min_probability else model.fallback
        for c, p in zip(chosen, sureness, strict=True)
    ]


def reopened(model):
    model.save(file := io.BytesIO())
    return fastnb.load(io.BytesIO(file.getvalue()))


def test_a_uniform_prior_on_text():
    model = fastnb.TextNB(class_prior="uniform", textbook=True).fit(
        ["aa", "aa", "aa", "bb"], [0, 0, 0, 1]
    )
    assert_allclose(model.predict_proba(["aa bb"]), [[18 / 43, 25 / 43]])


@pytest.mark.parametrize(
    ("rule", "label"),
    [
        ({"costs": {1: 2}}, 1),
        ({"costs": {1: 1.8}}, 0),
        ({"min_probability": 0.7, "fallback": -1}, -1),
        ({"min_probability": 0.6, "fallback": -1}, 0),
        ({"min_probability": 0.7}, None),
        ({"costs": {1: 2}, "min_probability": 0.4, "fallback": "ask"}, "ask"),
        ({"costs": {0: 0}}, 1),
    ],
)
def test_the_worked_decisions(rule, label):
    model = fastnb.MultinomialNB(**rule).fit(M, M_LABELS)
    for each in (model, fastnb.reference.MultinomialNB(**rule).fit(M, M_LABELS)):
        assert each.predict([[1, 1, 1]]).tolist() == [label]
    assert model.explain([[1, 1, 1]])[0].label == label
    assert_allclose(model.predict_proba([[1, 1, 1]]), M_ANSWER)
    assert model.predict_top([[1, 1, 1]], 2)[0].tolist() == [[0, 1]]


def test_the_worked_drop_and_unseen_share():
    model = fastnb.MultinomialNB().fit([*M, [9, 9, 0]], [*M_LABELS, 2]).drop_classes([2])
    assert_allclose(model.predict_proba([[1, 1, 1]]), M_ANSWER)
    assert fastnb.TextNB(textbook=True).fit(["a b", "c"], [0, 1]).unseen_share(["a z z z"]) == {
        "text": 0.75
    }


@each_kind
def test_everything_obeys_the_rule(kind):
    X, y = rows(kind)
    model = make(kind, costs={"c": 2.5, "b": 0.8}, min_probability=0.4, fallback="unsure")
    model.set_params(temperature=1.5).fit(X, y)
    expected = by_the_rule(model, X)
    assert {"a", "b", "unsure"} <= set(expected)
    for same in (model, reopened(model), pickle.loads(pickle.dumps(model))):
        assert same.predict(X).tolist() == expected
    assert model.score(X, y) == np.mean(np.array(expected) == y)
    assert model.predict(X[:0]).dtype == model.predict(X[:1]).dtype
    for why, label in zip(model.explain(X, 2), expected, strict=True):
        assert why.label == label
        assert (why.declined is not None) == (label == "unsure")
        assert why.log_odds + why.log_cost_ratio >= 0
        assert why.prior + sum(dict(why.contributions).values()) + why.rest == pytest.approx(
            why.log_odds
        )
    report = fastnb.evaluate(model, X, y)
    assert np.append(report.classes, "unsure")[report.predicted].tolist() == expected
    assert report.accuracy * report.coverage == pytest.approx(model.score(X, y))


@each_kind_with_a_prior
def test_cross_validation_obeys_the_rule_and_a_prior_by_label(kind):
    X, y = rows(kind)
    model = make(kind, {"c": 0.2, "a": 0.5, "b": 0.3}, costs={"c": 3}, min_probability=0.5)
    folds = np.arange(len(y)) % 3
    report = fastnb.cross_validate(model, X, y, folds)
    for fold in range(3):
        expected = model.fit(X[folds != fold], y[folds != fold]).predict(X[folds == fold])
        found = np.array(["a", "b", "c", None])[report.predicted[folds == fold]]
        assert found.tolist() == expected.tolist()


@pytest.mark.parametrize("n_classes", [2, 3, 20, 300])
@pytest.mark.parametrize(
    ("kind", "layout"),
    [("Multinomial", np.asarray), ("Multinomial", sparse.csr_array), ("Gaussian", np.asarray)],
)
@pytest.mark.parametrize("temperature", [0.5, 4])
def test_large_batches_obey_it_behind_a_screen(
    n_classes, kind, layout, temperature, cpu_level, monkeypatch
):
    monkeypatch.setattr(pool, "WORK_PER_THREAD", 1)
    monkeypatch.setattr(screen, "CELLS_TO_PAY", 0)
    monkeypatch.setattr(screen, "MOST_REDONE", 1)
    monkeypatch.setattr(screen, "gains", lambda *_: True)
    rng = np.random.default_rng(n_classes)
    y = np.arange(900) % n_classes
    X = layout(rng.poisson(rng.uniform(0.2, 1.2, (n_classes, 40))[y]).astype(np.float32))
    smoothing = {"var_smoothing": 0.3} if kind == "Gaussian" else {}
    model = make(kind, temperature=temperature, fallback=-1, **smoothing).fit(X, y)
    sureness = np.sort(model.predict_proba(X).max(axis=1))
    for costs in (None, dict(enumerate(rng.uniform(0.1, 9, n_classes))), {0: 0, 1: 1e30}):
        # A row's own probability is the hardest bar to clear.
        for least in (0, 1e-9, *sureness[[5, 450, 890]], np.nextafter(sureness[450], 1), 1):
            model.set_params(costs=costs, min_probability=least)
            assert model.predict(X).tolist() == by_the_rule(model, X)


@pytest.mark.filterwarnings("ignore:In some rows every class was ruled out")
@pytest.mark.parametrize("kind", ["Multinomial", "Complement", "Bernoulli"])
def test_the_rule_with_classes_that_are_ruled_out(kind):
    X = np.array(np.meshgrid(*[[0, 1]] * 4)).reshape(4, -1).T
    model = make(kind, alpha=0, costs={2: 50}, min_probability=0.3, fallback=-1)
    model.fit([[1, 0, 0, 0], [1, 1, 0, 0], [0, 1, 1, 0], [2, 0, 0, 0]], [0, 1, 2, 0])
    assert model.predict(X).tolist() == by_the_rule(model, X)


@pytest.mark.parametrize(
    ("labels", "fallback", "kind"),
    [
        (np.uint8([0, 1]), -1, "i"),
        (["a", "b"], "longer than any", "U"),
        ([False, True], -1, "O"),
        ([0, 1], "ask", "O"),
        ([0, 1], 0.5, "O"),
        (np.uint64([0, 2**63 + 1]), -1, "O"),
        (["a", "b"], None, "O"),
    ],
)
def test_a_fallback_changes_no_label(labels, fallback, kind):
    model = fastnb.MultinomialNB(min_probability=0.9, fallback=fallback)
    found = model.fit([[9, 0], [0, 9]], labels).predict([[5, 0], [0, 5], [1, 1]])
    assert repr(found.tolist()) == repr([*np.asarray(labels).tolist(), fallback])
    assert found.dtype.kind == kind


@each_kind_with_a_prior
def test_a_prior_by_label_is_the_array(kind):
    X, y = rows(kind)
    for prior, array in (
        ({"c": 0.5, "a": 0.2, "b": 0.3}, [0.2, 0.3, 0.5]),
        ("uniform", [1 / 3] * 3),
    ):
        found, expected = (reopened(make(kind, p).fit(X, y)) for p in (prior, array))
        assert_allclose(found.predict_proba(X), expected.predict_proba(X), rtol=1e-12)


def test_a_prior_that_the_complement_model_would_drop_is_refused():
    with pytest.raises(ValueError, match=r"adds no prior.*Use costs"):
        fastnb.ComplementNB(class_prior={0: 0.1, 1: 0.9}).fit(M, M_LABELS)


@each_kind
@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"costs": {"z": 2}}, "costs names the label 'z', which is not among"),
        ({"costs": {"a": -1}}, "-1 for the label 'a'"),
        ({"costs": {"a": np.nan}}, "nan for the label 'a'"),
        ({"costs": [1, 2, 3]}, "cost of missing"),
        ({"costs": dict.fromkeys("abc", 0)}, "every class a cost of 0"),
        ({"min_probability": 1.5}, "from 0 to 1"),
        ({"min_probability": 0.5, "fallback": "b"}, "also a class"),
        ({"fallback": ["x"]}, "a string or a number"),
        ({"prior": {"a": 0.5, "b": 0.3, "c": 0.1}}, "should be 1, and is 0.9"),
        ({"prior": {"a": 0.5, "b": 0.5}}, "no probability to the class 'c'"),
        ({"prior": dict.fromkeys("abcz", 0.25)}, "prior names the label 'z'"),
        ({"prior": "balanced"}, "'uniform'"),
    ],
)
def test_a_bad_value_is_refused_and_changes_nothing(kind, wrong, message):
    X, y = rows(kind)
    if kind == "Complement" and "prior" in wrong:
        message += "|adds no prior"
    model = make(kind).fit(X, y)
    before, good = model.predict_proba(X), model.get_params()
    model.set_params(**make(kind, **wrong).get_params())
    for call in (
        lambda: model.fit(X[:99], y[:99]),
        lambda: model.predict(X),
        lambda: reopened(model),
    ):
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.raises(ValueError, match=message):
        fastnb.cross_validate(model, X, y, 3)
    assert_array_equal(model.set_params(**good).predict_proba(X), before)


def test_a_stream_may_name_classes_that_have_yet_to_come():
    model = fastnb.MultinomialNB(class_prior={0: 0.1, 1: 0.3, 2: 0.6}, costs={2: 5})
    model.partial_fit(M, M_LABELS)
    with pytest.warns(UserWarning, match="label 2, which the model has not met"):
        assert_allclose(reopened(model).predict_proba([[0, 0, 0]]), [[0.25, 0.75]])
    model.partial_fit([[1, 1, 1]], [2])
    assert_allclose(model.predict_proba([[0, 0, 0]]), [[0.1, 0.3, 0.6]])
    with pytest.raises(ValueError, match="costs names the label 7"):
        fastnb.MultinomialNB(costs={7: 2}).partial_fit(M, M_LABELS, classes=[0, 1])


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"class_prior": {0: 0.5, 1: 0.5}}, "no probability to the class 2"),
        ({"fallback": 2}, "also"),
    ],
)
def test_a_batch_with_a_class_that_the_rule_has_no_room_for_is_refused(rule, message):
    model = fastnb.MultinomialNB(**rule).partial_fit(M, M_LABELS)
    with pytest.raises(ValueError, match=message):
        model.partial_fit([[1, 1, 1], [5, 0, 0]], [2, 0])
    assert model.class_count_.tolist() == [2, 1]


def test_costs_that_change_in_place_are_noticed():
    model = fastnb.MultinomialNB(costs={1: 1.8}).fit(M, M_LABELS)
    assert model.predict([[1, 1, 1]]) == [0]
    model.costs[1] = 2
    assert model.predict([[1, 1, 1]]) == [1]


@each_kind
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.usefixtures("no_calibration")
def test_dropping_a_class_gives_the_fit_without_it(kind, is_weighted):
    X, y = rows(kind)
    own = {"Text": "only here", "Mixed": [1e6, "only here", 7, "u1"]}.get(kind, 40)
    X[np.flatnonzero(y == "b")[0]] = own
    weights = np.linspace(0.5, 2, len(y)) if is_weighted else np.ones(len(y))
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of the far value
        model = make(kind, costs={"b": 2}).fit(X, y, weights)
    model.predict(X)
    expected = make(kind).fit(X[y != "b"], y[y != "b"], weights[y != "b"])
    with warnings.catch_warnings(action="error"):
        assert_allclose(model.drop_classes(["b"]).predict_proba(X), expected.predict_proba(X), 1e-7)
    assert model.top_features().keys() == {"a", "c"}
    if hasattr(model, "unseen_share"):
        assert model.unseen_share(X) == expected.unseen_share(X)
    for each in (model, expected):
        each.partial_fit(X[-99:], y[-99:])
    assert_allclose(reopened(model).predict_proba(X), expected.predict_proba(X), 1e-7)


@pytest.mark.parametrize(
    ("labels", "message"), [([5], "no class"), ([0, 1], "no rows"), ("ab", "list"), ([1], "priors")]
)
def test_a_drop_that_is_refused_changes_nothing(labels, message):
    model = fastnb.MultinomialNB(class_prior=[2 / 3, 1 / 3]).fit(M, M_LABELS)
    with pytest.raises(ValueError, match=message):
        model.drop_classes(labels)
    assert_allclose(model.drop_classes([]).predict_proba([[1, 1, 1]]), M_ANSWER)


@pytest.mark.parametrize("unseen", ["smooth", "ignore", "error"])
def test_unseen_shares(unseen):
    X = {"n": [1.0, 2.5], "colour": ["red", "blue"], "note": ["a b", "b c"]}
    model = fastnb.MixedNB({"note": "text"}, unseen=unseen, textbook=True).fit(X, [0, 1])
    new = {"n": [9, 9, 9], "colour": ["red", None, "pink"], "note": ["a x", "y y y", None]}
    assert model.unseen_share(new) == {"colour": 0.5, "note": 0.8}
    model = fastnb.CategoricalNB(unseen=unseen).fit([[0, 0], [2, 1]], [0, 1])
    codes = np.array([[1, 0], [2, np.nan], [1e12, 1], [0, 2]])
    for layout in (np.asarray, sparse.csr_array):
        assert model.unseen_share(layout(codes)) == {0: 0.5, 1: 1 / 3}
    with pytest.raises(ValueError, match="Negative"):
        model.unseen_share([[-1, 0]])


def test_a_word_that_was_forgotten_is_unseen_and_one_under_min_df_is_not():
    model = fastnb.TextNB(textbook=True).fit(["a b e f", "a c", "d"], [0, 1, 1]).forget(["d"], [1])
    assert model.unseen_share(iter(["b d"])) == {"text": 0.5}
    assert model.set_params(min_df=2).unseen_share(["b d"]) == {"text": 0.5}
    assert model.unseen_share([]) == {"text": 0.0}


@pytest.mark.parametrize("kind", ["Multinomial", "Gaussian", "Mixed"])
def test_a_series_is_read_by_its_labels_if_they_are_the_classes(kind):
    X, y = rows(kind)
    expected = make(kind, [0.2, 0.3, 0.5]).fit(X, y).predict_proba(X)
    for prior in (
        pd.Series({"c": 0.5, "a": 0.2, "b": 0.3}),
        pd.Series([0.2, 0.3, 0.5], list("zyx")),
    ):
        model = make(kind, prior).fit(X, y)
        for same in (model, reopened(model)):
            assert_array_equal(same.predict_proba(X), expected)
