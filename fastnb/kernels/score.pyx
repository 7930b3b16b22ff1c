"""Scores rows with weights: exactly, or behind a screen in narrow arithmetic."""

from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF
from libc.math cimport INFINITY, fabs, log, nextafter
from libc.stdint cimport int16_t, int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

cimport numpy as cnp

from fastnb.kernels.count cimport Head, holds, place_for
from fastnb.kernels.read cimport (
    COLUMN_ROWS, REALS, TILE_ROWS, WORK_PER_CALL, Matrix, Reader, Coding, Scratch, Tile, dispatch,
    expect_columns, expect_next, expect_taken, is_plausible_total, n_cells,
)
from fastnb.kernels.shared.convert cimport Patch, convert, convert_column, convert_rows
from fastnb.kernels.shared.runs cimport log_of_normal, total
from fastnb.kernels.shared.signs cimport has_negative
from fastnb.kernels.shared.simd cimport (
    CACHE_LINE, HAS_AVX2, Bits, floats, floats4, floats8, floats16, lesser, prefetch,
    prefetch_bytes, row_of, unpack_pairs, vec, vec2, vec4, vec8, vec_clear,
)
from fastnb.kernels.shared.view cimport Column, View, column_of, lies_by_columns

cnp.import_array()

include "score/choice.pxi"
include "score/term.pxi"
include "score/answer.pxi"
include "score/dense.pxi"
include "score/driver.pxi"
include "score/finished.pxi"
include "score/left_out.pxi"
include "score/linear.pxi"
include "score/piecewise.pxi"
include "score/quadratic.pxi"
include "score/sparse.pxi"
include "score/screens/base.pxi"
include "score/screens/dense.pxi"
include "score/screens/narrow.pxi"
include "score/screens/normal.pxi"
include "score/screens/sparse.pxi"
include "score/screens/two.pxi"
