"""Dask arrays and DataFrames."""

import uuid
from collections.abc import Iterable
from functools import partial
from typing import Any

import dask
import dask.array as da
import dask.dataframe
import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype

from fastnb.distributed import frames, shards
from fastnb.engine.inputs.labels import as_label_array
from fastnb.kernels.score import Output
from fastnb.mixed.reading.sample import SAMPLE_ROWS

TASK_CORES = 1  # a worker runs as many tasks as it has threads


def fit(blank: Any, data: Any, y: Any, label: Any, weight: Any) -> Any:
    if isinstance(data, da.Array):
        return _fit_array(blank, data, y, label, weight)
    data = data.to_frame() if data.ndim == 1 else data
    answers = frames.answer_columns(list(data.columns), y, label, weight)
    features = frames.features_to_learn(blank, list(data.columns), _strings(data), answers)
    blank = frames.settled(blank, features, partial(_sample, data))
    # One selection, so that a partition is read once, and without the columns that aren't used.
    parts = [(part,) for part in data[features + answers].to_delayed()]
    total = _total(partial(_learn_frame, features=features, answers=answers), blank, parts)
    return frames.name_column(total, features)


def _fit_array(blank: Any, data: Any, y: Any, label: Any, weight: Any) -> Any:
    if y is None or label is not None:
        raise ValueError("With an array, pass y, the labels, and not label.")
    data = _by_rows(blank, data)
    columns = (_blocks(data), _beside(y, data, "y"), _beside(weight, data, "sample_weight"))
    if blank._reads == "table" and data.dtype.kind not in "biuf":  # numbers have one kind
        blank = frames.settled(blank, list(range(data.shape[1])), partial(_sample_array, data))
    return _total(_learn, blank, zip(*columns, strict=True))


def _total(learn: Any, blank: Any, parts: Iterable[tuple[Any, ...]]) -> Any:
    shared = _shared(blank)
    models = [dask.delayed(learn)(shared, number, *part) for number, part in enumerate(parts)]
    while len(models) > 1:
        groups = (models[at : at + shards.FAN_IN] for at in range(0, len(models), shards.FAN_IN))
        models = [dask.delayed(shards.merged)(shared, group) for group in groups]
    return models[0].compute()


def predict(model: Any, data: Any, proba: bool) -> Any:
    shared = _shared(shards.on_cores(model, TASK_CORES))
    if not isinstance(data, da.Array):
        data = data.to_frame() if data.ndim == 1 else data
        data = data[frames.features_to_score(model, list(data.columns), _strings(data))]
        meta = _score_frame(dask.dataframe.utils.make_meta(data), model, proba, {"number": 0})
        return data.map_partitions(_score_frame, shared, proba, meta=meta, enforce_metadata=False)
    data = _by_rows(model, data)
    if model._reads != "text" and not np.isnan(data.shape[1]):
        frames.check_width(model, data.shape[1])
    return da.blockwise(
        _score_block,
        "rk" if proba else "r",
        *(data, "rf"[: data.ndim]),
        *(da.arange(data.numblocks[0], chunks=1), "r"),
        *(shared, None),
        new_axes={"k": len(model.classes_)} if proba else None,
        align_arrays=False,
        meta=_score(np.empty(0), 0, model, proba),
        proba=proba,
    )


def _shared(model: Any) -> Any:
    """One key in the graph, which a worker fetches once however many of its tasks need it."""
    return dask.delayed(model, name=f"fastnb-model-{uuid.uuid4().hex}", traverse=False)


def _strings(frame: Any) -> list[Any]:
    """By type alone. A categorical column counts if its categories do."""
    types = {name: getattr(t, "categories", t) for name, t in frame.dtypes.items()}
    return [name for name, t in types.items() if is_string_dtype(getattr(t, "dtype", t))]


def _sample(frame: Any, columns: list[Any], filled: Any) -> Any:
    """It reads as few partitions as will do."""
    rows, n_partitions = frame[columns], 1
    rows = rows if filled is None else rows.dropna(subset=[filled])
    while True:
        some = rows.partitions[:n_partitions].map_partitions(lambda part: part.iloc[:SAMPLE_ROWS])
        head = some.compute().iloc[:SAMPLE_ROWS]
        if len(head) == SAMPLE_ROWS or n_partitions >= rows.npartitions:
            return head
        n_partitions *= 8


