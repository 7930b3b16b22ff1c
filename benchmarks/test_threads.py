"""Many threads against one: each power of two that the machine has cores for."""

from functools import partial

import numpy as np
import pytest

import fastnb
from benchmarks import checks, timing
from benchmarks.jobs import CORE, each
from benchmarks.test_tables import table  # noqa: F401
from benchmarks.workloads import SCALE, load
from fastnb.engine.runtime.machine import usable_cores

THREADS = [2**power for power in range(1, usable_cores().bit_length())]
pytestmark = pytest.mark.skipif(not THREADS, reason="needs two cores")


@pytest.fixture
def scale(figure):
    def run(name, call_with, check):
        """`call_with(n_jobs=n)` gives the call to time."""
        alone = call_with(n_jobs=1)
        expected, seconds = alone(), timing.first_call(alone)[1]
        figure(f"{name}: one thread", 1000 * seconds, "ms")
        for n in THREADS:
            check((shared := call_with(n_jobs=n))(), expected)
            figure(f"{name}: {n} threads", timing.ratio(alone, shared), "times as fast")

    return run


def scale_model(scale, name, make, method, X, y, probe):
    def call_with(n_jobs):
        model = make(n_jobs=n_jobs).fit(X, y)
        return partial(model.fit, X, y) if method == "fit" else partial(model.predict, X)

    check = checks.same_scores(probe) if method == "fit" else checks.same_labels()
    scale(f"{name} {method}", call_with, check)


@each(CORE)
def test_matrices(scale, job):
    X, y = load(job.workload)
    scale(job.name, partial(job.call, fastnb, X, y), job.check(X))


@pytest.mark.parametrize("method", ["fit", "predict"])
def test_text(scale, method):
    """Documents of 200 words, Zipf-distributed among 100,000."""
    random, n_rows = np.random.default_rng(0), max(100, int(50_000 * SCALE))
    words = np.array([f"w{number:x}" for number in random.permutation(100_000)], object)
    ranks = np.exp(random.random((n_rows, 200)) * np.log(len(words))).astype(int) - 1
    texts, y = list(map(" ".join, words[ranks])), np.arange(n_rows) % 20
    scale_model(scale, "Text", fastnb.TextNB, method, texts, y, texts[:100])


@pytest.mark.parametrize("method", ["fit", "predict"])
def test_table(scale, table, method):  # noqa: F811
    X, y = table
    scale_model(scale, "Table", fastnb.MixedNB, method, X, y, X[:100])
