# A row's total and its check for negative cells, from sums and signs that were kept in vectors.

from libc.stdint cimport int64_t

from fastnb.kernels.shared.simd cimport vec


cdef inline double sum_of_lanes(vec x) noexcept nogil:
    cdef double total = 0
    cdef size_t j
    for j in range(sizeof(vec) // sizeof(double)):
        total += (<double*>&x)[j]
    return total


cdef inline bint has_sign(vec signs) noexcept nogil:
    """After `add_signs`. Zero may have a sign too, so `has_negative` must then tell."""
    cdef int64_t bits = 0
    cdef size_t j
    for j in range(sizeof(vec) // sizeof(double)):
        bits |= (<int64_t*>&signs)[j]
    return bits < 0


cdef inline bint has_negative(const double* x, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(start, stop):
        if x[i] < 0:
            return True
    return False
