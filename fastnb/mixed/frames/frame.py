"""Takes any table as it is, and hands out its columns."""

import csv
import difflib
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from fastnb.engine.inputs.frames import NO_HEADER, Header, without_index
from fastnb.engine.inputs.matrices import is_sparse, require_cells
from fastnb.engine.inputs.streams import in_memory
from fastnb.engine.runtime.arrays import Array
from fastnb.extras import require
from fastnb.mixed.frames.column import ArrowColumn, Column, Key, naming
from fastnb.text.corpus import is_tokens

SINGLE = (str, int, float)


class Frame:
    """A column is converted when it is first asked for, so those that are ignored cost nothing."""

    def __init__(
        self, shape: tuple[int, ...], header: Header, read: Callable[[int], Column]
    ) -> None:
        require_cells(shape)
        if len(shape) != 2:
            raise ValueError(
                f"X must be a table, with rows of one length, and has shape {shape}. "
                "Reshape your data: one row is [row]."
            )
        self.n_rows, self.n_columns = shape
        self.header, self.names, self._read = header, header.names, read
        self._columns: dict[int, Column] = {}
        if self.names is not None and len(set(self.names)) < len(self.names):
            repeated = Counter(self.names).most_common(1)[0][0]
            raise ValueError(f"X has more than one column named {repeated!r}.")

    def column(self, position: int) -> Column:
        return self._columns.get(position) or self._columns.setdefault(
            position, self._read(position)
        )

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
        positions: dict[Key, int] = dict(zip(self.names, range(self.n_columns), strict=True))
        if missing := [key for key in needed if key not in positions]:
            plural = "s" * (len(missing) > 1)
            raise ValueError(f"X lacks the model's column{plural} {missing[:10]}.")
        return positions

    def take(self, rows: Array) -> "Frame":
        return Frame((len(rows), self.n_columns), self.header, lambda j: self.column(j).take(rows))

    def in_order_of(self, header: Header) -> "Frame":
        """The same labels mean the same columns, also where they are not strings."""
        are_named = self.names and header.names
        if are_named or (order := header.order_in(self.header, self.n_columns)) is None:
            return self
        return Frame((self.n_rows, self.n_columns), header, lambda j: self.column(order[j]))


def as_frame(X: Any, wanted: Mapping[Key, Any]) -> Frame:
    """`wanted` are the columns that the model asks for by name, with their kinds."""
    if isinstance(X, Frame):
        return X
    if is_sparse(X := in_memory(X)):
        raise TypeError("MixedNB takes dense tables, not sparse matrices. Pass X.toarray().")
    if hasattr(X, "iloc") and X.ndim == 2:
        return Frame(X.shape, Header.of(X), lambda j: _from_pandas(X.iloc[:, j]))
    if hasattr(X, "get_columns"):
        return Frame(X.shape, Header.of(X), lambda j: _from_polars(X.to_series(j)))
    if hasattr(X, "num_rows") and hasattr(X, "schema"):
        X = without_index(X, wanted)
        return Frame((X.num_rows, X.num_columns), Header.of(X), lambda j: ArrowColumn(X.column(j)))
    X = list(X) if isinstance(X, csv.DictReader) else X
    if isinstance(X, Sequence) and X and all(isinstance(row, Mapping) for row in X):
        X = {name: [row.get(name) for row in X] for name in _keys_of_rows(X, wanted)}
    elif isinstance(X, np.ndarray) and X.dtype.names:
        X = {name: X[name] for name in X.dtype.names}
    if isinstance(X, Mapping):
        return _from_columns(X)
    if (
        (array := _as_array(X)).ndim == 1
        and _is_of_text(wanted)
        and not any(map(is_tokens, array[:1]))
    ):
        return _from_messages(Column(array), wanted)
    return Frame(array.shape, NO_HEADER, lambda j: Column(array[:, j]))


def _is_of_text(wanted: Mapping[Key, Any]) -> bool:
    """Whether the one column in use is text. A kind that is no string is a `TextNB`."""
    used = [kind for kind in wanted.values() if kind != "ignore"]
    return len(used) == 1 and (used[0] == "text" or not isinstance(used[0], str))


