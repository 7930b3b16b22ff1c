"""Screened labels, against fastnb's own exact path."""

from unittest import mock

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastnb
from benchmarks import checks
from benchmarks.peers import FASTNB
from benchmarks.test_real_shapes import news
from benchmarks.workloads import Codes, Dense, Images, Sparse, load
from fastnb.engine.scoring import screen

EXACT = "exact path"
WORKLOADS = {
    "sparse, 2 classes": Sparse(classes=2),
    "sparse, 20 classes": Sparse(),
    "sparse, 50 classes": Sparse(80_000, classes=50),
    "sparse, 300 classes in lists": Sparse(120_000, 1 << 20, 300),
    "images, uint8": Images(),
    "500 dense classes": Dense(20_000, 1000, 500),
    "codes, 10 classes": Codes(),
    "codes, 50 classes": Codes(200_000, classes=50),
}
NORMAL = {
    "10 classes": Dense(),
    "50 classes": Dense(200_000, classes=50),
    "3 classes, float32": Dense(classes=3, dtype="float32"),
    "5 classes, Fortran order": Dense(1_000_000, 24, 5, order="F"),
}


def screened_and_exact(call):
    def exactly():
        with mock.patch.object(screen, "gains", return_value=False):
            return call()

    return {FASTNB: call, EXACT: exactly}


@pytest.mark.parametrize("name", WORKLOADS | NORMAL)
def test_screen(race, name):
    X, y = load(workload := (WORKLOADS | NORMAL)[name])
    kind = "Gaussian" if name in NORMAL else "Multinomial"
    kind = "Categorical" if isinstance(workload, Codes) else kind
    model = getattr(fastnb, f"{kind}NB")().fit(X, y)
    calls = screened_and_exact(lambda: model.predict(X))
    race(f"{kind} predict, {name}", calls, check=checks.same_labels(), baseline=EXACT)


@pytest.mark.parametrize("n_classes", [4000, 40_000])
@pytest.mark.parametrize("rows", ["learnt", "new"])
def test_top(race, n_classes, rows):
    """Rows that were learnt have one likely class. New ones of this kind have hundreds."""
    X, y = load(Sparse(126_000, 1 << 20, n_classes))
    cut = len(y) * 20 // 21
    model = fastnb.MultinomialNB().fit(X[:cut], y[:cut])
    X = X[cut:] if rows == "new" else X[: len(y) - cut]
    race_top(race, f"{n_classes:,} classes, {rows} rows", model, X)


@pytest.mark.parametrize("n_parts", [200, 550])
def test_top_of_news(race, data_directory, n_parts):
    """Each newsgroup is dealt into many classes, and the test split is scored."""
    X, y, new = news(data_directory, "counts")[:3]
    y = n_parts * np.unique(y, return_inverse=True)[1] + np.arange(len(y)) % n_parts
    model = fastnb.MultinomialNB().fit(X, y)
    race_top(race, f"{len(model.classes_):,} classes, News", model, new)


def race_top(race, name, model, X):
    def check(found, expected):
        assert_array_equal(found[0], expected[0])
        assert_allclose(found[1], expected[1], 1e-9, 1e-300)

    calls = screened_and_exact(lambda: model.predict_top(X, 5))
    race(f"Top 5 of {name}", calls, check=check, baseline=EXACT)
