"""One class's counts in one fold, as a list of distinct cells, and their way out of a table."""

from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.string cimport memset

from fastnb.kernels.count.accumulator cimport Accumulator, LabelledTile
from fastnb.kernels.read.reader cimport n_cells
from fastnb.kernels.smooth.counts cimport take_logs
from fastnb.kernels.smooth.logs cimport Memos
from fastnb.kernels.system.scratch cimport Scratch
from fastnb.kernels.system.simd cimport lowest_bit, prefetch

import numpy as np

from fastnb.kernels.count.sums import Sums

cdef enum:
    CELLS_AHEAD = 16

cdef struct List:
    const int32_t* columns  # rising
    double* amounts
    Py_ssize_t size, code


cdef class MarkedSums(Accumulator):
    """One class's sums of CSR rows, for one thread, with a bit for each column that they store."""

    cdef Accumulator adding
    cdef double[::1] sums
    cdef uint64_t[::1] marks

    def __cinit__(self, Py_ssize_t n_columns):
        table = np.zeros((1, n_columns))
        self.adding, self.sums = Sums(table, n_columns), table[0]
        self.marks = np.zeros(n_columns // 64 + 1, np.uint64)

    cdef bint add(self, const LabelledTile* batch) noexcept nogil:
        cdef const int32_t* columns = batch.tile.columns
        cdef uint64_t* marks = &self.marks[0]
        cdef Py_ssize_t i, n = n_cells(batch.tile)
        if not (columns and self.adding.add(batch)):
            return False
        for i in range(n):
            marks[columns[i] >> 6] |= 1ULL << (columns[i] & 63)
        return True

    def drain(self, int32_t[::1] columns not None, double[::1] amounts not None):
        """Move the marked cells to a list, which has room for every column; return its length."""
        cdef Py_ssize_t i, size = 0
        cdef uint64_t bits
        cdef double* sums = &self.sums[0]
        if min(columns.shape[0], amounts.shape[0]) < self.sums.shape[0]:
            raise ValueError("The list must have room for every column.")
        with nogil:
            for i in range(self.marks.shape[0]):
                bits, self.marks[i] = self.marks[i], 0
                while bits:
                    columns[size] = <int32_t>(64 * i + lowest_bit(bits))
                    bits, size = bits & (bits - 1), size + 1
            for i in range(size):
                amounts[i], sums[columns[i]] = sums[columns[i]], 0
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


cdef class FoldCells(Scratch):
    """A fold's lists, each (class, columns, amounts, ...). Threads take ranges of columns."""

    cdef List* lists
    cdef Py_ssize_t n_lists
    cdef list parts

    def __cinit__(self, list parts not None):
        cdef const int32_t[::1] columns
        cdef double[::1] amounts
        self.parts, self.n_lists = parts.copy(), len(parts)
        self.lists = <List*>self.take(self.n_lists, sizeof(List))
        for i, (code, columns, amounts, *_) in enumerate(self.parts):
            self.lists[i] = List(&columns[0], &amounts[0], columns.shape[0], code)

    def smooth(self, const double[:] alpha not None, Py_ssize_t start, Py_ssize_t stop):
        """Replace each amount by log(amount + alpha[its column])."""
        cdef Py_ssize_t i, at
        cdef List own
        cdef Memos memos
        memset(memos, 0, sizeof(memos))
        with nogil:
            for i in range(self.n_lists):
                own = between(self.lists[i], start, stop)
                for at in range(own.size):
                    own.amounts[at] += alpha[own.columns[at]]
                take_logs(own.amounts, own.size, memos)

    def exchange(
        self, double[:, :] table not None, uint8_t[::1] is_used, Py_ssize_t start, Py_ssize_t stop
    ):
        """Swap the amounts with table[class, columns]. Set is_used[columns] unless that is None."""
        cdef Py_ssize_t i, at, step = table.strides[1] // sizeof(double)
        cdef bint marks = is_used is not None
        cdef double* cells
        cdef List own
        with nogil:
            for i in range(self.n_lists):
                own = between(self.lists[i], start, stop)
                cells = &table[own.code, 0]
                for at in range(own.size):
                    prefetch(cells + own.columns[min(at + CELLS_AHEAD, own.size - 1)] * step)
                    cells[own.columns[at] * step], own.amounts[at] = (
                        own.amounts[at], cells[own.columns[at] * step]
                    )
                for at in range(own.size if marks else 0):
                    is_used[own.columns[at]] = 1


cdef inline List between(List own, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef Py_ssize_t first = n_below(own, start)
    return List(own.columns + first, own.amounts + first, n_below(own, stop) - first, own.code)


cdef inline Py_ssize_t n_below(List own, Py_ssize_t column) noexcept nogil:
    cdef Py_ssize_t middle, low = 0, high = own.size
    while low < high:
        middle = (low + high) // 2
        if own.columns[middle] < column:
            low = middle + 1
        else:
            high = middle
    return low
