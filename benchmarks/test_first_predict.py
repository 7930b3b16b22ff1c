"""Fit, then the first predict, of 1,000 rows.

fastnb derives its weights at the first prediction, and scikit-learn in `fit`. These rows count
that work on both sides, against the targets for `fit`.
"""

from benchmarks import checks
from benchmarks.jobs import FITS, each
from benchmarks.peers import LIBRARIES
from benchmarks.workloads import load


@each(FITS)
def test_first_predict(race, job):
    X, y = load(job.workload)
    head = X[:1000]

    def fit_then_predict(library):
        fit = job.call(library, X, y)
        return lambda: fit().predict(head)

    calls = {name: fit_then_predict(library) for name, library in LIBRARIES.items()}
    name = f"{job.model}, {job.data_name}"
    race(name, calls, check=checks.same_labels(), floor=job.floor, goal=job.goal)
