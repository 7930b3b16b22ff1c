"""Two threads against one."""

import pytest

import fastnb
from benchmarks.jobs import CORE, each
from benchmarks.workloads import load
from fastnb.engine.runtime.machine import usable_cores


@pytest.mark.skipif(usable_cores() < 2, reason="needs two cores")
@each(CORE)
def test_threads(race, job):
    X, y = load(job.workload)
    calls = {f"n_jobs={n}": job.call(fastnb, X, y, n_jobs=n) for n in (2, 1)}
    race(job.name, calls, check=job.check(X), subject="n_jobs=2", baseline="n_jobs=1")
