"""Spark, two cores, beside MLlib on the same cached vectors."""

import shutil
import sys
import timeit

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import sparse

import fastnb
from benchmarks import checks
from benchmarks.peers import FASTNB
from benchmarks.workloads import Dense, Sparse, load, size_in_bytes
from fastnb import distributed

pytest.importorskip("pyspark")
from pyspark.ml.classification import NaiveBayes
from pyspark.ml.feature import VectorAssembler
from pyspark.ml.linalg import VectorUDT
from pyspark.sql import SparkSession, functions, types

from fastnb.distributed.spark_jobs import plain_vectors

pytestmark = pytest.mark.skipif(not shutil.which("java"), reason="Spark needs a Java runtime")

MLLIB = "MLlib"
CEILING = "Arrow alone"  # Spark hands the rows to a Python function that does nothing
CORES = 2
WORKLOADS = {
    "sparse": (Sparse(), fastnb.MultinomialNB, "multinomial"),
    "dense": (Dense(), fastnb.GaussianNB, "gaussian"),
}


@pytest.fixture(scope="module")
def spark():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        options = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.memory": "4g",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
        }
        with SparkSession.builder.master(f"local[{CORES}]").config(map=options).getOrCreate() as it:
            yield it


def as_vectors(X):
    """MLlib's own layout in Parquet."""
    n_rows, n_columns = X.shape
    if sparse.issparse(X):
        kind, sizes = 0, pa.repeat(pa.scalar(n_columns, pa.int32()), n_rows)
        indices, values = (pa.ListArray.from_arrays(X.indptr, a) for a in (X.indices, X.data))
    else:
        kind, sizes, indices = 1, *(pa.nulls(n_rows, t) for t in (pa.int32(), pa.list_(pa.int32())))
        values = pa.ListArray.from_arrays(np.arange(n_rows + 1) * n_columns, X.ravel())
    fields = [np.full(n_rows, kind, np.int8), sizes, indices, values]
    return pa.StructArray.from_arrays(fields, ["type", "size", "indices", "values"])


@pytest.fixture(scope="module", params=WORKLOADS)
def case(request, spark, tmp_path_factory):
    workload, ours, kind = WORKLOADS[request.param]
    X, y = load(workload)
    path = str(tmp_path_factory.mktemp("spark") / "rows.parquet")
    pq.write_table(pa.table({"features": as_vectors(X), "label": y}), path)
    schema = types.StructType().add("features", VectorUDT()).add("label", "long")
    data = spark.read.schema(schema).parquet(path).repartition(CORES).cache()
    assert data.count() == len(y)
    # Without these two columns MLlib takes its shortest path to a label.
    theirs = NaiveBayes(modelType=kind, rawPredictionCol="", probabilityCol="")
    yield f"{ours.__name__}, {request.param} vectors", X, data, ours(), theirs
    data.unpersist(blocking=True)


def record_rate(figure, name, X, call):
    seconds = min(timeit.repeat(call, number=1, repeat=2))
    figure(name, size_in_bytes(X) / 1e6 / seconds / CORES, "MB/s a core")


def same_table(found, expected):
    table = found.theta_ if hasattr(found, "theta_") else found.feature_log_prob_
    checks.close()(table, expected.theta.toArray())


def confusion(scored):
    pairs = scored.groupBy("label", scored["prediction"].cast("long")).count()
    return np.array(sorted(pairs.collect()))


def test_fit(race, figure, case):
    name, X, data, ours, theirs = case

    def count_rows(batches):
        yield pa.record_batch({"n": [sum(map(len, batches))]})

    def only_read():
        rows = data.select(plain_vectors("features").alias("features"), "label")
        return sum(n for (n,) in rows.mapInArrow(count_rows, "n long").collect())

    calls = {
        FASTNB: lambda: distributed.fit(ours, data, label="label"),
        MLLIB: lambda: theirs.fit(data),
        CEILING: only_read,
    }
    check = {FASTNB: same_table, CEILING: lambda n, _: np.testing.assert_equal(n, X.shape[0])}
    race(f"{name}, fit", calls, check=check, floor=1, baseline=MLLIB)
    record_rate(figure, f"{name}, fit", X, calls[FASTNB])


def test_predict(race, figure, case):
    name, X, data, ours, theirs = case
    ours, theirs = distributed.fit(ours, data, label="label"), theirs.fit(data)

    @functions.arrow_udf("long")
    def zeros(vectors: pa.Array) -> pa.Array:
        return pa.repeat(0, len(vectors))

    unscored = data.withColumn("prediction", zeros(plain_vectors("features")))
    calls = {
        FASTNB: lambda: confusion(distributed.predict(ours, data)),
        MLLIB: lambda: confusion(theirs.transform(data)),
        CEILING: lambda: confusion(unscored)[:, 2].sum(),
    }
    check = {
        FASTNB: np.testing.assert_array_equal,
        CEILING: lambda n, _: np.testing.assert_equal(n, X.shape[0]),
    }
    race(f"{name}, predict", calls, check=check, floor=1, baseline=MLLIB)
    record_rate(figure, f"{name}, predict", X, calls[FASTNB])


@pytest.mark.parametrize(
    ("ours", "kind"), [(fastnb.GaussianNB, "gaussian"), (fastnb.MultinomialNB, "multinomial")]
)
@pytest.mark.parametrize("job", ["fit", "predict"])
def test_columns_of_numbers(race, spark, tmp_path, ours, kind, job):
    """MLlib has to assemble them into vectors first."""
    X, y = load(Dense(rows=3_000_000, features=12, classes=3))
    names = [f"x{j}" for j in range(X.shape[1])]
    pq.write_table(pa.table([*X.T, y], [*names, "label"]), tmp_path / "rows")
    data = spark.read.parquet(str(tmp_path / "rows")).repartition(CORES).cache()
    assert data.count() == len(y)
    vectors = VectorAssembler(inputCols=names, outputCol="features").transform(data)
    theirs = NaiveBayes(modelType=kind, rawPredictionCol="", probabilityCol="")
    calls = {
        FASTNB: lambda: distributed.fit(ours(), data, label="label"),
        MLLIB: lambda: theirs.fit(vectors),
    }
    if job == "predict":
        fitted, other = (call() for call in calls.values())
        calls = {
            FASTNB: lambda: confusion(distributed.predict(fitted, data)),
            MLLIB: lambda: confusion(other.transform(vectors)),
        }
    check = same_table if job == "fit" else np.testing.assert_array_equal
    race(f"{ours.__name__}, columns, {job}", calls, check=check, floor=2, baseline=MLLIB)
    data.unpersist(blocking=True)
