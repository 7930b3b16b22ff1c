"""Scores rows with weights: exactly, or behind a screen in narrow arithmetic."""

from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF
from libc.math cimport INFINITY, fabs, log
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memcpy, memset

cimport cython
cimport numpy as cnp

from fastnb.kernels.count cimport Head, holds, place_for
from fastnb.kernels.read cimport (
    REALS, TILE_ROWS, WORK_PER_CALL, Coding, Matrix, Reader, Scratch, Tile, Variant,
    dispatch, expect_next, expect_taken, is_plausible_total, n_cells,
)
from fastnb.kernels.shared.convert cimport convert_column, convert_rows
from fastnb.kernels.shared.runs cimport log_of_normal, total
from fastnb.kernels.shared.signs cimport has_negative, has_sign, sum_of_lanes
from fastnb.kernels.shared.simd cimport (
    CACHE_LINE, Bits, add_signs, lesser, prefetch, prefetch_bytes, row_of, vec, vec2, vec4, vec8,
    vec_clear,
)
from fastnb.kernels.shared.view cimport Column, View, column_of, lies_by_columns

cnp.import_array()

include "score/loops.pxi"
include "score/term.pxi"
include "score/linear.pxi"
include "score/lists.pxi"
include "score/quadratic.pxi"
include "score/piecewise.pxi"
include "score/leaders.pxi"
include "score/softmax.pxi"
include "score/answer.pxi"
include "score/driver.pxi"
include "score/narrow.pxi"
include "score/screen.pxi"
include "score/gaps.pxi"
include "score/left_out.pxi"
