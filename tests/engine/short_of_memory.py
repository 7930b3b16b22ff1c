"""Repeats each call with more and more address space, and prints how often it ran out.

test_stress.py runs it in a process of its own: python short_of_memory.py MODEL FORM
"""

import copy
import pickle
import resource
import sys
from pathlib import Path

import numpy as np
import scipy.sparse

import fastnb
from fastnb.engine.statistics import forms

STEP = 1 << 15


def succeeds_within(spare_bytes, call, model):
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    limits = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (used + spare_bytes, limits[1]))
    try:
        call(model)
    except MemoryError:
        return False
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)
    return True


def main(name, form):
    np.setbufsize(16)  # NumPy 2.4 itself crashes if it can't allocate the buffer of a ufunc
    if form == "sparse":
        forms.DENSE_CELLS, forms.DENSE_CELLS_OF_FEW, forms.SPARSE_FILL = 0, 0, 1e9
    rng = np.random.default_rng(0)
    X = scipy.sparse.csr_array(rng.poisson(0.04, (1000, 1000)).astype(float))
    y, probe = np.arange(1000) % 20, X[:50]
    half, few, labels = X[:300], X[600:660], y[600:660]
    fitted = getattr(fastnb, name)(n_jobs=1).fit(X[:600], y[:600])
    other = copy.deepcopy(fitted)
    calls = {
        "fit": lambda model: model.fit(X, y),
        "a small batch": lambda model: model.partial_fit(few, labels),
        "new classes": lambda model: model.partial_fit(X, y + 1),
        "forget": lambda model: model.forget(half, y[:300]),
        "merge": lambda model: model.merge(other),
        "decay": lambda model: model.decay(0.5),
        "predict": lambda model: model.predict_proba(X),
    }
    before, scores = pickle.dumps(fitted), fitted.predict_joint_log_proba(probe)
    for label, call in calls.items():
        model, expected, spare_bytes, failures = pickle.loads(before), pickle.loads(before), 0, 0
        stored = pickle.dumps(model)
        call(expected)
        while not succeeds_within(spare_bytes, call, model):
            assert pickle.dumps(model) == stored, (label, spare_bytes)
            np.testing.assert_allclose(model.predict_joint_log_proba(probe), scores, 1e-12)
            spare_bytes, failures = spare_bytes + STEP + spare_bytes // 16, failures + 1
        np.testing.assert_allclose(
            model.predict_joint_log_proba(probe), expected.predict_joint_log_proba(probe), 1e-12
        )
        print(failures)


if __name__ == "__main__":
    main(*sys.argv[1:])
