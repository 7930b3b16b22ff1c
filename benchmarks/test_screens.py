"""Screened labels, against fastnb's own exact path."""

from unittest import mock

import pytest

import fastnb
from benchmarks import checks
from benchmarks.peers import FASTNB
from benchmarks.workloads import Dense, Sparse, load
from fastnb.engine.scoring import screen

EXACT = "exact path"
WORKLOADS = {
    "sparse, 2 classes": Sparse(classes=2),
    "sparse, 20 classes": Sparse(),
    "sparse, 50 classes": Sparse(80_000, classes=50),
    "50 dense classes": Dense(200_000, classes=50),
    "500 dense classes": Dense(20_000, 1000, 500),
}
NORMAL = {
    "10 classes": Dense(),
    "50 classes": Dense(200_000, classes=50),
    "5 classes, Fortran order": Dense(1_000_000, 24, 5, order="F"),
}


def screened_and_exact(call):
    def exactly():
        with mock.patch.object(screen, "gains", return_value=False):
            return call()

    return {FASTNB: call, EXACT: exactly}


@pytest.mark.parametrize("name", WORKLOADS | NORMAL)
def test_screen(race, name):
    X, y = load((WORKLOADS | NORMAL)[name])
    kind = "Gaussian" if name in NORMAL else "Multinomial"
    model = getattr(fastnb, f"{kind}NB")().fit(X, y)
    calls = screened_and_exact(lambda: model.predict(X))
    race(f"{kind} predict, {name}", calls, check=checks.same_labels(), baseline=EXACT)
