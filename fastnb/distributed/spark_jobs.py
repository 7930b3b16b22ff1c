"""Spark DataFrames, read as Arrow batches."""

import re
from collections.abc import Iterator
from functools import partial
from types import SimpleNamespace
from typing import Any

import pandas as pd
import pyarrow as pa
from py4j.protocol import Py4JJavaError  # type: ignore[import-untyped]
from pyspark.errors import PySparkException
from pyspark.ml.linalg import VectorUDT
from pyspark.sql import functions
from pyspark.sql.pandas.types import from_arrow_type, to_arrow_schema
from pyspark.sql.types import ArrayType, DoubleType, MapType, StringType, StructField, StructType

from fastnb.distributed import frames, shards, spark_tasks
from fastnb.mixed.reading.sample import SAMPLE_ROWS

MODELS = "number int, model binary"
TASK_ERROR = re.compile(r"^(Type|Value)Error: (In (?:merging )?partition.*)", re.MULTILINE)


def fit(blank: Any, data: Any, y: Any, label: Any, weight: Any) -> Any:
    answers = frames.answer_columns(data.columns, y, label, weight)
    features = _vector_column(blank, data, [c for c in data.columns if c not in answers])
    strings = _of_type(data, StringType)
    features = features or frames.features_to_learn(blank, data.columns, strings, answers)
    columns = _columns(data, features + answers, label if blank._is_multi_label else None)
    blank = frames.settled(blank, features, partial(_sample, data))
    # mapInArrow reads a dot in a name as a path, so the columns travel under their positions.
    rows = data.select(*columns).toDF(*map(str, range(len(columns))))
    models = rows.mapInArrow(partial(spark_tasks.learn, blank, features), MODELS)
    try:
        last = _merged(blank, models)
    except (PySparkException, Py4JJavaError) as error:
        if found := TASK_ERROR.search(str(error)):
            raise (TypeError if found[1] == "Type" else ValueError)(found[2]) from error
        raise
    return frames.name_column(spark_tasks.merged_in_order(blank, last), features)


def _is_remote(data: Any) -> bool:
    """Spark Connect has no RDDs or broadcasts."""
    return type(data).__module__.startswith("pyspark.sql.connect")


def _merged(blank: Any, models: Any) -> list[Any]:
    """Down to FAN_IN models: in a tree, or remotely in one step."""
    if _is_remote(models):
        groups = models.repartition(shards.FAN_IN, "number").sortWithinPartitions("number")
        return groups.mapInArrow(partial(spark_tasks.merge_batches, blank), MODELS).collect()
    # Asking for an RDD runs any shuffle upstream, so the rest of the job must use this same one.
    models = models.rdd
    while models.getNumPartitions() > shards.FAN_IN:
        n_groups = -(-models.getNumPartitions() // shards.FAN_IN)
        groups = models.partitionBy(n_groups, lambda number: number // shards.FAN_IN)
        models = groups.mapPartitionsWithIndex(partial(spark_tasks.merge, blank))
    return models.collect()


def predict(model: Any, data: Any, proba: bool) -> Any:
    added = ["prediction", "probability"][: 1 + proba]
    for name in set(added) & {column.lower() for column in data.columns}:
        raise ValueError(f"The data has a {name!r} column already. Rename it or drop it.")
    is_named = model._fitted_state().statistics.header.names is not None
    features = None if is_named else _vector_column(model, data, data.columns)
    features = features or frames.features_to_score(model, data.columns, _of_type(data, StringType))
    columns = _columns(data, features)
    label_type = from_arrow_type(spark_tasks.label_type(model))
    fields = [StructField("prediction", label_type)]
    fields += [StructField("probability", ArrayType(DoubleType()))] * proba
    if _is_remote(data):
        shared = SimpleNamespace(value=model)
    else:
        shared = data.sparkSession.sparkContext.broadcast(model)

    def score(batches: Iterator[tuple[pa.Array, ...]]) -> Iterator[pa.Array]:
        return spark_tasks.score(shared.value, features, proba, batches)

    def score_in_pandas(batches: Iterator[tuple[pd.Series, ...]]) -> Iterator[pd.DataFrame]:
        arrays = (spark_tasks.from_pandas(columns, schema) for columns in batches)
        return map(spark_tasks.to_pandas, score(arrays))

    if hasattr(functions, "arrow_udf"):
        answers = functions.arrow_udf(score, StructType(fields))(*columns)
    else:  # before PySpark 4.1
        schema = to_arrow_schema(data.select(*columns).schema)
        answers = functions.pandas_udf(score_in_pandas, StructType(fields))(*columns)
    return data.withColumns({name: answers[name] for name in added})


def _of_type(data: Any, kind: Any) -> list[str]:
    return [field.name for field in data.schema if isinstance(field.dataType, kind)]


def _vector_column(model: Any, data: Any, among: list[str]) -> list[str] | None:
    """As in MLlib, a vector column is read alone."""
    vectors = [name for name in _of_type(data, VectorUDT) if name in among]
    if not vectors or model._reads == "text":
        return None
    if model._reads == "table":
        raise ValueError(f"MixedNB reads plain columns, and {vectors[0]!r} holds vectors.")
    if len(vectors) > 1 and "features" not in vectors:
        raise ValueError(f"Of the vector columns {vectors}, select one, or name it 'features'.")
    return ["features"] if "features" in vectors else vectors


def _columns(data: Any, names: list[str], of_lists: str | None = None) -> list[Any]:
    vectors, columns = _of_type(data, VectorUDT), []
    for name in names:
        kind = data.schema[name].dataType
        if name != of_lists and isinstance(kind, ArrayType | MapType | StructType):
            raise ValueError(
                f"Column {name!r} holds {kind.simpleString()}, and fastnb reads single values or "
                "MLlib's vectors. pyspark.ml.functions.array_to_vector makes those from arrays."
            )
        column = functions.col("`" + name.replace("`", "``") + "`")
        columns.append(plain_vectors(column).alias(name) if name in vectors else column)
    return columns


def plain_vectors(column: Any) -> Any:
    """Fills a dense vector's null indices: Spark converts a run of null lists in quadratic time."""
    fields = functions.unwrap_udt(column)
    no_indices = functions.array().cast("array<int>")
    return fields.withField("indices", functions.coalesce(fields["indices"], no_indices))


def _sample(data: Any, names: list[str], filled: str | None) -> Any:
    columns = _columns(data, names)
    rows = data if filled is None else data.where(columns[names.index(filled)].isNotNull())
    rows = rows.select(*columns).limit(SAMPLE_ROWS)
    if hasattr(rows, "toArrow"):
        return rows.toArrow()
    return pa.Table.from_pylist([r.asDict() for r in rows.collect()], to_arrow_schema(rows.schema))
