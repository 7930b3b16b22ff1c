"""Batch fit and predict."""

from benchmarks.jobs import CORE, each


@each(CORE)
def test_core(race, job):
    job.run(race)