def _sample_array(data: Any, columns: list[int], filled: Any) -> Any:
    found = np.empty((0, len(columns)), data.dtype)
    for block in data.blocks:
        rows = block.compute()[:, columns]
        found = np.vstack([found, rows if filled is None else rows[pd.notna(rows[:, filled])]])
        if len(found) >= SAMPLE_ROWS:
            break
    return found[:SAMPLE_ROWS]


def _by_rows(model: Any, data: Any) -> Any:
    n_axes = 1 if model._reads == "text" else 2
    if data.ndim != n_axes:
        raise ValueError(
            f"{type(model).__name__} reads a {n_axes}-D array, and this one has shape {data.shape}."
        )
    return data.rechunk({1: -1}) if data.npartitions > data.numblocks[0] else data


def _blocks(data: Any) -> list[Any]:
    """Not optimised apart, or a source that X and y share would be read once for each."""
    return list(np.ravel(data.to_delayed(optimize_graph=False)))


def _beside(values: Any, data: Any, role: str) -> list[Any]:
    """One for each of the data's partitions."""
    if values is None:
        return [None] * data.npartitions
    if hasattr(values, "to_dask_array"):
        values = values.to_dask_array()
    if not isinstance(values, da.Array):  # Dask can't choose chunks for objects, as strings may be
        values = da.from_array(as_label_array(values), chunks=-1)
    if not values.ndim:
        raise ValueError(f"With an array, {role} must be an array too, with one value a row.")
    if not np.isnan([data.shape[0], values.shape[0]]).any():
        if values.shape[0] != len(data):
            raise ValueError(f"{role} has shape {values.shape}, and X has {len(data)} rows.")
        values = values.rechunk({0: data.chunks[0]})
    if values.npartitions != data.npartitions:
        raise ValueError(f"{role} must be cut into the same {data.npartitions} partitions as X.")
    return _blocks(values)


def _as_input(model: Any, part: Any) -> Any:
    return part.iloc[:, 0] if model._reads == "text" else part


def _learn(blank: Any, number: int, X: Any, y: Any, weights: Any = None) -> Any:
    """The partition's model, which is unfitted if there are no rows."""
    model = shards.begun(blank, number, TASK_CORES)
    if len(y) or X.shape[0]:
        with shards.in_partition(number):
            model.partial_fit(X, y, sample_weight=weights)
    if model._sample:
        model._sample.only = None  # or it would hold the partition in memory until the merge
    return model


def _learn_frame(
    blank: Any, number: int, part: Any, features: list[Any], answers: list[Any]
) -> Any:
    return _learn(blank, number, _as_input(blank, part[features]), *(part[a] for a in answers))


def _score(X: Any, number: int, model: Any, proba: bool) -> Any:
    if proba and not X.shape[0]:
        return np.empty((0, len(model.classes_)))
    with shards.in_partition(number):
        if proba:
            return model.predict_proba(X)
        if model._is_multi_label:  # as lists, also if it learnt from a matrix
            return np.fromiter(model._answer(X, Output.LABELS) if X.shape[0] else (), object)
        return model.predict(X) if X.shape[0] else shards.possible_answers(model)[:0].copy()


def _score_block(block: Any, numbers: Any, model: Any, proba: bool) -> Any:
    """A 2-D block comes in a list of one, since Dask would copy it to join the list."""
    return _score(block[0] if isinstance(block, list) else block, numbers[0], model, proba)


def _score_frame(part: Any, model: Any, proba: bool, partition_info: Any = None) -> Any:
    answers = _score(_as_input(model, part), partition_info["number"], model, proba)
    if proba:
        return pd.DataFrame(answers, part.index, model.classes_, copy=False)
    if model._is_multi_label:
        return pd.Series(answers, part.index, object, "prediction")
    is_text = model.classes_.dtype.kind in "OU" and (
        not model.min_probability or isinstance(model.fallback, str | None)
    )
    return pd.Series(answers, part.index, "string" if is_text else None, "prediction")
