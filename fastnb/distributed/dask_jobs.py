"""Dask arrays and DataFrames."""

import uuid
from functools import partial
from typing import Any

import dask
import dask.array as da
import numpy as np

from fastnb.distributed import frames, shards
from fastnb.mixed.kinds import SAMPLE_ROWS
from fastnb.models.mixed import MixedNB
from fastnb.models.text import TextNB

TASK_CORES = 1  # a worker runs as many tasks as it has threads


def fit(blank: Any, data: Any, y: Any, label: Any, weight: Any) -> Any:
    if (y is None) == (label is None) or (label is not None and not hasattr(data, "columns")):
        raise ValueError("Pass y with an array, or label, the name of a column, with a DataFrame.")
    features: list[Any] = [None]
    learn: Any
    parts: list[tuple[Any, ...]]
    if label is not None:
        features = frames.features_to_learn(
            blank, list(data.columns), _strings(data), label, weight
        )
        blank = frames.settled(blank, features, partial(_sample, data))
        # Delayed as a whole, so that a partition is read once.
        parts = [(part,) for part in data.to_delayed()]
        learn = partial(_learn_frame, features=features, label=label, weight=weight)
    else:
        data = _by_rows(data)
        if isinstance(blank, MixedNB):
            blank = _settled_by_head(blank, data)
        columns = (_blocks(data), _beside(y, data, "y"), _beside(weight, data, "sample_weight"))
        parts, learn = list(zip(*columns, strict=True)), _learn
    shared = _shared(blank)
    models = [dask.delayed(learn)(shared, number, *part) for number, part in enumerate(parts)]
    while len(models) > 1:
        groups = (models[at : at + shards.FAN_IN] for at in range(0, len(models), shards.FAN_IN))
        models = [dask.delayed(shards.merged)(shared, group) for group in groups]
    return frames.name_column(models[0].compute(), features)


def predict(model: Any, data: Any, proba: bool) -> Any:
    shared, classes = _shared(model.set_params(n_jobs=TASK_CORES)), model.classes_
    if not isinstance(data, da.Array):
        if hasattr(data, "columns"):
            features = frames.features_to_score(model, list(data.columns), _strings(data))
            data = data[features[0] if isinstance(model, TextNB) else features]
        meta = _score_frame(data._meta, model, proba)
        return data.map_partitions(_score_frame, shared, proba, meta=meta, enforce_metadata=False)
    data = _by_rows(data)
    meta = _score(np.empty(0), model, proba)
    return da.blockwise(
        _score,
        "rk" if proba else "r",
        data,
        "rf"[: data.ndim],
        shared,
        None,
        new_axes={"k": len(classes)} if proba else None,
        concatenate=True,
        meta=meta,
        proba=proba,
    )


def _shared(model: Any) -> Any:
    """One key in the graph, which a worker fetches once however many of its tasks need it."""
    return dask.delayed(model, name=f"fastnb-model-{uuid.uuid4().hex}", traverse=False)


def _strings(frame: Any) -> list[Any]:
    return [name for name, dtype in frame.dtypes.items() if dtype.kind in "OUT"]


def _sample(frame: Any, columns: list[Any], only_whole: bool) -> Any:
    """It reads as few partitions as will do."""
    rows, n_partitions = frame[columns].dropna() if only_whole else frame[columns], 1
    while True:
        some = rows.partitions[:n_partitions].map_partitions(lambda part: part.iloc[:SAMPLE_ROWS])
        head = some.compute().iloc[:SAMPLE_ROWS]
        if len(head) == SAMPLE_ROWS or n_partitions >= rows.npartitions:
            return head
        n_partitions *= 8


def _settled_by_head(blank: Any, data: Any) -> Any:
    if not isinstance(data, da.Array):
        return frames.settled(blank, list(data.columns), partial(_sample, data))
    if data.dtype.kind in "biuf":  # every partition will find the same kinds
        return blank
    return blank._settled(blank._rows(data.compute_chunk_sizes()[:SAMPLE_ROWS].compute()))


def _by_rows(data: Any) -> Any:
    is_cut = isinstance(data, da.Array) and data.ndim == 2 and data.numblocks[1] > 1
    return data.rechunk({1: -1}) if is_cut else data


def _blocks(data: Any) -> list[Any]:
    blocks = data.to_delayed()
    return blocks.ravel().tolist() if isinstance(data, da.Array) else blocks


def _beside(values: Any, data: Any, role: str) -> list[Any]:
    """One for each of the data's partitions."""
    if values is None:
        return [None] * data.npartitions
    if isinstance(data, da.Array) and not np.isnan(data.shape[0]):
        if not dask.is_dask_collection(values):
            values = da.from_array(np.asarray(values), chunks=-1)
        if isinstance(values, da.Array) and not np.isnan(values.shape[:1]).any():
            if values.shape[:1] != data.shape[:1]:
                raise ValueError(f"{role} has shape {values.shape}, and X has {len(data)} rows.")
            values = values.rechunk({0: data.chunks[0]})
    if getattr(values, "npartitions", None) != data.npartitions:
        raise ValueError(f"{role} must be cut into the same {data.npartitions} partitions as X.")
    return _blocks(values)


def _learn(blank: Any, number: int, X: Any, y: Any, weights: Any) -> Any:
    with shards.in_partition(number):
        return shards.learnt(blank, [(X, y, weights)], TASK_CORES)


def _learn_frame(
    blank: Any, number: int, part: Any, features: list[Any], label: Any, weight: Any
) -> Any:
    X = part[features[0] if isinstance(blank, TextNB) else features]
    return _learn(blank, number, X, part[label], None if weight is None else part[weight])


def _score(X: Any, model: Any, proba: bool) -> Any:
    if not X.shape[0]:
        return np.empty((0, len(model.classes_))) if proba else model.classes_[:0].copy()
    return model.predict_proba(X) if proba else model.predict(X)


def _score_frame(part: Any, model: Any, proba: bool) -> Any:
    import pandas as pd

    answers = _score(part, model, proba)
    if proba:
        return pd.DataFrame(answers, part.index, model.classes_, copy=False)
    is_text = answers.dtype.kind in "OU"
    return pd.Series(answers, part.index, "string" if is_text else None, "prediction")
