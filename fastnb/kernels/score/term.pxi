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
