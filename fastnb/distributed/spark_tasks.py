"""What Spark's workers run."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import scipy
from pyspark import TaskContext, cloudpickle  # it also carries a subclass defined in a notebook

from fastnb.distributed import shards
from fastnb.kernels.score import Output

DENSE = 1  # MLlib's code for a dense vector; a sparse one's is 0


def as_labels(model: Any, labels: Any) -> Any:
    """As a column of one type: text, if the fallback is not of the classes' sort."""
    if labels.dtype.hasobject and model.min_probability and model.fallback is not None:
        labels = list(map(str, labels.tolist()))
    kind = pa.array(model.classes_[:1]).type if model.fallback is None else None  # all may be null
    array = pa.array(labels, kind)
    return array.cast("int64") if pa.types.is_unsigned_integer(array.type) else array


def label_type(model: Any) -> Any:
    if model.classes_.dtype.kind == "u" and (largest := int(model.classes_.max())) >= 2**63:
        raise ValueError(f"Spark has no integer type for the label {largest}. Make it a string.")
    if model._is_multi_label:
        return pa.list_(pa.array(model.classes_.tolist()).type)
    return as_labels(model, shards.possible_answers(model)).type


def _as_input(model: Any, columns: Sequence[Any], features: list[str]) -> Any:
    if model._reads == "text":
        return columns[0]
    if model._reads == "matrix" and pa.types.is_struct(columns[0].type):
        return _as_rows(columns[0])
    return pa.table(list(columns), features)


def _as_rows(vectors: Any) -> Any:
    """From MLlib's structs of type, size, indices and values. Dense rows are viewed in place."""
    if vectors.null_count:
        row = vectors.is_null().index(True).as_py()
        raise ValueError(f"The vector at row {row} is null.")
    kinds, sizes, indices, values = vectors.flatten()
    is_dense = kinds.to_numpy() == DENSE
    lengths = values.value_lengths().to_numpy()
    widths = np.where(is_dense, lengths, sizes.fill_null(0).to_numpy())
    if (widths != widths[0]).any():
        row = (widths != widths[0]).argmax()
        raise ValueError(f"The vector at row {row} has {widths[row]} values, not {widths[0]}.")
    data, shape = values.flatten().to_numpy(), (len(vectors), int(widths[0]))
    if is_dense.all():
        return data.reshape(shape)
    indptr, columns = np.append(0, lengths.cumsum()), indices.flatten().to_numpy()
    if is_dense.any():
        stored, columns = columns, np.arange(len(data)) - indptr[:-1].repeat(lengths)
        columns[~is_dense.repeat(lengths)] = stored
    return scipy.sparse.csr_array((data, columns, indptr.astype(columns.dtype)), shape)


def learn(blank: Any, features: list[str], batches: Iterator[Any]) -> Iterator[Any]:
    """One row: the partition's number and its model, which is unfitted if there are no rows."""
    task, first_row = TaskContext.get(), 0
    model = shards.begun(blank, number := task.partitionId(), task.cpus())
    for batch in filter(len, batches):
        with shards.in_partition(number, first_row):
            X = _as_input(model, batch.columns[: len(features)], features)
            y, *weights = batch.columns[len(features) :]
            model.partial_fit(X, y, sample_weight=next(iter(weights), None))
        first_row += len(batch)
    yield _as_row(number, model)


def _as_row(number: int, model: Any) -> Any:
    columns = [pa.array([number], "int32"), pa.array([cloudpickle.dumps(model)])]
    return pa.record_batch(columns, ["number", "model"])


def merged_in_order(blank: Any, rows: Iterable[tuple[int, bytes]]) -> Any:
    """By number and not by arrival, so that each run rounds alike."""
    return shards.merged(blank, (pickle.loads(model) for _, model in sorted(rows)))


def merge(blank: Any, number: int, rows: Iterable[tuple[int, bytes]]) -> list[tuple[int, bytes]]:
    return [(number, cloudpickle.dumps(merged_in_order(blank, rows)))]


def merge_batches(blank: Any, batches: Iterator[Any]) -> Iterator[Any]:
    models = (pickle.loads(cell.as_buffer()) for batch in batches for cell in batch["model"])
    yield _as_row(TaskContext.get().partitionId(), shards.merged(blank, models))


def from_pandas(columns: Any, schema: Any) -> tuple[Any, ...]:
    """A struct comes as a DataFrame."""
    arrays, columns = [], columns if isinstance(columns, tuple) else [columns]
    for column, kind in zip(columns, schema.types, strict=True):
        if pa.types.is_struct(kind):
            fields = [pa.array(column[field.name], field.type) for field in kind]
            is_null = fields[0].is_null()
            arrays.append(pa.StructArray.from_arrays(fields, list(column), mask=is_null))
        else:
            arrays.append(pa.array(column, kind))
    return tuple(arrays)


def to_pandas(answers: Any) -> Any:
    return pa.RecordBatch.from_struct_array(answers).to_pandas(integer_object_nulls=True)


def score(model: Any, features: list[str], proba: bool, batches: Iterator[Any]) -> Iterator[Any]:
    task, first_row = TaskContext.get(), 0
    shards.on_cores(model, task.cpus())
    for batch in batches:
        columns = batch if isinstance(batch, tuple) else [batch]
        with shards.in_partition(task.partitionId(), first_row):
            answers = _answers(model, _as_input(model, columns, features), proba)
        yield answers
        first_row += len(columns[0])


def _answers(model: Any, X: Any, proba: bool) -> Any:
    if model._is_multi_label:
        answers = {"prediction": pa.array(model._answer(X, Output.LABELS), label_type(model))}
    else:
        answers = {"prediction": as_labels(model, model.predict(X))}
    if proba:
        shares = model.predict_proba(X)
        rows = pa.FixedSizeListArray.from_arrays(shares.ravel(), len(model.classes_))
        answers["probability"] = rows.cast(pa.list_(pa.float64()))
    return pa.StructArray.from_arrays(list(answers.values()), list(answers))
