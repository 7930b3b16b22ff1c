"""Two threads against one."""

from statistics import median

import pytest

import fastnb
from benchmarks import timing
from benchmarks.jobs import CORE, each
from benchmarks.workloads import load
from fastnb.engine.runtime import pool
from fastnb.engine.runtime.machine import usable_cores


@pytest.mark.skipif(usable_cores() < 2, reason="needs two cores")
@each(CORE)
def test_threads(race, job):
    X, y = load(job.workload)
    calls = {f"n_jobs={n}": job.call(fastnb, X, y, n_jobs=n) for n in (2, 1)}
    race(job.name, calls, check=job.check(X), subject="n_jobs=2", baseline="n_jobs=1")


@each(CORE)
def test_serial_share(figure, job, monkeypatch):
    """The time outside the pool, over the whole job's on one thread: what no more cores can cut."""
    X, y = load(job.workload)
    shared, run = [], pool.run

    def timed(tasks, n_threads):
        result, seconds = timing.first_call(lambda: run(tasks, n_threads))
        shared.append(seconds * (n_threads > 1))
        return result

    def serial_seconds(call):
        shared.clear()
        return timing.first_call(call)[1] - sum(shared)

    monkeypatch.setattr(pool, "run", timed)
    one, two = (job.call(fastnb, X, y, n_jobs=n) for n in (1, 2))
    alone, together = (median(serial_seconds(call) for _ in range(5)) for call in (one, two))
    figure(f"{job.name}: serial share", 100 * together / alone, "%")
