"""Trains, saves and predicts with an installed fastnb that has no extras. `make wheels` runs it."""

import shutil
import sys
from pathlib import Path

import numpy as np

import fastnb

JOBS = [
    (fastnb.MultinomialNB(), np.array([[3, 0], [2, 1], [0, 3], [1, 2]])),
    (fastnb.GaussianNB(), np.array([[0.1], [0.2], [5.1], [5.3]])),
    (fastnb.TextNB(), ["win cash now", "win a cash prize", "lunch at noon", "lunch is late"]),
    (fastnb.MixedNB(), {"plan": ["free", "free", "paid", "paid"], "age": [20, 21, 60, 62]}),
]
LABELS = ["a", "a", "b", "b"]

assert Path(fastnb.__file__).is_relative_to(sys.prefix), fastnb.__file__
assert not any(map(shutil.which, ["cc", "gcc", "clang"])), "a compiler is on the PATH"
for model, X in JOBS:
    model.fit(X, LABELS).save("model.fastnb")
    assert list(fastnb.load("model.fastnb").predict(X)) == LABELS, model
print(f"fastnb {fastnb.__version__} trains and predicts on Python {sys.version}")
