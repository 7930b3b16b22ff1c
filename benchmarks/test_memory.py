"""Peak memory beyond the input, the output and the model, as a share of the input."""

import tracemalloc
from dataclasses import replace

import fastnb
from benchmarks.jobs import FITS, each
from benchmarks.workloads import load, size_in_bytes

LIMIT_PERCENT = 5
METHODS = ["fit", "predict", "predict_proba", "predict_log_proba", "predict_joint_log_proba"]


def passing_bytes(call):
    """The peak, less what outlives the call: the output, or the fitted model."""
    tracemalloc.start()
    try:
        _result = call()
        kept, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    return peak - kept


@each([replace(job, method=method) for job in FITS for method in METHODS])
def test_memory(figure, job):
    X, y = load(job.workload)
    call = job.call(fastnb, X, y)
    if job.method != "fit":
        call()  # weights first derived under the trace would offset what came before them
    figure(job.name, 100 * passing_bytes(call) / size_in_bytes(X), "%", LIMIT_PERCENT)
