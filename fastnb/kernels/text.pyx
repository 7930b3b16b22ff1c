"""Cuts documents into terms, and counts them."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc, PyMem_RawFree, PyMem_RawMalloc, PyMem_RawRealloc
from cpython.object cimport PyObject
from cpython.unicode cimport (
    PyUnicode_AsEncodedString, PyUnicode_DATA, PyUnicode_DecodeUTF8, PyUnicode_GET_LENGTH,
    PyUnicode_KIND,
)
from libc.math cimport ceil, log1p, sqrt
from libc.stdint cimport (
    INT32_MAX, UINT64_MAX, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t,
)
from libc.string cimport memcmp, memcpy, memset

import numpy as np
import os

from fastnb.kernels.read cimport level_in_use
from fastnb.kernels.shared.simd cimport BASELINE, lowest_bit, prefetch, prefetch_bytes

cdef extern from "simd.h" nogil:
    """
    FASTNB_LOOP(cut_window, AVX512)
    """
    int cut_window_at(int level, void* job)

include "text/buffer.pxi"
include "text/vocabulary.pxi"
include "text/tokens.pxi"
include "text/bag.pxi"
include "text/documents.pxi"
include "text/bases.pxi"
include "text/given.pxi"
include "text/ngrams.pxi"
include "text/plain.pxi"
include "text/porter.pxi"
include "text/scan.pxi"
