"""One thread's documents as word numbers, in order, with a vocabulary of its own."""

from cpython.mem cimport PyMem_RawFree

from fastnb.kernels.system.buffer cimport reserve
from fastnb.kernels.text.vocabulary cimport PADDING

import numpy as np


cdef class Tokens:
    def __cinit__(self):
        self.vocabulary = Vocabulary()

    def __dealloc__(self):
        PyMem_RawFree(self.numbers.data)
        PyMem_RawFree(self.ends.data)
        PyMem_RawFree(self.text.data)
        PyMem_RawFree(self.edges.data)

    cdef void flush(self) noexcept nogil:
        cdef Py_ssize_t n = self.n_waiting
        self.n_waiting = 0
        if reserve(&self.numbers, (self.size + n) * sizeof(int32_t)) and (
            self.vocabulary.number_spans(
                self.waiting, n, True, <int32_t*>self.numbers.data + self.size
            )
        ):
            self.size += n
        else:
            self.out_of_memory = True

    cdef void end_document(self) noexcept nogil:
        if reserve(&self.ends, (self.n_documents + 1) * sizeof(Py_ssize_t)):
            (<Py_ssize_t*>self.ends.data)[self.n_documents] = self.size + self.n_waiting
            self.n_documents += 1
        else:
            self.out_of_memory = True

    cdef bint make_room(self, Py_ssize_t n_bytes, Py_ssize_t n_edges) noexcept nogil:
        self.out_of_memory |= not (
            reserve(&self.text, n_bytes + PADDING)
            and reserve(&self.edges, (n_edges + 2) * sizeof(Py_ssize_t))
        )
        return not self.out_of_memory

    cdef void check_memory(self) except *:
        if self.out_of_memory:
            raise MemoryError("Memory ran out while the documents were cut into tokens.")

    def sampled_numbers(self, Py_ssize_t most):
        """The numbers of up to `most` evenly spaced tokens."""
        cdef Py_ssize_t i, n = min(most, self.size)
        cdef int32_t[::1] sample = np.empty(n, np.int32)
        for i in range(n):
            sample[i] = numbers_of(self)[i * self.size // n]
        return np.asarray(sample)

    def all_numbers(self):
        """Every token's number."""
        return np.frombuffer(self.numbers.data[:4 * self.size] if self.size else b"", np.int32)

    def all_ends(self):
        """Where each document's tokens end."""
        cdef Py_ssize_t size = self.n_documents * sizeof(Py_ssize_t)
        return np.frombuffer(self.ends.data[:size] if size else b"", np.intp)
