# Finds and sums the entries of a CSR row that name the same column.

from libc.stdint cimport int32_t, uint8_t
from libc.stdlib cimport qsort

cdef enum:
    SEEN_BYTES = 1 << 17  # a bit a column, wrapping around past 2^20 columns

cdef struct Entry:
    int32_t column
    double value


cdef inline bint may_repeat(const int32_t* columns, Py_ssize_t n, uint8_t* seen) noexcept nogil:
    """False if the columns all differ. `seen` is all zero before and after."""
    cdef Py_ssize_t i, byte
    cdef int unordered = 0, repeated = 0, bit
    for i in range(1, n):
        unordered |= columns[i] <= columns[i - 1]
    if not unordered:
        return False
    for i in range(n):
        byte = (columns[i] >> 3) & (SEEN_BYTES - 1)
        bit = 1 << (columns[i] & 7)
        repeated |= seen[byte] & bit
        seen[byte] |= bit
    for i in range(n):
        seen[(columns[i] >> 3) & (SEEN_BYTES - 1)] = 0
    return repeated != 0


cdef inline int by_column(const void* left, const void* right) noexcept nogil:
    return (<const Entry*>left).column - (<const Entry*>right).column


cdef inline Py_ssize_t sum_repeats(Entry* entries, Py_ssize_t n) noexcept nogil:
    """Leave one entry a column at the front, and return their number."""
    cdef Py_ssize_t i, kept = 0
    qsort(entries, n, sizeof(Entry), by_column)
    for i in range(n):
        if kept and entries[kept - 1].column == entries[i].column:
            entries[kept - 1].value += entries[i].value
        else:
            entries[kept] = entries[i]
            kept += 1
    return kept
