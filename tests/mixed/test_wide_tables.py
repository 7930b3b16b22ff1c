"""Many columns of categories, in every container."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from mixed_cases import log_likelihoods
from numpy.testing import assert_allclose, assert_array_equal

from fastnb import CategoricalNB, MixedNB
from fastnb.kernels.count import count_pairs

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
LETTERS = "abcdefghijklmnop"


def categories(n_rows, seed, letters):
    random = np.random.default_rng(seed)
    columns = {}
    for j in range(12):
        values = pd.Series(random.choice(list(letters[: 2 + j]), n_rows))
        values = values.mask(random.random(n_rows) < 0.2 * (j % 3))
        columns[f"c{j}"] = values.astype(pd.CategoricalDtype(list(letters))) if j % 4 else values
    return pd.DataFrame(columns).assign(flag=random.random(n_rows) < 0.5, blank=None)


def chunked(X):
    """Each chunk lists its values in an order of its own."""
    turned = {name: X[name].cat.reorder_categories(list(LETTERS[::-1])) for name in ("c1", "c2")}
    parts = X[:7].assign(**turned), X[7:]
    return pa.concat_tables(pa.table(part.reset_index(drop=True)) for part in parts)


def polars(X):
    return pl.from_pandas(X).cast(
        dict.fromkeys(X.select_dtypes("category"), pl.Enum(list(LETTERS)))
    )


def plain_logs(X, y, weights, probe, alpha, unseen):
    logs = np.zeros((len(probe), y.max() + 1))
    for name, cells in X.items():
        values = list(
            cells.cat.categories
            if cells.dtype == "category"
            else cells[weights > 0].dropna().unique()
        )
        for c in range(y.max() + 1):
            counts = pd.Series(weights * (y == c)).groupby(cells.to_numpy()).sum()
            added = alpha if counts.sum() else 1
            for row, value in enumerate(probe[name]):
                if values and pd.notna(value) and (value in values or unseen == "smooth"):
                    share = (counts.get(value, 0) + added) / (counts.sum() + added * len(values))
                    logs[row, c] += np.log(share) if share else -np.inf
    return logs


@pytest.mark.parametrize("form", [pd.DataFrame, pa.RecordBatch.from_pandas, chunked, polars])
@pytest.mark.parametrize(("alpha", "unseen"), [(1, "smooth"), (0.3, "ignore"), (0, "ignore")])
def test_each_column_is_smoothed_as_in_the_books(alpha, unseen, form):
    X, y = categories(40, 0, LETTERS), np.arange(40) % 3
    weights = np.random.default_rng(1).random(40) * (np.arange(40) % 5 > 1)
    model = MixedNB(dict.fromkeys(X, "categorical"), alpha=alpha, unseen=unseen, textbook=True)
    probe = pd.concat([X[:6], categories(9, 2, "zpbacdefghijk")])
    found = log_likelihoods(model.fit(form(X), y, weights), probe)
    assert_allclose(found, plain_logs(X, y, weights, probe, alpha, unseen), 1e-12)


@pytest.mark.usefixtures("no_calibration")
def test_a_model_learns_on_after_it_has_predicted():
    X, y = categories(80, 0, LETTERS), np.arange(80) % 3
    (model := MixedNB().fit(X[:9], y[:9])).predict(X)
    found = model.partial_fit(X[9:], y[9:]).predict_joint_log_proba(X)
    assert_allclose(found, MixedNB().fit(X, y).predict_joint_log_proba(X), 1e-12)


@pytest.mark.parametrize("form", ["pandas", "arrow", "booleans"])
def test_a_wide_table_is_categorical_nb_on_its_codes(form):
    random = np.random.default_rng(0)
    codes, y = random.integers(0, 2, (90, 150)), random.integers(0, 4, 90)
    X = pd.DataFrame(
        {f"c{j}": pd.Categorical.from_codes(row, ["0", "1"]) for j, row in enumerate(codes.T)}
    )
    if form == "arrow":
        X = pa.concat_tables([pa.table(X[:50]), pa.table(X[50:])])
    X = codes > 0 if form == "booleans" else X
    expected = CategoricalNB().fit(codes, y).predict_joint_log_proba(codes)
    assert_allclose(MixedNB(textbook=True).fit(X, y).predict_joint_log_proba(X), expected, 1e-12)


@pytest.mark.parametrize("kind", ["categorical", "text"])
def test_pandas_categories_read_as_arrow_reads_them(kind):
    X = pd.DataFrame(
        {"c": pd.Categorical(["to be", None, "or not", "to be"], ["x", "to be", "or not"])}
    )
    pandas, arrow = (MixedNB({"c": kind}).fit(form, [0, 0, 1, 1]) for form in (X, pa.table(X)))
    assert repr(pandas.tables()) == repr(arrow.tables())
    assert_array_equal(pandas.predict_proba(X), arrow.predict_proba(pa.table(X)))


@pytest.mark.parametrize("n_classes", [4, 64, 65])
@pytest.mark.parametrize("weights", [None, np.arange(501) / 4])
def test_pairs_are_counted_as_by_numpy(weights, n_classes):
    codes, classes = np.random.default_rng(0).integers(0, [4, n_classes], (501, 2), np.int32).T
    cell_of, expected = np.array([2, 0, 2, 1], np.intp), np.zeros((n_classes, 3))
    np.add.at(expected, (classes, cell_of[codes]), 1 if weights is None else weights)
    count_pairs(codes, cell_of, classes, weights, found := np.zeros_like(expected))
    assert_array_equal(found, expected)


@pytest.mark.parametrize("weights", [None, np.ones(1)])
@pytest.mark.parametrize(("code", "cell", "label"), [(1, 0, 0), (-1, 0, 0), (0, 2, 0), (0, 0, 2)])
def test_a_pair_outside_the_table_is_refused(code, cell, label, weights):
    with pytest.raises(ValueError, match=r"has a code|has no cell"):
        count_pairs(np.int32([code]), np.intp([cell]), np.int32([label]), weights, np.zeros((2, 2)))


def test_columns_of_the_same_values_keep_their_own_spellings():
    first = {"a": ["TRUE", "FALSE"], "b": ["TRUE", "FALSE"]}
    model = MixedNB().fit(first, [0, 1]).partial_fit(first | {"a": ["true", "false"]}, [0, 1])
    assert list(model.tables().frequency["a"]) == ["false", "true"]
    assert list(model.tables().frequency["b"]) == ["FALSE", "TRUE"]
    assert list(MixedNB().fit(first, [0, 1]).tables().frequency["a"]) == ["FALSE", "TRUE"]


def test_an_unseen_truth_value_is_refused_in_its_column():
    model = MixedNB(unseen="error").fit(np.array([[True, False], [False, False]]), [0, 1])
    with pytest.raises(ValueError, match="Column 1: row 1 has the unseen value True"):
        model.predict(np.array([[True, False], [True, True]]))


def test_booleans_for_declared_strings_are_refused():
    X = categories(40, 0, LETTERS)
    with pytest.raises(ValueError, match="Column 'c1': the model reads it as strings"):
        MixedNB().fit(X, np.arange(40) % 2).predict(X.assign(c1=True))


def test_any_byte_but_zero_is_true():
    X, y = np.random.default_rng(0).random((60, 3)) < 0.5, np.arange(60) % 3
    raw = (X * np.uint8(255)).view(bool)
    assert_allclose(MixedNB().fit(raw, y).predict_proba(raw), MixedNB().fit(X, y).predict_proba(X))


def test_an_error_of_arrow_names_its_column():
    parts = [pa.array([value, None]).dictionary_encode("encode") for value in "ab"]
    with pytest.raises(ValueError, match="Column 'odd'"):
        MixedNB().fit(pa.table({"odd": pa.chunked_array(parts)}), [0, 1, 0, 1])


def test_a_code_outside_its_dictionary_is_refused():
    wrong = pa.DictionaryArray.from_arrays(np.full(2, 256, np.int32), ["a", "b"], safe=False)
    with pytest.raises(ValueError, match="Column 'wrong': row 0 has a code"):
        MixedNB().fit(pa.table({"wrong": wrong}), [0, 1])


def test_an_integer_past_float64_can_be_a_category():
    X = [[10**400], [1], [None]]
    assert MixedNB({0: "categorical"}, textbook=True).fit(X, [0, 1, 1]).predict(X[:2]).tolist() == [
        0,
        1,
    ]
