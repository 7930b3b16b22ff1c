"""Iris, 150 x 4, where the cost of a call is all there is."""

import pytest
from sklearn.datasets import load_iris

from benchmarks.jobs import Job
from benchmarks.peers import LIBRARIES


@pytest.mark.parametrize("method", ["fit", "predict", "predict_proba"])
@pytest.mark.parametrize(
    "model", ["Gaussian", "Multinomial", "Complement", "Bernoulli", "Categorical"]
)
def test_iris(race, model, method):
    X, y = load_iris(return_X_y=True)
    if model == "Categorical":
        X = X.astype(int)
    if model == "Bernoulli":
        X = X - X.mean(axis=0)
    job = Job(model, method, "iris")
    calls = {name: job.call(library, X, y) for name, library in LIBRARIES.items()}
    race(job.name, calls, check=job.check(X))
