from cpython.object cimport PyObject

from fastnb.kernels.read.reader cimport Tile
from fastnb.kernels.score.answer cimport Answer
from fastnb.kernels.score.term cimport Scores
from fastnb.kernels.system.scratch cimport Scratch


cdef class Scoring(Scratch):
    cdef tuple kernels
    cdef list readers
    cdef PyObject** pairs  # kernels and readers in turn, for use without the GIL
    cdef Py_ssize_t n_terms, block_rows
    cdef Answer answer
    cdef Scores scores
    cdef double* unscaled  # the scores and the shared parts of a term whose factor is not 1

    cdef Py_ssize_t score_rows(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil
    cdef bint add_term(self, Py_ssize_t i, const Tile* tile, Scores scores) noexcept nogil
