"""Trains and scores on Dask and Spark: each partition is counted apart, and the counts merge."""

import copy
from typing import Any, TypeVar

import numpy as np

from fastnb.engine.runtime.warn import warn, warning_once
from fastnb.extras import require
from fastnb.models.protocol import Model, require_model

__all__ = ["fit", "predict"]

_Model = TypeVar("_Model", bound=Model)


def fit(
    model: _Model, data: Any, y: Any = None, label: Any = None, sample_weight: Any = None
) -> _Model:
    """A new local model with the parameters of `model`, fitted on a cluster's data.

    For a Dask array, `y` and `sample_weight` are arrays. For a Dask or Spark DataFrame, `label` and
    `sample_weight` name columns, and the other columns are the features.

    Parameters
    ----------
    model : a fastnb model
    data : Dask array or Dask or Spark DataFrame, of shape (n_rows, n_features)
    y : array of shape (n_rows,), optional
    label : str, optional
    sample_weight : array of shape (n_rows,) or str, optional

    Returns
    -------
    a fitted model of the same class

    Examples
    --------
    >>> import dask.array as da
    >>> fit(fastnb.MultinomialNB(), da.eye(2), da.arange(2)).classes_.tolist()
    [0, 1]
    """
    engine = _engine(model, data)
    # Only the data can tell its width, so a parameter for each feature is taken at its word.
    per_feature = (getattr(model._inner, name, None) for name in ("alpha", "min_categories"))
    model._settings(max(np.asarray(value, object).size for value in per_feature) or 1)
    if model._overridden("fit", "partial_fit") == ["fit"]:
        warn(
            f"A cluster learns with partial_fit, so {type(model).__name__}'s own fit is not "
            "called. Give it a partial_fit that does the same."
        )

    def count(blank: Any) -> Any:
        return engine.fit(blank, data, y, label, sample_weight)

    with warning_once():
        total = model._begin_fit().merge(count(model._clone()))
        if not hasattr(total, "classes_"):
            raise ValueError("The data has no rows.")
        return total._end_fit(count)


def predict(model: Model, data: Any, proba: bool = False) -> Any:
    """Each row's label, or with `proba` its probabilities, lazily and in the same engine.

    Dask gives an array, or a Series or DataFrame with the same index. Spark gives `data` with a
    `prediction` column, and with `proba` also a `probability` column in the order of `classes_`.

    Parameters
    ----------
    model : a fitted model
    data : Dask array or Dask or Spark DataFrame, of shape (n_rows, n_features)
    proba : bool, default False

    Returns
    -------
    a collection of the same engine, of n_rows

    Examples
    --------
    >>> import dask.array as da
    >>> predict(fastnb.MultinomialNB().fit(np.eye(2), [0, 1]), da.eye(2)).compute().tolist()
    [0, 1]
    """
    engine = _engine(model, data)
    model._scorer()  # an unfitted model is refused here, not on a worker
    return engine.predict(copy.deepcopy(model), data, proba)


def _engine(model: Any, data: Any) -> Any:
    require_model(model)
    package = type(data).__module__.partition(".")[0]
    if package == "dask" and hasattr(data, "shape"):
        return require("fastnb.distributed.dask_jobs", "dask", "Working on Dask")
    if package == "pyspark" and hasattr(data, "mapInArrow"):
        return require("fastnb.distributed.spark_jobs", "spark", "Working on Spark")
    raise TypeError(
        "data must be a Dask array or DataFrame (the 'dask' extra) or a Spark DataFrame (the "
        f"'spark' extra), not a {type(data).__name__}. For local data, call the model itself."
    )
