# Quadratic scores: the sum over j of height[j, c] + factor[j, c] * (x[j] - mean[j, c])^2.

cdef double LOWEST_TERM = -1e290  # terms stay finite, and so do their sums

cdef struct QuadraticJob:
    Table table
    const double* means  # these two are the table's
    const double* factors
    const double* heights
    const double* at_zero  # each term at x = 0
    const double* base  # the sum of the heights, plus `absent`
    const double* absent  # 0, or -inf for a class that has no rows
    const double* zeros_high  # the score of a row of zeros, as the sum of two doubles
    const double* zeros_low
    Py_ssize_t step, n_classes
    double far  # below this score, rounding could reach the probabilities
    const Tile* tile
    Scores scores


cdef class QuadraticKernel(TermKernel):
    """Lays out the first three arrays, each (n_classes, n_columns), for the vector loops.

    intercept : (n_classes,), 0 or -inf
    tables : (4, n_columns, lanes), zeroed, lanes a multiple of four
    sums : (4, lanes), zeroed
    """

    cdef QuadraticJob job
    cdef tuple arrays

    def __cinit__(
        self, const double[:, :] means not None, const double[:, :] curvatures not None,
        const double[:, :] heights not None, const double[::1] intercept not None,
        double[:, :, ::1] tables not None, double[:, ::1] sums not None,
    ):
        cdef Py_ssize_t j, c
        self.arrays = (tables, sums)
        self.coding, self.takes_columns = Coding(REALS), True
        self.n_classes, self.n_columns, self.lanes = means.shape[0], means.shape[1], sums.shape[1]
        self.job.table = Table(
            &tables[1, 0, 0], &tables[0, 0, 0], self.n_columns, 8 * self.lanes, 8 * self.n_classes
        )
        self.job.means, self.job.factors = &tables[0, 0, 0], &tables[1, 0, 0]
        self.job.heights, self.job.at_zero = &tables[2, 0, 0], &tables[3, 0, 0]
        self.job.base, self.job.absent = &sums[0, 0], &sums[1, 0]
        self.job.zeros_high, self.job.zeros_low = &sums[2, 0], &sums[3, 0]
        self.job.step, self.job.n_classes = self.lanes, self.n_classes
        self.job.far = -1e5 - 20.0 * self.n_columns
        with nogil:
            for c in range(self.n_classes):
                sums[0, c] = sums[1, c] = intercept[c]
            for j in range(self.n_columns):
                for c in range(self.n_classes):
                    tables[0, j, c], tables[1, j, c] = means[c, j], -curvatures[c, j]
                    tables[2, j, c] = heights[c, j]
                    tables[3, j, c] = term(&self.job, j * self.lanes + c, 0.0)
                    sums[0, c] += tables[2, j, c]
                    add_exactly(&sums[2, c], &sums[3, c], tables[3, j, c])

    cdef bint add_scores(self, const Tile* tile, Scores scores) noexcept nogil:
        cdef QuadraticJob job = self.job
        job.tile, job.scores = tile, scores
        return quadratic_tile_at(level_for(&job.table), &job)


cdef int quadratic_tile "quadratic_tile"(void* given, int level) noexcept nogil:
    if level == BASELINE:
        return add_squares[vec2](<QuadraticJob*>given, NULL)
    if level == AVX2:
        return add_squares[vec4](<QuadraticJob*>given, NULL)
    return add_squares[vec8](<QuadraticJob*>given, NULL)


cdef inline int add_squares(const QuadraticJob* job, vec* _width) noexcept nogil:
    cdef const Tile* tile = job.tile
    cdef Py_ssize_t row, c
    cdef double* sums
    if tile.columns:
        for row in range(tile.n_rows):
            if not score_carefully(job, row):
                return False
        return True
    sum_dense[vec](tile, &job.table, SQUARE, <vec*>job.scores.work)
    for row in range(tile.n_rows):
        sums = job.scores.work + row * job.step
        if sums[0] != sums[0]:
            sum_observed[vec](job, row, <vec*>sums)
        if is_near(job, sums):
            continue
        if not score_carefully(job, row):
            return False
        for c in range(job.n_classes):  # so that adding the row below changes nothing
            sums[c] = 0.0 if job.absent[c] else -job.base[c]
    add_sums[vec](tile, &job.table, <vec*>job.scores.work, job.base, NULL, NULL, 0, job.scores)
    return True


