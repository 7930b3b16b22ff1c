"""What Spark's workers run."""

import pickle
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from pyspark import TaskContext

from fastnb.distributed import shards
from fastnb.distributed.vectors import as_rows
from fastnb.models.mixed import MixedNB
from fastnb.models.text import TextNB

LEARNT_BYTES = 1 << 24  # Spark's batches are gathered up to this, since a call has a fixed cost


def as_labels(labels: Any) -> Any:
    array = pa.array(labels)
    return array.cast("int64") if pa.types.is_unsigned_integer(array.type) else array


def _task() -> Any:
    return TaskContext.get()


def _as_input(model: Any, table: Any) -> Any:
    if isinstance(model, TextNB):
        return table.column(0)
    if pa.types.is_struct(table.schema.types[0]) and not isinstance(model, MixedNB):
        column = table.column(0)
        return as_rows(column.chunk(0) if column.num_chunks == 1 else column.combine_chunks())
    return table


def _gathered(batches: Iterator[Any], most_bytes: int) -> Iterator[Any]:
    waiting: list[Any] = []
    for batch in filter(len, batches):
        waiting.append(batch)
        if sum(one.get_total_buffer_size() for one in waiting) >= most_bytes:
            yield pa.Table.from_batches(waiting)
            waiting = []
    if waiting:
        yield pa.Table.from_batches(waiting)


def _as_row(model: Any) -> Any:
    number = pa.array([_task().partitionId()], pa.int32())
    return pa.record_batch([number, pa.array([pickle.dumps(model)])], ["number", "model"])


def learn(blank: Any, features: list[str], batches: Iterator[Any]) -> Iterator[Any]:
    def examples(table: Any) -> tuple[Any, Any, Any]:
        y, *weights = (column.to_numpy() for column in table.columns[len(features) :])
        return _as_input(blank, table.select(range(len(features)))), y, next(iter(weights), None)

    most_bytes = LEARNT_BYTES if isinstance(blank, MixedNB | TextNB) else 0
    with shards.in_partition(_task().partitionId()):
        model = shards.learnt(blank, map(examples, _gathered(batches, most_bytes)), _task().cpus())
    yield _as_row(model)


def merge(blank: Any, batches: Iterator[Any]) -> Iterator[Any]:
    models = (pickle.loads(cell.as_buffer()) for batch in batches for cell in batch["model"])
    yield _as_row(shards.merged(blank, models))


def score(model: Any, table: Any, proba: bool) -> Any:
    if model.n_jobs != _task().cpus():  # setting it drops the weights
        model.n_jobs = _task().cpus()
    with shards.in_partition(_task().partitionId()):
        X = _as_input(model, table)
        if not proba:
            return pa.StructArray.from_arrays([as_labels(model.predict(X))], ["prediction"])
        probabilities = model.predict_proba(X)
    labels = as_labels(model.classes_).take(probabilities.argmax(axis=1))
    rows = pa.FixedSizeListArray.from_arrays(probabilities.ravel(), len(model.classes_))
    columns = [labels, rows.cast(pa.list_(pa.float64()))]
    return pa.StructArray.from_arrays(columns, ["prediction", "probability"])
