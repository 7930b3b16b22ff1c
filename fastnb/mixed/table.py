"""Takes any table as it is, and hands out its columns."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import scipy

from fastnb.engine.arrays import Array
from fastnb.engine.inputs import column_names
from fastnb.extras import require
from fastnb.mixed.column import ArrayColumn, ArrowColumn, Column, Key, naming


class Table:
    """A column is converted when it is first asked for, so those that are ignored cost nothing."""

    def __init__(
        self, shape: tuple[int, ...], names: Sequence[str] | None, read: Callable[[int], Column]
    ) -> None:
        if len(shape) != 2:
            raise ValueError(
                f"X must be a table, with rows of one length, and has shape {shape}. "
                "Reshape your data: one row is [row]."
            )
        self.n_rows, self.n_columns = shape
        if not self.n_rows or not self.n_columns:
            raise ValueError(
                f"X has no {'columns' if self.n_rows else 'rows'}: found 0 "
                f"{'feature' if self.n_rows else 'sample'}(s) (shape={shape}) while a minimum of 1 "
                "is required."
            )
        self.names = None if names is None else tuple(names)
        self.column = cache(read)
        if self.names is not None and len(set(self.names)) < len(self.names):
            repeated = Counter(self.names).most_common(1)[0][0]
            raise ValueError(f"X has more than one column named {repeated!r}.")

    def keys(self) -> Sequence[Key]:
        return range(self.n_columns) if self.names is None else self.names

    def positions(self, keys: Sequence[Key], needed: Sequence[Key]) -> dict[Key, int]:
        """Where a model's columns are: by name if both sides have names, else in their order."""
        if self.names is None or isinstance(keys[0], int):
            if len(keys) != self.n_columns:
                raise ValueError(
                    f"X has {self.n_columns} features, but MixedNB is expecting {len(keys)} "
                    "features as input."
                )
            return {key: position for position, key in enumerate(keys)}
        positions: dict[Key, int] = {name: position for position, name in enumerate(self.names)}
        missing = [key for key in needed if key not in positions]
        if missing:
            raise ValueError(
                f"X lacks the model's column{'s' * (len(missing) > 1)} {missing[:10]}."
            )
        return positions

    def take(self, rows: Array) -> "Table":
        return Table((len(rows), self.n_columns), self.names, lambda j: self.column(j).take(rows))


def as_table(X: Any) -> Table:
    if isinstance(X, Table):
        return X
    if scipy.sparse.issparse(X):
        raise TypeError("MixedNB takes dense tables, not sparse matrices. Pass X.toarray().")
    if hasattr(X, "iloc"):
        names = column_names(X) if X.ndim == 2 else None
        return Table(X.shape, names, lambda j: _from_pandas(X.iloc[:, j]))
    if hasattr(X, "get_columns"):
        return Table(X.shape, X.columns, lambda j: _from_polars(X.to_series(j)))
    if hasattr(X, "num_rows") and hasattr(X, "schema"):
        shape = (X.num_rows, X.num_columns)
        return Table(shape, X.schema.names, lambda j: ArrowColumn(X.column(j)))
    if isinstance(X, Sequence) and X and all(isinstance(row, Mapping) for row in X):
        X = {
            name: [row.get(name) for row in X]
            for name in dict.fromkeys(k for row in X for k in row)
        }
    elif isinstance(X, np.ndarray) and X.dtype.names:
        X = {name: X[name] for name in X.dtype.names}
    if isinstance(X, Mapping):
        return _from_columns(X)
    array = _as_array(X)
    return Table(array.shape, None, lambda j: ArrayColumn(array[:, j]))


def _as_array(values: Any) -> Array:
    """Lists become objects, or NumPy would turn the numbers beside strings into strings."""
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), None, values.data)  # type: ignore[call-overload]
    array = np.asarray(values, None if hasattr(values, "__array__") else object)
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported: X must hold real numbers.")
    return array


def _from_columns(columns: Mapping[Any, Any]) -> Table:
    arrays = [_as_array(values) for values in columns.values()]
    for name, array in zip(columns, arrays, strict=True):
        with naming(name):
            if array.ndim != 1 or array.shape != arrays[0].shape:
                raise ValueError("each column must be a list, and all of one length.")
    names = list(columns) if all(isinstance(name, str) for name in columns) else None
    shape = (len(arrays[0]) if arrays else 0, len(arrays))
    return Table(shape, names, lambda j: ArrayColumn(arrays[j]))


def _from_pandas(series: Any) -> Column:
    if isinstance(series.dtype, np.dtype):
        return ArrayColumn(series.to_numpy())
    pyarrow = require("pyarrow", "tables", "Reading a pandas table")
    if hasattr(series, "sparse"):
        return ArrayColumn(np.asarray(series))
    if hasattr(series, "cat") and series.cat.categories.inferred_type in ("interval", "period"):
        series = series.cat.rename_categories(str)  # as from pandas.cut
    return ArrowColumn(pyarrow.array(series))


def _from_polars(series: Any) -> Column:
    require("pyarrow", "tables", "Reading a Polars table")
    # A Categorical lists the values of other columns too; only an Enum declares its own.
    is_categorical = type(series.dtype).__name__ == "Categorical"
    return ArrowColumn((series.cast(str) if is_categorical else series).to_arrow())