cdef inline bint is_near(const QuadraticJob* job, const double* sums) noexcept nogil:
    """Whether plain sums are good enough. An infinite cell never leaves them so."""
    cdef Py_ssize_t c
    for c in range(job.n_classes):
        if sums[c] + job.absent[c] > job.far:
            return True
    return False


cdef inline void sum_observed(const QuadraticJob* job, Py_ssize_t row, vec* sums) noexcept nogil:
    """The sums of a row with missing cells, less those cells' heights, which the base holds."""
    cdef Py_ssize_t j, v, step = job.step * sizeof(double) // sizeof(vec)
    cdef const vec* means = <const vec*>job.means
    cdef const vec* factors = <const vec*>job.factors
    cdef const vec* heights = <const vec*>job.heights
    cdef vec deviation, total
    cdef double x
    for v in range(step):
        total = heights[v] * 0.0
        for j in range(job.tile.n_columns):
            x = job.tile.values[row * job.tile.step + j * job.tile.column_step]
            if x == x:
                deviation = means[j * step + v] - x
                total = total + deviation * factors[j * step + v] * deviation
            else:
                total = total - heights[j * step + v]
        sums[v] = total


cdef inline double term(const QuadraticJob* job, Py_ssize_t cell, double x) noexcept nogil:
    cdef double deviation = x - job.means[cell]
    return max(job.heights[cell] + deviation * job.factors[cell] * deviation, LOWEST_TERM)


cdef inline void add_exactly(double* high, double* low, double x) noexcept nogil:
    """Knuth's two-sum: `low` collects what rounding takes from `high`."""
    cdef double total = high[0] + x, taken = total - high[0]
    low[0] += (high[0] - (total - taken)) + (x - taken)
    high[0] = total


cdef inline bint score_carefully(const QuadraticJob* job, Py_ssize_t row) noexcept nogil:
    """Score a CSR row, or a dense row far from every class, without losing small terms.

    What all classes share goes to `shared`. A CSR row starts as a row of zeros, and each stored
    cell replaces its term.
    """
    cdef const Tile* tile = job.tile
    cdef Py_ssize_t i, c, cell, n = job.n_classes, best = 0
    cdef Py_ssize_t start = tile.starts[row] if tile.columns else row * tile.step
    cdef Py_ssize_t size = tile.starts[row + 1] - start if tile.columns else tile.n_columns
    cdef double* high = job.scores.work + tile.n_rows * job.step
    cdef double* low = high + job.step
    cdef double* terms = low + job.step
    cdef double x, largest, shared = 0
    for c in range(n):
        high[c] = job.zeros_high[c] if tile.columns else 0.0
        low[c] = job.zeros_low[c] if tile.columns else 0.0
    for i in range(size):
        x = tile.values[start + i * tile.column_step]
        cell = job.step * (tile.columns[start + i] if tile.columns else i)
        if fabs(x) == INFINITY:
            return False
        if tile.columns:
            for c in range(n):
                add_exactly(high + c, low + c, -job.at_zero[cell + c])
        if x == x:
            for c in range(n):
                terms[c] = term(job, cell + c, x)
            largest = LOWEST_TERM
            for c in range(n):
                largest = max(largest, terms[c] + job.absent[c])
            shared += largest
            for c in range(n):
                add_exactly(high + c, low + c, terms[c] - largest)
    for c in range(n):
        if high[c] + low[c] + job.absent[c] > high[best] + low[best] + job.absent[best]:
            best = c
    for c in range(n):
        job.scores.values[row * n + c] += (
            (high[c] - high[best]) + (low[c] - low[best]) + job.absent[c]
        )
    job.scores.shared[row] += shared + (high[best] + low[best])
    return True
