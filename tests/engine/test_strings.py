"""Arrow's strings are numbered where they lie, as categories and as labels."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastnb import MultinomialNB
from fastnb.engine.inputs.strings import numbered
from fastnb.kernels.read import number_values

CELLS = st.none() | st.text("ab\0é", max_size=3) | st.text("ab", min_size=15, max_size=34)
pytestmark = pytest.mark.filterwarnings("ignore:The labels")
each_type = pytest.mark.parametrize("kind", [pa.string(), pa.large_string()], ids=str)


def decoded(column):
    codes, values = numbered(column)
    assert len(set(values)) == len(values) == len(set(codes.tolist()))
    return [values[code] for code in codes]


def strings(is_valid, bounds, text):
    buffers = [np.packbits(is_valid, bitorder="little"), np.array(bounds, np.int32), text]
    return pa.Array.from_buffers(pa.string(), len(is_valid), list(map(pa.py_buffer, buffers)))


@each_type
@given(st.lists(st.lists(CELLS), max_size=3), st.integers(0, 3))
def test_codes_stand_for_the_cells(kind, parts, skipped):
    column = pa.chunked_array([pa.array(part, kind)[skipped:] for part in parts], kind)
    assert decoded(column) == column.to_pylist()
    assert decoded(column.combine_chunks()) == column.to_pylist()


def test_the_text_under_a_null_is_no_value():
    assert decoded(strings([1, 0, 0, 1], [0, 1, 3, 4, 5], b"axxab")) == ["a", None, None, "b"]


@each_type
@pytest.mark.parametrize("n_values", [3, 700])
@pytest.mark.parametrize("longest", [8, 16, 17, 32, 33])
def test_labels_that_are_nearly_alike_are_told_apart(longest, n_values, kind):
    random = np.random.default_rng(0)
    values = ["", "\0", "a" * longest, "a" * (longest - 1) + "b", "a" * (longest - 1)]
    for size, place, letter in random.integers(
        [1, 0, 0], [longest + 1, longest, 10], (n_values, 3)
    ):
        values.append(("a" * place + chr(letter) + "\0" * longest)[:size])
    cells = [values[i] for i in random.integers(len(values), size=5000)]
    model = MultinomialNB().fit(np.ones((4995, 1)), pa.array(cells, kind)[5:])
    assert dict(zip(model.classes_, model.class_count_, strict=True)) == Counter(cells[5:])


@pytest.mark.parametrize("bound", [-5, 0, 10**9])
@pytest.mark.parametrize("row", [2, 4999])
def test_one_wrong_offset_is_refused(row, bound):
    bounds = np.arange(5001)
    bounds[row] = bound
    with pytest.raises(ValueError, match="offsets don't fit"):
        MultinomialNB().fit(np.ones((5000, 1)), strings([1] * 5000, bounds, b"a" * 5000))


@pytest.mark.parametrize("dtype", ["u1", "i4", "f8", "S13", "S16", "U9"])
def test_values_are_numbered_in_order_of_arrival_while_the_table_grows(dtype):
    values = np.random.default_rng(0).integers(50_000, size=200_000).astype(dtype)[::-2]
    codes = np.empty(len(values), np.int32)
    first_rows = number_values(values, codes)
    assert first_rows.tolist() == sorted(np.unique(values, return_index=True)[1])
    assert (values[first_rows][codes] == values).all()


def test_nulls_among_known_strings_are_none():
    is_valid = np.arange(999) % 7 > 1
    cells = decoded(strings(is_valid, np.arange(1000), b"a" * 999))
    assert cells == ["a" if valid else None for valid in is_valid]
