"""Long streams and scarce memory. benchmarks/test_endurance.py has the full sizes."""

import gc
import os
import platform
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

import fastnb
from fastnb import reference
from fastnb.engine.statistics import forms

COUNT_MODELS = ["MultinomialNB", "ComplementNB", "BernoulliNB"]
in_each_form = pytest.mark.parametrize(
    ("name", "form"),
    [(name, "dense") for name in [*COUNT_MODELS, "GaussianNB", "CategoricalNB"]]
    + [(name, "sparse") for name in COUNT_MODELS],
)
pytestmark = pytest.mark.slow


@in_each_form
def test_a_stream_neither_grows_nor_drifts(name, form, use_form):
    use_form(form)
    rng = np.random.default_rng(0)
    X, y, weights = rng.poisson(0.1, (40, 200)), np.arange(40) % 4, rng.uniform(0.1, 3, 40)
    batches = [
        {"X": scipy.sparse.csr_array(X[[row]]), "y": y[[row]], "sample_weight": weights[[row]]}
        for row in range(40)
    ]
    model = getattr(fastnb, name)().fit(X, y, weights)

    def stream(n_rounds):
        for batch in batches * n_rounds:
            model.partial_fit(**batch)
        model.predict(X)
        sys._clear_type_cache()  # it holds up to 4,096 names of attributes
        gc.collect()  # it also empties the interpreter's lists of free objects
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        settled = stream(2)
        assert stream(5) - settled < 16 * 5 * len(batches)  # not two pointers for each batch
    finally:
        tracemalloc.stop()
    expected = getattr(reference, name)().fit(X, y, 8 * weights)
    assert_allclose(model.predict_joint_log_proba(X), expected.predict_joint_log_proba(X), 1e-10)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="tunes glibc's allocator")
@in_each_form
def test_a_failed_allocation_changes_nothing(name, form):
    # Each array gets pages of its own, so that it can't be served from memory freed earlier.
    allocator = {"MALLOC_MMAP_THRESHOLD_": "4096", "MALLOC_TOP_PAD_": "0"}
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("short_of_memory.py"), name, form],
        env=os.environ | allocator,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    assert sum(map(int, done.stdout.split())) > 10


def test_more_rows_than_can_be_grouped_are_refused():
    untouched = np.zeros(1 << 31, np.int32)  # its pages are never written
    with pytest.raises(ValueError, match="At most 2,147,483,647 rows"):
        forms.group_by_class(untouched, 1)
