"""Scores without fastnb: in SQL, ONNX or scikit-learn. An export is exact, or it is refused."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from fastnb.extras import require

__all__ = ["to_onnx", "to_sklearn", "to_sql"]


def to_sql(
    model: Any,
    table: Any,
    dialect: str = "duckdb",
    proba: bool = False,
    keep: Sequence[str] = (),
    ignore: Sequence[str | int] = (),
) -> str:
    """One SELECT from `table`: the columns `keep`, "prediction", and any "probability_<label>".

    `table` is a name, which dots qualify, or a tuple of its parts. `dialect` is "duckdb",
    "postgres", "sqlite" or "spark", or with a warning any other of sqlglot's. A model without
    column names reads x0, x1 and so on. `ignore` leaves columns of a MixedNB out, with their pairs.
    It needs the `sql` extra.

    Parameters
    ----------
    model : a fitted model
    table : str or tuple of str
    dialect : str, default "duckdb"
    proba : bool, default False
    keep, ignore : lists of columns

    Returns
    -------
    str

    Examples
    --------
    >>> model = fastnb.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
    >>> "prediction" in to_sql(model, "counts")
    True
    """
    sql = require("fastnb.export.sql", "sql", "to_sql")
    return sql.to_sql(model, table, dialect, proba, keep, ignore)


def to_onnx(model: Any, *, dtype: Any = "float64", ignore: Sequence[str | int] = ()) -> Any:
    """An `onnx.ModelProto` with the outputs "label" and "probabilities". It needs the `onnx` extra.

    Its input is the matrix "X", or for a MixedNB one (n, 1) input a column. `dtype`, "float64" or
    "float32", is that of the numbers going in and out. The arithmetic is float64. `ignore` is as
    for `to_sql`.

    Parameters
    ----------
    model : a fitted model
    dtype : "float64" or "float32", default "float64"
    ignore : list of columns

    Returns
    -------
    onnx.ModelProto

    Examples
    --------
    >>> model = fastnb.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
    >>> [output.name for output in to_onnx(model).graph.output]
    ['label', 'probabilities']
    """
    return require("fastnb.export.onnx", "onnx", "to_onnx").to_onnx(model, dtype, ignore)


def to_sklearn(model: Any) -> Any:
    """scikit-learn's model of the same name or, for a TextNB, a pipeline. It can go on learning.

    Parameters
    ----------
    model : a fitted model

    Returns
    -------
    a fitted scikit-learn estimator

    Examples
    --------
    >>> model = fastnb.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
    >>> to_sklearn(model).predict_proba([[1, 0]])
    array([[0.8, 0.2]])
    """
    return import_module("fastnb.export.sklearn").to_sklearn(model)
