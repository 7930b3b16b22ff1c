"""Tables as users have them, and the ones that are refused."""

import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from mixed_cases import KINDS, assert_same_model, blank, random_table, through_file
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from fastnb import CategoricalNB, MixedNB, TextNB

FORMS = {
    "pandas objects": lambda X: X.astype(object),
    "pandas nullable": lambda X: X.convert_dtypes(),
    "pandas arrow": lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
    "pandas categories": lambda X: X.astype({"categorical": "category", "text": "category"}),
    "polars": pl.from_pandas,
    "polars categorical": lambda X: pl.from_pandas(X).cast({"categorical": pl.Categorical}),
    "arrow": pa.table,
    "arrow batch": lambda X: pa.table(X).to_batches()[0],
    "arrow chunks": lambda X: pa.Table.from_batches(pa.table(X).to_batches(7)),
    "array": lambda X: X.to_numpy(),
    "rows": lambda X: [list(row.values()) for row in pa.table(X).to_pylist()],
    "dicts": lambda X: pa.table(X).to_pylist(),
    "columns": lambda X: pa.table(X).to_pydict(),
    "records": lambda X: X.to_records(index=False),
}
Y = [0, 0, 1, 1]
TABLE = {"size": [1.0, 2.0, 3.0, 5.0], "colour": ["r", "r", "b", "r"]}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_one_model(form):
    X, y = random_table(200)
    expected, given = blank().fit(X, y), FORMS[form](X)
    model = MixedNB(dict(enumerate(KINDS))).fit(given, y)
    for found in (
        model.predict_proba(given),
        model.predict_proba(X),
        expected.predict_proba(given),
    ):
        assert_allclose(found, expected.predict_proba(X), 1e-9)


@pytest.mark.usefixtures("no_calibration")
def test_columns_are_matched_by_name():
    X, y = random_table(200)
    model, shuffled = blank().fit(X, y), X[KINDS[::-1]].assign(label=y)
    assert (model.predict_proba(shuffled) == model.predict_proba(X)).all()
    assert_same_model(blank().fit(X[:90], y[:90]).partial_fit(shuffled[90:], y[90:]), model)
    other = blank().fit(X[KINDS[::-1]][90:], y[90:])
    assert_same_model(blank().fit(X[:90], y[:90]).merge(other), model)


def test_an_ignored_column_may_hold_anything_or_be_absent():
    model = MixedNB({"junk": "ignore"}).fit(pa.table(TABLE | {"junk": [[1], [], None, [2]]}), Y)
    assert (model.predict_proba(TABLE) == MixedNB().fit(TABLE, Y).predict_proba(TABLE)).all()


def test_kinds_are_settled_by_the_values():
    X = {
        "whole": [1, 2, 2, None],
        "decimal": [decimal.Decimal("1.5")] * 4,
        "flag": [True, False, None, True],
        "city": ["New York", "Rio de Janeiro", "Oslo", "Oslo"],
        "note": ["call me back soon", "it came late again", "works as it should", None],
        "chinese": ["这个产品非常好用我很喜欢", "质量太差了再也不会买", None, None],
        "day": [datetime.date(2020, 1, 1)] * 4,
    }
    expected = ["kernel", "kernel", "categorical", "categorical", "text", "text", "date"]
    for table in (X, pa.table(X), pd.DataFrame(X), pl.DataFrame(X)):
        assert list(MixedNB(numeric="kernel").fit(table, Y).columns_.values()) == expected


def test_rare_values_settle_a_column_that_is_mostly_missing():
    notes = [None] * 10_000
    notes[1] = "a long note that only one row has"
    assert MixedNB().fit({"note": notes}, [0, 1] * 5000).columns_ == {"note": "text"}


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"c": pd.Categorical(TABLE["colour"], ["r", "g", "b"])}),
        pl.DataFrame({"c": TABLE["colour"]}, {"c": pl.Enum(["r", "g", "b"])}),
        pa.table({"c": pa.DictionaryArray.from_arrays([0, 0, 2, 0], ["r", "g", "b"])}),
    ],
)
def test_declared_categories_count_seen_or_not(X):
    model = through_file(MixedNB(unseen="error").fit(X, Y)).partial_fit(X, Y).forget(X, Y)
    likelihood = model.tables().likelihood["c"]
    assert list(likelihood) == ["r", "g", "b"]
    assert likelihood["r"] == pytest.approx({0: 3 / 5, 1: 2 / 5})
    assert_allclose(model.predict_proba([["g"]]), [[0.5, 0.5]])


