"""Turns an Arrow column of strings into codes, with no Python string but the distinct ones."""

from typing import Any

import numpy as np

from fastnb.engine.runtime.arrays import Codes, Indices
from fastnb.kernels.read import number_values
from fastnb.kernels.text import Vocabulary, number_strings

OFFSETS: dict[str, np.dtype[Any]] = {
    "string": np.dtype(np.int32),
    "large_string": np.dtype(np.int64),
}
NO_TEXT = np.zeros(1, np.uint8)
LONGEST_IN_VIEW = 12  # bytes of a string that lies within its 16-byte view


def holds_strings(column: Any) -> bool:
    return str(getattr(column, "type", None)) in OFFSETS


def numbered(column: Any) -> tuple[Codes, list[Any]]:
    """Row r holds `values[codes[r]]`. They are in order of arrival, with "" and None last."""
    offsets, words = OFFSETS[str(column.type)], Vocabulary()
    codes, start, n_blank = np.empty(len(column), np.int32), 0, 0
    is_null = np.asarray(column.is_null()) if column.null_count else None
    for chunk in filter(len, getattr(column, "chunks", [column])):
        (_, bounds, text), rows = chunk.buffers(), slice(start, start + len(chunk))
        n_blank += number_strings(
            words,
            np.frombuffer(text, np.uint8) if text else NO_TEXT,
            np.frombuffer(bounds, offsets, len(chunk) + 1, chunk.offset * offsets.itemsize),
            None if is_null is None else is_null[rows].view(np.uint8),
            codes[rows],
        )
        start = rows.stop
    values: list[Any] = words.words(np.arange(1, len(words), dtype=np.int32))
    if n_blank > column.null_count:
        codes[codes < 0] = len(values)
        values.append("")
    if is_null is not None:
        codes[is_null] = len(values)
        values.append(None)
    return codes, values


def numbered_by_views(column: Any) -> tuple[Codes, Indices] | None:
    """Each row's code and each code's first row, for one chunk of short strings as Polars has them.

    Giving them offsets would take longer than this does. None for any other column.
    """
    if str(column.type) != "string_view" or column.num_chunks != 1 or column.null_count:
        return None
    chunk = column.chunk(0)
    views = np.frombuffer(chunk.buffers()[1], "V16", len(chunk), 16 * chunk.offset)
    if views.view(np.uint32)[::4].max() > LONGEST_IN_VIEW:
        return None
    codes = np.empty(len(views), np.int32)
    return codes, number_values(views, codes)
