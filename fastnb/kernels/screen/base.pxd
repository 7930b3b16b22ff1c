from fastnb.kernels.read.matrix cimport Matrix
from fastnb.kernels.score.driver cimport Scoring
from fastnb.kernels.system.scratch cimport Scratch

cdef enum:
    MOST_ROWS = 64  # of a block

# One thread's block of rows. Row r's score for class c is offsets[c] + unit * sums[r * lanes + c],
# to within errors[r] and a part that all classes share. An error may be infinite or NaN.
cdef struct Estimates:
    Py_ssize_t n_rows, lanes
    float* sums
    double unit
    double errors[MOST_ROWS]


cdef class Screening(Scratch):
    cdef Scoring exact
    cdef Matrix matrix
    cdef const double[::1] plain_offsets
    cdef double* offsets  # with the leanings
    cdef double least_error
    cdef Estimates estimates

    cdef Py_ssize_t estimate(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil
    cdef bint settle(self, Py_ssize_t start) noexcept nogil
    cdef Py_ssize_t by_estimates(
        self, const float* sums, Py_ssize_t best, double slack
    ) noexcept nogil
