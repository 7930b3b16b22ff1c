import numpy as np
import pandas as pd
import pytest
from export_cases import CASES, arrays, case, check_sql, numbered

from fastnb import CategoricalNB, GaussianNB, MixedNB, MultiLabel, MultinomialNB, TextNB
from fastnb.export import to_sql


@pytest.mark.parametrize("name", CASES)
def test_a_query_gives_the_models_answers(database, name):
    check_sql(*database, *case(name))


@pytest.mark.slow
def test_more_terms_than_an_expression_may_be_deep(database):
    model, rows = arrays("MultinomialNB", n_columns=1100, n_classes=2)
    rows = rows[:10].astype("int32")
    X = rows.to_numpy()
    check_sql(*database, model, rows, model.predict(X), model.predict_proba(X))


def test_a_row_that_the_model_refuses_gets_no_answer(database):
    run, dialect = database
    model = MultinomialNB().fit([[1, 0], [0, 1]], ["a", "b"])
    rows = numbered(pd.DataFrame({"x0": [2, -1, None, np.inf], "x1": 0.0}))
    found = sorted(run(rows, to_sql(model, "my table", dialect, keep="row")))
    assert found == [(0, "a"), (1, None), (2, None), (3, None)]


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


TEXTS, Y = ["a b", "b c"], [0, 1]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (TextNB().fit(TEXTS, Y), "can't cut text"),
        (MixedNB({"t": "text"}).fit({"t": TEXTS}, Y), "a column of text"),
        (MixedNB().fit({"t": np.array([0, 1], "M8[D]")}, Y), "dates or times"),
        (MixedNB({"t": "categorical"}).fit({"t": ["a\0b", "c"]}, Y), "NUL"),
        (CategoricalNB(unseen="error").fit([[0], [1]], Y), "unseen='error'"),
        (MultiLabel(GaussianNB()).fit([[0], [1]], [["a"], ["b"]]), "for_label"),
        (MultinomialNB().fit(np.eye(2, 1700), Y), "1,700 columns, and postgres has 1,664"),
        (MultinomialNB().fit(np.eye(2, 600_000), Y), "1,200,000 weights"),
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
        to_sql(model, "t", "mysql")
    with pytest.raises(ValueError, match="Unknown dialect"):
        to_sql(model, "t", "nope")
    with pytest.raises(ValueError, match="two columns named 'prediction'"):
        to_sql(model, "t", keep=["prediction"])
