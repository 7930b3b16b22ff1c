"""The batch jobs and their targets, as multiples of scikit-learn's speed."""

import functools
from dataclasses import dataclass

import numpy as np
import pytest

from benchmarks import checks
from benchmarks.peers import LIBRARIES
from benchmarks.workloads import Codes, Dense, Images, Sparse, load


@dataclass(frozen=True)
class Job:
    model: str
    method: str
    data_name: str
    workload: Sparse | Dense | Codes | Images | None = None
    floor: float | None = None
    goal: float | None = None

    @property
    def name(self):
        return f"{self.model} {self.method}, {self.data_name}"

    def call(self, library, X, y, **parameters):
        """The call to time. A model that predicts is fitted here, outside the timing."""
        make = functools.partial(getattr(library, f"{self.model}NB"), **parameters)
        if self.method == "fit":
            return lambda: make().fit(X, y)
        return functools.partial(getattr(make().fit(X, y), self.method), X)

    def check(self, X):
        """Compares two results of `call`. scikit-learn keeps float32 input in float32."""
        tolerance = 1e-3 if X.dtype == np.float32 else 1e-9
        if self.method == "fit":
            return checks.same_scores(X[:200], tolerance)
        if self.method == "predict":
            return checks.same_labels(tolerance)
        return checks.close(tolerance, atol=tolerance)

    def run(self, race):
        X, y = load(self.workload)
        calls = {name: self.call(library, X, y) for name, library in LIBRARIES.items()}
        race(self.name, calls, check=self.check(X), floor=self.floor, goal=self.goal, reads=X)


CORE = [
    Job("Multinomial", "fit", "sparse, 2 classes", Sparse(classes=2), 4, 8),
    Job("Multinomial", "predict", "sparse, 2 classes", Sparse(classes=2), 7, 10),
    Job("Multinomial", "fit", "sparse, 20 classes", Sparse(), 10, 20),
    Job("Multinomial", "predict", "sparse, 20 classes", Sparse(), 11, 20),
    Job("Multinomial", "predict_proba", "sparse, 20 classes", Sparse(), 7, 12),
    Job("Bernoulli", "fit", "sparse, 20 classes", Sparse(), 10, 20),
    Job("Bernoulli", "predict", "sparse, 20 classes", Sparse(), 11, 20),
    Job("Multinomial", "fit", "dense", Dense(), 7, 13),
    Job("Multinomial", "predict_proba", "dense", Dense(), 6, 12),
    Job("Gaussian", "fit", "dense", Dense(), 15, 35),
    Job("Gaussian", "predict", "dense", Dense(), 35, 120),
    Job("Categorical", "fit", "codes", Codes(), 70, 150),
    Job("Categorical", "predict", "codes", Codes(), 25, 70),
]
FITS = [job for job in CORE if job.method == "fit"]


def each(jobs):
    """Runs a test once for each job, under an id that `-k` can select."""
    ids = [job.name.lower().replace(",", "").replace(" ", "-") for job in jobs]
    return pytest.mark.parametrize("job", jobs, ids=ids)
