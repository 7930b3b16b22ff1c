"""Scores rows a block at a time: the prior, each block of columns, then the answer."""

from cpython.object cimport PyObject

from fastnb.kernels.score.answer cimport Answer
from fastnb.kernels.read.matrix cimport Matrix
from fastnb.kernels.read.reader cimport TILE_ROWS, WORK_PER_CALL, Reader, n_cells
from fastnb.kernels.system.scratch cimport Scratch

cdef enum:
    BLOCK_SCORES = 1 << 14


cdef class Weights:
    """The log tables of a block of columns. Any number of threads may score with them at once."""

    cdef bint add_scores(self, const Tile* tile, Scores scores) noexcept nogil:
        """Add the tile's log likelihoods to its scores; False if a cell is wrong."""
        return False


cdef class Scoring(Scratch):
    """One thread's share of a call. `weights[i]` reads `matrices[i]`; all have the same rows."""

    cdef tuple weights
    cdef list readers
    cdef PyObject** parts  # weights and readers in turn, for use without the GIL
    cdef Py_ssize_t n_parts, block_rows
    cdef Answer answer
    cdef Scores scores

    def __cinit__(self, tuple weights not None, tuple matrices not None, Answer answer not None):
        cdef Py_ssize_t i, n_classes = answer.n_classes, lanes = n_classes
        cdef Weights part
        cdef Matrix matrix
        self.weights, self.readers, self.answer = weights, [], answer
        self.n_parts = min(len(weights), len(matrices))
        self.parts = <PyObject**>self.take(2 * self.n_parts, sizeof(PyObject*))
        for i in range(self.n_parts):
            part, matrix = weights[i], matrices[i]
            if (
                part.n_classes != n_classes
                or part.n_columns != matrix.n_columns
                or matrix.n_rows != answer.n_rows
            ):
                raise ValueError("The weights, the matrix and the answer differ in shape.")
            reader = Reader(matrix, part.rule)
            self.readers.append(reader)
            self.parts[2 * i], self.parts[2 * i + 1] = <PyObject*>part, <PyObject*>reader
            lanes = max(lanes, part.lanes)
        self.block_rows = min(max(4, BLOCK_SCORES // lanes), TILE_ROWS, answer.n_rows)
        self.scores = Scores(
            <double*>self.take(self.block_rows * n_classes, sizeof(double)),
            n_classes,
            <double*>self.take(self.block_rows, sizeof(double)),
            <double*>self.take((self.block_rows + 4) * lanes, sizeof(double)),
        )

    def run(self, Py_ssize_t start, Py_ssize_t stop):
        """Answer some of the rows `start` to `stop`; return where to go on, or -1 at a bad cell."""
        with nogil:
            start = self.score_rows(start, stop)
        return start

    cdef Py_ssize_t score_rows(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        cdef Py_ssize_t i, row, end, work = 0
        cdef const Tile* tile
        cdef Scores scores = self.scores
        while start < stop and work < WORK_PER_CALL:
            end = min(stop, start + self.block_rows)
            self.answer.begin(self.scores, end - start)
            for i in range(self.n_parts):
                row = start
                while row < end:
                    tile = (<Reader>self.parts[2 * i + 1]).read(row, end)
                    scores.values = self.scores.values + (row - start) * scores.step
                    scores.shared = self.scores.shared + (row - start)
                    if not tile or not (<Weights>self.parts[2 * i]).add_scores(tile, scores):
                        return -1
                    row += tile.n_rows
                    work += n_cells(tile) * (1 + scores.step // 4)
            self.answer.write(self.scores, start, end - start)
            work += (end - start) * scores.step
            start = end
        return start
