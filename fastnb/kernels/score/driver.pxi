# Scores rows a block at a time: the prior, each term, then the answer.

cdef enum:
    BLOCK_SCORES = 1 << 15
    # With thousands of classes, rows share the cost of fetching the weights, while memory allows.
    SHARING_ROWS = 16
    MOST_BLOCK_SCORES = 1 << 20


@cython.final
cdef class Scoring(Scratch):
    """One thread's share of a call. `kernels[i]` reads `matrices[i]`; all have the same rows."""

    cdef tuple kernels
    cdef list readers
    cdef PyObject** pairs  # kernels and readers in turn, for use without the GIL
    cdef Py_ssize_t n_terms, block_rows
    cdef Answer answer
    cdef Scores scores
    cdef double* unscaled  # the scores and the shared parts of a term whose factor is not 1

    def __cinit__(self, tuple kernels not None, tuple matrices not None, Answer answer not None):
        cdef Py_ssize_t i, n_classes = answer.n_classes, lanes = n_classes
        cdef TermKernel kernel
        cdef Matrix matrix
        cdef bint is_scaled = False
        self.kernels, self.readers, self.answer = kernels, [], answer
        self.n_terms = min(len(kernels), len(matrices))
        self.pairs = <PyObject**>self.take(2 * self.n_terms, sizeof(PyObject*))
        for i in range(self.n_terms):
            kernel, matrix = kernels[i], matrices[i]
            if (
                kernel.n_classes != n_classes
                or kernel.n_columns != matrix.n_columns
                or matrix.n_rows != answer.n_rows
            ):
                raise ValueError("The weights, the matrix and the answer differ in shape.")
            reader = Reader(matrix, kernel.coding, kernel.lanes, kernel.takes_columns)
            self.readers.append(reader)
            self.pairs[2 * i], self.pairs[2 * i + 1] = <PyObject*>kernel, <PyObject*>reader
            lanes, is_scaled = max(lanes, kernel.lanes), is_scaled or kernel.factor != 1
        self.block_rows = max(4, min(<Py_ssize_t>SHARING_ROWS, MOST_BLOCK_SCORES // lanes))
        self.block_rows = min(max(self.block_rows, BLOCK_SCORES // lanes), TILE_ROWS, answer.n_rows)
        self.scores = Scores(
            <double*>self.take(self.block_rows * n_classes, sizeof(double)),
            n_classes,
            <double*>self.take(self.block_rows, sizeof(double)),
            <double*>self.take((self.block_rows + 4) * lanes, sizeof(double)),
        )
        if is_scaled:
            self.unscaled = <double*>self.take(self.block_rows * (n_classes + 1), sizeof(double))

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
            for i in range(self.n_terms):
                row = start
                while row < end:
                    tile = (<Reader>self.pairs[2 * i + 1]).read(row, end)
                    scores.values = self.scores.values + (row - start) * scores.step
                    scores.shared = self.scores.shared + (row - start)
                    if not tile or not self.add_term(i, tile, scores):
                        return -1
                    row += tile.n_rows
                    work += n_cells(tile) * (1 + scores.step // 4)
            self.answer.write(self.scores, start, end - start)
            work += (end - start) * scores.step
            start = end
        return start

    cdef bint add_term(self, Py_ssize_t i, const Tile* tile, Scores scores) noexcept nogil:
        cdef double x, factor = (<TermKernel>self.pairs[2 * i]).factor
        cdef Py_ssize_t at, size = tile.n_rows * scores.step
        if factor == 1:
            return (<TermKernel>self.pairs[2 * i]).add_scores(tile, scores)
        cdef Scores plain = Scores(self.unscaled, scores.step, self.unscaled + size, scores.work)
        memset(self.unscaled, 0, (size + tile.n_rows) * sizeof(double))
        if not (<TermKernel>self.pairs[2 * i]).add_scores(tile, plain):
            return False
        for at in range(size):
            x = plain.values[at]
            scores.values[at] = x if fabs(x) == INFINITY else scores.values[at] + factor * x
        for at in range(tile.n_rows):
            scores.shared[at] += factor * plain.shared[at]
        return True
