# A glance at a batch: whether a few of its rows lie where the training rows did.

cdef enum:
    ROWS = 10  # if over half of a batch is outside, these all miss it once in a thousand


cdef class Bounds:
    """Each column's lowest and highest usual value, and whether values must be whole."""

    cdef const double[::1] lows, highs
    cdef bint are_whole

    def __cinit__(
        self, const double[::1] lows not None, const double[::1] highs not None, bint are_whole
    ):
        self.lows, self.highs, self.are_whole = lows, highs, are_whole

    def hold(self, Matrix matrix not None):
        """For evenly spaced rows of a dense matrix. A missing cell is within any bounds."""
        cdef Py_ssize_t i, j, n = matrix.n_columns, n_rows = min(<Py_ssize_t>ROWS, matrix.n_rows)
        if matrix.is_sparse or not n == self.lows.shape[0] == self.highs.shape[0]:
            raise ValueError("The bounds and the matrix differ in form.")
        cdef Scratch scratch = Scratch.__new__(Scratch)
        cdef double* x = <double*>scratch.take(n, sizeof(double))
        for i in range(n_rows):
            convert_rows(&matrix.view, i * matrix.n_rows // n_rows, 1, x)
            for j in range(n):
                if x[j] < self.lows[j] or x[j] > self.highs[j]:
                    return False
                if self.are_whole and x[j] > floor(x[j]):
                    return False
        return True
