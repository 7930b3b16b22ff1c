"""Dask, two workers, beside dask-ml's Incremental around scikit-learn."""

import timeit
import tracemalloc

import numpy as np
import pytest
from sklearn import naive_bayes

import fastnb
from benchmarks import checks
from benchmarks.peers import FASTNB
from benchmarks.workloads import SCALE, Dense, Sparse, load, size_in_bytes
from fastnb import distributed

pytest.importorskip("dask_ml")
import dask.array as da
from dask.distributed import Client, LocalCluster, wait
from dask_ml.wrappers import Incremental

DASK_ML = "dask-ml"
CORES, PARTITIONS = 2, 8
# Chunks of about 100 MB, the size that Dask advises.
WORKLOADS = {
    "sparse": (Sparse(rows=800_000), "MultinomialNB"),
    "dense": (Dense(rows=1_600_000), "GaussianNB"),
}


@pytest.fixture(scope="module")
def client():
    cluster = LocalCluster(
        n_workers=CORES,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster) as client:
        yield client


def on_workers(client, values):
    """An array whose chunks are in the workers' memory, dealt in turn."""
    cuts = np.linspace(0, values.shape[0], PARTITIONS + 1).astype(int)
    workers, chunks = sorted(client.nthreads()), []
    for number in range(PARTITIONS):
        rows = values[cuts[number] : cuts[number + 1]]
        (held,) = client.scatter([rows], [workers[number % CORES]], direct=True, hash=False)
        chunks.append(da.from_delayed(held, rows.shape, meta=rows[:0]))
    array = da.concatenate(chunks).persist()
    wait(array)
    return array


@pytest.fixture(scope="module", params=WORKLOADS)
def case(request, client):
    workload, kind = WORKLOADS[request.param]
    X, y = load(workload)
    data, labels = on_workers(client, X), on_workers(client, y)
    theirs = Incremental(getattr(naive_bayes, kind)(), shuffle_blocks=False)
    fits = {
        FASTNB: lambda: distributed.fit(getattr(fastnb, kind)(), data, labels),
        DASK_ML: lambda: theirs.fit(data, labels, classes=np.arange(workload.classes)),
    }
    return f"{kind}, {request.param} chunks", X, data, fits


def record_rate(figure, name, X, call):
    seconds = min(timeit.repeat(call, number=1, repeat=2))
    figure(name, size_in_bytes(X) / 1e6 / seconds / CORES, "MB/s a core")


def test_fit(race, figure, case):
    name, X, _, fits = case

    def same_scores(found, expected):
        # scikit-learn's Gaussian smoothing depends on the batches.
        checks.same_scores(X[:500], 1e-7)(found, expected.estimator_)

    race(f"{name}, fit", fits, check=same_scores, floor=5, baseline=DASK_ML)
    record_rate(figure, f"{name}, fit", X, fits[FASTNB])


def test_predict(race, figure, case):
    name, X, data, fits = case
    ours, theirs = fits[FASTNB](), fits[DASK_ML]()
    theirs.predict_meta = np.zeros(1, np.int64)
    calls = {
        FASTNB: lambda: distributed.predict(ours, data).compute(),
        DASK_ML: lambda: theirs.predict(data).compute(),
    }
    race(f"{name}, predict", calls, check=checks.same_labels(1e-5), floor=5, baseline=DASK_ML)
    record_rate(figure, f"{name}, predict", X, calls[FASTNB])


def test_worker_memory(client, figure):
    """Partitions are made on demand, as when they are read from files."""
    n_rows, n_columns, n_classes = max(100, round(1000 * SCALE)), 2000, 50

    def peak(n_partitions):
        shape, rng = (n_rows * n_partitions, n_columns), da.random.default_rng(0)
        X = rng.random(shape, chunks=(n_rows, -1))
        y = da.arange(shape[0], chunks=n_rows) % n_classes
        client.run(tracemalloc.start)
        model = distributed.fit(fastnb.MultinomialNB(), X, y)
        peaks = [most for _, most in client.run(tracemalloc.get_traced_memory).values()]
        client.run(tracemalloc.stop)
        assert model.class_count_.sum() == shape[0]
        return max(peaks) / 1e6

    peak(CORES)  # imports
    few, many = peak(20), peak(200)
    figure("A worker's peak allocation, 20 partitions", few, "MB")
    figure("A worker's peak allocation, 200 partitions", many, "MB", limit=1.5 * few)
