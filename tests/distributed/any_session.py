"""Fits and scores by every route, on a session that this process starts: classic or connect."""

import sys

import numpy as np
from cluster_cases import NUMBERS, assert_same_model, rows
from pyspark.ml.linalg import Vectors
from pyspark.sql import SparkSession

from fastnb import GaussianNB, MixedNB, MultinomialNB, TextNB
from fastnb.distributed import fit, predict


def check(model, data, X, y):
    found, expected = fit(model, data, label="label"), model.fit(X, y)
    assert_same_model(found, expected, X)
    scored = predict(found, data, proba=True).select("prediction", "probability").collect()
    labels, probabilities = zip(*scored, strict=True)
    assert list(labels) == expected.predict(X).tolist()
    np.testing.assert_allclose(probabilities, expected.predict_proba(X), 0, 1e-9)


builder = SparkSession.builder.config("spark.ui.enabled", "false")
builder.config("spark.driver.host", "127.0.0.1").config("spark.sql.shuffle.partitions", "2")
if sys.argv[1] == "connect":
    builder.config("spark.connect.grpc.binding.address", "127.0.0.1").remote("local[2]")
else:
    builder.master("local[2]")
spark, table = builder.getOrCreate(), rows()
assert ("connect" in type(spark).__module__) == (sys.argv[1] == "connect")
y, X = table["label"], table[NUMBERS].to_numpy()
for model, names in ((GaussianNB(), NUMBERS), (MixedNB({"note": "text"}), ["a", "colour", "note"])):
    check(model, spark.createDataFrame(table[[*names, "label"]]), table[names], y)
check(TextNB(), spark.createDataFrame(table[["body", "label"]]), table["body"], y)
vectors = [Vectors.dense(row) if row[0] else Vectors.sparse(4, range(4), row) for row in X]
data = spark.createDataFrame(list(zip(vectors, y, strict=True)), ["features", "label"])
check(MultinomialNB(), data, X, y)
try:
    fit(MultinomialNB(), spark.createDataFrame([(-1.0, 0)], ["a", "label"]), label="label")
except ValueError as error:
    print(error)
spark.stop()
