"""Columns that are read as a block give what they give one by one."""

import io
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import fastnb
from fastnb import MixedNB
from fastnb.mixed.frames.frame import Frame, as_frame

LISTS = [["no", "yes"], ["yes", "no"], ["a", "b", "never", "c"], ["1", "x", "1.0"], ["only"]]


def table(n_rows, seed, lists=LISTS):
    random, columns = np.random.default_rng(seed), {}
    for j in range(20):
        values = lists[j % len(lists)]
        drawn = [v for v in values if v != "never"] + [None] * (j % 3 == 0)
        columns[f"c{j}"] = pd.Categorical(random.choice(np.array(drawn, object), n_rows), values)
        columns[f"b{j}"] = random.random(n_rows) < (0.4 if j or seed else 0)
    many = pd.Categorical(random.integers(0, 200, n_rows).astype(str), [str(i) for i in range(200)])
    return pd.DataFrame(columns).assign(x=random.normal(size=n_rows), many=many)


def chunked(X):
    """Each chunk lists only its own values, in its own order."""
    parts = [pa.table(part.reset_index(drop=True)) for part in (X[:7], X[7:])]
    own = [
        column.cast(pa.string()).dictionary_encode().cast(column.type) if name == "c2" else column
        for name, column in zip(X, parts[0].columns, strict=True)
    ]
    return pa.concat_tables([pa.table(own, schema=parts[0].schema), parts[1]])


def polars(X):
    enums = {name: pl.Enum(list(X[name].cat.categories)) for name in X.select_dtypes("category")}
    return pl.from_pandas(X).cast(enums)


FORMS = {
    "pandas": lambda X: X,
    "arrow": pa.table,
    "batch": pa.RecordBatch.from_pandas,
    "chunks": chunked,
    "polars": polars,
    "array": lambda X: X.select_dtypes(bool).to_numpy(),
}
each_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
Y = np.arange(60) % 3


@pytest.fixture
def both_ways(monkeypatch):
    """The result and the warnings of a function with blocks, and those without."""

    def outcome(function):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            return function(), [str(warning.message) for warning in caught]

    def run(function):
        found = outcome(function)
        with monkeypatch.context() as patch:
            patch.setattr(Frame, "blocks", lambda self, wanted: [])
            expected = outcome(function)
        assert found[1] == expected[1]
        return found[0], expected[0]

    return run


@pytest.mark.parametrize("name", FORMS)
def test_booleans_and_few_declared_strings_are_read_as_blocks(name):
    frame = as_frame(FORMS[name](table(60, 0)))
    sizes = [len(block.positions) for block in frame.blocks(range(frame.n_columns))]
    assert sizes == ([20] if name == "array" else [20, 20])


@each_form
@pytest.mark.parametrize("weights", [None, np.arange(60) % 4 / 3])
@pytest.mark.parametrize("options", [{}, {"alpha": 0}, {"unseen": "ignore", "alpha": 0.3}])
def test_scores_tables_and_files(both_ways, form, options, weights):
    X, later = form(table(60, 0)), form(table(60, 1, [["yes", "c", "new", "1"], *LISTS]))

    def use():
        model = MixedNB(**options).fit(X, Y, weights)
        scores = [model.predict_joint_log_proba(rows) for rows in (X, later)]
        model.save(file := io.BytesIO())
        file.seek(0)
        scores.append(fastnb.load(file).predict_joint_log_proba(later))
        scores.append(model.partial_fit(later, Y).predict_joint_log_proba(X))
        scores.append(model.forget(later, Y).predict_joint_log_proba(later))
        return scores, repr(model.tables()), model.unseen_share(later)

    found, expected = both_ways(use)
    assert_allclose(found[0], expected[0], 1e-12)
    assert found[1:] == expected[1:]


@each_form
def test_folds(both_ways, form):
    X = form(table(60, 0))
    assert_allclose(*both_ways(lambda: fastnb.cross_validate(MixedNB(), X, Y, 5).probabilities))


def test_named_kinds_pairs_and_weights(both_ways):
    X, kinds = table(60, 0), {"b3": "gaussian", "c1": "ignore", "c4": "text", "c5": "categorical"}
    model = MixedNB(kinds, pairs=[("c0", "b1")], column_weights={"c2": 0.5, "b2": 0})
    assert_allclose(*both_ways(lambda: model.fit(X, Y).predict_proba(X[X.columns[::-1]])), 1e-12)


@each_form
def test_an_unseen_value_is_refused_in_its_column(form):
    model = MixedNB(unseen="error").fit(form(table(60, 0)), Y)
    with pytest.raises(ValueError, match=r"Column ('b0'|0): row \d+ has the unseen value True"):
        model.predict(form(table(60, 1)))


def test_a_block_of_another_sort_is_refused():
    X = table(60, 0)
    model = MixedNB().fit(X, Y)
    with pytest.raises(ValueError, match=r"Column 'c0': the model reads it as strings"):
        model.predict(X.assign(c0=True))


def test_any_byte_but_zero_is_true():
    X = np.random.default_rng(0).random((60, 20)) < 0.5
    raw = (X * np.uint8(255)).view(bool)
    expected = MixedNB().fit(X, Y).predict_proba(X)
    assert_allclose(MixedNB().fit(raw, Y).predict_proba(raw), expected)


def test_an_error_of_arrow_names_its_column():
    parts = [pa.array([value, None] * 15).dictionary_encode("encode") for value in "ab"]
    with pytest.raises(ValueError, match="Column 'odd'"):
        MixedNB().fit(pa.table(table(60, 0)).append_column("odd", pa.chunked_array(parts)), Y)


def test_a_code_outside_its_dictionary_is_refused():
    wrong = pa.DictionaryArray.from_arrays(np.full(60, 256, np.int32), ["a", "b"], safe=False)
    with pytest.raises(ValueError, match="Column 'wrong': row 0 has a code"):
        MixedNB().fit(pa.table(table(60, 0)).append_column("wrong", wrong), Y)
