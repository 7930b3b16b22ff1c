"""Endurance: a million batches, over 2^31 stored entries, and Ctrl-C."""

import gc
import os
import signal
import sys
import threading
import time

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import fastnb
from benchmarks.workloads import SCALE
from fastnb import reference
from fastnb.engine.statistics import forms

MODELS = ["MultinomialNB", "BernoulliNB", "GaussianNB", "CategoricalNB"]
in_each_form = pytest.mark.parametrize(
    ("name", "form"), [*((name, "dense") for name in MODELS), ("MultinomialNB", "sparse")]
)


def keep_lists(monkeypatch):
    """Gives even a small, full table the sparse form."""
    monkeypatch.setattr(forms, "DENSE_CELLS_OF_FEW", 0)
    monkeypatch.setattr(forms, "SPARSE_FILL", 1e9)


def scaled(size):
    return max(1, int(size * SCALE))


def resident_bytes():
    gc.collect()
    with open("/proc/self/statm") as sizes:
        return int(sizes.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@in_each_form
def test_a_million_batches(figure, monkeypatch, name, form):
    rng, n_rounds = np.random.default_rng(0), scaled(1000)
    X = rng.poisson(0.1 if form == "sparse" else 1, (2000, 50)).astype(float)
    y, weights = rng.integers(0, 4, 2000), rng.uniform(0.1, 3, 2000)
    if form == "sparse":
        keep_lists(monkeypatch)
        X = scipy.sparse.csr_array(X)
    batches = [
        (X[at : at + 2], y[at : at + 2], None, weights[at : at + 2]) for at in range(0, 2000, 2)
    ]
    model = getattr(fastnb, name)().fit(X, y, weights)

    def stream(n_rounds):
        for _ in range(n_rounds):
            for batch in batches:
                model.partial_fit(*batch)
            model.predict(X)
        return resident_bytes()

    settled = stream(1)
    growth = stream(n_rounds) - settled
    found = model.predict_joint_log_proba(X)
    expected = getattr(reference, name)().fit(X, y, (n_rounds + 2) * weights)
    expected = expected.predict_joint_log_proba(X)
    assert_allclose(found, expected, 1e-9)
    stream_name = f"{name}, {form}, {n_rounds * len(batches):,} batches"
    figure(f"{stream_name}: memory gained", growth / 1e6, "MB", 1)
    figure(
        f"{stream_name}: drift of the scores", 1e12 * abs(found / expected - 1).max(), "ppt", 1000
    )


@pytest.fixture(scope="module")
def giant():
    """Rows of stored zeros, whose pages are never written, and then four rows that count."""
    row_length, n_empty = 1 << 16, scaled(1 << 15) + 1
    tail = scipy.sparse.csr_array(np.array([[1, 2, 0], [0, 1, 3], [2, 0, 1], [1, 1, 1]], np.int8))
    start = n_empty * row_length
    X = scipy.sparse.csr_array((n_empty + 4, 3), dtype=np.int8)
    X.data, X.indices = np.zeros(start + tail.nnz, np.int8), np.zeros(start + tail.nnz, np.int32)
    X.data[start:], X.indices[start:] = tail.data, tail.indices
    X.indptr = np.append(np.arange(n_empty) * row_length, start + tail.indptr.astype(np.int64))
    dense = np.vstack([np.zeros((n_empty, 3)), tail.toarray()])
    return X, dense, np.arange(len(dense)) % 2


@pytest.mark.parametrize("form", ["dense", "sparse"])
def test_more_entries_than_int32_counts(figure, monkeypatch, giant, form):
    name = "MultinomialNB"  # the other models sum each row's duplicates first, which takes minutes
    if form == "sparse":
        keep_lists(monkeypatch)
    X, dense, y = giant
    start = time.perf_counter()
    found = getattr(fastnb, name)().fit(X, y).predict_joint_log_proba(X)
    seconds = time.perf_counter() - start
    expected = getattr(reference, name)().fit(dense, y).predict_joint_log_proba(dense)
    assert_allclose(found, expected, 1e-9)
    figure(f"{name}, {form}: fit and score {X.nnz:,} entries", seconds, "s")


def seconds_to_stop(call, delay):
    """From a Ctrl-C after `delay` to its KeyboardInterrupt; None if the call ended first."""
    timer, start = threading.Timer(delay, signal.raise_signal, [signal.SIGINT]), time.perf_counter()
    # A background job starts with the signal ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        timer.start()
        call()
        timer.cancel()
        timer.join()
    except KeyboardInterrupt:
        return time.perf_counter() - start - delay
    finally:
        signal.signal(signal.SIGINT, handler)
    return None


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize(("form", "n_classes"), [("dense", 20), ("sparse", 5000)])
def test_ctrl_c(figure, form, n_classes, method):
    rng, n_rows, n_columns = np.random.default_rng(0), scaled(200_000), 1 << 20
    columns = rng.integers(0, n_columns, 100 * n_rows, np.int32)
    arrays = (np.ones(len(columns), np.float32), columns, 100 * np.arange(n_rows + 1))
    X, y = scipy.sparse.csr_array(arrays, (n_rows, n_columns)), np.arange(n_rows) % n_classes
    first = (X[:n_classes], y[:n_classes])
    model = fastnb.MultinomialNB().fit(*first)
    assert isinstance(model._state.statistics.likelihood.table.form, forms.SparseCounts) == (
        form == "sparse"
    )
    start = time.perf_counter()
    getattr(model, method)(X, y)
    whole, after, waits = time.perf_counter() - start, model.class_count_, []
    for share in (0.1, 0.3, 0.5, 0.7, 0.9):
        before = model.fit(*first).class_count_
        waits.append(seconds_to_stop(lambda: getattr(model, method)(X, y), share * whole))
        is_whole = np.array_equal(model.class_count_, after)
        assert_array_equal(model.class_count_, after if is_whole else before)
        assert (
            model.class_count_.sum() * 100 == model._state.statistics.likelihood.table.totals.sum()
        )
    longest = max(wait for wait in waits if wait is not None)
    figure(f"Ctrl-C in {method}, {form}, {X.nnz:,} entries: longest wait", longest, "s", 1)
