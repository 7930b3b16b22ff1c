import os
from itertools import cycle, pairwise

import cloudpickle
import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from cluster_cases import MANY, MATRIX_MODELS, NUMBERS, DaskFrames, assert_same_model, on_dask, rows
from scipy import sparse

import fastnb
from fastnb import GaussianNB, MixedNB, MultinomialNB, TextNB
from fastnb.distributed import fit, predict

pytestmark = [on_dask, pytest.mark.usefixtures("client")]

TABLE = rows()
X, Y, WEIGHTS = TABLE[NUMBERS].to_numpy(), TABLE["label"].to_numpy(str), TABLE["weight"].to_numpy()
CHUNKS = tuple(np.diff(MANY).tolist())


@pytest.mark.parametrize(
    ("kind", "form"),
    [
        *zip(MATRIX_MODELS, cycle([np.asarray, sparse.csr_array])),
        (MultinomialNB, sparse.csr_matrix),
    ],
)
def test_arrays(kind, form):
    data = da.from_array(X, (CHUNKS, 3)).map_blocks(form)
    found, expected = fit(kind(), data, da.from_array(Y, 50), sample_weight=WEIGHTS), kind()
    assert_same_model(found, expected.fit(X, Y, WEIGHTS), X)
    labels, probabilities = predict(found, data), predict(found, data, proba=True)
    assert (labels.chunks, probabilities.chunks) == ((CHUNKS,), (CHUNKS, (3,)))
    np.testing.assert_array_equal(labels.compute(), expected.predict(X))
    np.testing.assert_allclose(probabilities.compute(), expected.predict_proba(X))


@pytest.mark.parametrize(
    ("kind", "values"),
    [(TextNB, TABLE["body"]), (MixedNB, TABLE[["a", "colour", "note"]]), (MixedNB, X)],
)
def test_arrays_for_text_and_tables(kind, values):
    values = np.asarray(values)
    data = da.from_array(values, (CHUNKS, *values.shape[1:]))
    found, expected = fit(kind(), data, Y), kind().fit(values, Y)
    assert_same_model(found, expected, values)
    np.testing.assert_array_equal(predict(found, data).compute(), expected.predict(values))


