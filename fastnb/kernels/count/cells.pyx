"""One class's counts in one fold, as a list of distinct cells, and their way out of a table."""

from libc.stdint cimport int32_t, uint8_t, uint64_t

from fastnb.kernels.system.simd cimport prefetch

cdef enum:
    LINE = 8  # doubles in a cache line
    CELLS_AHEAD = 32


def drain(double[::1] sums, int32_t[::1] columns, double[::1] amounts):
    """Move the filled cells of `sums`, which is whole cache lines, to a list; return its length."""
    cdef uint64_t* bits = <uint64_t*>&sums[0]
    cdef uint64_t* out = <uint64_t*>&amounts[0]
    cdef uint64_t any_bits, own
    cdef Py_ssize_t line, k, size = 0
    if sums.shape[0] % LINE or min(columns.shape[0], amounts.shape[0]) < sums.shape[0]:
        raise ValueError("The sums must be whole lines, and the list must have room for all.")
    with nogil:
        for line in range(sums.shape[0] // LINE):
            any_bits = 0
            for k in range(LINE):
                any_bits |= bits[line * LINE + k]
            if not any_bits:
                continue
            for k in range(LINE):  # a branch for each cell would mispredict
                own, bits[line * LINE + k] = bits[line * LINE + k], 0
                columns[size], out[size] = <int32_t>(line * LINE + k), own
                size += own != 0
    return size


def add_to(double[::1] counts, const int32_t[::1] columns, const double[::1] amounts):
    """counts[columns] += amounts"""
    cdef Py_ssize_t i
    with nogil:
        for i in range(columns.shape[0]):
            counts[columns[i]] += amounts[i]


def take_from(const double[::1] counts, const int32_t[::1] columns, double[::1] amounts):
    """amounts = counts[columns] - amounts"""
    cdef Py_ssize_t i
    with nogil:
        for i in range(columns.shape[0]):
            amounts[i] = counts[columns[i]] - amounts[i]


def exchange(
    double[::1] counts, const int32_t[::1] columns, double[::1] amounts, uint8_t[::1] is_used
):
    """Swap counts[columns] with amounts, and set is_used[columns] unless that is None."""
    cdef Py_ssize_t i, n = columns.shape[0]
    cdef bint marks = is_used is not None
    with nogil:
        for i in range(n):
            prefetch(&counts[columns[min(i + CELLS_AHEAD, n - 1)]])
            counts[columns[i]], amounts[i] = amounts[i], counts[columns[i]]
        for i in range(n if marks else 0):
            is_used[columns[i]] = 1
