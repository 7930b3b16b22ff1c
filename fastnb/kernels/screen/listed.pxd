from libc.stdint cimport int32_t

from fastnb.kernels.read.reader cimport Reader, Tile
from fastnb.kernels.screen.base cimport Estimates, Rounding, Screening

# Where a column's words start, and how many entries they are; or PAIRS, for all the classes.
cdef struct Place:
    int32_t start, length

cpdef enum:
    PAIRS = -1

cdef struct Job:
    const Place* places
    const int32_t* words
    const float* offsets
    const float* slope
    Py_ssize_t n_columns, n_words
    int32_t mask
    float unit
    Rounding rounding
    const Tile* tile
    Estimates* out


cdef class ListScreening(Screening):
    cdef Reader reader
    cdef tuple arrays
    cdef Job job
