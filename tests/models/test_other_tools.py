"""Other tools can use the models. `make interop` runs this with each of them installed."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline

import fastnb
from fastnb.text import Vectorizer

Y = np.repeat([0, 1, 2], 12)
X = pd.DataFrame(np.eye(3)[Y] * 3 + np.arange(36)[:, None] % 2 * np.eye(3)[Y], columns=list("abc"))
TEXTS = [f"{['red', 'green', 'blue'][label]} w{row % 2}" for row, label in enumerate(Y)]
NAMES = [name for name in fastnb.__all__ if name.endswith("NB")]
GENES = ["".join(gene) for gene in np.random.default_rng(0).choice(list("ACGT"), (3, 300))]
READ_STRINGS = {"TextNB", "SequenceNB"}


def case(name):
    if name == "SequenceNB":  # scikit-learn's tools know no fallback
        return fastnb.SequenceNB(min_probability=0), [GENES[c][i:] for i, c in enumerate(Y)]
    return getattr(fastnb, name)(), TEXTS if name == "TextNB" else X


@pytest.mark.parametrize("name", NAMES)
def test_scikit_learn_sees_a_classifier(name):
    model, rows = case(name)
    assert is_classifier(model)
    assert cross_val_score(model, rows, Y, cv=3).tolist() == [1, 1, 1]
    for outer in (
        GridSearchCV(
            make_pipeline(model), {f"{name.lower()}__temperature": [1, 2]}, scoring="roc_auc_ovr"
        ),
        CalibratedClassifierCV(model),
        OneVsRestClassifier(model),
        VotingClassifier([("it", model)], voting="soft"),
        *([] if name in READ_STRINGS else [BaggingClassifier(model, random_state=0)]),
    ):
        assert (clone(outer).fit(rows, Y).predict(rows) == Y).all()


def test_scikit_learn_sees_a_transformer():
    assert cross_val_score(make_pipeline(Vectorizer(), LogisticRegression()), TEXTS, Y).min() == 1


def test_feature_names_can_be_set_and_removed():
    model = fastnb.GaussianNB().fit(X, Y)
    model.feature_names_in_ = np.array(["x", "y", "z"])
    assert model.explain(X.set_axis(list("xyz"), axis=1))[0].contributions[0][0] in "xyz"
    with pytest.raises(ValueError, match="None or 3 strings"):
        model.feature_names_in_ = ["x"]
    del model.feature_names_in_
    assert not hasattr(model, "feature_names_in_")


@pytest.mark.parametrize("name", sorted(set(NAMES) - READ_STRINGS))
def test_shap_explains(name):
    shap = pytest.importorskip("shap")
    model = case(name)[0].fit(X, Y)
    for kind in (shap.KernelExplainer, shap.SamplingExplainer, shap.Explainer):
        why = kind(model.predict_proba, X[::6])(X[:2])
        assert_allclose(
            why.values.sum(axis=1) + why.base_values, model.predict_proba(X[:2]), 0, 1e-4
        )
    assert model.feature_names_in_.tolist() == list("abc")


@pytest.mark.parametrize(
    "form",
    [{"serialization_format": "cloudpickle"}, {"serialization_format": "skops"}],
    ids=["pickle", "skops"],
)
@pytest.mark.parametrize("name", NAMES)
def test_mlflow_infers_a_signature_and_serves(name, form, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    mlflow = pytest.importorskip("mlflow")
    (model, rows), path = case(name), str(tmp_path / "model")
    trusted = [f"{type(model).__module__}.{name}"]
    mlflow.sklearn.save_model(
        model.fit(rows, Y),
        path,
        input_example=rows[:2],
        pip_requirements=[],
        skops_trusted_types=trusted,
        **form,
    )
    served = mlflow.pyfunc.load_model(path)
    assert served.metadata.signature.outputs
    assert (served.predict(rows) == Y).all()
