"""Scoring float32 beside ONNX Runtime."""

import functools

import pytest

from benchmarks import checks
from benchmarks.peers import FASTNB, LIBRARIES, SKLEARN, onnx
from benchmarks.workloads import Dense, load


@pytest.mark.parametrize("n_rows", [None, 1], ids=["batch", "one-row"])
@pytest.mark.parametrize("model", ["Gaussian", "Multinomial"])
def test_predict_proba(race, model, n_rows):
    X, y = load(Dense(dtype="float32"))
    rows = X[:n_rows]
    fitted = {
        name: getattr(LIBRARIES[name], f"{model}NB")().fit(X, y) for name in (FASTNB, SKLEARN)
    }
    calls = {name: functools.partial(fitted[name].predict_proba, rows) for name in fitted}
    calls[onnx.NAME] = onnx.predict_proba(fitted[SKLEARN], rows)
    name = f"{model} predict_proba, {'one row' if n_rows else 'dense'}"
    race(name, calls, check=checks.close(atol=2e-3))
