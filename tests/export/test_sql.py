import tracemalloc

import duckdb
import numpy as np
import pandas as pd
import pytest
from export_cases import CASES, EXTREMES, answered, arrays, case, check_sql, numbered

from fastnb import (
    BernoulliNB,
    CategoricalNB,
    GaussianNB,
    MixedNB,
    MultiLabel,
    MultinomialNB,
    TextNB,
)
from fastnb.export import to_sql

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # of these odd training rows


@pytest.mark.parametrize("name", CASES)
def test_a_query_gives_the_models_answers(database, name):
    check_sql(*database, *case(name))


@pytest.mark.parametrize("name", EXTREMES)
def test_tiny_and_huge_cells(database, name):
    check_sql(*database, *answered(*EXTREMES[name]()), probas=[True])


@pytest.mark.slow
@pytest.mark.parametrize("database", ["sqlite"], indirect=True)  # whose limit is 1,000
def test_more_terms_than_an_expression_may_be_deep(database):
    model, rows = arrays("MultinomialNB", n_columns=1100, n_classes=2)
    rows = rows[:10].astype("int32")
    X = rows.to_numpy()
    check_sql(*database, model, rows, model.predict(X), model.predict_proba(X), probas=[True])


def test_a_row_that_the_model_refuses_gets_no_answer(database):
    run, dialect = database
    model = MultinomialNB().fit([[1, 0], [0, 1]], ["a", "b"])
    rows = numbered(pd.DataFrame({"x0": [2, -1, None, np.inf], "x1": 0.0}))
    found = sorted(run(rows, to_sql(model, "my table", dialect, keep="row")))
    assert found == [(0, "a"), (1, None), (2, None), (3, None)]


@pytest.mark.parametrize("kind", ["levels", "gaussian", "kernel", "bins", "categorical"])
def test_an_infinite_cell_gets_no_answer(database, kind):
    run, dialect = database
    model = MixedNB({"x": kind}).fit({"x": [0.0, 1, 8, 9]}, list("aabb"))
    rows = numbered(pd.DataFrame({"x": [np.inf, -np.inf]}))
    assert run(rows, to_sql(model, "my table", dialect, True)) == [(None, None, None)] * 2


def test_nan_is_missing_and_no_fallback_is_null(database):
    run, dialect = database
    model = GaussianNB(min_probability=0.9).fit([[0], [1], [8], [9]], [3, 3, 4, 4])
    rows = numbered(pd.DataFrame({"id": [0, 1]})).append_column("x0", [[np.nan, 9.0]])
    assert sorted(run(rows, to_sql(model, "my table", dialect, keep="row"))) == [(0, None), (1, 4)]


def test_a_column_that_is_not_there_is_an_error(database):
    run, dialect = database
    with pytest.raises(Exception, match="x1"):
        run(
            numbered(pd.DataFrame({"x0": [1.0]})),
            to_sql(case("GaussianNB")[0], "my table", dialect),
        )


@pytest.mark.parametrize("n_others", [0, 70], ids=["listed", "joined"])
@pytest.mark.parametrize(
    ("database", "kind"),
    [
        ("duckdb", "TEXT COLLATE NOCASE"),
        ("duckdb", "TEXT COLLATE NOACCENT.NOCASE"),
        ("duckdb", "ENUM('us', 'US', 'fr', 'us ')"),
        ("sqlite", "TEXT COLLATE NOCASE"),
        ("sqlite", "TEXT COLLATE RTRIM"),
        ("postgres", "CITEXT"),
        ("postgres", "country"),
        ("postgres", 'VARCHAR(9) COLLATE "POSIX"'),
    ],
    indirect=["database"],
)
def test_categories_are_compared_byte_for_byte(database, kind, n_others):
    values = ["us", "US", "us ", "ús", *map("v{}".format, range(n_others))]
    model = MixedNB({"c": "categorical"}).fit({"c": values}, [0, 1, 2, 3] + [3] * n_others)
    rows = pd.DataFrame({"c": ["us", "US", "us ", "fr", None]})
    check_sql(*database, *answered(model, rows), c=kind)


def test_a_default_collation_does_not_matter():
    model = MixedNB({"c": "categorical"}).fit({"c": ["us", "US"]}, ["lower", "upper"])
    with duckdb.connect() as database:
        database.execute("SET default_collation = 'nocase'; CREATE TABLE t AS SELECT 'US' AS c")
        assert database.execute(to_sql(model, "t")).fetchall() == [("upper",)]