@pytest.mark.parametrize(
    "rule", [{}, {"min_probability": 0.9}, {"min_probability": 0.9, "fallback": -1}]
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_wide_labels_are_exact(rule):
    table = pd.DataFrame({"x": [0.0, 1, 8, 9], "y": np.array([1, 2**63 + 1], "u8").repeat(2)})
    data = dd.from_pandas(table, npartitions=2)
    model = fit(GaussianNB(**rule), data, label="y")
    assert predict(model, data).compute().tolist() == table["y"].tolist()
    assert predict(model, data[["x"]].to_dask_array()).compute().tolist() == table["y"].tolist()


def test_chunks_of_unknown_size():
    frame = DaskFrames().cut(TABLE)
    data = frame[NUMBERS].to_dask_array()
    found = fit(GaussianNB(), data, frame["label"].to_dask_array())
    assert_same_model(found, GaussianNB().fit(X, Y), X)
    np.testing.assert_array_equal(predict(found, data).compute(), found.predict(X))
    with pytest.raises(ValueError, match="y must be cut into the same 4 partitions"):
        fit(GaussianNB(), data, Y)


def test_arrays_that_do_not_fit_are_refused():
    data = da.from_array(X, 50)
    with pytest.raises(ValueError, match=r"y has shape \(119,\), and X has 120 rows"):
        fit(GaussianNB(), data, Y[1:])
    for arguments in ({}, {"label": "label"}):
        with pytest.raises(ValueError, match="pass y"):
            fit(GaussianNB(), data, **arguments)
    with pytest.raises(ValueError, match=r"2-D array, and this one has shape \(120,\)"):
        fit(GaussianNB(), data[:, 0], Y)
    with pytest.raises(ValueError, match="X has 3 features, but GaussianNB is expecting 4"):
        predict(GaussianNB().fit(X, Y), data[:, 1:])


def test_predict_keeps_the_index():
    table = TABLE.set_index(pd.date_range("2020-01-01", periods=len(TABLE), name="day"))
    data, model = dd.from_pandas(table, npartitions=5), TextNB().fit(table["body"], Y)
    labels, probabilities = predict(model, data["body"]), predict(model, data[["body"]], True)
    assert labels.divisions == probabilities.divisions == data.divisions
    expected = pd.DataFrame(model.predict_proba(table["body"]), table.index, model.classes_)
    pd.testing.assert_frame_equal(probabilities.compute(), expected, check_column_type=False)
    joined = data.assign(prediction=labels).compute()
    assert joined["prediction"].tolist() == model.predict(table["body"]).tolist()


@pytest.mark.parametrize("as_frame", [False, True])
def test_the_graph_holds_the_model_once(as_frame):
    wide = np.random.default_rng(0).random((40, 100))
    model = GaussianNB().fit(wide, np.arange(40))
    data = da.from_array(wide, (2, -1))
    scored = predict(model, dd.from_dask_array(data) if as_frame else data)
    # Task by task, as they travel: in one pickle, repeats would be folded.
    tasks = dict(dask.optimize(scored)[0].__dask_graph__()).values()
    size = model.theta_.nbytes
    assert sum(len(cloudpickle.dumps(task)) >= size for task in tasks) == 1


def test_a_source_of_both_rows_and_labels_is_read_once(tmp_path):
    def read(block):
        with open(tmp_path / "reads", "a") as log:
            log.write(".")
        return block

    whole = da.from_array(X, (40, -1)).map_blocks(read, meta=X[:0])
    found = fit(GaussianNB(), whole[:, 1:], whole[:, 0])
    assert_same_model(found, GaussianNB().fit(X[:, 1:], X[:, 0]), X[:, 1:])
    assert (tmp_path / "reads").read_text() == "..."


def test_only_the_columns_in_use_are_read():
    def read(part, columns=None):
        assert sorted(columns) == ["body", "label"]
        return part[columns]

    table = TABLE[["a", "body", "label"]]
    data = dd.from_map(read, [table[:50], table[50:]], meta=table[:0])
    found = fit(TextNB(), data, label="label")
    assert_same_model(found, TextNB().fit(table["body"], Y), table["body"])


def test_every_task_may_run_twice():
    def twice(graph, keys, **_):
        graph = dask._task_spec.convert_legacy_graph(dict(graph.__dask_graph__()))
        done = {}
        for key in dask.core.toposort(graph):
            graph[key](done)
            done[key] = graph[key](done)
        return dask.local.nested_get(keys, done)

    with dask.config.set(scheduler=twice):
        found = fit(MultinomialNB(), da.from_array(X, (CHUNKS, -1)), Y)
    assert_same_model(found, MultinomialNB().fit(X, Y), X)


def test_a_worker_ends_during_a_fit(client, tmp_path):
    def read(start, stop):
        """The first worker to reach its third partition exits, with the models of two."""
        with open(tmp_path / f"{os.getpid()}.reads", "a") as log:
            log.write(".")
            is_third = log.tell() == 3
        if is_third:
            try:
                (tmp_path / "ended").symlink_to(str(os.getpid()))
            except FileExistsError:
                return X[start:stop]
            os._exit(1)
        return X[start:stop]

    workers = set(client.run(os.getpid).values())
    parts = [dask.delayed(read)(*ends) for ends in pairwise(range(0, 121, 6))]
    data = da.concatenate([da.from_delayed(part, (6, 4), meta=X[:0]) for part in parts])
    found = fit(GaussianNB(), data, Y, sample_weight=WEIGHTS)
    assert_same_model(found, GaussianNB().fit(X, Y, WEIGHTS), X)
    assert sum(log.stat().st_size for log in tmp_path.glob("*.reads")) > len(parts)
    ended = workers - set(client.run(os.getpid).values())
    assert ended == {int(os.readlink(tmp_path / "ended"))}


@pytest.mark.parametrize(
    "form", [np.array, lambda y: np.array(y, object), list, pd.Series, pa.array]
)
def test_local_labels_of_any_form_go_with_an_array(form):
    X, y = np.arange(12.0).reshape(6, 2), list("aabbcc")
    model = fastnb.distributed.fit(fastnb.GaussianNB(), da.from_array(X, (4, 2)), form(y))
    assert model.predict(X).tolist() == y
