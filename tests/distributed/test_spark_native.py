"""What runs inside Spark's own engine gives what Python would."""

import numpy as np
import pytest
from cluster_cases import NUMBERS, assert_same_model, rows
from export_cases import CASES, assert_same_labels, case, check_sql, numbered

from fastnb import BernoulliNB, ComplementNB, GaussianNB, MixedNB, MultinomialNB
from fastnb.distributed import fit, predict, spark_tasks

IN_PYTHON = {
    "mixed",
    "mixed-rule",
    "mixed-alpha-0",
    "mixed-many-values",
    "many-classes",
}


def calls_python(data):
    return "Python" in data._jdf.queryExecution().executedPlan().toString()


@pytest.mark.parametrize("name", [name for name in CASES if name != "mixed"])  # mixed-rule has it
def test_exported_sql(spark, name):
    def run(table, query):
        spark.createDataFrame(table).createOrReplaceTempView("`my table`")
        return spark.sql(query).collect()

    if name == "odd-text":
        with pytest.raises(ValueError, match="spark can't have the name"):
            check_sql(run, "spark", *case(name))
    else:
        check_sql(run, "spark", *case(name))


@pytest.mark.parametrize("name", CASES)
def test_scoring(spark, name):
    model, table, labels, probabilities = case(name)
    data = spark.createDataFrame(numbered(table).drop_columns("row"))
    scored = predict(model, data, proba=True)
    assert scored.columns == [*data.columns, "prediction", "probability"]
    assert calls_python(scored) == (name in IN_PYTHON)
    found, shares = zip(*scored.select("prediction", "probability").collect(), strict=True)
    np.testing.assert_allclose(shares, probabilities, 0, 1e-9)
    assert_same_labels(found, labels, probabilities)


@pytest.mark.parametrize(
    ("value", "message"), [("inf", "'b' contains infinity"), (-1, "negative"), ("nan", "missing")]
)
def test_a_bad_number_fails_scoring(spark, value, message):
    table = rows()
    model = MultinomialNB().fit(table[NUMBERS], table["label"])
    table.loc[12, "b"] = float(value)
    with pytest.raises(Exception, match=message):
        predict(model, spark.createDataFrame(table)).collect()


def test_a_category_that_is_spelt_another_way_is_left_to_python(spark):
    model = MixedNB({"c": "categorical"}).fit({"c": ["1", "2", "2"]}, ["one", "two", "two"])
    scored = predict(model, spark.createDataFrame([("1.00",)], "c string"))
    assert scored.first().prediction == "one"


@pytest.mark.parametrize(
    ("model", "weight"),
    [
        (GaussianNB(), None),
        (MultinomialNB(), None),
        (ComplementNB(), "weight"),
        (BernoulliNB(binarize=1.5), "weight"),
    ],
)
def test_counting(spark, monkeypatch, model, weight):
    table = rows().assign(d=1e9 + 0.1 if isinstance(model, GaussianNB) else 1)
    if isinstance(model, GaussianNB):
        table.loc[[3, 50], "b"] = np.nan
    monkeypatch.delattr(spark_tasks, "learn")
    data = spark.createDataFrame(table[[*NUMBERS, "label", *[weight] * bool(weight)]])
    found = fit(model, data, label="label", sample_weight=weight)
    expected = model.fit(table[NUMBERS], table["label"], table.get(weight))
    assert_same_model(found, expected, table[NUMBERS])


def test_a_narrow_column_far_from_zero_keeps_its_digits(spark):
    table = rows()[["a", "label"]].assign(a=lambda own: 1e12 + own["a"] / 7)
    found = fit(GaussianNB(), spark.createDataFrame(table).coalesce(1), label="label")
    expected = GaussianNB().fit(table[["a"]], table["label"])
    np.testing.assert_allclose(found.theta_, expected.theta_, 5e-16)