@pytest.mark.parametrize("values", [["us", "fr"], ["us  ", "fr  "]], ids=["bare", "padded"])
@pytest.mark.parametrize("database", ["postgres"], indirect=True)
def test_a_padded_column_is_read_as_it_was_learnt(database, values):
    model = MixedNB({"c": "categorical"}).fit({"c": values}, [0, 1])
    check_sql(*database, *answered(model, pd.DataFrame({"c": [*values, None]})), c="CHAR(4)")


@pytest.mark.parametrize(
    "model",
    [
        *(kind() for kind in (BernoulliNB, GaussianNB, MultinomialNB, CategoricalNB, MixedNB)),
        *(MixedNB({"a": kind}) for kind in ("gaussian", "kernel", "bins", "poisson")),
    ],
    ids=str,
)
def test_boolean_columns(database, model):
    X = pd.DataFrame({"a": [True, True, False, False, True], "b": [False, True, True, True, False]})
    check_sql(*database, *answered(model.fit(X, list("aabbb")), X))


@pytest.mark.parametrize(
    "model",
    [
        GaussianNB(),
        BernoulliNB(binarize=0.1),
        BernoulliNB(binarize=0.7),
        MixedNB({0: "categorical"}),
    ],
    ids=str,
)
@pytest.mark.parametrize(
    ("database", "kind"),
    [("duckdb", "FLOAT"), ("postgres", "REAL"), ("postgres", "reading")],
    indirect=["database"],
)
def test_float32_columns(database, kind, model):
    X = pd.DataFrame({"a": np.array([0.1, 0.1, 0.05, 0.7, 0.7, 0.9], "f4")})
    check_sql(*database, *answered(model.fit(X, list("aaabbb")), X), a=kind)


@pytest.mark.parametrize("kind", ["SMALLINT", "DECIMAL(9, 2)"])
def test_other_columns_of_numbers(database, kind):
    X = pd.DataFrame({"a": [1, 2, 5, 7], "b": [1, 1, 2, 3]})
    model = MixedNB({"a": "gaussian", "b": "categorical"}).fit(X, list("aabb"))
    check_sql(*database, *answered(model, X), a=kind, b=kind)


@pytest.mark.parametrize("n_values", [2, 70], ids=["listed", "joined"])
@pytest.mark.parametrize("first", [2**53 - 1, 2**62])
def test_categories_that_doubles_would_round(database, first, n_values):
    X = pd.DataFrame({"id": first + np.arange(n_values + 2)})
    model = MixedNB({"id": "categorical"}).fit(X[:n_values], np.arange(n_values) % 3)
    check_sql(*database, *answered(model, X))


@pytest.mark.parametrize(
    "labels",
    [np.array([1, 2**63 + 1], "u8"), np.array([-(2**63), 2**63 - 1]), np.array([1.0, 1e300])],
    ids=["uint64", "int64", "float64"],
)
def test_wide_labels_are_exact_or_refused(database, labels):
    X = pd.DataFrame({"x0": [0.0, 1, 8, 9]})
    model = GaussianNB().fit(X, labels.repeat(2))
    if database[1] == "sqlite" and labels.dtype == "u8":
        with pytest.raises(ValueError, match="sqlite has no integer type for 9223372036854775809"):
            to_sql(model, "t", "sqlite")
    else:
        check_sql(*database, *answered(model, X))


def test_wide_labels_reach_pandas_whole():
    model = GaussianNB().fit([[0], [9]], np.array([1, 2**63 + 1], "u8"))
    query = "CREATE TABLE t AS SELECT 9 AS x0; " + to_sql(model, "t")
    assert duckdb.connect().execute(query).df()["prediction"].tolist() == [2**63 + 1]


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite", "spark"])
def test_names_that_differ_only_in_case_are_refused(dialect):
    model = GaussianNB().fit([[0], [1]], ["a", "A"])
    with pytest.raises(ValueError, match=f"'Prediction', which {dialect} can't tell from 'pre"):
        to_sql(model, "t", dialect, keep=["Prediction"])
    with pytest.raises(ValueError, match="two columns named 'probability_A'"):
        to_sql(model, "t", dialect, proba=True)
    assert to_sql(model, "t", dialect)
    for ignored in ({}, {"age": "ignore"}, {"Age": "ignore"}):
        model = MixedNB(ignored).fit({"age": [0.0, 1], "Age": [1.0, 3]}, [0, 1])
        with pytest.raises(ValueError, match=r"can't tell its columns '[aA]ge' and '[aA]ge' apart"):
            to_sql(model, "t", dialect)


