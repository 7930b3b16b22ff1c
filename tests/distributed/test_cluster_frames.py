"""DataFrames on either engine give what one machine gives."""

import dask
import numpy as np
import pandas as pd
import pytest
from cluster_cases import FEW, HALVES, MANY, MATRIX_MODELS, NUMBERS, assert_same_model, rows
from sklearn.base import clone

import fastnb
from fastnb import GaussianNB, MixedNB, MultinomialNB, TextNB
from fastnb.distributed import fit, predict

MIXED = [*NUMBERS, "colour", "body", "note"]
CASES = [
    *((kind(), NUMBERS, FEW) for kind in MATRIX_MODELS),
    (TextNB(min_df=20, ngram_range=(1, 2)), "body", FEW),
    (MixedNB({"b": "kernel", "c": "bins", "d": "poisson"}, textbook=True), MIXED, FEW),
    (MixedNB(), MIXED, MANY),
]


@pytest.mark.parametrize(
    ("model", "features", "cuts"), CASES, ids=[type(c[0]).__name__ for c in CASES]
)
def test_a_model_is_the_one_that_one_machine_fits(engine, model, features, cuts):
    table = rows()
    X, data = table[features], engine.cut(table[[*np.ravel(features), "label", "weight"]], cuts)
    found = fit(model, data, label="label", sample_weight="weight")
    expected = clone(model).fit(X, table["label"], table["weight"])
    assert_same_model(found, expected, X)
    assert getattr(found, "columns_", None) == getattr(expected, "columns_", None)
    assert engine.labels(predict(found, engine.cut(table, HALVES))) == expected.predict(X).tolist()


def test_a_column_that_starts_null_has_one_kind_everywhere(engine):
    table = rows()[["a", "note", "label"]]
    table.loc[100:, "note"] = "ok"  # alone, the last partition would take it for a category
    assert table["note"][:20].isna().all()
    found = fit(MixedNB(), engine.cut(table, (0, 20, 100, 120)), label="label")
    assert found.columns_ == {"a": "levels", "note": "text"}
    assert_same_model(found, MixedNB().fit(table[["a", "note"]], table["label"]), table)


def test_kinds_are_sought_past_the_first_sample(engine):
    table = rows()[["a", "note", "label"]].iloc[[*[0] * 2100, *range(120)]].assign(never=np.nan)
    table.iloc[-20:, 1] = "ok"
    found = fit(MixedNB(), engine.cut(table, (0, 2100, 2200, 2220)), label="label")
    assert found.columns_ == {"a": "levels", "note": "text", "never": "levels"}
    expected = MixedNB().fit(table.drop(columns="label"), table["label"])
    assert_same_model(found, expected, table)


def test_every_partition_reads_by_the_samples_forms(engine):
    table = pd.DataFrame({"day": "13/01/2024", "paid": None, "label": ["a", "b"] * 1100})
    table.loc[2100:, "paid"] = ["1,5", "2,5"] * 50
    table.loc[2150:, ["day", "paid"]] = [["01/02/2024", "1,250"], ["02/03/2024", "2,750"]] * 25
    found = fit(MixedNB(textbook=True), engine.cut(table, (0, 2100, 2150, 2200)), label="label")
    assert list(found.tables().likelihood["paid"]["mean"].values()) == [1.375, 2.625]
    assert found.tables().frequency["day"]["March"] == {"a": 0, "b": 25}


def test_probabilities_with_gaps_and_awkward_names(engine):
    names = ["a.b", "c`d", "e f", "número"]
    table = rows()[[*NUMBERS, "label"]].set_axis([*names, "the.label"], axis=1)
    table.iloc[::7, 1] = np.nan
    table["the.label"] = table["the.label"] == "ant"
    data = engine.cut(table, HALVES)
    found = fit(GaussianNB(temperature=2, costs={True: 2}), data, label="the.label")
    expected = GaussianNB(temperature=2, costs={True: 2}).fit(table[names], table["the.label"])
    assert found.feature_names_in_.tolist() == names
    assert found.get_params() == expected.get_params()
    probabilities = engine.probabilities(predict(found, data, proba=True))
    np.testing.assert_allclose(probabilities, expected.predict_proba(table[names]))


