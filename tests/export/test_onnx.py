import json

import numpy as np
import onnx
import onnxruntime
import pytest
from export_cases import CASES, assert_same_labels, case
from numpy.testing import assert_allclose

from fastnb import GaussianNB, MixedNB, TextNB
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


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-9), ("float32", 1e-5)])
@pytest.mark.parametrize("name", CASES)
def test_a_graph_gives_the_models_answers(name, dtype, tolerance):
    model, rows, *_ = case(name)
    graph = to_onnx(model, dtype=dtype)
    rows = rows.astype({key: dtype for key in rows if rows[key].dtype.kind == "f"})
    if isinstance(model, MixedNB):
        feed = {own.name: as_input(rows[own.name], dtype) for own in graph.graph.input}
    else:
        feed = {"X": rows.to_numpy(dtype)}
    X = rows if hasattr(model, "feature_names_in_") else rows.to_numpy()
    labels, probabilities = run(graph, feed)
    assert probabilities.dtype == dtype
    assert_allclose(probabilities, model.predict_proba(X), 0, tolerance)
    assert_same_labels(labels, model.predict(X), model.predict_proba(X))


def documents(n, seed, n_words):
    random = np.random.default_rng(seed)
    y = random.integers(3, size=n)
    return [[f"w{j + 3 * own}" for j in random.zipf(1.4, 9) % n_words] for own in y], y


@pytest.mark.filterwarnings("ignore:This model also reads")
@pytest.mark.parametrize("unseen", ["smooth", "ignore"])
@pytest.mark.parametrize("weighting", ["count", "binary", "log-l2"])
@pytest.mark.parametrize("kind", ["multinomial", "complement", "bernoulli"])
def test_text_is_scored_from_counts(kind, weighting, unseen):
    model = TextNB(kind, 0.3, weighting, unseen).fit(*documents(80, 0, 30))
    graph, new = to_onnx(model), documents(40, 1, 60)[0]
    words = json.loads({own.key: own.value for own in graph.metadata_props}["vocabulary"])
    others = sorted({word for own in new for word in own} - set(words))
    feed = {
        name: np.array([[own.count(word) for word in columns] for own in new], float)
        for name, columns in (("X", words), ("unseen", others))
        if name in [own.name for own in graph.graph.input]
    }
    labels, probabilities = run(graph, feed)
    assert_allclose(probabilities, model.predict_proba(new), 0, 1e-9)
    assert_same_labels(labels, model.predict(new), probabilities)


def test_a_text_model_that_reads_unseen_words_says_so():
    with pytest.warns(UserWarning, match=r"optional inputs \['unseen'\]"):
        graph = to_onnx(model := TextNB().fit(["a b", "c"], [0, 1]))
    assert_allclose(run(graph, {"X": np.ones((1, 3))})[1], model.predict_proba(["a b c"]))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (GaussianNB(min_probability=0.9).fit([[0], [1]], [0, 1]), "Set a fallback"),
        (MixedNB().fit({"label": [0.0, 1]}, [0, 1]), "the name 'label'"),
        (MixedNB({"a": "categorical"}).fit({"a": [2**60 + 1, 1]}, [0, 1]), "too large"),
    ],
)
def test_what_onnx_cannot_do_is_refused(model, message):
    with pytest.raises(ValueError, match=message):
        to_onnx(model)
