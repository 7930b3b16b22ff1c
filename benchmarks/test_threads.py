"""Two threads against one."""

from functools import partial
from statistics import median

import pytest

import fastnb
from benchmarks import timing
from benchmarks.corpora import newsgroups
from benchmarks.jobs import CORE, each
from benchmarks.workloads import load
from fastnb.engine.runtime import pool
from fastnb.engine.runtime.machine import usable_cores
from fastnb.text.analyzer import Analyzer


@pytest.mark.skipif(usable_cores() < 2, reason="needs two cores")
@each(CORE)
def test_threads(race, job):
    X, y = load(job.workload)
    calls = {f"n_jobs={n}": job.call(fastnb, X, y, n_jobs=n) for n in (2, 1)}
    race(job.name, calls, check=job.check(X), subject="n_jobs=2", baseline="n_jobs=1")


def serial_share(monkeypatch, alone, shared):
    """The time outside the pool, over the whole job's on one thread: what no more cores can cut."""
    in_pool, run = [], pool.run

    def timed(tasks, n_threads):
        result, seconds = timing.first_call(lambda: run(tasks, n_threads))
        in_pool.append(seconds * (n_threads > 1))
        return result

    def serial_seconds(call):
        in_pool.clear()
        return timing.first_call(call)[1] - sum(in_pool)

    monkeypatch.setattr(pool, "run", timed)
    whole, serial = (median(serial_seconds(call) for _ in range(5)) for call in (alone, shared))
    return 100 * serial / whole


@each(CORE)
def test_serial_share(figure, job, monkeypatch):
    X, y = load(job.workload)
    calls = (job.call(fastnb, X, y, n_jobs=n) for n in (1, 2))
    figure(f"{job.name}: serial share", serial_share(monkeypatch, *calls), "%")


@pytest.mark.parametrize("job", ["fit", "predict", "predict with merged words", "predict stems"])
def test_serial_share_of_text(figure, data_directory, job, monkeypatch):
    """With eight threads, since each has words of its own to merge."""
    ((train, test),) = newsgroups(data_directory)
    stem = "porter" if job.endswith("stems") else None
    models = [fastnb.TextNB(stem=stem, n_jobs=n).fit(*train) for n in (1, 8)]
    if job.endswith("merged words"):
        monkeypatch.setattr(Analyzer, "looked_up", lambda *_: None)
    calls = (
        partial(model.fit, *train) if job == "fit" else partial(model.predict, test.texts)
        for model in models
    )
    figure(f"Text {job}, 8 threads: serial share", serial_share(monkeypatch, *calls), "%")
