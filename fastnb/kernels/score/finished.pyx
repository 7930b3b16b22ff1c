"""Answers from scores that have been worked out already."""

from libc.string cimport memcpy, memset

from fastnb.kernels.read.reader cimport TILE_ROWS
from fastnb.kernels.score.answer cimport Answer
from fastnb.kernels.score.driver cimport Scores
from fastnb.kernels.system.scratch cimport Scratch

cdef enum:
    BLOCK_SCORES = 1 << 12


def answer_scores(
    Answer answer not None, const double[:, ::1] given not None, Py_ssize_t start, Py_ssize_t stop
):
    """Answer the rows from `start` to `stop` of `given`, which is (n_rows, n_classes)."""
    cdef Py_ssize_t n_rows, n = answer.n_classes
    cdef Py_ssize_t block_rows = min(1 + BLOCK_SCORES // n, <Py_ssize_t>TILE_ROWS)
    cdef Scratch scratch = Scratch()
    cdef Scores scores
    if given.shape[1] != n or not 0 <= start <= stop <= min(answer.n_rows, given.shape[0]):
        raise ValueError("The scores and the answer differ in shape.")
    memset(&scores, 0, sizeof(Scores))
    scores.values, scores.step = <double*>scratch.take(block_rows * n, sizeof(double)), n
    scores.shared = <double*>scratch.take(block_rows, sizeof(double), True)
    scores.work = <double*>scratch.take((block_rows + 4) * n, sizeof(double))
    with nogil:
        while start < stop:
            n_rows = min(block_rows, stop - start)
            memcpy(scores.values, &given[start, 0], n_rows * n * sizeof(double))
            answer.write(scores, start, n_rows)
            start += n_rows
