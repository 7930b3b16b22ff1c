import json

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from export_cases import CASES, EXTREMES, answered, assert_same_labels, case
from numpy.testing import assert_allclose

from fastnb import CategoricalNB, GaussianNB, MixedNB, TextNB
from fastnb.export import to_onnx


def run(graph, feed):
    onnx.checker.check_model(graph, full_check=True)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    return session.run(["label", "probabilities"], feed)


def as_input(column, dtype):
    if column.dtype.kind in "biuf":
        return column.to_numpy(dtype, na_value=np.nan)[:, None]
    return column.to_numpy(object, na_value="")[:, None]


def check(model, rows, dtype="float64", tolerance=1e-9):
    graph = to_onnx(model, dtype=dtype)
    rows = rows.astype({key: dtype for key in rows if rows[key].dtype.kind == "f"})
    if isinstance(model, MixedNB):
        feed = {column.name: as_input(rows[column.name], dtype) for column in graph.graph.input}
    else:
        feed = {"X": rows.to_numpy(dtype)}
    labels, probabilities = run(graph, feed)
    *_, expected_labels, expected = answered(model, rows)
    assert probabilities.dtype == dtype
    assert_allclose(probabilities, expected, 0, tolerance)
    assert_same_labels(labels, expected_labels, expected)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-9), ("float32", 1e-5)])
@pytest.mark.parametrize("name", CASES)
def test_a_graph_gives_the_models_answers(name, dtype, tolerance):
    check(*case(name)[:2], dtype, tolerance)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", EXTREMES)
def test_tiny_and_huge_cells(name):
    check(*EXTREMES[name]())


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_categories_that_are_fractions(dtype):
    X = pd.DataFrame({"a": [0.1, 0.7, 2.5]})
    check(MixedNB({"a": "categorical"}).fit(X, [0, 1, 2]), X, dtype, 1e-6)


@pytest.mark.parametrize(
    "labels", [np.array([1, 2**63 + 1], "u8"), np.array([-(2**63), 2**63 - 1])], ids=["u8", "i8"]
)
def test_wide_labels_are_exact(labels):
    found, _ = run(to_onnx(GaussianNB().fit([[0], [9]], labels)), {"X": [[0.0], [9.0]]})
    assert (found.dtype, found.tolist()) == (labels.dtype, labels.tolist())


def test_the_usual_spellings_of_a_category_and_of_a_gap():
    model = MixedNB().fit({"a": ["Yearly", "pay as", "N/A", "pay as"] * 9}, [0, 1, 2, 1] * 9)
    check(model, pd.DataFrame({"a": ["yearly", "YEARLY", "Pay As", "Pay as", "?", "new"]}))


def test_a_named_placeholder_is_a_gap():
    X = pd.DataFrame({"a": [1.0, 2, -999, 8] * 9})
    check(MixedNB(missing=["-999"]).fit(X, [0, 0, 1, 2] * 9), X)


def documents(n, seed, n_words):
    random = np.random.default_rng(seed)
    y = random.integers(3, size=n)
    return [[f"w{j + 3 * c}" for j in random.zipf(1.4, 9) % n_words] for c in y], y


@pytest.mark.filterwarnings("ignore:This model also reads")
@pytest.mark.parametrize("unseen", [None, "smooth", "ignore"])
@pytest.mark.parametrize("weighting", [None, "count", "binary", "log-l2"])
@pytest.mark.parametrize("kind", [None, "multinomial", "complement", "bernoulli"])
@pytest.mark.parametrize("textbook", [False, True])
@pytest.mark.covering(2)
def test_text_is_scored_from_counts(kind, weighting, unseen, textbook):
    model = TextNB(kind, 0.3, weighting, unseen, textbook=textbook, ngram_range=(1, 1))
    graph = to_onnx(model.fit(*documents(80, 0, 30)))
    new = [*documents(40, 1, 60)[0], ["never"], []]
    words = json.loads({item.key: item.value for item in graph.metadata_props}["vocabulary"])
    others = sorted({word for text in new for word in text} - set(words))
    feed = {
        name: np.array([[text.count(word) for word in columns] for text in new], float)
        for name, columns in (("X", words), ("unseen", others))
        if name in [given.name for given in graph.graph.input]
    }
    labels, probabilities = run(graph, feed)
    assert_allclose(probabilities, model.predict_proba(new), 0, 1e-9)
    assert_same_labels(labels, model.predict(new), probabilities)


def test_a_text_model_that_reads_unseen_words_says_so():
    with pytest.warns(UserWarning, match=r"optional inputs \['unseen'\]"):
        graph = to_onnx(model := TextNB(textbook=True).fit(["a b", "c"], [0, 1]))
    assert_allclose(run(graph, {"X": np.ones((1, 3))})[1], model.predict_proba(["a b c"]))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (GaussianNB(min_probability=0.9).fit([[0], [1]], [0, 1]), "Set a fallback"),
        (MixedNB().fit({"label": [0.0, 1]}, [0, 1]), "the name 'label'"),
        (MixedNB({"a": "categorical"}).fit({"a": [2**60 + 1, 1]}, [0, 1]), "too large"),
        (
            GaussianNB(min_probability=0.9, fallback=-1).fit(
                [[0], [1]], np.array([1, 2**63], "u8")
            ),
            "no integer type for both of the labels -1 and 9223372036854775808",
        ),
    ],
)
def test_what_onnx_cannot_do_is_refused(model, message):
    with pytest.raises(ValueError, match=message):
        to_onnx(model)


def test_categories_that_float32_would_round_are_refused():
    model = MixedNB({"a": "categorical"}).fit({"a": [2**24, 2**24 + 1]}, [0, 1])
    with pytest.raises(ValueError, match="16777217 is too large or fine for float32"):
        to_onnx(model, dtype="float32")


def test_the_size_counts_every_term(monkeypatch):
    monkeypatch.setattr("fastnb.export.onnx.MOST_WEIGHTS", 1000)  # the real one takes gigabytes
    X = np.arange(600.0).reshape(-1, 2)
    for model in (MixedNB({1: "kernel"}), MixedNB({1: "categorical"}), CategoricalNB()):
        with pytest.raises(ValueError, match="this form may have 1,000"):
            to_onnx(model.fit(X, np.arange(300) % 4))
