# A glance at a batch: whether a few of its rows are whole, and lie where the training rows did.

cdef enum:
    BOUNDED_ROWS = 10  # if over half of a batch is outside, these all miss it once in a thousand
    UNBOUNDED_ROWS = 3  # likewise, if nine tenths of a column are missing


cdef class Bounds:
    """Each column's lowest and highest usual value, if any, and whether values must be whole."""

    cdef const double[::1] lows, highs
    cdef bint are_whole

    def __cinit__(
        self, const double[::1] lows=None, const double[::1] highs=None, bint are_whole=False
    ):
        self.lows, self.highs, self.are_whole = lows, highs, are_whole

    def hold(self, Matrix matrix not None):
        """For evenly spaced rows. A missing cell is outside, and a sparse matrix has no bounds."""
        cdef const View* view = &matrix.view
        cdef bint is_bounded = self.lows is not None and not matrix.is_sparse
        cdef Py_ssize_t i, j, row, first, n = matrix.n_columns
        cdef Py_ssize_t n_rows = BOUNDED_ROWS if is_bounded else UNBOUNDED_ROWS
        if is_bounded and not n == self.lows.shape[0] == len(self.highs):
            raise ValueError("The bounds and the matrix differ in width.")
        if not is_bounded and view.value_type != FLOAT64 and view.value_type != FLOAT32:
            return True
        cdef Scratch scratch = Scratch.__new__(Scratch)
        cdef double* x = <double*>scratch.take(view.longest_row, sizeof(double))
        for i in range(min(n_rows, matrix.n_rows)):
            row = i * matrix.n_rows // n_rows
            if matrix.is_sparse:
                first = row_start(view, source_row(view, row))
                n = row_start(view, source_row(view, row) + 1) - first
                convert_run(view.value_type, view.values + first * view.value_size, 1, n, x)
            else:
                convert_rows(view, row, 1, x)
            for j in range(n):
                if not (self.lows[j] <= x[j] <= self.highs[j] if is_bounded else x[j] == x[j]):
                    return False
                if is_bounded and self.are_whole and x[j] > floor(x[j]):
                    return False
        return True
