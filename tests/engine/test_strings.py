"""Arrow's strings are numbered where they lie."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastnb.engine.inputs.strings import numbered

CELLS = st.none() | st.text("ab\0é", max_size=3) | st.text("ab", min_size=10, max_size=14)


def decoded(column):
    codes, values = numbered(column)
    assert len(set(values)) == len(values) == len(set(codes.tolist()))
    return [values[code] for code in codes]


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()], ids=str)
@given(st.lists(st.lists(CELLS), max_size=3), st.integers(0, 3), st.sampled_from([1, 150]))
def test_codes_stand_for_the_cells(kind, parts, skipped, times):
    column = pa.chunked_array([pa.array(part * times, kind)[skipped:] for part in parts], kind)
    assert decoded(column) == column.to_pylist()
    assert decoded(column.combine_chunks()) == column.to_pylist()


def strings(is_valid, bounds, text):
    buffers = [np.packbits(is_valid, bitorder="little"), np.array(bounds, np.int32), text]
    return pa.Array.from_buffers(pa.string(), len(is_valid), list(map(pa.py_buffer, buffers)))


def test_the_text_under_a_null_is_no_value():
    assert decoded(strings([1, 0, 1], [0, 1, 3, 4], b"axxb")) == ["a", None, "b"]


def test_offsets_that_fall_are_refused():
    with pytest.raises(ValueError, match="offsets don't fit"):
        numbered(strings([1, 1, 1], [0, 900, 1, 4], b"axxb"))
