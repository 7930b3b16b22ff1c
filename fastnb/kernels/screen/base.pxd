from libc.math cimport INFINITY

from fastnb.kernels.read.matrix cimport Matrix
from fastnb.kernels.score.driver cimport Scoring
from fastnb.kernels.system.scratch cimport Scratch

cdef enum:
    MOST_ROWS = 64  # of a block

# One thread's block of rows. Row r's score for class c is offsets[c] + unit * its sum, to within
# errors[r] and a part that all classes share. An error may be infinite or NaN.
cdef struct Estimates:
    Py_ssize_t n_rows, lanes
    Py_ssize_t row_step, class_step  # of `sums`: lanes and 1, or 1 and MOST_ROWS
    float* sums
    double unit
    double errors[MOST_ROWS]

# What 16-bit weights leave in doubt: for one count, and what each entry of its row adds to that.
cdef struct Rounding:
    double error, each


cdef class Screening(Scratch):
    cdef Scoring exact
    cdef Matrix matrix
    cdef const double[::1] plain_offsets
    cdef double* offsets  # with the leanings
    cdef double least_error, most_redone
    cdef Py_ssize_t n_screened, n_redone  # since the screen was last judged
    cdef Py_ssize_t n_unscreened, pause  # rows: still to pass by, and at the next setback
    cdef Estimates estimates

    cdef void make_room(self, Py_ssize_t n_rows, Py_ssize_t lanes, double unit) except *
    cdef Py_ssize_t estimate(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil
    cdef Py_ssize_t settle(self, Py_ssize_t start) noexcept nogil
    cdef void judge(self, Py_ssize_t n_redone) noexcept nogil
    cdef Py_ssize_t if_likely(self, Py_ssize_t row, Py_ssize_t best, double lead) noexcept nogil


cdef inline double error_of_row(Rounding rounding, double total, Py_ssize_t size) noexcept nogil:
    """Past 1e25, float32 sums may overflow."""
    return (total if total < 1e25 else INFINITY) * (rounding.error + rounding.each * size)
