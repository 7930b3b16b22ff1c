"""Ten times the rows: a ratio of 10 is time in step with the rows."""

import functools
from dataclasses import replace

import numpy as np
from scipy import sparse

import fastnb
from benchmarks import checks
from benchmarks.jobs import CORE, each
from benchmarks.workloads import load

ONCE, TENFOLD = "A quarter of the workload", "Ten copies of it"


def ten_times_the_counts(once, tenfold):
    np.testing.assert_array_equal(10 * once.class_count_, tenfold.class_count_)


def ten_times_the_answers(once, tenfold):
    checks.close()(np.concatenate([once] * 10), tenfold)


@each(CORE)
def test_scaling(race, job):
    X, y = load(replace(job.workload, rows=job.workload.rows // 4))
    copies = sparse.vstack([X] * 10) if sparse.issparse(X) else np.vstack([X] * 10)
    once = job.call(fastnb, X, y)
    if job.method == "fit":
        tenfold, check = job.call(fastnb, copies, np.tile(y, 10)), ten_times_the_counts
    else:
        tenfold, check = functools.partial(once.func, copies), ten_times_the_answers
    race(job.name, {ONCE: once, TENFOLD: tenfold}, check=check, subject=ONCE, baseline=TENFOLD)
