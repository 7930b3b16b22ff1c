"""A tall frame is read where its columns lie, and its labels without a Python string each."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import every_model, make, sample

import fastnb

TALL = 4096  # rows, from which a frame is read in place
TYPES = ["f8", "f4", "i8", "u1", "?", "i2"]
every_library = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])


def columns(n_rows=TALL + 13):
    X, y = sample("CategoricalNB", n_rows, len(TYPES))
    cells = {f"x{j}": X[:, j].astype(dtype) for j, dtype in enumerate(TYPES)}
    return cells, np.column_stack(list(cells.values())), y


@every_model
@every_library
def test_a_frame_of_mixed_types_is_its_array(name, frame, cpu_level, n_jobs):
    cells, X, y = columns()
    model, expected = make(name, n_jobs=n_jobs).fit(frame(cells), y), make(name).fit(X, y)
    assert_allclose(model.predict_proba(frame(cells)), expected.predict_proba(X), 1e-9)
    assert_array_equal(model.predict(frame(cells)), model.predict(X))
    found, wanted = (fastnb.cross_validate(model, rows, y, 2) for rows in (frame(cells), X))
    assert_allclose(found.probabilities, wanted.probabilities, 1e-9)


def test_a_frames_rows_are_explained_and_its_faults_named():
    cells, X, y = columns()
    model = fastnb.BernoulliNB().fit(pd.DataFrame(cells), y)
    assert model.explain(pd.DataFrame(cells))[-1] == model.explain(X[-1:])[0]
    cells["x1"][4000] = np.inf
    with pytest.raises(ValueError, match="infinity at row 4000, column 1"):
        model.predict(pd.DataFrame(cells))


@every_library
def test_a_frame_is_not_copied(frame):
    cells, X, y = columns(200_000)
    rows, model = frame(cells), fastnb.GaussianNB().fit(X, y.astype(np.int8))
    model.predict(rows)
    tracemalloc.start()
    try:
        model.predict(rows)
        assert tracemalloc.get_traced_memory()[1] < X.nbytes / 10
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "form",
    [
        lambda y: pd.Series(y, dtype="string"),
        lambda y: pd.Series(pd.Categorical(y, ["oak", "unused", "elm", "ash"])),
        pl.Series,
        lambda y: pl.Series(y, dtype=pl.Enum(["oak", "unused", "elm", "ash"])),
        pa.array,
        lambda y: pa.chunked_array([y[:9], y[9:]]),
    ],
)
def test_long_columns_of_string_labels(form):
    _, X, codes = columns()
    y, weights = np.array(["oak", "ash", "elm"])[codes].tolist(), 1 + codes
    model, expected = (fastnb.GaussianNB().fit(X, labels, weights) for labels in (form(y), y))
    assert model.classes_.tolist() == ["ash", "elm", "oak"]
    assert_array_equal(model.theta_, expected.theta_)
    assert_array_equal(model.class_count_, expected.class_count_)
    with pytest.raises(ValueError, match=r"missing label.* at row 4000"):
        model.fit(X, form([*y[:4000], None, *y[4001:]]))


@pytest.mark.parametrize("last", ["twelve bytes", "twelve bytesx", "é" * 6])
def test_polars_labels_on_either_side_of_a_views_length(last):
    _, X, _ = columns()
    y = [["a", "twelve bytez", "twelve bytes", last][row % 7 % 4] for row in range(len(X) + 5)]
    for labels in (pl.Series(y)[5:], pl.concat([pl.Series(y[5:99]), pl.Series(y[99:])])):
        model = fastnb.GaussianNB().fit(X, labels)
        assert model.classes_.tolist() == sorted(set(y))
        assert_array_equal(model.theta_, fastnb.GaussianNB().fit(X, np.array(y[5:], object)).theta_)


@pytest.mark.filterwarnings("ignore:.*standard deviations")
@pytest.mark.parametrize(
    ("n_columns", "n_classes"), [(1, 2), (7, 3), (33, 5), (70, 16), (5, 17), (3, 128)]
)
def test_columns_score_as_rows_do(n_columns, n_classes, cpu_level, n_jobs):
    X, y = sample("GaussianNB", TALL + 45, n_columns, n_classes - 1)
    model = fastnb.GaussianNB(n_jobs=n_jobs).partial_fit(X, y, classes=range(n_classes))
    X[5::7, 0], X[100], X[200:300:3, -1], X[-1, 0] = np.nan, np.nan, 1e9, -1e200
    expected = model.predict_joint_log_proba(X)
    for columns in (np.asfortranarray(X), pl.DataFrame(X).rechunk().to_arrow()):
        found, is_whole = model.predict_joint_log_proba(columns), ~np.isnan(X).any(axis=1)
        assert_array_equal(found[is_whole], expected[is_whole])
        assert_allclose(found, expected, 1e-14)  # with gaps, Clang's two loops round apart
    X[-2, -1] = np.inf
    with pytest.raises(ValueError, match=f"infinity at row {len(X) - 2}, column {n_columns - 1}"):
        model.predict(np.asfortranarray(X))


@pytest.mark.parametrize("weight", [0.25, 1e7])
def test_a_tables_normal_columns_add_up(weight):
    cells, _, y = columns()
    cells = {name: cells[name] for name in ("x0", "x1", "x2")}
    cells["x0"][::9] = np.nan
    kinds, factors = dict.fromkeys(cells, "gaussian"), {"x0": 1, "x1": 3, "x2": weight}
    model = fastnb.MixedNB(columns=kinds, column_weights=factors, textbook=True).fit(cells, y)
    expected = prior = np.log(model.class_count_ / len(y))
    for name, factor in factors.items():
        own = fastnb.MixedNB(columns={name: "gaussian"}, textbook=True).fit({name: cells[name]}, y)
        expected = expected + factor * (own.predict_joint_log_proba(cells) - prior)
    assert_allclose(model.predict_joint_log_proba(cells), expected, 1e-12)
