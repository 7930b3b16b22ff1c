"""Multinomial beside Intel's oneDAL, a core against a core.

It needs `daal4py`, which scikit-learn-intelex has up to 2025.9. Its prior is uniform.
"""

import numpy as np
import pytest
from scipy import sparse

from benchmarks import checks
from benchmarks.timing import core_seconds
from benchmarks.workloads import Dense, Sparse, load
from fastnb import MultinomialNB

daal = pytest.importorskip("daal4py")

WORKLOADS = {
    "520,000 x 72, float64": Dense(520_000, 72),
    "50,000 x 900, float32": Dense(50_000, 900, dtype="float32"),
    "450 classes, float64": Dense(15_000, 1100, 450),
    "450 classes, float32": Dense(15_000, 1100, 450, "float32"),
    "Sparse": Sparse(),
}


@pytest.mark.parametrize("name", WORKLOADS)
def test_fit_and_predict(figure, name):
    X, y = load(workload := WORKLOADS[name])
    X = sparse.csr_matrix(X) if sparse.issparse(X) else np.floor(X)  # it counts in whole numbers
    labels, method = y.astype(X.dtype)[:, None], "fastCSR" if sparse.issparse(X) else "defaultDense"
    options = workload.classes, "float" if X.dtype == np.float32 else "double", method
    daal.daalinit(1)

    def fit_ours():
        return MultinomialNB(fit_prior=False, n_jobs=1).fit(X, y)

    def fit_theirs():
        return daal.multinomial_naive_bayes_training(*options).compute(X, labels).model

    def predict_theirs():
        return daal.multinomial_naive_bayes_prediction(*options).compute(X, theirs).prediction

    ours, theirs = fit_ours(), fit_theirs()
    checks.same_labels(0.01 if X.dtype == np.float32 else 1e-5)(
        ours.predict(X), predict_theirs().ravel()
    )
    jobs = {"fit": (fit_ours, fit_theirs), "predict": (lambda: ours.predict(X), predict_theirs)}
    for job, calls in jobs.items():
        own, other = core_seconds(*calls)
        figure(f"{name}, {job}", 1000 * own, "ms")
        figure(f"{name}, {job}: oneDAL's time over that", other / own, "times")
