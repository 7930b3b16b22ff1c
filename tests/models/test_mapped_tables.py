import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import fastnb
from fastnb import MixedNB, TextNB
from fastnb.engine.statistics.learnt import Statistics
from fastnb.models import archive, mapping

CASES = {
    "default": {},
    "textbook": {"textbook": True, "pairs": [("a", "colour")]},
    "vetoes": {"alpha": 0, "columns": {"a": "bins", "note": "ignore"}},
    "kinds": {
        "columns": {"a": "kernel", "b": "gaussian", "n": "poisson", "note": TextNB(min_df=2)},
        "column_weights": {"a": 0.5},
    },
}


def table(n_rows, seed):
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, n_rows))
    y = (a * b > 0).astype(int) + (a > 1)
    columns = {
        "a": a,
        "b": np.where(random.random(n_rows) < 0.1, np.nan, b),
        "n": random.poisson(1 + y / 4),
        "colour": [["red", "blue", None, f"c{seed}"][i] for i in random.integers(4, size=n_rows)],
        "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(900, size=n_rows), "D"),
        "zip": [f"0{i}" for i in random.integers(100, 140, n_rows)],
        "note": [
            f"it was w{i} and w{j} of w{i * j}" for i, j in random.integers(30, size=(n_rows, 2))
        ],
        "empty": [None] * n_rows,
    }
    return pd.DataFrame(columns), y


@pytest.fixture(scope="module", params=CASES)
def saved(request, tmp_path_factory):
    model = MixedNB(**CASES[request.param]).fit(*table(600, 0))
    model.save(path := tmp_path_factory.mktemp("mapped") / "model", mmap=True)
    if request.param == "default":
        assert {"levels", "categorical", "date", "code", "text"} <= set(model.columns_.values())
        assert model._scorer().weights.layout.pairs
    return model, path


def test_a_table_model_answers_without_reading_its_counts(saved, monkeypatch):
    (model, path), (X, _) = saved, table(15, 1)
    monkeypatch.delattr(Statistics, "read")
    mapped = fastnb.load(path, mmap=True)
    assert_array_equal(mapped.predict(X), model.predict(X))
    assert_array_equal(mapped.predict_proba(X), model.predict_proba(X))
    assert list(map(str, mapped.explain(X))) == list(map(str, model.explain(X)))
    assert (mapped.unseen_share(X), repr(mapped)) == (model.unseen_share(X), repr(model))


def test_a_mapped_table_model_goes_on_learning(saved):
    X, y = table(15, 1)
    mapped, plain = (fastnb.load(saved[1], mmap=way).partial_fit(X, y) for way in (True, False))
    assert_array_equal(mapped.predict_proba(X), plain.predict_proba(X))


def test_a_mapped_table_model_warns_of_a_blank_column(saved):
    X = table(300, 0)[0].assign(zip=None)
    with pytest.warns(UserWarning, match="zip"):
        fastnb.load(saved[1], mmap=True).predict(X)


def test_a_table_model_saved_without_weights_opens_unmapped(saved, tmp_path):
    saved[0].save(path := tmp_path / "plain")
    X, _ = table(15, 1)
    assert_array_equal(fastnb.load(path, mmap=True).predict(X), saved[0].predict(X))


def test_forged_widths_are_refused(saved, tmp_path):
    record = archive.record_of(saved[1].read_bytes())
    record.arrays["weights/3/widths"] = record.arrays["weights/3/widths"] + 1000
    record.values["weights/checksum"] = mapping._checksum(record)
    archive.write(record, tmp_path / "forged")
    with pytest.raises(ValueError, match="widths don't fit"):
        fastnb.load(tmp_path / "forged", mmap=True)


@pytest.mark.parametrize("holder", [list, tuple, np.array, pd.Series])
@pytest.mark.parametrize("names", [["id", "text"], [0, 1]])
def test_a_model_of_one_text_column_takes_strings(holder, names, tmp_path):
    texts, y = ["win cash now", "lunch at noon", "cash prize", "see you at lunch"], [1, 0, 1, 0]
    X, strings = pd.DataFrame(zip(range(4), texts, strict=True), columns=names), holder(texts)
    model = MixedNB(columns=dict(zip(names, ["ignore", "text"], strict=True))).fit(X, y)
    model.save(tmp_path / "model", mmap=True)
    other = fastnb.load(tmp_path / "model", mmap=True)
    assert_array_equal(other.predict_proba(strings), model.predict_proba(X))
    assert list(map(str, other.explain(strings))) == list(map(str, model.explain(X)))
    other.partial_fit(strings, y).forget(strings[:1], y[:1])
    model.partial_fit(X, y).forget(X[:1], y[:1])
    assert other.predict_proba(strings) == pytest.approx(model.predict_proba(X))
    assert other.score(strings, y) == 1
    with pytest.raises(ValueError, match=r"one row is \[row\]"):
        other.predict("win cash")
