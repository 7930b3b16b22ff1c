"""Reads plainly written cells all at once, by a library. The rest are left to `Form`."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.mixed.frames.column import ArrowColumn, Column


class Read(NamedTuple):
    numbers: Floats
    left: Array = np.zeros(0, np.intp)  # the rows that are still to be read


def numbers(column: Column, point: str, missing: Collection[str]) -> Read | None:
    """Of strings. No word for missing may be a number."""
    if isinstance(column, ArrowColumn):
        return _by_arrow(column.array.cast(column.type), point, missing)
    codes, values = column.categories
    if point != "," and not any("_" in v for v in values if isinstance(v, str)):  # as in 1_000
        with suppress(ValueError, TypeError, OverflowError):
            return Read(np.array([None if v in missing else v for v in values], float).take(codes))
    return None


def _by_arrow(cells: Any, point: str, missing: Collection[str]) -> Read:
    import pyarrow as pa
    import pyarrow.compute as pc

    if point != "," and (read := _cast(cells)):
        return read
    cells = pc.if_else(pc.is_in(cells, pa.array(missing, cells.type)), None, cells)
    if point != "," and (read := _cast(cells)):
        return read
    is_plain = pc.match_substring_regex(cells, rf"^-?\d+([{point or '.'}]\d+)?$")
    plain = pc.replace_substring(pc.if_else(is_plain, cells, None), ",", ".").cast("float64")
    left = np.flatnonzero(np.asarray(pc.invert(is_plain).fill_null(False)))
    return Read(np.array(plain.to_numpy(zero_copy_only=False)), left)


def _cast(cells: Any) -> Read | None:
    with suppress(ValueError):
        cells[:1000].cast("float64")  # a cast that fails still goes through every cell, slowly
        return Read(cells.cast("float64").to_numpy(zero_copy_only=False))
    return None


def seconds(column: Column, of: str) -> Read | None:
    """Of Arrow's "timestamp" or "duration"."""
    if not isinstance(column, ArrowColumn):
        return None
    import pyarrow as pa

    with suppress(pa.ArrowException):
        ticks = column.array.cast(column.type).cast(f"{of}[us]", safe=False).cast("int64")
        return Read(ticks.to_numpy(zero_copy_only=False) / 1e6)
    return None
