# Scores that are interpolated between knots, for one column.


cdef class PiecewiseKernel(TermKernel):
    """
    knots : two or more, rising
    table : (n_knots, n_classes), finite
    """

    cdef const double[::1] knots
    cdef const double[:, ::1] table

    def __cinit__(self, const double[::1] knots not None, const double[:, ::1] table not None):
        if not 2 <= knots.shape[0] == table.shape[0]:
            raise ValueError("The table must have a row for each of two or more knots.")
        self.knots, self.table, self.coding = knots, table, Coding(REALS)
        self.n_columns, self.n_classes, self.lanes = 1, table.shape[1], table.shape[1]

    cdef bint add_scores(self, const Tile* tile, Scores scores) noexcept nogil:
        cdef Py_ssize_t row, c, left, n = self.n_classes
        cdef const double* knots = &self.knots[0]
        cdef const double* below
        cdef double x, share
        if tile.columns:
            return False
        for row in range(tile.n_rows):
            x = tile.values[row * tile.step]
            if x != x:
                continue
            left = knot_below(knots, self.knots.shape[0], x)
            share = min(max((x - knots[left]) / (knots[left + 1] - knots[left]), 0.0), 1.0)
            below = &self.table[left, 0]
            for c in range(n):
                scores.values[row * n + c] += below[c] * (1 - share) + below[n + c] * share
        return True


cdef inline Py_ssize_t knot_below(const double* knots, Py_ssize_t n, double x) noexcept nogil:
    """The last knot up to x, but the first for a smaller x, and never the last of all."""
    cdef Py_ssize_t half, left = 0
    n -= 1
    while n > 1:
        half = n // 2
        left += half & -<Py_ssize_t>(knots[left + half] <= x)  # a branch would mispredict
        n -= half
    return left
