"""`train` calibrates on all its input, in whatever order and from wherever that comes."""

import io
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastnb
from fastnb import MixedNB, TextNB
from fastnb.io import reader
from fastnb.io.csv import blocks


@pytest.fixture(autouse=True)
def _several_batches(monkeypatch):
    monkeypatch.setattr(reader, "BATCH_CELLS", 20_000)
    monkeypatch.setattr(blocks, "BLOCK", 50_000)


@pytest.mark.parametrize("source", ["file", "input", "url"])
def test_chosen_pairs_are_counted_on_a_second_reading(run, url, monkeypatch, source):
    """There are more rows than the sample holds, and only a pair tells the classes apart."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.choice(["p", "q", "r"], (12_000, 3)), columns=["a", "b", "c"])
    y = np.where((X["a"] == X["b"]) ^ (rng.random(len(X)) < 0.1), "same", "other")
    written = X.assign(y=y).sort_values("y").to_csv(index=False) + "p,q,r,\n"
    Path("a.csv").write_text(written)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(written.encode())))
    given = {"file": "a.csv", "input": "-", "url": f"{url}/a.csv"}[source]
    notes = run(f"train {given} -o m").err
    assert notes.count("Columns:") == notes.count("are left out") == 1
    assert f"{'standard input' if given == '-' else given}: rows without a label" in notes
    found, expected = fastnb.load("m"), MixedNB().fit(X, y)
    assert found.class_count_.tolist() == expected.class_count_.tolist()
    assert found.score(X, y) > 0.89
    np.testing.assert_allclose(found.predict_proba(X), expected.predict_proba(X), atol=0.03)


def accuracy_when_sorted(run, train, test, label):
    train.sort_values(label, kind="stable").to_csv("train.csv", index=False)
    test.to_csv("test.csv", index=False)
    report = run(f"evaluate train.csv --test test.csv --label {label} --json").out
    return json.loads(report)["accuracy"]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "label"), [("letter", "letter"), ("magic", "label")])
def test_a_sorted_table_is_as_good_as_a_fit(run, data_dir, name, label):
    table = pd.read_csv(data_dir / f"tables/{name}.csv.gz")
    train, test = table.drop(table.index[::4]), table[::4]
    model = MixedNB().fit(train.drop(columns=label), train[label])
    expected = model.score(test.drop(columns=label), test[label])
    assert accuracy_when_sorted(run, train, test, label) == pytest.approx(expected, abs=0.005)


@pytest.mark.slow
def test_a_sorted_column_of_text_is_as_good_as_a_text_model(run, data_dir):
    train, test = (pd.read_csv(data_dir / f"texts/banking77-{n}.csv.gz") for n in ("train", "test"))
    expected = TextNB().fit(train["text"], train["label"]).score(test["text"], test["label"])
    assert accuracy_when_sorted(run, train, test, "label") == pytest.approx(expected, abs=0.005)


def test_what_is_wrong_only_with_all_the_rows_saves_nothing(run, loans):
    loans[["note", "repaid"]].to_csv("a.csv", index=False)
    assert "min_df" in run("train a.csv -o m --min-df 999", code=1).err
    assert not Path("m").exists()
