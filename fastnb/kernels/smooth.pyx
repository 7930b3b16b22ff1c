"""Turns counts into logarithms."""

from libc.math cimport INFINITY, exp
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memset

from fastnb.kernels.count cimport ClassLists, Head
from fastnb.kernels.read cimport dispatch
from fastnb.kernels.shared.logs cimport Memo, Memos, Presence, finite_log, presence_of
from fastnb.kernels.shared.runs cimport Reduced, log_of_reduced, reduced
from fastnb.kernels.shared.simd cimport lowest_bit, prefetch, prefetch_bytes

include "smooth/counts.pxi"
include "smooth/dense.pxi"
include "smooth/density.pxi"
include "smooth/sparse.pxi"