def test_a_fitted_model_is_a_template_and_the_result_is_an_ordinary_model(engine, tmp_path):
    table = rows()
    template = TextNB(n_jobs=3).fit(["old words"], ["old"])
    found = fit(template, engine.cut(table[["body", "label"]][:70], (0, 70)), label="label")
    assert template.classes_.tolist() == ["old"]
    found.save(tmp_path / "model")
    found = fastnb.load(tmp_path / "model").partial_fit(table["body"][70:], table["label"][70:])
    expected = TextNB(n_jobs=3).fit(table["body"][:70], table["label"][:70])
    expected.partial_fit(table["body"][70:], table["label"][70:])
    assert_same_model(found, expected, table["body"])


def test_partitions_sorted_by_label_are_calibrated_on_a_sample_of_them_all(engine):
    """There are more rows than the sample holds, and only a pair tells the classes apart."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(3, size=(12_000, 3)), columns=["a", "b", "c"]).astype(str)
    y = (X["a"] == X["b"]) ^ (rng.random(len(X)) < 0.1)
    data = engine.cut(X.assign(label=y).sort_values("label"), (0, 4000, 8000, 12_000))
    with engine.in_large_batches():
        found, expected = fit(MixedNB(), data, label="label"), MixedNB().fit(X, y)
    assert found.score(X, y) == pytest.approx(expected.score(X, y), abs=0.005)
    assert found.score(X, y) > 0.89
    np.testing.assert_allclose(found.predict_proba(X), expected.predict_proba(X), atol=0.03)


def test_priors_are_checked_against_all_the_classes(engine):
    table = rows()[[*NUMBERS, "label"]]
    model = MultinomialNB(class_prior=[0.5, 0.25, 0.25], alpha=[1, 2, 3, 4])
    found = fit(model, engine.cut(table), label="label")
    assert_same_model(found, model.fit(table[NUMBERS], table["label"]), table[NUMBERS])


def test_predict_is_lazy_and_keeps_the_model_as_it_was(engine):
    table = rows()
    model = GaussianNB(n_jobs=3).fit(table[NUMBERS], table["label"])
    expected = model.predict(table[NUMBERS]).tolist()
    predict(model, engine.unreadable(table))
    scored = predict(model, engine.cut(table, HALVES))
    model.partial_fit(table[NUMBERS], ["other"] * len(table))
    assert engine.labels(scored) == expected
    assert model.n_jobs == 3


@pytest.mark.parametrize("fallback", [None, "ask", -1])
@pytest.mark.parametrize("labels", [[0, 1], ["no", "yes"]])
def test_a_cluster_obeys_the_rule(engine, labels, fallback):
    table = pd.DataFrame({"x": np.arange(120.0), "label": np.repeat(labels, 60)})
    rule = {"costs": {labels[1]: 2}, "min_probability": 0.9, "fallback": fallback}
    model = GaussianNB(**rule).fit(table[["x"]], table["label"])
    expected = model.predict(table[["x"]]).tolist()
    assert len(set(expected)) == 3
    found = engine.labels(predict(model, engine.cut(table, HALVES)))
    assert [str(None if pd.isna(label) else label) for label in found] == list(map(str, expected))


def test_weights_and_pairs(engine):
    table = rows()[["a", "b", "colour", "label"]]
    model = MixedNB(pairs=[("a", "colour"), (0, 1)], column_weights={"b": 0.5})
    found, expected = fit(model, engine.cut(table), label="label"), clone(model)
    assert_same_model(found, expected.fit(table.iloc[:, :3], table["label"]), table)


def test_several_labels_a_row(engine):
    table = rows()[["a", "b"]]
    y = [["p"] * (a > 1) + ["q"] * (b > 1) for a, b in zip(table["a"], table["b"], strict=True)]
    expected = fastnb.MultiLabel(GaussianNB()).fit(table, y)
    with dask.config.set({"dataframe.convert-string": False}):  # or Dask makes text of the lists
        found = fit(expected, engine.cut(table.assign(tags=y)), label="tags")
    np.testing.assert_allclose(
        engine.probabilities(predict(found, engine.cut(table, HALVES), True)),
        expected.predict_proba(table),
    )
    assert engine.labels(predict(found, engine.cut(table))) == expected.predict(table)
