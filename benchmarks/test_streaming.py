"""Streaming: batches of 256 rows, 20 classes."""

import functools

import numpy as np
import pytest

from benchmarks import checks, streams
from benchmarks.peers import FASTNB, LIBRARIES, SKLEARN
from benchmarks.workloads import Dense, generate

STEPS = {"partial_fit": streams.learn, "predict-then-learn": streams.predict_then_learn}
TARGETS = {
    ("partial_fit", 20): {"floor": 400, "goal": 1500},
    ("predict-then-learn", 20): {"floor": 150, "goal": 400},
}


@pytest.mark.parametrize("bits", [16, 18, 20, 22], ids="{}-bits".format)
@pytest.mark.parametrize("step", STEPS)
def test_batch(race, step, bits):
    stream = streams.batches(2**bits)
    X, y = stream[0]
    calls = {}
    for name in (FASTNB, SKLEARN):
        model = LIBRARIES[name].MultinomialNB().partial_fit(X, y, classes=np.unique(y))
        calls[name] = streams.stepper(STEPS[step], model, stream)
    check = checks.same_scores(stream[1][0]) if step == "partial_fit" else checks.same_labels()
    race(f"{step}, 2^{bits} features", calls, check=check, **TARGETS.get((step, bits), {}))


def test_one_row(race):
    X, y = generate(Dense(), 10_000)
    row = X[:1]
    calls = {
        name: functools.partial(library.GaussianNB().fit(X, y).predict_proba, row)
        for name, library in LIBRARIES.items()
    }
    race("One dense row, Gaussian predict_proba", calls, floor=35, goal=150)
