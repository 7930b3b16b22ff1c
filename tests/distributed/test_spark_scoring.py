"""Spark's answers, by `predict` and by exported SQL, are the model's."""

import numpy as np
import pandas as pd
import pytest
from cluster_cases import on_spark
from export_cases import EXTREMES, answered, assert_same_labels, case, check_sql, numbered

from fastnb import BernoulliNB, GaussianNB, MixedNB
from fastnb.distributed import predict
from fastnb.export import to_sql

pytestmark = [on_spark, pytest.mark.filterwarnings("ignore::UserWarning")]


@pytest.fixture
def run(spark):
    def run(table, query, **types):
        data = spark.createDataFrame(table)
        data = data.withColumns({name: data[name].cast(kind) for name, kind in types.items()})
        data.createOrReplaceTempView("`my table`")
        return spark.sql(query).collect()

    return run


# Between them, these have every form of term and each step. The other engines run all the cases.
@pytest.mark.parametrize(
    "name", ["ComplementNB-alpha-0", "BernoulliNB-alpha-0", "CategoricalNB-rule", "mixed-pairs"]
)
def test_exported_sql(run, name):
    check_sql(run, "spark", *case(name), probas=[True])


@pytest.mark.parametrize("name", ["gaussian", "kernel"])
def test_sql_of_tiny_and_huge_cells(run, name):
    check_sql(run, "spark", *answered(*EXTREMES[name]()), probas=[True])


@pytest.mark.parametrize("n_others", [0, 70], ids=["listed", "joined"])
def test_sql_compares_categories_byte_for_byte(run, n_others):
    values = ["us", "US", "a${x}\\'", *map("v{}".format, range(n_others))]
    model = MixedNB({"c": "categorical"}).fit({"c": values}, values[:3] + ["v"] * n_others)
    rows = pd.DataFrame({"c": [*values[:3], "Us", None]})
    check_sql(run, "spark", *answered(model, rows), probas=[False], c="STRING COLLATE UTF8_LCASE")


def test_sql_reads_cells_as_they_are_written(run):
    X = pd.DataFrame(
        {
            "price": ["$1,200.50", "($3.00)", " $- ", "N/A"] * 9,
            "plan": ["Été", " ÉTÉ", "pay  as", "?"] * 9,
            "code": ["007", "7", "010", ""] * 9,
        }
    )
    check_sql(run, "spark", *answered(MixedNB().fit(X, [0, 1, 2] * 4 + [0, 1] * 12), X), [True])


def test_sql_of_floats_booleans_and_wide_labels(run):
    X = pd.DataFrame({"a": np.array([0.1, 0.1, 0.7, 0.9], "f4"), "b": np.array([0, 1, 1, 1], "f4")})
    model = BernoulliNB(binarize=0.1).fit(X, np.array([1, 2**63 + 1], "u8").repeat(2))
    check_sql(run, "spark", *answered(model, X), probas=[True], b="BOOLEAN")


def test_sql_gives_no_answer_for_an_infinite_cell(run):
    query = to_sql(GaussianNB().fit([[0], [1]], [0, 1]), "my table", "spark")
    assert run(numbered(pd.DataFrame({"x0": [np.inf]})), query) == [(None,)]


def test_a_name_that_spark_would_take_for_a_variable_is_refused():
    with pytest.raises(ValueError, match="spark can't have the name"):
        to_sql(case("odd-text")[0], "t", "spark", proba=True)


@pytest.mark.parametrize("name", ["GaussianNB-rule", "whole-numbers", "mixed-rule", "odd-text"])
def test_scoring(spark, name):
    model, table, labels, probabilities = case(name)
    data = spark.createDataFrame(numbered(table).drop_columns("row")).coalesce(1)
    scored = predict(model, data, proba=True)
    assert scored.columns == [*data.columns, "prediction", "probability"]
    found, shares = zip(*scored.select("prediction", "probability").collect(), strict=True)
    np.testing.assert_allclose(shares, probabilities, 0, 1e-9)
    assert_same_labels(found, labels, probabilities)
