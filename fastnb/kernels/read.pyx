"""Reads any matrix a tile at a time, numbers labels, and chooses the instruction set."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.list cimport PyList_GET_ITEM
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Malloc
from cpython.ref cimport PyObject, Py_XINCREF
from libc.math cimport INFINITY, fabs, floor
from libc.stdint cimport (
    INT32_MAX, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t,
)
from libc.string cimport memcmp, memcpy, memmove, memset

cimport numpy as cnp
import numpy as np

from fastnb.kernels.shared.canonical cimport SEEN_BYTES, Entry, may_repeat, sum_repeats
from fastnb.kernels.shared.convert cimport (
    BAD_CODE, LARGEST_CODE, cell, code_of, convert_column, convert_rows, convert_run,
    value,
)
from fastnb.kernels.shared.signs cimport has_negative, has_sign, sum_of_lanes
from fastnb.kernels.shared.simd cimport (
    BASELINE, CACHE_LINE, Bits, add_signs, fastnb_best_level, prefetch, prefetch_bytes, vec, vec2,
    vec4, vec_clear,
)
from fastnb.kernels.shared.view cimport (
    FLOAT32, FLOAT64, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64, Column, ValueType,
    View, column_of, expect_column, lies_by_columns, row_start, source_row,
)

cnp.import_array()

cdef extern from "simd.h" nogil:
    """
    FASTNB_LOOP(convert, AVX2)
    FASTNB_LOOP(read_tile, AVX2)
    """
    int convert_at(int level, void* job)
    int read_tile_at(int level, void* job)

include "read/cpu.pxi"
include "read/scratch.pxi"
include "read/matrix.pxi"
include "read/conversion.pxi"
include "read/bounds.pxi"
include "read/reader.pxi"
include "read/labels.pxi"
