"""Tables that come a batch at a time: whatever offers an Arrow stream, and Polars' LazyFrame."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from fastnb.extras import require

LEAST_ROWS = 1 << 14  # smaller batches are gathered, since a call has a fixed cost
IN_MEMORY = ("iloc", "to_series", "to_frame", "nbytes")  # what pandas', Polars' and Arrow's have


@lru_cache
def is_stream(kind: type) -> bool:
    if kind.__name__ == "LazyFrame":
        return True
    return hasattr(kind, "__arrow_c_stream__") and not any(hasattr(kind, n) for n in IN_MEMORY)


def tables_of(X: Any) -> Iterator[Any]:
    """At least one, which is empty only if all are."""
    pyarrow = require("pyarrow", "tables", "Reading a stream of batches")
    if type(X).__name__ == "LazyFrame":
        yield from map(_from_polars, _frames_of(X))
        return
    reader, held, is_first = pyarrow.RecordBatchReader.from_stream(X), [], True
    for batch in reader:
        held.append(batch)
        if sum(map(len, held)) >= LEAST_ROWS or len(held) > 256:
            yield pyarrow.Table.from_batches(held)
            held, is_first = [], False
    if is_first or any(map(len, held)):
        yield pyarrow.Table.from_batches(held, reader.schema)


def _frames_of(X: Any) -> Iterator[Any]:
    batches = X.collect_batches() if hasattr(X, "collect_batches") else [X.collect()]
    frame = None
    for frame in filter(len, batches):
        yield frame
    if frame is None:
        yield X.clear().collect()


def _from_polars(frame: Any) -> Any:
    """A Categorical lists the values of other columns too."""
    loose = [name for name, kind in frame.schema.items() if type(kind).__name__ == "Categorical"]
    return frame.cast(dict.fromkeys(loose, str)).to_arrow()


@contextmanager
def from_row(start: int) -> Iterator[None]:
    """A model's errors count rows from the start of the batch."""
    try:
        yield
    except ValueError as error:
        if start:
            error.add_note(f"This batch starts at the stream's row {start:,}.")
        raise


def labelled_in_memory(X: Any, y: Any, weights: Any) -> tuple[Any, Any, Any]:
    if not is_stream(type(X)):  # type: ignore[arg-type]
        return X, y, weights
    table = in_memory(X)
    names = [name for name in (y, weights) if isinstance(name, str)]
    y, weights = (_column(table, v) if isinstance(v, str) else v for v in (y, weights))
    return table.drop_columns(names), y, weights


def in_memory(X: Any) -> Any:
    """For what must read its rows more than once."""
    if not is_stream(type(X)):  # type: ignore[arg-type]
        return X
    return require("pyarrow", "tables", "Reading a stream of batches").concat_tables(tables_of(X))


def labelled_tables(X: Any, y: Any, weights: Any) -> Iterator[tuple[Any, Any, Any]]:
    """`y` and `weights` each name a column of X, or have a value for each of its rows."""
    names, start = [name for name in (y, weights) if isinstance(name, str)], 0
    for table in tables_of(X):
        answers = _part(y, table, start), _part(weights, table, start)
        yield table.drop_columns(names), *answers
        start += len(table)
    for values in (y, weights):
        if hasattr(values, "__len__") and not isinstance(values, str) and len(values) != start:
            raise ValueError(f"X has {start:,} rows, for {len(values):,} labels or weights.")


def _part(values: Any, table: Any, start: int) -> Any:
    """The labels or weights of a table that starts at this row of its stream."""
    if isinstance(values, str):
        return _column(table, values)
    if not hasattr(values, "__len__"):
        return values
    if len(values) < start + len(table):
        raise ValueError(f"X has more rows than the {len(values):,} labels or weights.")
    return getattr(values, "iloc", values)[start : start + len(table)]


def _column(table: Any, name: str) -> Any:
    if name not in table.column_names:
        raise ValueError(f"X has no column {name!r}. It has {table.column_names[:20]}.")
    return table[name]
