"""Parameters in any form give the plain form's answers, also after a save or a pickle."""

import collections
import decimal
import enum
import fractions
import io
import pickle
import tracemalloc
import types

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse
from stream_cases import saved

import fastnb
from fastnb import MixedNB, TextNB
from fastnb.models import archive

X, Y = [[3, 0, 1], [2, 1, 0], [0, 2, 2], [1, 1, 1]], [0, 0, 1, 1]
TEXTS = ["The cats sat", "a cat and the dog", "Dogs bark", "the dog barks at cats"]
DISCRETE = {"alpha": [0.5, 2], "force_alpha": [False], "fit_prior": [False]}
DISCRETE |= {"class_prior": [[0.25, 0.75]]}
PARAMETERS = {
    "MultinomialNB": DISCRETE | {"alpha": [0.5, [0.5, 1.0, 2.0]]},
    "ComplementNB": DISCRETE | {"norm": [True]},
    "BernoulliNB": DISCRETE | {"binarize": [1.5]},
    "CategoricalNB": DISCRETE | {"min_categories": [5, [4, 5, 6]], "unseen": ["ignore"]},
    "GaussianNB": {"priors": [[0.25, 0.75]], "var_smoothing": [0.125]},
    "TextNB": {
        "kind": ["complement", "bernoulli"],
        "weighting": ["binary", "log-l2"],
        "unseen": ["ignore"],
        "lowercase": [False],
        "stop_words": ["english", ["the", "at"]],
        "stem": ["porter"],
        "analyzer": ["char_wb"],
        "ngram_range": [[1, 2]],
        "min_length": [2],
        "min_df": [0.25],
        "max_features": [5],
    },
    "MixedNB": {"numeric": ["kernel", "bins"], "class_alpha": [0.5], "unseen": ["ignore"]},
}
COMMON = {"temperature": [2.5], "n_jobs": [1]}


def member(base):
    return lambda value: enum.Enum("Option", {"IT": value}, type=base).IT


SINGLE = [lambda v: v, lambda v: np.array(v)[()], np.array, pa.scalar]
FORMS = {
    bool: SINGLE,
    int: [*SINGLE, np.uint8, member(int)],
    float: [*SINGLE, np.float32, fractions.Fraction, decimal.Decimal, member(float)],
    str: [*SINGLE, member(str), member(None)],
    list: [list, tuple, np.array, pd.Series, pl.Series, pa.array, collections.deque],
}


def drawn(data, name):
    """A model with plain parameters, and one with the same in other forms."""
    plain, dressed = {}, {}
    for key, values in (PARAMETERS[name] | COMMON).items():
        if data.draw(st.booleans()):
            plain[key] = value = data.draw(st.sampled_from(values))
            forms = FORMS[type(value)]
            if key == "stop_words" and isinstance(value, list):
                forms = [*forms, set, lambda words: dict.fromkeys(map(np.str_, words)).keys()]
            dressed[key] = data.draw(st.sampled_from(forms))(value)
    if name == "MixedNB":
        text, form = drawn(data, "TextNB"), data.draw(st.sampled_from([np.str_, member(str)]))
        mapping = data.draw(
            st.sampled_from([dict, collections.OrderedDict, types.MappingProxyType])
        )
        plain["columns"] = {"text": text[0], 0: "poisson"}
        dressed["columns"] = mapping({form("text"): text[1], np.int64(0): form("poisson")})
    return getattr(fastnb, name)(**plain), getattr(fastnb, name)(**dressed)


@pytest.mark.parametrize("name", PARAMETERS)
@settings(max_examples=40)
@given(st.data())
def test_any_form_of_parameter(name, data):
    columns = dict(zip(map(np.str_, "abc"), np.transpose(X), strict=True))
    rows = {"TextNB": TEXTS, "MixedNB": columns | {"text": TEXTS}}.get(name, pd.DataFrame(columns))
    plain, dressed = (model.fit(rows, Y) for model in drawn(data, name))
    loaded, state = fastnb.load(io.BytesIO(saved(dressed))), dressed.__getstate__()
    (unpickled := type(plain).__new__(type(plain))).__setstate__(state)
    for model in (dressed, loaded, unpickled, pickle.loads(pickle.dumps(loaded))):
        assert_array_equal(model.predict_proba(rows), plain.predict_proba(rows))
    assert loaded.merge(dressed).merge(plain).class_count_.tolist() == [6, 6]


