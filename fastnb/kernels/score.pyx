"""Scores rows with weights: exactly, or behind a screen in narrow arithmetic."""

from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF
from libc.math cimport INFINITY, fabs, log
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy, memset

cimport cython
cimport numpy as cnp

import numpy as np

from fastnb.kernels.count cimport Head, holds, place_for
from fastnb.kernels.read cimport (
    REALS, TILE_ROWS, WORK_PER_CALL, Coding, Matrix, Reader, Scratch, Tile, expect_next,
    is_plausible_total, level_in_use, n_cells,
)
from fastnb.kernels.shared.convert cimport convert_column, convert_rows
from fastnb.kernels.shared.runs cimport log_of_normal, total
from fastnb.kernels.shared.signs cimport has_negative, has_sign, sum_of_lanes
from fastnb.kernels.shared.simd cimport (
    AVX2, AVX512, BASELINE, CACHE_LINE, Bits, add_signs, lesser, prefetch, prefetch_bytes, row_of,
    vec, vec2, vec4, vec8, vec_clear,
)
from fastnb.kernels.shared.view cimport Column, View, column_of, expect_column, lies_by_columns

cnp.import_array()

cdef extern from "simd.h" nogil:
    """
    FASTNB_LOOP(linear_tile, AVX512)
    FASTNB_LOOP(listed_tile, AVX512)
    FASTNB_LOOP(quadratic_tile, AVX512)
    FASTNB_LOOP(match_read, AVX512)
    FASTNB_LOOP(lead, AVX2)
    FASTNB_LOOP(softmax, AVX512)
    FASTNB_LOOP(estimate, AVX512)
    FASTNB_LOOP(leave_rows_out, AVX512)
    """
    int linear_tile_at(int level, void* job)
    int listed_tile_at(int level, void* job)
    int quadratic_tile_at(int level, void* job)
    int match_read_at(int level, void* job)
    int lead_at(int level, void* job)
    int softmax_at(int level, void* job)
    int estimate_at(int level, void* job)
    int leave_rows_out_at(int level, void* job)

include "score/loops.pxi"
include "score/term.pxi"
include "score/linear.pxi"
include "score/lists.pxi"
include "score/quadratic.pxi"
include "score/piecewise.pxi"
include "score/leaders.pxi"
include "score/matches.pxi"
include "score/softmax.pxi"
include "score/answer.pxi"
include "score/driver.pxi"
include "score/narrow.pxi"
include "score/screen.pxi"
include "score/gaps.pxi"
include "score/left_out.pxi"