def test_chunks_may_have_different_dictionaries():
    codes = np.arange(100, dtype=np.int8)
    chunks = [pa.DictionaryArray.from_arrays(codes, [f"{c}{i}" for i in codes]) for c in "ab"]
    X, y = pa.table({"c": pa.chunked_array(chunks)}), [0] * 100 + [1] * 100
    assert MixedNB().fit(X, y).score(X, y) == 1


def test_the_intervals_of_pandas_cut_are_categories():
    X = pd.DataFrame({"c": pd.cut(TABLE["size"], [0, 2, 9])})
    assert MixedNB().fit(X, Y).tables().frequency["c"]["(0, 2]"] == {0: 2, 1: 0}


@pytest.mark.parametrize(
    "values",
    [
        [datetime.date(2020, 1, day) for day in (1, 1, 2, 2)],
        [datetime.timedelta(hours=hours) for hours in (1, 1, 30, 30)],
        [1, 1, 2, 2],
    ],
)
def test_a_category_is_the_same_in_every_library(values):
    model = MixedNB({"c": "categorical"}, unseen="error").fit({"c": values}, Y)
    frame = pa.table({"c": values}).to_pandas(date_as_object=False)
    with_gap = frame.reindex(range(5))
    for X in (frame, with_gap, pa.table(with_gap), pl.DataFrame({"c": values})):
        assert model.predict(X)[:4].tolist() == Y


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "i1", "u8", "?", "O"])
@pytest.mark.parametrize("kind", KINDS[:4])
def test_every_type_of_number(kind, dtype):
    X = np.array([[0], [0], [1], [0], [1], [1]])
    y, model = [0, 0, 0, 1, 1, 1], MixedNB({0: kind})
    expected = model.fit(X, y).predict_proba(X)
    assert_allclose(model.fit(X.astype(dtype), y).predict_proba(X.astype(dtype)), expected, 1e-12)


@pytest.mark.parametrize("n_values", [255, 256, 70_000])
def test_many_categories_keep_their_codes(n_values):
    values, y = np.arange(n_values), np.arange(n_values) % 2
    model = MixedNB({0: "categorical"}).fit(values[:, None], y)
    assert model.score(values[:, None], y) == 1
    assert model.predict_proba([[-1]])[0, 0] == pytest.approx(0.5, abs=0.01)


def test_a_wide_table_of_dictionaries():
    random = np.random.default_rng(0)
    codes, y = random.integers(0, 2, (2000, 50)), random.integers(0, 2, 50)
    X = pa.table(
        {f"c{j}": pa.DictionaryArray.from_arrays(c, ["n", "y"]) for j, c in enumerate(codes)}
    )
    expected = CategoricalNB().fit(codes.T, y).predict_joint_log_proba(codes.T)
    assert_allclose(MixedNB(textbook=True).fit(X, y).predict_joint_log_proba(X), expected, 1e-9)


@pytest.mark.parametrize("call", ["predict", "partial_fit", "forget", "explain"])
@pytest.mark.parametrize(
    ("X", "message"),
    [
        ({"size": TABLE["size"]}, r"lacks the model's column \['colour'\]"),
        (pd.DataFrame(TABLE)[["size", "colour", "size"]], "more than one column named 'size'"),
        (pa.table([Y, Y], ["size", "size"]), "more than one column named 'size'"),
        (TABLE | {"size": [None, "2,000", "3", "5"]}, "'size'.* row 1 has '2,000'"),
        (pa.table(TABLE | {"colour": Y}), "'colour'.* strings.* numbers"),
        (TABLE | {"size": [1, datetime.date.min, 3, 5]}, "'size'.* mixes .* at row 1"),
        (TABLE | {"size": [1, 2, np.inf, 5]}, "'size'.* infinity at row 2"),
        (TABLE | {"size": [1, 2, 10**400, 5]}, "'size'.* too large"),
        (TABLE | {"size": [1, 2]}, "all of one length"),
        (pa.table(TABLE | {"size": [[1]] * 4}), "'size'.* list"),
        ([[1.0]] * 4, "has 1 features.* expecting 2"),
        ([1.0, "r"], "must be a table"),
    ],
)
def test_a_bad_table_is_refused_by_name(X, message, call):
    arguments = (X,) if call in ("predict", "explain") else (X, Y)
    with pytest.raises(ValueError, match=message):
        getattr(MixedNB().fit(TABLE, Y), call)(*arguments)


