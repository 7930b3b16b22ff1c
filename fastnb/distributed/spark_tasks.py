"""What Spark's workers run."""

import pickle
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyspark import TaskContext, cloudpickle  # it also carries a subclass defined in a notebook

from fastnb.distributed import shards
from fastnb.distributed.vectors import as_rows
from fastnb.kernels.score import Output

LEARNT_BYTES = 1 << 24  # Spark's batches are gathered up to this, since a call has a fixed cost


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


def _task() -> Any:
    return TaskContext.get()


def _as_input(model: Any, table: Any) -> Any:
    if model._reads == "text":
        return table.column(0)
    if pa.types.is_struct(table.schema.types[0]) and model._reads == "matrix":
        column = table.column(0)
        return as_rows(column.chunk(0) if column.num_chunks == 1 else column.combine_chunks())
    return table


def _gathered(batches: Iterator[Any], most_bytes: int) -> Iterator[Any]:
    waiting, n_bytes = [], 0
    for batch in filter(len, batches):
        waiting.append(batch)
        n_bytes += batch.get_total_buffer_size()
        if n_bytes >= most_bytes:
            yield pa.Table.from_batches(waiting)
            waiting, n_bytes = [], 0
    if waiting:
        yield pa.Table.from_batches(waiting)


def learn(blank: Any, features: list[str], batches: Iterator[Any]) -> Iterator[Any]:
    """One row: the partition's number and its model, which is unfitted if there are no rows."""
    model, number, first_row = blank._clone(n_jobs=_task().cpus()), _task().partitionId(), 0
    for table in _gathered(batches, 0 if model._reads == "matrix" else LEARNT_BYTES):
        with shards.in_partition(number, first_row):
            X = _as_input(model, pa.table(table.columns[: len(features)], features))
            y, *weights = table.columns[len(features) :]
            model.partial_fit(X, y, sample_weight=next(iter(weights), None))
        first_row += len(table)
    yield _as_row(number, model)


def _as_row(number: int, model: Any) -> Any:
    columns = [pa.array([number], "int32"), pa.array([cloudpickle.dumps(model)])]
    return pa.record_batch(columns, ["number", "model"])


def group_of(number: int) -> int:
    return number // shards.FAN_IN


def merged_in_order(blank: Any, rows: Iterable[tuple[int, bytes]]) -> Any:
    """By number and not by arrival, so that each run rounds alike."""
    return shards.merged(blank, (pickle.loads(model) for _, model in sorted(rows)))


def merge(blank: Any, number: int, rows: Iterable[tuple[int, bytes]]) -> list[tuple[int, bytes]]:
    return [(number, cloudpickle.dumps(merged_in_order(blank, rows)))]


def merge_batches(blank: Any, batches: Iterator[Any]) -> Iterator[Any]:
    models = (pickle.loads(cell.as_buffer()) for batch in batches for cell in batch["model"])
    yield _as_row(_task().partitionId(), shards.merged(blank, models))


def from_pandas(columns: Any, schema: Any) -> tuple[Any, ...]:
    """A struct comes as a DataFrame."""
    arrays, columns = [], columns if isinstance(columns, tuple) else [columns]
    for column, kind in zip(columns, schema.types, strict=True):
        if pa.types.is_struct(kind):
            fields = [pa.array(column[field.name], field.type) for field in kind]
            arrays.append(
                pa.StructArray.from_arrays(fields, list(column), mask=fields[0].is_null())
            )
        else:
            arrays.append(pa.array(column, kind))
    return tuple(arrays)


def to_pandas(answers: Any) -> Any:
    return pa.RecordBatch.from_struct_array(answers).to_pandas(integer_object_nulls=True)


def score(model: Any, features: list[str], proba: bool, batches: Iterator[Any]) -> Iterator[Any]:
    shards.on_cores(model, _task().cpus())
    first_row = 0
    for columns in batches:
        table = pa.table(list(columns) if isinstance(columns, tuple) else [columns], features)
        with shards.in_partition(_task().partitionId(), first_row):
            answers = _answers(model, _as_input(model, table), proba)
        yield answers
        first_row += len(table)


def _answers(model: Any, X: Any, proba: bool) -> Any:
    probabilities = model.predict_proba(X) if proba else None
    if model._is_multi_label:
        labels = pa.array(model._answer(X, Output.LABELS), label_type(model))
    elif probabilities is None:
        labels = as_labels(model, model.predict(X))
    else:
        chosen = model._scorer().weights.decision.positions(probabilities)
        labels = as_labels(model, shards.possible_answers(model)[chosen])
    if probabilities is None:
        return pa.StructArray.from_arrays([labels], ["prediction"])
    rows = pa.FixedSizeListArray.from_arrays(probabilities.ravel(), len(model.classes_))
    columns = [labels, rows.cast(pa.list_(pa.float64()))]
    return pa.StructArray.from_arrays(columns, ["prediction", "probability"])