@pytest.mark.parametrize(
    ("database", "names"),
    [("postgres", ["a", "A"]), ("duckdb", ["é", "É"]), ("sqlite", ["é", "É"])],
    indirect=["database"],
)
def test_names_that_an_engine_tells_apart_are_kept(database, names):
    X = pd.DataFrame([[0.0, 9], [1, 7], [5, 2], [7, 1]], columns=names)
    check_sql(*database, *answered(GaussianNB().fit(X, np.repeat(names, 2)), X))


def test_columns_with_the_names_of_the_querys_steps(database):
    names = ["_v1", "_v0", "_zero", "_total", "_chosen", "source", "_k0"]
    X = pd.DataFrame(np.arange(28.0).reshape(4, 7) % 5, columns=names)
    model = GaussianNB().fit(X, list("aabb"))
    found = database[0](numbered(X), to_sql(model, "my table", database[1], True, names))
    np.testing.assert_allclose(
        [row[:7] + row[8:] for row in found], np.c_[X, model.predict_proba(X)], 0, 1e-9
    )


def kernels(n_columns, n_classes, n_rows):
    X = np.random.default_rng(0).normal(size=(n_rows, n_columns))
    return MixedNB(numeric="kernel", textbook=True).fit(X, np.arange(n_rows) % n_classes), X


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_more_long_tables_than_there_may_be_joins(database):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 66))).add_prefix("x")
    X = X.join(X.astype(str).add_prefix("as text "))
    check_sql(*database, *answered(MixedNB(pairs=[]).fit(X, X["x0"] > 0), X[:9]), probas=[True])


def categories(n_columns, n_classes, n_rows):
    X = np.arange(n_rows)[:, None].repeat(n_columns, axis=1)
    return CategoricalNB().fit(X, np.arange(n_rows) % n_classes), X


@pytest.mark.parametrize(
    ("make", "shape", "dialect", "message"),
    [
        (kernels, (1, 850, 1700), "duckdb", "weights, and this form may have 1,000,000"),
        (categories, (1, 300, 4000), "duckdb", "1,200,600 weights"),
    ],
)
def test_a_limit_is_refused_before_the_query_is_written(make, shape, dialect, message):
    model, X = make(*shape)
    model.predict(X[:1])  # the model derives its weights
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=message):
            to_sql(model, "t", dialect)
        assert tracemalloc.get_traced_memory()[1] < 20e6  # the text alone would take more
    finally:
        tracemalloc.stop()


TEXTS, Y = ["a b", "b c"], [0, 1]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (TextNB().fit(TEXTS, Y), "can't cut text"),
        (MixedNB({"t": "text"}).fit({"t": TEXTS}, Y), r"t. \(text\)"),
        (MixedNB({"t": "categorical"}).fit({"t": np.array([0, 1], "M8[D]")}, Y), "dates or times"),
        (MixedNB({"t": "categorical"}).fit({"t": ["a\0b", "c"]}, Y), "NUL"),
        (CategoricalNB(unseen="error").fit([[0], [1]], Y), "unseen='error'"),
        (MultiLabel(GaussianNB()).fit([[0], [1]], [["a"], ["b"]]), "for_label"),
        (MultinomialNB().fit(np.eye(2, 1700), Y), "1,701 columns, and postgres has 1,664"),
        (MultinomialNB().fit(np.eye(2, 600_000), Y), "1,200,000 weights"),
        (GaussianNB().fit(np.zeros((1700, 1)), range(1700)), "1,702 columns"),
        (MixedNB().fit({"x" * 64: [0.0, 1]}, Y), "can't have the name"),
        (GaussianNB(), "not fitted"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_sql_cannot_do_is_refused(model, message):
    with pytest.raises(ValueError, match=message):
        to_sql(model, "t", "postgres")


def test_the_arguments_are_checked():
    model = case("GaussianNB")[0]
    assert '"my db"."a.b" AS source' in to_sql(model, ("my db", "a.b"))
    with pytest.warns(UserWarning, match="mysql is untested"):
        assert "`t` AS source" in to_sql(model, "t", "mysql")
    with pytest.raises(ValueError, match="Unknown dialect"):
        to_sql(model, "t", "nope")
    with pytest.raises(ValueError, match="two columns named 'prediction'"):
        to_sql(model, "t", keep=["prediction"])
