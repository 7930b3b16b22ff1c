"""Columns of categories that are smoothed in blocks answer as those smoothed one by one."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fastnb import CategoricalNB, MixedNB
from fastnb.kernels.count import count_pairs
from fastnb.mixed.columns.first_counts import FirstCounts

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def categories(n_rows, seed, letters):
    random = np.random.default_rng(seed)
    columns = {}
    for j in range(12):
        values = pd.Series(random.choice(list(letters[: 2 + j]), n_rows))
        values = values.mask(random.random(n_rows) < 0.2 * (j % 3))
        columns[f"c{j}"] = values.astype(pd.CategoricalDtype(list(letters))) if j % 4 else values
    return pd.DataFrame(columns).assign(flag=random.random(n_rows) < 0.5, blank=None)


def are_tallies(model):
    columns = model._state.statistics.likelihood.columns.values()
    return {isinstance(column.counted, FirstCounts) for column in columns}


@pytest.mark.parametrize("n_classes", [2, 3, 9])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("options", [{}, {"alpha": 0.3, "unseen": "ignore"}, {"alpha": 0}])
def test_blocks_give_the_same_bits(options, weighted, n_classes):
    X, y = categories(40, 0, "abcdefghijklmnop"), np.arange(40) % n_classes
    weights = np.random.default_rng(1).random(40) * (np.arange(40) % 5 > 1) if weighted else None
    model = MixedNB(dict.fromkeys(X, "categorical"), **options).fit(X, y, weights)
    probe = categories(60, 2, "zpbacdefghijk")
    found = model.predict_joint_log_proba(probe)
    assert are_tallies(model) == {model.alpha > 0}
    assert are_tallies(model.decay(1.0)) == {False}
    assert_array_equal(found, model.predict_joint_log_proba(probe))


def test_first_counts_learn_on_after_they_have_predicted():
    X, y = categories(80, 0, "abcdefghijklmnop"), np.arange(80) % 3
    (model := MixedNB().fit(X[:9], y[:9])).predict(X)
    found = model.partial_fit(X[9:], y[9:]).predict_joint_log_proba(X)
    assert_allclose(found, MixedNB().fit(X, y).predict_joint_log_proba(X), 1e-12)


@pytest.mark.parametrize("form", ["pandas", "arrow", "booleans"])
def test_a_wide_table_is_categorical_nb_on_its_codes(form):
    random = np.random.default_rng(0)
    codes, y = random.integers(0, 2, (90, 150)), random.integers(0, 4, 90)
    X = pd.DataFrame(
        {f"c{j}": pd.Categorical.from_codes(own, ["0", "1"]) for j, own in enumerate(codes.T)}
    )
    if form == "arrow":
        X = pa.concat_tables([pa.table(X[:50]), pa.table(X[50:])])
    X = codes > 0 if form == "booleans" else X
    expected = CategoricalNB().fit(codes, y).predict_joint_log_proba(codes)
    assert_allclose(MixedNB().fit(X, y).predict_joint_log_proba(X), expected, 1e-12)


@pytest.mark.parametrize("kind", ["categorical", "text"])
def test_pandas_categories_read_as_arrow_reads_them(kind):
    X = pd.DataFrame(
        {"c": pd.Categorical(["to be", None, "or not", "to be"], ["x", "to be", "or not"])}
    )
    own, arrow = (MixedNB({"c": kind}).fit(form, [0, 0, 1, 1]) for form in (X, pa.table(X)))
    assert repr(own.tables()) == repr(arrow.tables())
    assert_array_equal(own.predict_proba(X), arrow.predict_proba(pa.table(X)))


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
    with pytest.raises(ValueError, match=r"row 0 has a code|has no cell"):
        count_pairs(np.int32([code]), np.intp([cell]), np.int32([label]), weights, np.zeros((2, 2)))


def test_columns_of_the_same_values_keep_their_own_spellings():
    first = {"a": ["true", "false"], "b": ["true", "false"]}
    model = MixedNB().fit(first, [0, 1]).partial_fit(first | {"a": ["TRUE", "FALSE"]}, [0, 1])
    assert list(model.tables().frequency["a"]) == ["FALSE", "TRUE"]
    assert list(model.tables().frequency["b"]) == ["false", "true"]
    assert list(MixedNB().fit(first, [0, 1]).tables().frequency["a"]) == ["false", "true"]
