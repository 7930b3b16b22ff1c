"""Turns counts into logarithms."""

from libc.math cimport INFINITY, exp, log
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy, memset

import numpy as np

from fastnb.kernels.count cimport ClassLists, Head
from fastnb.kernels.read cimport level_in_use
from fastnb.kernels.shared.runs cimport log_of_normal
from fastnb.kernels.shared.simd cimport lowest_bit, prefetch, prefetch_bytes

cdef extern from "simd.h" nogil:
    """
    FASTNB_LOOP(smooth_job, AVX512)
    """
    int smooth_job_at(int level, void* job)

include "smooth/blend.pxi"
include "smooth/counts.pxi"
include "smooth/dense.pxi"
include "smooth/density.pxi"
include "smooth/sparse.pxi"
