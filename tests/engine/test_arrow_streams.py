import pickle
import tracemalloc

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from samples import assert_close, make, sample
from scipy import sparse

import fastnb
from fastnb.engine.inputs import streams

X, Y = sample("CategoricalNB")
NUMBERS = pd.DataFrame(X).add_prefix("x")
TEXT = pd.DataFrame({"text": [f"w{y} w{i % 7} w{i}" for i, y in enumerate(Y)]})
TABLES = {"TextNB": TEXT, "MixedNB": NUMBERS.join(TEXT)}
FORMS = {
    "reader": lambda table: pa.table(table).to_reader(25),
    "duckdb": lambda table: duckdb.connect().from_arrow(pa.table(table)),
    "lazy": lambda table: pl.from_pandas(table).lazy(),
}


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr(streams, "LEAST_ROWS", 40)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "name", ["MultinomialNB", "BernoulliNB", "GaussianNB", "CategoricalNB", "TextNB", "MixedNB"]
)
def test_a_stream_is_the_table_that_it_holds(name, form):
    table, stream, weights = TABLES.get(name, NUMBERS), FORMS[form], np.arange(120) % 4 + 1
    expected = make(name).fit(table, Y, weights)
    model = make(name).fit(stream(table.assign(y=Y, w=weights)), "y", "w")
    assert_close(model.predict_proba(stream(table)), expected.predict_proba(table))
    model.partial_fit(stream(table), Y)
    assert_close(model.predict_proba(table), expected.partial_fit(table, Y).predict_proba(table))
    model.forget(stream(table), Y)
    assert_close(model.class_count_, np.bincount(Y, weights))
    accuracy = model.score(table, Y)
    assert model.score(stream(table.assign(y=Y)), "y") == accuracy
    assert_close(fastnb.evaluate(model, stream(table), Y).accuracy, accuracy)
    assert len(model.explain(stream(table))) == fastnb.cross_validate(model, stream(table), Y, 3).n
    assert model.predict(stream(table[:0])).shape == (0,)


def test_it_is_read_a_batch_at_a_time():
    table, held = pa.table(NUMBERS), []

    def batches():
        for _ in range(100):
            held.append(pa.total_allocated_bytes())
            yield from table.take(np.arange(120)).to_batches()

    reader = pa.RecordBatchReader.from_batches(table.schema, batches())
    assert fastnb.GaussianNB().fit(reader, np.tile(Y, 100)).class_count_.sum() == 12_000
    assert max(held) - held[0] < 10 * table.nbytes


@pytest.mark.parametrize(
    ("table", "y", "message"),
    [
        (NUMBERS.assign(x1=np.arange(120.0)[::-1] - 9), Y, "starts at the stream's row 100"),
        (NUMBERS, Y[:-1], "more rows than the 119 labels"),
        (NUMBERS[:-1], Y, "119 rows, for 120 labels"),
        (NUMBERS, "y", "no column 'y'"),
    ],
)
def test_a_late_fault_changes_nothing(table, y, message):
    model = fastnb.MultinomialNB().fit(NUMBERS, Y)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        model.partial_fit(FORMS["reader"](table), y)
    assert pickle.dumps(model) == before


def test_a_sparse_frames_gaps_are_its_fill_value():
    zeros, ones = (NUMBERS.astype(pd.SparseDtype(float, fill)) for fill in (0, 1))
    expected = fastnb.MultinomialNB().fit(NUMBERS, Y).predict_proba(NUMBERS)
    for frame in (zeros, ones):
        model = fastnb.MultinomialNB().fit(frame, Y)
        assert model.feature_names_in_.tolist() == list(NUMBERS)
        assert_close(model.predict_proba(frame), expected)


def test_a_sparse_frame_stays_sparse():
    frame = pd.DataFrame.sparse.from_spmatrix(sparse.eye(200_000, 50, dtype=int, format="csc"))
    model = fastnb.MultinomialNB().fit(frame[:4], [0, 1, 0, 1])
    tracemalloc.start()
    try:
        model.predict(frame)
        assert tracemalloc.get_traced_memory()[1] < frame.size  # an eighth of its dense form
    finally:
        tracemalloc.stop()
