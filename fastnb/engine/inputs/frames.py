"""What pandas, Polars and Arrow say of their columns, and where NumPy would misread them."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastnb.engine.runtime.arrays import Array


class Header(NamedTuple):
    """What a table calls its columns. At most one of the two is there."""

    names: tuple[str, ...] | None = None
    labels: Sequence[Any] | None = None  # where they are not all strings, such as pandas' numbers

    @classmethod
    def of(cls, X: Any) -> "Header":
        columns = getattr(
            X, "column_names" if hasattr(type(X), "column_names") else "columns", None
        )
        if columns is None:
            return NO_HEADER
        if getattr(columns, "start", None) == 0 and columns.step == 1:
            return cls(labels=range(len(columns)))
        return cls.of_keys(columns.tolist() if hasattr(columns, "tolist") else columns)

    @classmethod
    def of_keys(cls, keys: Collection[Any]) -> "Header":
        try:
            return cls(names=tuple(map(str.__str__, keys)))
        except TypeError:
            return cls(labels=tuple(map(str, keys)))

    def order_in(self, other: "Header", n_columns: int) -> list[int] | None:
        """Where these columns are in the other table, if it has them all in another order."""
        own, theirs = self.names or self.labels or range(n_columns), other.names or other.labels
        if theirs is None or theirs == own or len(theirs) != n_columns:
            return None
        places = {str(label): place for place, label in enumerate(theirs)}
        order, usual = [places.get(str(label), -1) for label in own], list(range(n_columns))
        return order if order != usual and sorted(order) == usual else None


NO_HEADER = Header()


def index_columns(schema: Any) -> list[str]:
    """The columns of an Arrow schema that were a pandas frame's index."""
    listed = (schema.pandas_metadata or {}).get("index_columns", ())
    return [name for name in listed if isinstance(name, str) and name in schema.names]


def without_index(X: Any, wanted: Collection[Any] | None = None) -> Any:
    """An index is no column, unless the model asks for it by name."""
    if not hasattr(type(X), "replace_schema_metadata") or not X.schema.metadata:
        return X
    dropped = [name for name in index_columns(X.schema) if name not in (wanted or ())]
    return X.drop_columns(dropped).replace_schema_metadata()


def as_array(values: Any) -> Array:
    """As `np.asarray`, which turns a gap among categories into some other value."""
    if type(values) is np.ndarray:
        return values
    if hasattr(type(values), "num_chunks"):
        values = _decoded(values)
    elif hasattr(type(values), "replace_schema_metadata"):
        values = type(values).from_arrays(list(map(_decoded, values.columns)), values.column_names)
    elif hasattr(type(values), "iterrows") and any(t.name == "category" for t in values.dtypes):
        values = type(values)({j: np.asarray(c) for j, (_, c) in enumerate(values.items())})
    return np.asarray(values)


def _decoded(column: Any) -> Any:
    return column.cast(column.type.value_type) if hasattr(column.type, "index_type") else column
