"""Adds rows into statistics."""

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, fabs, floor
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memmove, memset

import numpy as np

from fastnb.kernels.read cimport (
    TILE_ROWS, WORK_PER_CALL, Reader, Tile, dispatch, expect_next, is_plausible_total, n_cells,
)
from fastnb.kernels.shared.convert cimport BAD_CODE, code_of
from fastnb.kernels.shared.simd cimport lesser, prefetch, vec, vec2, vec4, vec8

cnp.import_array()

include "count/accumulator.pxi"
include "count/lists.pxi"
include "count/moments.pxi"
include "count/numbers.pxi"
include "count/pairs.pxi"
include "count/residues.pxi"
include "count/sums.pxi"
include "count/widths.pxi"
