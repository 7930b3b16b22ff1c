"""What pandas, Polars and Arrow say of their columns, and where NumPy would misread them."""

from collections.abc import Collection, Sequence
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from fastnb.engine.inputs.streams import in_memory
from fastnb.engine.inputs.strings import holds_strings, numbered
from fastnb.engine.runtime.arrays import Array
from fastnb.extras import require
from fastnb.kernels.read import is_readable, number_values

TALL = 4096  # rows; a shorter frame is copied sooner than its columns are looked at
LONGEST_IN_VIEW = 12  # bytes of a string that lies within Arrow's 16-byte view of it
POLARS_TEXT = ("String", "Categorical", "Enum")


class Header(NamedTuple):
    """What a table calls its columns. At most one of the two is there."""

    names: tuple[str, ...] | None = None
    labels: Sequence[Any] | None = None  # where they are not all strings, such as pandas' numbers

    @classmethod
    def of(cls, X: Any) -> "Header":
        attribute = "column_names" if hasattr(type(X), "column_names") else "columns"
        if (columns := getattr(X, attribute, None)) is None:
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
        ours, theirs = self.names or self.labels or range(n_columns), other.names or other.labels
        if theirs is None or theirs == ours or len(theirs) != n_columns:
            return None
        places = {str(label): place for place, label in enumerate(theirs)}
        order, usual = [places.get(str(label), -1) for label in ours], list(range(n_columns))
        return order if order != usual and sorted(order) == usual else None


NO_HEADER = Header()


def index_columns(schema: Any) -> list[str]:
    """The columns of an Arrow schema that were a pandas frame's index."""
    listed = (schema.pandas_metadata or {}).get("index_columns", ())
    return [name for name in listed if isinstance(name, str) and name in schema.names]


def without_index(X: Any, wanted: Collection[Any] | None = None) -> Any:
    """An index is no column, unless the model asks for it by name. A stream is read whole."""
    X = in_memory(X)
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


def sparse_form(X: Any) -> Any:
    """A pandas frame whose columns all leave out their zeros, as a sparse matrix; else X."""
    if hasattr(type(X), "iterrows") and X.shape[1] and hasattr(X.iloc[:0, 0].dtype, "fill_value"):
        fills = [getattr(kind, "fill_value", None) for kind in X.dtypes]
        if all(isinstance(fill, int | float | np.generic) and fill == 0 for fill in fills):
            return X.sparse.to_coo()
    return X


class Columns:
    """A tall frame's columns, where they lie. Indexing it gives rows, as of a 2-D array."""

    def __init__(self, arrays: list[Array]) -> None:
        self.arrays, self.shape = arrays, (len(arrays[0]), len(arrays))
        self.dtype = np.result_type(*{array.dtype for array in arrays})

    def __getitem__(self, rows: Any) -> Array:
        return np.stack([array[rows] for array in self.arrays], axis=-1)

    @classmethod
    def of(cls, X: Any) -> "Columns | None":
        """None unless X is a frame of plain numbers that NumPy would have to copy."""
        is_frame = type(X).__module__.partition(".")[0] in ("pandas", "polars", "pyarrow")
        shape: Sequence[int] = getattr(X, "shape", ()) if is_frame else ()
        if len(shape) != 2 or shape[0] < TALL or not shape[1]:
            return None
        if hasattr(X, "iloc"):
            columns = (column for _, column in X.items())
        else:
            columns = X.get_columns() if hasattr(X, "get_columns") else X.columns
        arrays = list(map(as_array, columns))
        if not all(is_readable(array) and array.flags.c_contiguous for array in arrays):
            return None
        is_one_block = arrays[0].base is not None and len({id(a.base) for a in arrays}) == 1
        return None if is_one_block else cls(arrays)


def factorized(values: Any) -> tuple[Array, Array] | None:
    """A long column of strings or categories as codes and their values; None if it has a gap."""
    is_column = hasattr(values, "dtype") or hasattr(values, "null_count")
    if not (is_column and getattr(values, "ndim", 1) == 1 and len(values) >= TALL):
        return None
    if hasattr(values, "iloc") and getattr(values.dtype, "storage", None) == "pyarrow":
        arrow = values.array.__arrow_array__()
        values = arrow if holds_strings(arrow) else values
    if hasattr(values, "factorize") and not isinstance(values.dtype, np.dtype):
        codes, distinct = values.factorize()
        return (codes, np.asarray(distinct)) if codes.min() >= 0 else None
    is_polars_text = type(getattr(values, "dtype", None)).__name__ in POLARS_TEXT
    if is_polars_text and hasattr(values, "__arrow_c_stream__") and find_spec("pyarrow"):
        return None if values.null_count() else _polars_factorized(values.cast(str).rechunk())
    if not holds_strings(values) or values.null_count:
        return None
    codes, distinct = numbered(values)
    return codes, np.array(distinct, object)


def _polars_factorized(text: Any) -> tuple[Array, Array]:
    """Short strings are numbered by their views: giving them offsets would take longer."""
    chunk = require("pyarrow", "tables", "Reading Polars labels").chunked_array(text).chunk(0)
    if str(chunk.type) == "string_view":
        views = np.frombuffer(chunk.buffers()[1], "V16", len(chunk), 16 * chunk.offset)
        if views.view(np.uint32)[::4].max() <= LONGEST_IN_VIEW:
            first_rows = number_values(views, codes := np.empty(len(views), np.int32))
            return codes, np.array(text.gather(first_rows).to_list(), object)
    codes, distinct = numbered(text.to_arrow())
    return codes, np.array(distinct, object)


def _decoded(column: Any) -> Any:
    return column.cast(column.type.value_type) if hasattr(column.type, "index_type") else column
