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


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()], ids=str)
@pytest.mark.parametrize("n_values", [3, 500, 700])
@pytest.mark.parametrize("longest", [8, 16, 17, 32, 33])
def test_a_long_column_of_values_that_are_nearly_alike(longest, n_values, kind):
    random = np.random.default_rng(0)
    values = [None, "", "\0", "a" * longest, "a" * (longest - 1) + "b", "a" * (longest - 1)]
    for size, place, letter in random.integers(
        [1, 0, 0], [longest + 1, longest, 40], (n_values, 3)
    ):
        values.append(("a" * place + chr(letter) + "\0" * longest)[:size])
    cells = [values[i] for i in random.integers(len(values), size=20_000)]
    assert decoded(pa.array(cells, kind)[5:]) == cells[5:]


def test_the_text_under_a_null_is_no_value_in_a_long_column():
    n = 10_000
    column = strings([1, 0, 0] * n, np.arange(3 * n + 1), b"aab" * n)
    assert decoded(column) == ["a", None, None] * n


@pytest.mark.parametrize("bound", [-5, 0, 10**9])
@pytest.mark.parametrize("row", [700, 768, 29_999])
def test_one_wrong_offset_in_a_long_column_is_refused(row, bound):
    bounds = np.arange(30_001)
    bounds[row] = bound
    with pytest.raises(ValueError, match="offsets don't fit"):
        numbered(strings([1] * 30_000, bounds, b"a" * 30_000))
