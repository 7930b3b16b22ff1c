"""Turns an Arrow column of strings into codes, with no Python string but the distinct ones.

Arrow's `dictionary_encode` takes four times as long, which would add half to a table's fit.
"""

from typing import Any

import numpy as np

from fastnb.engine.runtime.arrays import Codes
from fastnb.kernels.read import number_strings

OFFSETS = {"string": "i4", "large_string": "i8"}


def holds_strings(column: Any) -> bool:
    return str(getattr(column, "type", None)) in OFFSETS


def numbered(column: Any) -> tuple[Codes, list[Any]]:
    """Row r holds `values[codes[r]]`. The values, with None for a null, are in order of arrival."""
    codes = np.empty(len(column), np.int32)
    if not len(column):
        return codes, []
    if hasattr(column, "chunks"):
        is_whole = column.num_chunks == 1
        column = column.chunk(0) if is_whole else column.cast("large_string").combine_chunks()
    (_, offsets, text), dtype = column.buffers(), np.dtype(OFFSETS[str(column.type)])
    first_rows = number_strings(
        np.frombuffer(text or b"", np.uint8),
        np.frombuffer(offsets, dtype, len(column) + 1, column.offset * dtype.itemsize),
        np.asarray(column.is_null()) if column.null_count else None,
        codes,
    )
    return codes, column.take(first_rows).to_pylist()
