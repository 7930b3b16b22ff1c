"""Thousands of classes: 120,000 rows of about 88 entries, 2^20 features."""

import functools
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmarks import checks
from benchmarks.peers import FASTNB, LIBRARIES, SKLEARN
from benchmarks.workloads import SCALE, Sparse, load
from fastnb.engine.runtime.machine import usable_memory

FEATURES, TOP = 1 << 20, 5
PEER_TABLES = 8  # of classes by features: scikit-learn's fit, beside the model kept for the check
LARGEST = Sparse(
    120_000, FEATURES, max(40, int(SCALE * usable_memory() / (PEER_TABLES * 8 * FEATURES)))
)

WHOLE_JOB = """
import json, os, re, sys, time, fastnb
from pathlib import Path
from benchmarks.workloads import Sparse, load

X, y = load(Sparse(120_000, 1 << 20, int(sys.argv[1])))
start = time.perf_counter()
model = fastnb.MultinomialNB().fit(X, y)
fitted = time.perf_counter()
labels, _ = model.predict_top(X, 5)
scored = time.perf_counter()
assert (labels[:, 0] == y).mean() > 0.1
model.save(sys.argv[2])
peak = re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]
cells = model._state.statistics.likelihood.table.form.n_filled()
print(json.dumps([fitted - start, scored - fitted, 1024 * int(peak), cells]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize("n_classes", [4000, 40_000])
def test_whole_process(figure, n_classes, tmp_path):
    command = [sys.executable, "-c", WHOLE_JOB, str(n_classes), tmp_path / "model"]
    output = subprocess.check_output(command, cwd=Path(__file__).parents[1])
    fit, score, peak, n_cells = json.loads(output)
    name = f"{n_classes:,} classes"
    figure(f"{name}: filled cells", n_cells / 1e6, "million")
    figure(f"{name}: fit", fit, "s")
    figure(f"{name}: top 5", score, "s")
    figure(f"{name}: peak of the process", peak / 1e6, "MB", 1500)
    figure(f"{name}: file, a cell", (tmp_path / "model").stat().st_size / n_cells, "bytes", 17)


def test_fit(race):
    X, y = load(LARGEST)

    def fit(library):
        return library.MultinomialNB().fit(X, y)

    calls = {name: functools.partial(fit, LIBRARIES[name]) for name in (FASTNB, SKLEARN)}
    race(f"Fit, {LARGEST.classes} classes", calls, check=checks.same_scores(X[:200]), floor=10)


def test_top(race):
    X, y = load(LARGEST)
    ours, theirs = (LIBRARIES[name].MultinomialNB().fit(X, y) for name in (FASTNB, SKLEARN))

    def their_top():
        probabilities = theirs.predict_proba(X)
        best = np.argpartition(-probabilities, TOP)[:, :TOP]
        order = np.argsort(-np.take_along_axis(probabilities, best, 1))
        best = np.take_along_axis(best, order, 1)
        return theirs.classes_[best], np.take_along_axis(probabilities, best, 1)

    def check(found, expected):
        assert_allclose(found[1], expected[1], 1e-7, 1e-300)
        assert np.mean(found[0] == expected[0]) > 0.999  # ties may fall either way

    calls = {FASTNB: functools.partial(ours.predict_top, X, TOP), SKLEARN: their_top}
    race(f"Top {TOP}, {LARGEST.classes} classes", calls, check=check, floor=10)
