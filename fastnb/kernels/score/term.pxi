# What the kernel of each form of term provides.

# The running scores of a tile's rows: row r, class c is values[r * step + c].
cdef struct Scores:
    double* values
    Py_ssize_t step
    double* shared  # for each row, a part that all classes have, kept out so it can't swamp them
    double* work  # room for (n_rows + 4) * lanes


cdef class TermKernel:
    """Scores one term of the weights. Any number of threads may use it at once."""

    cdef Coding coding
    cdef readonly Py_ssize_t n_columns, n_classes, lanes
    cdef bint takes_columns  # as `Reader` has it
    cdef public double factor  # above 0

    def __cinit__(self):
        self.factor = 1

    cdef bint add_scores(self, const Tile* tile, Scores scores) noexcept nogil:
        """Add the tile's log likelihoods to its scores; False if a cell is wrong."""
        return False


cdef inline void add_sums(
    const Tile* tile, const Table* table, vec* sums, const double* base, const double* slope,
    const double* totals, double veto, Scores scores,
) noexcept nogil:
    """Add sums + slope * totals + base to the scores. `slope` may be NULL.

    The rows' padding is closed up first, so that one loop can add them all.
    """
    cdef Py_ssize_t row, v, c, n = scores.step, step = table.row_size // sizeof(vec)
    cdef Py_ssize_t size = table.used_size, n_vectors = (size + sizeof(vec) - 1) // sizeof(vec)
    cdef double* closed = <double*>sums
    cdef vec finished
    for row in range(tile.n_rows):
        for v in range(n_vectors):
            finished = sums[row * step + v]
            if slope:
                finished = finished + (<const vec*>slope)[v] * totals[row]
            (<vec*>row_of(closed, row, size))[v] = finished + (<const vec*>base)[v]
    for c in range(0 if veto else tile.n_rows * n):
        scores.values[c] += closed[c]
    for row in range(tile.n_rows if veto else 0):
        for c in range(row * n, row * n + n):
            scores.values[c] = (
                veto if closed[row * n + n + c] > 0 else scores.values[c] + closed[row * n + c]
            )
