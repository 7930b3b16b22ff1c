"""Gaussian fit beside mlpack."""

from benchmarks import checks
from benchmarks.peers import LIBRARIES, mlpack
from benchmarks.workloads import Dense, load


def test_gaussian_fit(race):
    X, y = load(Dense())
    head = X[:2000]

    def same_predictions(found, expected):
        checks.same_labels(0.005)(found.predict(head.copy()), expected.predict(head))

    calls = {
        name: lambda library=library: library.GaussianNB().fit(X, y)
        for name, library in {**LIBRARIES, mlpack.NAME: mlpack}.items()
    }
    race("Gaussian fit, dense", calls, check=same_predictions)
