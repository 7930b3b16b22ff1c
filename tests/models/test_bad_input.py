"""Each error names its cause and place, and leaves the model as it was."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy import inf, nan
from numpy.testing import assert_array_equal
from samples import (
    COUNT_MODELS,
    LAYOUTS,
    MAIN_LAYOUTS,
    MODELS,
    SKIPPING_MODELS,
    every_model,
    make,
    sample,
)

PREDICTORS = ["predict", "predict_proba", "predict_log_proba", "predict_joint_log_proba"]


def assert_refused(name, match, X, y, weights=None, *, predicting=True, **params):
    good_X, good_y = sample(name)
    model = make(name, **params).fit(good_X, good_y)
    before = model.predict_joint_log_proba(good_X)
    for method in (model.fit, model.partial_fit):
        with pytest.raises(ValueError, match=match):
            method(X, y, sample_weight=weights)
    for method in PREDICTORS if predicting else ():
        with pytest.raises(ValueError, match=match):
            getattr(model, method)(X)
    model.set_params(temperature=1.0)  # so that the weights are derived again
    assert_array_equal(model.predict_joint_log_proba(good_X), before)


BAD_CELLS = [
    *[(name, value, "infinity") for name in MODELS for value in (inf, -inf)],
    *[(name, nan, "NaN") for name in COUNT_MODELS],
    *[
        (name, value, "Negative")
        for name in [*COUNT_MODELS, "CategoricalNB"]
        for value in (-1, -0.5)
    ],
]


@pytest.mark.parametrize(("name", "value", "cause"), BAD_CELLS)
@pytest.mark.parametrize("layout", MAIN_LAYOUTS)
@pytest.mark.covering(2)
def test_bad_cell(name, value, cause, layout, cpu_level, n_jobs):
    for row, column, dtype in [(0, 0, "f8"), (77, 3, "f4"), (119, 8, "f8")]:
        X, y = sample(name, dtype=dtype)
        X[row, column] = value
        match = f"{cause}.* row {row}, column {column}"
        assert_refused(name, match, LAYOUTS[layout](X), y, n_jobs=n_jobs)


@pytest.mark.parametrize("name", [*COUNT_MODELS, "CategoricalNB"])
@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "i8"])
@pytest.mark.parametrize("layout", MAIN_LAYOUTS)
def test_negative_integer(name, dtype, layout):
    X, y = sample(name, dtype=dtype)
    X[7, 2] = -1
    assert_refused(name, "Negative.* row 7, column 2", LAYOUTS[layout](X), y)


@every_model
@pytest.mark.parametrize("layout", MAIN_LAYOUTS)
def test_bad_cell_in_a_row_of_no_weight(name, layout):
    X, y = sample(name)
    X[0, 2] = inf
    assert_refused(name, "row 0, column 2", LAYOUTS[layout](X), y, np.arange(len(y)))


def test_infinity_in_a_column_that_training_never_observed():
    model = make("GaussianNB").fit([[1, nan], [2, nan]], [0, 1])
    with pytest.raises(ValueError, match="infinity at row 0, column 1"):
        model.predict([[1, inf]])


@pytest.mark.parametrize("name", [*COUNT_MODELS, "GaussianNB"])
def test_sums_too_large(name):
    X, y = sample(name)
    X[5:20, 1] = 1e308
    assert_refused(name, "too large.* row 5, column 1", X, y, predicting=False)


@every_model
@pytest.mark.parametrize(
    ("X", "match"),
    [
        (np.zeros((2, 0)), "no columns"),
        (np.zeros(9), "2-D"),
        (np.zeros((2, 9, 1)), "2-D"),
        (None, "2-D"),
        ([[1] * 9, [1]], "one length"),
        ([["a"] * 9] * 2, "numbers"),
        (np.array([[1] * 9, [1] * 8 + ["a"]], object), "row 1, column 8"),
        ([[1] * 9, [1] * 8 + [10**400]], "row 1, column 8"),
        (np.ones((2, 9), complex), "Complex"),
    ],
)
def test_not_a_matrix_of_numbers(name, X, match):
    assert_refused(name, match, X, [0, 1])


@every_model
@pytest.mark.parametrize("width", [8, 10])
@pytest.mark.parametrize("layout", ["c", "csr"])
def test_wrong_width(name, width, layout):
    model, X = make(name).fit(*sample(name)), LAYOUTS[layout](np.ones((1, width)))
    for call in (model.predict, model.predict_proba, lambda X: model.partial_fit(X, [0])):
        with pytest.raises(ValueError, match=f"{width} features.*expecting 9"):
            call(X)


@every_model
@pytest.mark.parametrize("index_type", [np.int32, np.int64])
@pytest.mark.parametrize(
    ("array", "at", "value", "match"),
    [
        ("indices", -1, 9, "row 119 has the column index 9"),
        ("indices", -1, 2**31 - 1, "row 119 has the column index"),
        ("indices", 0, -1, "row 0 has the column index -1"),
        ("indptr", 50, 0, "falls.*row 49"),
        ("indptr", 0, 1, "starts at 1"),
        ("indptr", -1, 10**6, "row 119.*past"),
    ],
)
@pytest.mark.covering(2)
def test_malformed_csr(name, index_type, array, at, value, match, n_jobs):
    X, y = sample(name)
    X = scipy.sparse.csr_array(X)
    X.indices, X.indptr = X.indices.astype(index_type), X.indptr.astype(index_type)
    getattr(X, array)[at] = value
    assert_refused(name, match, X, y, n_jobs=n_jobs)


@every_model
def test_a_64_bit_index_does_not_wrap_into_range(name):
    X, y = sample(name)
    X = scipy.sparse.csr_array(X)
    X.indices = X.indices.astype(np.int64)
    X.indices[-1] += 2**32
    assert_refused(name, "row 119 has the column index", X, y)


@every_model
@pytest.mark.parametrize(("layout", "array"), [("csc", "indices"), ("coo", "row"), ("coo", "col")])
def test_other_malformed_sparse_formats(name, layout, array):
    X, y = sample(name)
    X = LAYOUTS[layout](X)
    getattr(X, array)[-1] = 10**8
    assert_refused(name, "ind(ex|ices)", X, y)


@every_model
@pytest.mark.parametrize(
    ("y", "match"),
    [
        (None, "y is None"),
        ([0, 1], "3 rows and 2 labels"),
        (np.zeros((3, 2)), "1d"),
        ([0, nan, 1], "missing label.*row 1"),
        ([0, 1, None], "missing label.*row 2"),
        (["a", nan, "b"], "missing label.*row 1"),
        (pd.array(["a", pd.NA, "b"], "string"), "missing label.*row 1"),
        (pd.array([0, pd.NA, 1], "Int64"), "missing label.*row 1"),
        (pd.Categorical(["a", None, "b"]), "missing label.*row 1"),
        (np.ma.array([0, 1, 1], mask=[0, 1, 0]), "missing label.*row 1"),
        ([0, 1, inf], "infinity.*row 2"),
        ([0, 0.5, 1], "continuous.*row 1"),
        (["a", 1, "b"], "mixes.*row 1"),
        ([b"a", 1, b"b"], "Unknown label type|mixes"),
        ([0, 1j, 1], "Unknown label type"),
        ([[0], [0, 1], [1]], "one label a row"),
    ],
)
def test_bad_labels(name, y, match):
    assert_refused(name, match, np.ones((3, 9)), y, predicting=False)


@every_model
@pytest.mark.parametrize(
    ("weights", "match"),
    [
        ([1, -1, 1], "-1.0 at row 1"),
        ([1, 1, nan], "nan at row 2"),
        ([inf, 1, 1], "inf at row 0"),
        ([1, 1], "3 rows"),
        (np.ones((3, 1)), "shape"),
        (["a", "b", "c"], "numbers"),
        (np.array([1, 1j, 1]), "numbers"),
        ([1, 10**400, 1], "numbers"),
        (np.ma.array([1, 1, 1], mask=[0, 1, 0]), "row 1"),
        ([1e308] * 3, "too large"),
    ],
)
def test_bad_weights(name, weights, match):
    assert_refused(name, match, np.ones((3, 9)), [0, 0, 1], weights, predicting=False)


@pytest.mark.parametrize(
    ("name", "parameter", "values"),
    [
        *[(name, "temperature", [0, -1, nan, inf, "1", None, 10**400]) for name in MODELS],
        *[(name, "n_jobs", [0, 1.5, "2", True]) for name in MODELS],
        ("MultinomialNB", "alpha", [-1, nan, inf, "1", None, [1, 2], [-1] * 9, [10**400] * 9]),
        ("MultinomialNB", "fit_prior", ["yes", None]),
        ("MultinomialNB", "force_alpha", ["yes"]),
        ("MultinomialNB", "class_prior", [[0.5, 0.5], [-1, 1, 1], [0, 0, 0], [nan] * 3, "a"]),
        ("ComplementNB", "norm", ["l2"]),
        ("BernoulliNB", "binarize", [-1, nan, "0"]),
        ("GaussianNB", "var_smoothing", [-1, nan, None]),
        ("GaussianNB", "priors", [[0.5, 0.5], [1, 1, 1], [-1, 1, 1]]),
        ("CategoricalNB", "unseen", ["skip", None]),
        ("CategoricalNB", "min_categories", [0, 1.5, [2, 2], 10**15, "a", [[1], [1, 2]]]),
    ],
)
def test_bad_parameter(name, parameter, values):
    for value in values:
        model = make(name, **{parameter: value})
        with pytest.raises(ValueError, match=parameter.removeprefix("class_")):
            model.fit(*sample(name))
        assert not hasattr(model, "classes_")


@every_model
@pytest.mark.parametrize("method", PREDICTORS)
def test_unfitted(name, method):
    with pytest.raises(ValueError, match=f"{name} instance is not fitted"):
        getattr(make(name), method)([[1]])


@pytest.mark.parametrize("code", [1e12, 1e300, 2**63 - 1, np.uint64(2**64 - 1)])
@pytest.mark.parametrize("layout", MAIN_LAYOUTS)
def test_a_category_code_too_large_for_any_table(code, layout):
    X, y = sample("CategoricalNB", dtype=np.asarray(code).dtype)
    X[4, 2] = code
    match = "row 4, column 2.*too large"
    assert_refused("CategoricalNB", match, LAYOUTS[layout](X), y, predicting=False)


@pytest.mark.parametrize("layout", MAIN_LAYOUTS)
def test_unseen_category_refused_on_request(layout):
    model = make("CategoricalNB", unseen="error").fit([[0, 0], [1, 1]], [0, 1])
    with pytest.raises(ValueError, match="category 2 at row 1, column 0"):
        model.predict(LAYOUTS[layout](np.array([[0, 1], [2, 0]])))


@pytest.mark.parametrize("name", SKIPPING_MODELS)
def test_every_way_to_say_missing(name):
    X, y = sample(name, missing=0.2)
    expected = make(name).fit(X, y).predict_proba(X)
    nullable = pd.DataFrame(X).astype("Float64")
    masked = np.ma.array(np.nan_to_num(X), mask=np.isnan(X))
    for form in (nullable, nullable.astype(object), masked, np.where(np.isnan(X), None, X)):
        np.testing.assert_allclose(make(name).fit(form, y).predict_proba(form), expected, 1e-9)
