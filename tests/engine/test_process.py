"""What the library does to the process around it: imports, fork, Ctrl-C and memory."""

import os
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import LAYOUTS, every_model, make, sample


def run(script):
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_fastnb_loads_no_package_but_numpy_and_scipy():
    loaded = run("""
import sys, numpy, scipy.sparse
before = set(sys.modules)
import fastnb
fastnb.GaussianNB().fit([[0], [1]], ["a", "b"]).predict_proba([[1]])
print(*{name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
""")
    # Cython's modules share their types through entries in sys.modules.
    assert {name for name in loaded if "cython" not in name} - {"numpy", "scipy"} == {"fastnb"}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_gets_a_pool_of_its_own():
    printed = run("""
import os, signal, threading, numpy as np, fastnb
X, y = np.random.default_rng(0).random((40_000, 100)), np.arange(40_000) % 3
model = fastnb.MultinomialNB(n_jobs=2).fit(X, y)
expected = model.predict_proba(X)
print(threading.active_count(), flush=True)
if os.fork() == 0:
    signal.alarm(30)
    same = (model.predict_proba(X) == expected).all()
    refitted = (model.fit(X, y).predict_proba(X) == expected).all()
    print(same, refitted, threading.active_count(), flush=True)
    os._exit(0)
os.wait()
""")
    assert printed == ["2", "True", "True", "2"]


@pytest.mark.slow
def test_ctrl_c_stops_calls_that_would_take_minutes():
    printed = run("""
import signal, threading, numpy as np, fastnb
small, y = np.random.default_rng(0).integers(0, 3, (4, 200_000)).astype(float), np.arange(4) % 2
endless = np.broadcast_to(small[0], (2_000_000, 200_000))
labels = np.arange(len(endless)) % 2
signal.signal(signal.SIGINT, signal.default_int_handler)
for kind in (fastnb.MultinomialNB, fastnb.BernoulliNB, fastnb.GaussianNB, fastnb.CategoricalNB):
    for n_jobs in (1, 2):
        model = kind(n_jobs=n_jobs).fit(small, y)
        before = model.predict_joint_log_proba(small)
        for call in (model.predict, lambda X: model.partial_fit(X, labels)):
            try:
                threading.Timer(0.06, signal.raise_signal, [signal.SIGINT]).start()
                call(endless)
            except KeyboardInterrupt:
                print((model.predict_joint_log_proba(small) == before).all())
""")
    assert printed == ["True"] * 16


@pytest.mark.slow
def test_ctrl_c_stops_counting_into_lists():
    printed = run("""
import pickle, signal, threading, numpy as np, scipy.sparse, fastnb
from fastnb.engine.inputs.matrices import as_matrix
row = scipy.sparse.csr_array(np.arange(1 << 20)[None] % 8 == 0)
y = np.arange(2_000_000) % 1000
endless = as_matrix(row).take(np.zeros(len(y), np.intp))
signal.signal(signal.SIGINT, signal.default_int_handler)
for kind in (fastnb.MultinomialNB, fastnb.BernoulliNB):
    model = kind().fit(scipy.sparse.eye_array(1000, 1 << 20, format="csr"), y[:1000])
    before = pickle.dumps(model)
    for call in (model.fit, model.partial_fit):
        try:
            threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
            call(endless, y)
        except KeyboardInterrupt:
            print(pickle.dumps(model) == before)
""")
    assert printed == ["True"] * 4


@every_model
def test_many_threads_may_predict_at_once(name, n_jobs):
    X, y = sample(name, 2000)
    expected = make(name, n_jobs=n_jobs).fit(X, y).predict_proba(X)
    model = make(name, n_jobs=n_jobs).fit(X, y)
    with ThreadPoolExecutor(4) as threads:
        for answer in threads.map(model.predict_proba, [X] * 16):
            assert_array_equal(answer, expected)


@pytest.fixture(
    scope="module",
    params=[
        ("c", "f8"),
        ("fortran", "f4"),
        ("pandas", "f8"),
        ("read-only", "i4"),
        ("backwards", "i8"),
        ("csr", "f4"),
        ("csr-64-32", "i8"),
    ],
    ids="-".join,
)
def large_input(request):
    layout, dtype = request.param
    X = np.random.default_rng(0).integers(1, 4, (20_000, 250), np.uint8).astype(dtype)
    return LAYOUTS[layout](X), np.arange(len(X)) % 3, X.nbytes


@every_model
def test_input_is_read_in_place(name, large_input):
    X, y, input_bytes = large_input
    tracemalloc.start()
    try:
        make(name, n_jobs=2).fit(X, y).predict(X)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 0.05 * input_bytes
