"""Column weights and pairs: what they add, and the laws that they keep."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import fastnb
from fastnb import MixedNB, plot

PAIRS = [("a", "b"), ("x", "a"), ("x", "z"), ("n", "b")]
WEIGHTS = {"a": 0.5, "z": 0, ("b", "a"): 1.5, ("x", "z"): 0.25, "note": 0.1}


def table(n=900, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.choice(["p", "q", None], n), "b": rng.choice(list("rst"), n)})
    X["x"], X["z"] = rng.normal(1990, 9, n), rng.lognormal(0, 2, n)
    X["n"], X["note"] = rng.poisson(3, n), rng.choice(["hot day", "cold day"], n)
    y = ((X["a"] == "p") ^ (X["b"] == "r")) + ((X["x"] > 1990) ^ (X["z"] > 1)) * 1
    X.loc[rng.random(n) < 0.1, "x"] = np.nan
    return X, y.to_numpy()


def model(**changes):
    kinds = {"note": "text", "n": "poisson"}
    return MixedNB(kinds, pairs=PAIRS, column_weights=WEIGHTS).set_params(**changes)


def assert_same(found, expected):
    X, _ = table(200, seed=1)
    assert_allclose(found.predict_joint_log_proba(X), expected.predict_joint_log_proba(X), 1e-9)


def test_a_pairs_term_by_hand():
    X, y = [["p", "r"]] * 30 + [["q", "s"]] * 10 + [["p", "s"]], [0] * 40 + [1]
    rows = [["p", "r"], ["q", "s"], ["p", "s"], ["p", None], ["new", "r"]]
    paired, plain = (MixedNB(pairs=pairs, textbook=True).fit(X, y) for pairs in ([(0, 1)], None))
    added = paired.predict_joint_log_proba(rows) - plain.predict_joint_log_proba(rows)
    # (joint + 10 P(a) P(b)) / 50, over P(a) P(b)
    assert_allclose(np.exp(added[:, 0]), [(30 / 0.75**2 + 10) / 50, (160 + 10) / 50, 0.2, 1, 1])
    assert_allclose(added[:, 1], 0, atol=1e-12)


def test_pairs_learn_what_no_column_says_alone():
    assert MixedNB({"note": "text"}, pairs=[]).fit(*table()).score(*table(seed=1)) < 0.6
    assert MixedNB({"note": "text"}).fit(*table()).score(*table(seed=1)) > 0.72
    assert model(column_weights=None).fit(*table()).score(*table(seed=1)) > 0.72


def test_a_weight_multiplies_a_columns_scores_with_no_recount():
    X, y = table()
    fitted, prior = MixedNB(textbook=True).fit(X[["a", "x"]], y), np.log(np.bincount(y) / len(y))
    a, x = (MixedNB(textbook=True).fit(X[[c]], y).predict_joint_log_proba(X) - prior for c in "ax")
    for weights, expected in (({"a": 0.3, 1: 2}, 0.3 * a + 2 * x), ({"a": 0, "x": 0}, 0 * a)):
        fitted.column_weights = weights
        assert_allclose(fitted.predict_joint_log_proba(X), prior + expected)
    fitted.column_weights = {"a": 1}
    expected = MixedNB(textbook=True).fit(X[["a", "x"]], y).predict_proba(X)
    assert_array_equal(fitted.predict_proba(X), expected)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.usefixtures("no_calibration")
def test_batches_merges_and_forgetting_give_one_fit(is_weighted):
    X, y = table()
    w = np.random.default_rng(0).choice([0, 0.3, 2], len(y)) if is_weighted else np.ones(len(y))
    whole, streamed, merged = model().fit(X, y, w), model(), model()
    for rows in np.split(np.argsort(X["z"].to_numpy()), [3, 40, 600]):
        streamed.partial_fit(X.iloc[rows], y[rows], sample_weight=w[rows])
        turned = X.iloc[rows, ::-1] if rows.size > 99 else X.iloc[rows]
        merged.merge(model().partial_fit(turned, y[rows], sample_weight=w[rows]))
    assert_same(streamed, whole)
    assert_same(merged, whole)
    assert_same(whole.forget(X[400:], y[400:], w[400:]), model().fit(X[:400], y[:400], w[:400]))
    assert_same(streamed.decay(0.5), model().fit(X, y, w / 2))
    assert_same(merged.drop_classes([1]), model().fit(X[y != 1], y[y != 1], w[y != 1]))


@pytest.mark.usefixtures("no_calibration")
def test_a_column_that_begins_without_values():
    X, y = table()
    X["a"] = X["a"].where(X.index >= 50, None).astype(object)
    streamed = model().partial_fit(X[:50], y[:50])
    streamed.predict(X[50:])
    assert_same(streamed.partial_fit(X[50:], y[50:]), model().fit(X, y))


def test_cross_validation_is_refitting():
    X, y = table(300)
    report = fastnb.cross_validate(model(), X, y, folds := np.arange(300) % 3)
    expected = model().fit(X[folds > 0], y[folds > 0]).predict_proba(X[folds == 0])
    assert_allclose(report.probabilities[folds == 0], expected)


@pytest.mark.parametrize("textbook", [False, True])
def test_it_is_saved_explained_tabled_and_drawn(textbook):
    X, y = table()
    fitted = model(textbook=textbook).fit(X, y)
    fitted.save(file := io.BytesIO())
    assert_same(fastnb.load(io.BytesIO(file.getvalue())), fitted)
    assert_same(pickle.loads(pickle.dumps(fitted)), fitted)
    for why in fitted.explain(X[:30], top=99):
        assert why.rest == pytest.approx(0, abs=1e-9)
        assert "z" not in why.cells
    row = X[(X["a"] == "p") & (X["b"] == "r")][:1]
    assert "a = p & b = r" in repr(fitted.explain(row)[0])
    tables = fitted.tables()
    assert (
        tables.frequency["a", "b"]["p", "r"][0]
        == ((X["a"] == "p") & (X["b"] == "r") & (y == 0)).sum()
    )
    assert ["a", "&", "b"] in [line.split()[:3] for line in repr(tables).splitlines()]
    one_pair = model(pairs=PAIRS[:1], column_weights={PAIRS[0]: 1.5}, textbook=True)
    assert "a & b: lift (weight 1.5)" in repr(one_pair.fit(X, y).tables())
    assert "z" not in dict(fitted.top_features(99)[0])
    assert len(plot.distributions(fitted, ("b", "a"), Figure().subplots()).patches) == 6 * 3


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"pairs": [("a", "w")]}, "'w', which is no column"),
        ({"pairs": [("a", 0)]}, "one column twice"),
        ({"pairs": [("a", "b"), ("b", "a")]}, "twice"),
        ({"pairs": [("a", "note")]}, "which is text"),
        ({"pairs": ("a", "b")}, "a list of"),
        ({"column_weights": {"w": 1}}, "'w', which is no column"),
        ({"column_weights": {"a": -1}}, "from 0"),
        ({"column_weights": {"a": 1, 0: 2}}, "twice"),
        ({"column_weights": {("a", "z"): 1}}, "not in pairs"),
        ({"columns": {"a": "ignore"}}, "'a', which is ignored"),
    ],
)
def test_a_wrong_parameter(wrong, message):
    with pytest.raises(ValueError, match=message):
        model(**wrong).fit(*table(50))


def test_pairs_cannot_change_without_a_recount():
    X, y = table(100)
    fitted, other = model().fit(X, y), model(pairs=PAIRS[:3]).fit(X, y)
    for call in (lambda: fitted.merge(other), lambda: other.set_params(pairs=PAIRS).predict(X)):
        with pytest.raises(ValueError, match="counted with pairs"):
            call()


def test_a_pair_past_its_limit_is_refused():
    X = {"a": np.arange(3000), "b": np.arange(3000)}
    fitted = MixedNB(dict.fromkeys(X, "categorical"), pairs=[("a", "b")]).fit(X, [0] * 3000)
    before = pickle.dumps(fitted)
    with pytest.raises(ValueError, match=r"\('a', 'b'\).*past a pair's limit"):
        fitted.partial_fit({"a": [0], "b": [1]}, [1])
    assert pickle.dumps(fitted) == before