def _from_messages(column: Column, wanted: Mapping[Key, Any]) -> Frame:
    """They stand in the ignored columns too, which are never read."""
    header = Header.of_keys(wanted)
    return Frame(
        (column.size, len(wanted)), header if header.names else NO_HEADER, lambda _: column
    )


def _keys_of_rows(rows: Sequence[Mapping[Any, Any]], wanted: Mapping[Key, Any]) -> list[Any]:
    """A key that every row lacks is a missing value too, unless it may just be misspelt."""
    keys = dict.fromkeys(key for row in rows for key in row)
    lacking = [key for key in wanted if isinstance(key, str) and key not in keys]
    if not lacking or not all(isinstance(key, str) for key in keys):
        return list(keys)
    if keys and keys.keys().isdisjoint(wanted):
        return list(keys)
    strangers = {key.casefold(): key for key in keys if key not in wanted}
    for key in (key for key in lacking if wanted[key] != "ignore"):
        for near in difflib.get_close_matches(key.casefold(), strangers, 1, 0.8):
            if re.sub(r"\D", "", near) == re.sub(r"\D", "", key):  # item_7 is not item_8 misspelt
                raise ValueError(
                    f"No row has the model's column {key!r}. If {strangers[near]!r} is that "
                    f"column, rename it; if not, give {key!r} as None."
                )
    return [*keys, *lacking]


def _as_array(values: Any) -> Array:
    """Lists become objects, or NumPy would turn the numbers beside strings into strings."""
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), None, values.data)  # type: ignore[call-overload]
    array = np.asarray(values, None if hasattr(values, "__array__") else object)
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported: X must hold real numbers.")
    return array


def _from_columns(columns: Mapping[Any, Any]) -> Frame:
    cells = list(map(_as_cells, columns.values()))
    for name, values in zip(columns, cells, strict=True):
        if getattr(values, "ndim", 1) != 1 or len(values) != len(cells[0]):
            with naming(name):
                raise ValueError("each column must be a list, and all of one length.")
    shape = (len(cells[0]) if cells else 0, len(cells))
    return Frame(shape, Header.of_keys(columns), lambda j: _as_column(cells[j]))


def _as_cells(values: Any) -> Any:
    """A series of pandas, Polars or Arrow as it is, and anything else as an array."""
    if type(values) is list and values and type(values[0]) in SINGLE:  # spares NumPy a search
        return np.fromiter(values, object, len(values))
    if hasattr(values, "isna") or hasattr(values, "to_arrow") or hasattr(values, "null_count"):
        return values
    array = _as_array(values)
    # Lists of tokens that are all of one length are no second axis.
    if array.ndim == 2 and isinstance(values, list) and all(isinstance(v, str) for v in array.flat):
        return np.fromiter(values, object)
    return array


def _as_column(values: Any) -> Column:
    if isinstance(values, np.ndarray):
        return Column(values)
    if hasattr(values, "isna"):
        return _from_pandas(values)
    return _from_polars(values) if hasattr(values, "to_arrow") else ArrowColumn(values)


def _from_pandas(series: Any) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) or hasattr(dtype, "fill_value"):  # or sparse
        return Column(np.asarray(series))
    if str(dtype).startswith("period"):
        return Column(np.asarray(series.astype("datetime64[ns]")))
    categories = getattr(dtype, "categories", None)
    pyarrow = require("pyarrow", "tables", "Reading a pandas table")
    if categories is not None and categories.inferred_type in ("interval", "period"):
        series = getattr(series, "cat", series).rename_categories(str)  # as from pandas.cut
    return ArrowColumn(pyarrow.array(series))


def _from_polars(series: Any) -> Column:
    require("pyarrow", "tables", "Reading a Polars table")
    # A Categorical lists the values of other columns too; only an Enum declares its own.
    is_categorical = type(series.dtype).__name__ == "Categorical"
    return ArrowColumn((series.cast(str) if is_categorical else series).to_arrow())
