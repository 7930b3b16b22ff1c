"""Rows without labels, and rows with several."""

import json

import numpy as np
import pytest

import fastnb
from fastnb import MixedNB, MultiLabel


@pytest.mark.parametrize("has_label", [False, True])
@pytest.mark.filterwarnings("ignore:On held-out labels")
def test_unlabelled_rows(run, loans, has_label):
    X, y = loans.drop(columns="repaid"), loans["repaid"]
    loans[:30].to_csv("a.csv", index=False)
    (loans if has_label else X)[30:].to_csv("b.csv", index=False)
    run("train a.csv -o m --unlabelled b.csv")
    expected = fastnb.self_train(MixedNB(), X[:30], y[:30], X[30:])
    np.testing.assert_allclose(fastnb.load("m").predict_proba(X), expected.predict_proba(X))
    assert json.loads(run("evaluate a.csv --folds 3 --unlabelled b.csv --json").out)["n"] == 30


def test_several_labels_a_row(run, loans, small_batches):
    X = loans.drop(columns="repaid")
    y = [
        ["paid"] * (repaid == "yes") + ["7"] * (n > 2)
        for repaid, n in zip(loans["repaid"], X["debts"], strict=True)
    ]
    X.assign(tags=[" | ".join(tags) for tags in y]).to_csv("a.csv", index=False)
    run("train a.csv -o m --label-sep | --cost 7=2")
    model = MultiLabel(MixedNB(costs={"7": 2})).fit(X, y)
    result = run("predict m a.csv --proba")
    assert result.column("prediction") == [";".join(tags) for tags in model.predict(X)]
    np.testing.assert_allclose(
        np.array(result.column("p(paid)"), float), model.predict_proba(X)[:, 1]
    )
    for flags, expected in (("--model m", fastnb.evaluate), ("--cost 7=2", fastnb.cross_validate)):
        report = json.loads(run(f"evaluate a.csv --label-sep | --json {flags}").out)
        assert report["micro_f1"] == pytest.approx(expected(model, X, y).micro_f1)
    labels = [json.loads(line)["label"] for line in run("explain m a.csv --json").out.splitlines()]
    assert labels == [label for tags in model.predict(X) for label in tags]
    assert "What marks paid" in run("show m --tables").out
    assert "Marked by" in run("show m").out
    run("train a.csv -o twice --label-sep | --resume m")
    run("merge m m -o merged")
    assert run("predict twice a.csv").out == run("predict merged a.csv").out
    assert "micro f1" in run("train a.csv -o m --label-sep | --tune --numeric gaussian").err