def test_words_that_are_left_out_change_no_digit_of_a_saved_model():
    model = TextNB(weighting="log-l2", min_length=2).fit(TEXTS, Y)
    loaded = fastnb.load(io.BytesIO(saved(model)))
    assert_array_equal(loaded.predict_proba(TEXTS), model.predict_proba(TEXTS))


def altered(model, values=(), arrays=()):
    record = archive.record_of(saved(model))
    record.values.update(values)
    record.arrays.update(arrays)
    archive.write(record, file := io.BytesIO())
    return io.BytesIO(file.getvalue())


def test_a_file_without_its_inner_model_is_refused():
    model = fastnb.MultiLabel(TextNB()).fit(["rain", "goal"], [["a"], ["b"]])
    file = altered(model, {"parameters": {"model": None}})
    with pytest.raises(ValueError, match="saved model is invalid: MultiLabel needs"):
        fastnb.load(file)


def false_claims():
    table, rows = "statistics/block/table/n_columns", sparse.eye_array(2, 50, format="csr")
    yield altered(fastnb.MultinomialNB().fit(rows, [0, 1]), {table: 10**8})
    width = {table: 10**8, "statistics/block/n_columns": 10**8}
    yield altered(fastnb.BernoulliNB().fit(rows, [0, 1]), width)
    model = fastnb.CategoricalNB().fit([[0], [9]], [0, 1])
    yield altered(model, {table: 10**8 + 2}, {"statistics/block/widths": np.array([10**8])})
    yield altered(model, {"parameters": {"min_categories": 10**8}})
    many = {"statistics/class_weights": np.ones(20_000, np.float16)}
    for kind in ("kernel", "bins"):
        model = MixedNB(numeric=kind).fit(np.arange(4000)[:, None] / 2, np.arange(4000) % 20)
        yield altered(model, arrays=many)


def test_a_small_file_that_claims_gigabytes_is_refused_before_it_takes_any():
    for file in false_claims():
        tracemalloc.start()
        try:
            with pytest.raises(ValueError, match="GB of memory, which is past the limit"):
                fastnb.load(file)
            assert tracemalloc.get_traced_memory()[1] < 10**6
        finally:
            tracemalloc.stop()


@pytest.mark.parametrize(
    ("model", "X"),
    [
        (fastnb.MultinomialNB(), sparse.eye_array(30, 20_000, format="csr")),
        (fastnb.BernoulliNB(alpha=np.ones(2000)), sparse.eye_array(30, 2000, format="csr")),
        (fastnb.ComplementNB(alpha=0, norm=True), sparse.eye_array(30, 2000, format="csr")),
        (fastnb.CategoricalNB(min_categories=5000), np.arange(30)[:, None]),
        (MixedNB({0: "kernel", 1: "categorical"}), np.arange(600).reshape(-1, 2)),
        (MixedNB(), np.arange(800).reshape(-1, 2)),
        (MixedNB(numeric="bins"), np.arange(300)[:, None]),
        (TextNB(), [f"w{i}" for i in range(300)]),
    ],
    ids=lambda case: type(case).__name__,
)
def test_the_limit_is_near_what_a_model_takes(model, X):
    y = np.arange(X.shape[0] if hasattr(X, "shape") else len(X))
    contents = saved(model.fit(X, y))
    tracemalloc.start()
    try:
        fastnb.load(io.BytesIO(contents)).predict(X[:1])
        peak = tracemalloc.get_traced_memory()[1] - 3 * len(contents)
    finally:
        tracemalloc.stop()
    with pytest.raises(ValueError, match="past the limit"):
        fastnb.load(io.BytesIO(contents), max_memory=peak / 4)


def test_a_huge_model_with_few_counts_still_saves_and_loads():
    model = fastnb.MultinomialNB().fit(sparse.eye_array(2, 1 << 26, format="csr"), [0, 1])
    assert fastnb.load(io.BytesIO(saved(model))).n_features_in_ == 1 << 26
    unpadded = altered(model)  # as the first release wrote it
    assert fastnb.load(unpadded, max_memory=float("inf")).n_features_in_ == 1 << 26


def test_a_subclass_that_answers_in_its_own_way_is_not_saved_as_another():
    class Shy(fastnb.GaussianNB):
        def predict(self, X):
            return np.zeros(len(X), int)

    with pytest.raises(TypeError, match=r"Shy's own predict.*Pickle it"):
        saved(Shy().fit(X, Y))
