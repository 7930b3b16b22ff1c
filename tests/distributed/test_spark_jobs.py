import warnings
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from cluster_cases import FEW, NUMBERS, SparkFrames, assert_same_model, on_spark, rows
from pyspark import TaskContext
from pyspark.ml.linalg import Vectors, VectorUDT
from pyspark.sql import functions, types

from fastnb import BernoulliNB, GaussianNB, MixedNB, MultinomialNB, TextNB
from fastnb.distributed import fit, predict
from fastnb.distributed.spark_jobs import plain_vectors

pytestmark = on_spark

TABLE = rows()
X, Y = TABLE[NUMBERS].to_numpy(), TABLE["label"].factorize()[0]
SCHEMA = types.StructType().add("id", "long").add("features", VectorUDT()).add("label", "long")


def as_sparse(row):
    return Vectors.sparse(len(row), np.flatnonzero(row), row[row != 0])


def frame(spark, vectors, cuts=FEW):
    records = list(zip(range(len(Y)), vectors, Y.tolist(), strict=True))
    parts = [records[start:stop] for start, stop in pairwise(cuts)]
    return spark.sparkContext.parallelize(parts, len(parts)).flatMap(list).toDF(SCHEMA)


@pytest.mark.parametrize(
    ("kind", "forms"),
    [
        (GaussianNB, [Vectors.dense]),
        (BernoulliNB, [as_sparse]),
        (MultinomialNB, [as_sparse, Vectors.dense, as_sparse]),
    ],
    ids=["dense", "sparse", "mixed"],
)
def test_vectors(spark, kind, forms):
    values = X * (np.arange(len(X)) >= 7)[:, None]  # a partition of nothing but zeros
    data = frame(spark, [forms[at % len(forms)](row) for at, row in enumerate(values)])
    found, expected = fit(kind(), data, label="label"), kind().fit(values, Y)
    assert_same_model(found, expected, values)
    scored = predict(found, data, proba=True)
    assert scored.columns == [*data.columns, "prediction", "probability"]
    ids, _, _, labels, probabilities = zip(*scored.collect(), strict=True)
    assert ids == tuple(range(len(Y)))
    np.testing.assert_array_equal(labels, expected.predict(values))
    np.testing.assert_allclose(probabilities, expected.predict_proba(values))


@pytest.mark.parametrize(
    ("odd", "message"),
    [(None, "row 2 is null"), (Vectors.dense([1]), "row 2 has 1 values, not 4")],
)
def test_a_bad_vector_is_placed_in_its_partition(spark, odd, message):
    vectors = [odd if at == 25 else Vectors.dense(row) for at, row in enumerate(X)]
    with pytest.raises(ValueError, match=f"^In partition 2, counting from its row 16: .*{message}"):
        fit(GaussianNB(), frame(spark, vectors), label="label")


def test_dense_vectors_travel_without_null_lists(spark):
    sent = frame(spark, map(Vectors.dense, X)).select(plain_vectors("features").alias("sent"))
    assert sent.select("sent.indices").toArrow()["indices"].to_pylist() == [[]] * len(X)


def test_partitions_of_different_widths_fail_the_merge(spark):
    vectors = [Vectors.dense(row[: 3 + (at > 9)]) for at, row in enumerate(X)]
    with pytest.raises(ValueError, match=r"^In merging partitions: X has 4 features.*expecting 3"):
        fit(GaussianNB(), frame(spark, vectors, range(0, 91, 10)), label="label")


def test_columns_that_are_refused(spark):
    data, model = frame(spark, map(Vectors.dense, X)), GaussianNB().fit(X, Y)
    with pytest.raises(ValueError, match="'features' holds vectors"):
        fit(MixedNB(), data, label="label")
    with pytest.raises(ValueError, match="select one, or name it 'features'"):
        predict(model, data.selectExpr("features as one", "features as two"))
    with pytest.raises(ValueError, match="'prediction' column already"):
        predict(model, data.withColumnRenamed("id", "Prediction"))
    with pytest.raises(ValueError, match="'pair' holds array<bigint>"):
        fit(GaussianNB(), data.selectExpr("array(id, id) as pair", "label"), label="label")


def test_sql_types(spark):
    columns = ["cast(a as decimal(5, 2)) a", "b > 1 b", "cast(c as byte) c", "cast(d as float) d"]
    data = spark.createDataFrame(TABLE).selectExpr(*columns, "label")
    table = TABLE[NUMBERS].assign(b=TABLE["b"] > 1)
    for kind in (GaussianNB, MixedNB):
        expected = kind().fit(table, TABLE["label"])
        assert_same_model(fit(kind(), data, label="label"), expected, table)


def test_labels_and_categories_are_compared_byte_for_byte(spark):
    data = spark.createDataFrame([("us",), ("US",)], "c string")
    data = data.selectExpr("c COLLATE UTF8_LCASE AS c", "c COLLATE UTF8_LCASE AS label")
    with warnings.catch_warnings(action="ignore"):  # of labels that are nearly alike
        model = fit(MixedNB({"c": "categorical"}), data, label="label")
    assert [row.prediction for row in predict(model, data).collect()] == ["us", "US"]


def test_a_label_that_spark_cannot_hold_is_refused(spark):
    labels, data = np.array([1, 2**63 + 1], "u8"), spark.range(1)
    with pytest.raises(ValueError, match="no integer type for the label 9223372036854775809"):
        predict(GaussianNB().fit([[0], [9]], labels), data)
    model = GaussianNB().fit([[9], [0]], labels - np.array([0, 2], "u8"))
    assert predict(model, data).first().prediction == 2**63 - 1


def test_a_shuffle_upstream_is_run_once(spark):
    n_read = spark.sparkContext.accumulator(0)

    def count(batches):
        for batch in batches:
            n_read.add(len(batch))
            yield batch

    data = spark.createDataFrame(TABLE[["a", "label"]])
    fit(GaussianNB(), data.mapInArrow(count, data.schema).repartition(3), label="label")
    assert n_read.value == len(TABLE)


def test_rows_are_scored_once_for_both_columns(spark):
    model = TextNB().fit(TABLE["body"], Y)
    scored = predict(model, spark.createDataFrame(TABLE[["body"]]), proba=True)
    assert scored._jdf.queryExecution().executedPlan().toString().count("score(") == 1


def test_a_task_that_is_run_again_is_counted_once(spark, tmp_path):
    """Local mode retries no failed task, but it does rerun those whose shuffle files are lost."""
    folder = Path(spark.conf.get("spark.local.dir"))

    def note(batches):
        with open(tmp_path / "reads", "a") as log:
            log.write(".")
        yield from batches

    class Forgetful(GaussianNB):
        def merge(self, other):
            if TaskContext.get() and not (tmp_path / "lost").exists():
                (tmp_path / "lost").touch()
                for path in folder.glob("blockmgr-*/*/shuffle_*"):
                    path.unlink(missing_ok=True)
            return super().merge(other)

    n_partitions = 17  # three merges, so one starts after the loss
    data = spark.range(0, 340, 1, n_partitions).select("id", (functions.col("id") % 2).alias("y"))
    found = fit(Forgetful(), data.mapInArrow(note, data.schema), label="y")
    assert len((tmp_path / "reads").read_text()) > n_partitions
    ids = np.arange(340)[:, None]
    assert_same_model(found, Forgetful().fit(ids, ids[:, 0] % 2), ids)


def test_the_partitions_are_cut_as_the_tests_say(spark):
    sizes = SparkFrames(spark).cut(TABLE).rdd.glom().map(len).collect()
    assert sizes == np.diff(FEW).tolist()
