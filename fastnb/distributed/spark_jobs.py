"""Spark DataFrames, read as Arrow batches."""

import pickle
import re
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark.errors import PythonException
from pyspark.ml.linalg import VectorUDT
from pyspark.sql import functions, types
from pyspark.sql.pandas.types import from_arrow_type

from fastnb.distributed import frames, shards, spark_tasks
from fastnb.mixed.kinds import SAMPLE_ROWS
from fastnb.models.mixed import MixedNB
from fastnb.models.text import TextNB

MODELS = "number int, model binary"


def fit(blank: Any, data: Any, y: Any, label: Any, weight: Any) -> Any:
    if y is not None or label is None:
        raise ValueError("With a Spark DataFrame, pass label, the name of a column, and not y.")
    features = frames.features_to_learn(blank, data.columns, _strings(data), label, weight)
    features = _vector_column(blank, data, features) or features
    blank = frames.settled(blank, features, partial(_sample, data))
    rows = data.select(*_columns(data, [*features, label, *([] if weight is None else [weight])]))
    models = rows.mapInArrow(partial(spark_tasks.learn, blank, features), MODELS)
    n_models = rows.rdd.getNumPartitions()
    while n_models > shards.FAN_IN:
        n_models = -(-n_models // shards.FAN_IN)
        groups = models.repartition(n_models, "number").sortWithinPartitions("number")
        models = groups.mapInArrow(partial(spark_tasks.merge, blank), MODELS)
    try:
        last = sorted(models.collect())
    except PythonException as error:
        if own := re.search(r"^ValueError: (In partition .*)", str(error), re.MULTILINE):
            raise ValueError(own[1]) from error
        raise
    total = shards.merged(blank, (pickle.loads(model) for _, model in last))
    return frames.name_column(total, features)


def predict(model: Any, data: Any, proba: bool) -> Any:
    added = ["prediction", "probability"][: 1 + proba]
    for name in set(added) & {column.lower() for column in data.columns}:
        raise ValueError(f"The data has a {name!r} column already. Rename it or drop it.")
    is_named = model._state.statistics.column_names is not None
    features = None if is_named else _vector_column(model, data, data.columns)
    features = features or frames.features_to_score(model, data.columns, _strings(data))
    shared = data.sparkSession.sparkContext.broadcast(model)
    label_type = from_arrow_type(spark_tasks.as_labels(model.classes_).type)
    fields = [types.StructField("prediction", label_type)]
    fields += [types.StructField("probability", types.ArrayType(types.DoubleType()))] * proba

    def score(*columns: pa.Array) -> pa.Array:
        return spark_tasks.score(shared.value, pa.table(list(columns), features), proba)

    answers = functions.arrow_udf(score, types.StructType(fields))(*_columns(data, features))
    return data.withColumns({name: answers[name] for name in added})


def _strings(data: Any) -> list[str]:
    return [field.name for field in data.schema if isinstance(field.dataType, types.StringType)]


def _vectors(data: Any) -> list[str]:
    return [field.name for field in data.schema if isinstance(field.dataType, VectorUDT)]


def _vector_column(model: Any, data: Any, among: list[str]) -> list[str] | None:
    """As in MLlib, a vector column is read alone."""
    vectors = [name for name in _vectors(data) if name in among]
    if not vectors or isinstance(model, TextNB):
        return None
    if isinstance(model, MixedNB):
        raise ValueError(f"MixedNB reads plain columns, and {vectors[0]!r} holds vectors.")
    if len(vectors) > 1 and "features" not in vectors:
        raise ValueError(f"Of the vector columns {vectors}, select one, or name it 'features'.")
    return ["features"] if "features" in vectors else vectors


def _columns(data: Any, names: list[str]) -> list[Any]:
    vectors, columns = _vectors(data), []
    for name in names:
        column = functions.col("`" + name.replace("`", "``") + "`")
        columns.append(functions.unwrap_udt(column).alias(name) if name in vectors else column)
    return columns


def _sample(data: Any, names: list[str], only_whole: bool) -> Any:
    columns = _columns(data, names)
    rows = data.where(columns[0].isNotNull()) if only_whole else data
    return rows.select(*columns).limit(SAMPLE_ROWS).toArrow()
