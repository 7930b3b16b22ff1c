"""Adds rows into statistics."""

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, fabs, floor
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memmove, memset

import numpy as np

from fastnb.kernels.read cimport (
    TILE_ROWS, WORK_PER_CALL, Reader, Tile, expect_next, is_plausible_total, level_in_use, n_cells,
)
from fastnb.kernels.shared.convert cimport BAD_CODE, code_of
from fastnb.kernels.shared.simd cimport (
    AVX2, BASELINE, lesser, prefetch, prefetch_bytes, vec, vec2, vec4, vec8,
)

cnp.import_array()

cdef extern from "simd.h" nogil:
    """
    FASTNB_LOOP(count_tile, AVX2)
    FASTNB_LOOP(moments_tile, AVX512)
    """
    int count_tile_at(int level, void* job)
    int moments_tile_at(int level, void* job)

include "count/accumulator.pxi"
include "count/lists.pxi"
include "count/moments.pxi"
include "count/numbers.pxi"
include "count/pairs.pxi"
include "count/residues.pxi"
include "count/sums.pxi"
include "count/widths.pxi"