@pytest.mark.parametrize(
    ("parameters", "size", "message"),
    [
        ({"columns": {"sise": "bins"}}, Y, "'sise', which is no column"),
        ({"columns": {2: "bins"}}, Y, "2, which is no column"),
        ({"columns": {"size": "normal"}}, Y, "columns"),
        ({"columns": {"size": "bins", 0: "bins"}}, Y, "'size' twice"),
        ({"columns": {0: "ignore", -1: "ignore"}}, Y, "ignores every column"),
        ({"columns": {"colour": "bins"}}, Y, "'colour'.* numbers, and row 0 has 'r'"),
        ({"columns": {"size": "text"}}, Y, "'size'.* numbers"),
        ({"columns": {"size": "poisson"}}, [1, -1, 2, 3], "'size'.* -1 at row 1"),
        ({"columns": {"size": "poisson"}}, [1, 1.5, 2, 3], "'size'.* 1.5 at row 1"),
        ({"columns": {"size": "categorical"}}, [1, np.inf, 2, 3], "'size'.* infinity"),
        ({"numeric": "gaussian"}, [1, -1e200, 2, 3], "'size'.* too large to square.* row 1"),
        ({"numeric": "poisson"}, Y, "numeric"),
        ({"alpha": -1}, Y, "alpha"),
        ({"class_alpha": -1}, Y, "class_alpha"),
        ({"unseen": "skip"}, Y, "unseen"),
    ],
)
def test_a_bad_fit_is_refused(parameters, size, message):
    with pytest.raises(ValueError, match=message):
        MixedNB(**parameters).fit(TABLE | {"size": size}, Y)


def test_an_unseen_value_can_be_refused():
    with pytest.raises(ValueError, match="'colour': row 1 has the unseen value 'g'"):
        MixedNB(unseen="error").fit(TABLE, Y).predict([[1, None], [1, "g"]])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", np.arange(50)[::-1]),
        ("user_id", np.arange(50) ** 3),
        ("key", [f"k{i}" for i in range(50)]),
    ],
)
def test_a_row_id_is_left_out_unless_it_is_the_only_column(name, values):
    X, y = {name: values}, [0, 1] * 25
    assert MixedNB().fit(X | {"x": y}, y).columns_[name] == "ignore"
    assert MixedNB().fit(X, y).columns_[name] != "ignore"


@pytest.mark.parametrize(
    ("values", "columns"),
    [
        (np.arange(50) ** 3, None),
        (np.arange(50) / 7, None),
        (np.arange(10_000) // 2, None),  # a sample of it has no repeat
        (np.arange(50), {"paid": "gaussian"}),
    ],
)
def test_a_measurement_is_no_id(values, columns):
    y = np.arange(len(values)) % 2
    model = MixedNB(columns).fit({"paid": values, "x": y}, y)
    assert model.columns_["paid"] == ("gaussian" if columns else "levels")


def test_pipeline_search_and_clone():
    X, y = random_table(300)
    model = MixedNB({"text": TextNB(alpha=0.5)})
    grid = {"mixednb__numeric": KINDS[:3], "mixednb__alpha": [0.1, 1]}
    search = GridSearchCV(make_pipeline(FunctionTransformer(), model), grid, cv=3).fit(X, y)
    best = search.best_estimator_[-1]
    assert search.best_score_ > 0.9
    assert_same_model(clone(best).fit(X, y), best)
    assert best.feature_names_in_.tolist() == KINDS


@parametrize_with_checks([MixedNB(), MixedNB(textbook=True)])
def test_scikit_learn_checks(estimator, check):
    if not estimator.textbook and "sample_weight_equivalence" in repr(check):
        pytest.skip("a calibration leaves out a whole row, but only one of its repeats")
    check(estimator)
