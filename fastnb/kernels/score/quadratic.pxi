# Quadratic scores: the sum over j of height[j, c] + factor[j, c] * (x[j] - mean[j, c])^2.

cdef extern from *:
    """
    #include "simd.h"
    FASTNB_VARIANTS(normal_tile)
    FASTNB_VARIANTS(normal_columns)
    """

cdef enum:
    FEW_CLASSES = 16  # with more, they fill the lanes and repay the turning of columns into rows
    ROW_VECTORS = COLUMN_ROWS // 8

cdef double LOWEST_TERM = -1e290  # terms stay finite, and so do their sums

cdef struct NormalJob:
    const double* means
    const double* factors
    const double* heights
    const double* at_zero  # each term at x = 0
    const double* base  # the sum of the heights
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

    cdef NormalJob job
    cdef tuple arrays

    def __cinit__(
        self, const double[:, :] means not None, const double[:, :] curvatures not None,
        const double[:, :] heights not None, const double[::1] intercept not None,
        double[:, :, ::1] tables not None, double[:, ::1] sums not None,
    ):
        cdef Py_ssize_t j, c
        self.arrays = (tables, sums)
        self.coding = Coding(REALS)
        self.n_classes, self.n_columns, self.lanes = means.shape[0], means.shape[1], sums.shape[1]
        self.takes_columns = self.n_classes <= FEW_CLASSES
        self.job.means, self.job.factors = &tables[0, 0, 0], &tables[1, 0, 0]
        self.job.heights, self.job.at_zero = &tables[2, 0, 0], &tables[3, 0, 0]
        self.job.base, self.job.absent = &sums[0, 0], &sums[1, 0]
        self.job.zeros_high, self.job.zeros_low = &sums[2, 0], &sums[3, 0]
        self.job.step, self.job.n_classes = self.lanes, self.n_classes
        self.job.far = -1e5 - 20.0 * self.n_columns
        with nogil:
            for c in range(self.n_classes):
                sums[1, c] = intercept[c]
            for j in range(self.n_columns):
                for c in range(self.n_classes):
                    tables[0, j, c], tables[1, j, c] = means[c, j], -curvatures[c, j]
                    tables[2, j, c] = heights[c, j]
                    tables[3, j, c] = term(&self.job, j * self.lanes + c, 0.0)
                    sums[0, c] += tables[2, j, c]
                    add_exactly(&sums[2, c], &sums[3, c], tables[3, j, c])

    cdef bint add_scores(self, const Tile* tile, Scores scores) noexcept nogil:
        cdef NormalJob job = self.job
        job.tile, job.scores = tile, scores
        if tile.column_step > 1:
            return dispatch(columns_baseline, columns_avx2, columns_avx512, &job)
        return dispatch(
            normal_baseline, normal_avx2, normal_avx512 if self.lanes % 8 == 0 else normal_avx2,
            &job,
        )


cdef int normal_baseline "normal_tile_baseline"(void* job) noexcept nogil:
    return normal_tile[vec2](<NormalJob*>job, NULL)


cdef int normal_avx2 "normal_tile_avx2"(void* job) noexcept nogil:
    return normal_tile[vec4](<NormalJob*>job, NULL)


cdef int normal_avx512 "normal_tile_avx512"(void* job) noexcept nogil:
    return normal_tile[vec8](<NormalJob*>job, NULL)


cdef int columns_baseline "normal_columns_baseline"(void* job) noexcept nogil:
    return normal_columns[vec2](<NormalJob*>job, NULL)


cdef int columns_avx2 "normal_columns_avx2"(void* job) noexcept nogil:
    return normal_columns[vec4](<NormalJob*>job, NULL)


cdef int columns_avx512 "normal_columns_avx512"(void* job) noexcept nogil:
    return normal_columns[vec8](<NormalJob*>job, NULL)


cdef inline bint normal_tile(const NormalJob* job, vec* _width) noexcept nogil:
    cdef const Tile* tile = job.tile
    cdef Py_ssize_t row
    cdef double* sums
    if not tile.columns:
        score_dense[vec](
            tile, DenseFactors(job.factors, job.means, job.step, job.n_classes), SQUARE,
            <vec*>job.scores.work,
        )
        if are_all_near(job):
            add_rows[vec](job, <vec*>job.scores.work)
            return True
    for row in range(tile.n_rows):
        sums = job.scores.work + row * job.step
        if not tile.columns and sums[0] != sums[0]:
            sum_observed[vec](job, row, <vec*>sums)
        if not (score_carefully(job, row) if tile.columns else add_row(job, row, sums)):
            return False
    return True


cdef inline bint are_all_near(const NormalJob* job) noexcept nogil:
    """As `is_near` for every row, by the first class alone. A gap leaves its sum NaN."""
    cdef Py_ssize_t row, n_far = 0
    for row in range(job.tile.n_rows):
        n_far += not job.scores.work[row * job.step] + job.absent[0] > job.far
    return not n_far


cdef inline void add_rows(const NormalJob* job, vec* sums) noexcept nogil:
    """As `add_row` for every row. Their padding is closed up, so that one loop can add them all."""
    cdef Py_ssize_t row, v, n = job.n_classes, width = sizeof(vec) // sizeof(double)
    cdef Py_ssize_t step = job.step // width, n_vectors = (n + width - 1) // width
    cdef const vec* base = <const vec*>job.base
    cdef const vec* absent = <const vec*>job.absent
    cdef double* closed = <double*>sums
    cdef double* scores = job.scores.values
    for row in range(job.tile.n_rows):
        for v in range(n_vectors):
            (<vec*>(closed + row * n))[v] = sums[row * step + v] + base[v] + absent[v]
    for v in range(job.tile.n_rows * n):
        scores[v] += closed[v]


cdef inline bint normal_columns(const NormalJob* job, vec* _width) noexcept nogil:
    """As `normal_tile`, with a row in each lane. A row without gaps gets the same bits."""
    cdef Py_ssize_t row, c, n = job.n_classes, n_rows = job.tile.n_rows, n_far = 0
    cdef double sums[FEW_CLASSES][TILE_ROWS]
    cdef double best[TILE_ROWS]
    cdef double score
    cdef double* own = job.scores.work
    cdef double* scores = job.scores.values
    for row in range(n_rows):
        best[row] = -INFINITY
    for c in range(n):
        sum_columns[vec](job, c, <vec*>sums[c])
        for row in range(n_rows):
            score = sums[c][row] + job.absent[c]
            best[row] = score if score > best[row] else best[row]
    for row in range(n_rows):
        n_far += not best[row] > job.far
    for row in range(n_rows if n_far else 0):
        if best[row] > job.far:
            continue
        for c in range(n):  # adding these below changes nothing
            own[c], sums[c][row] = sums[c][row], -job.base[c]
        if own[0] != own[0] and sizeof(vec) > 4 * sizeof(double):  # the lanes are padded to four
            sum_observed[vec4](job, row, <vec4*>own)
        elif own[0] != own[0]:
            sum_observed[vec](job, row, <vec*>own)
        if not add_row(job, row, own):
            return False
    for c in range(n):
        for row in range(n_rows):
            sums[c][row] = sums[c][row] + job.base[c] + job.absent[c]
    if n == 2:  # with a constant, the loop vectorises
        add_turned(sums[0], n_rows, 2, scores)
    elif n == 3:
        add_turned(sums[0], n_rows, 3, scores)
    else:
        add_turned(sums[0], n_rows, n, scores)
    return True


cdef inline void add_turned(
    const double* sums, Py_ssize_t n_rows, Py_ssize_t n, double* scores
) noexcept nogil:
    cdef Py_ssize_t row, c
    for row in range(n_rows):
        for c in range(n):
            scores[row * n + c] += sums[c * TILE_ROWS + row]


cdef inline void sum_columns(const NormalJob* job, Py_ssize_t c, vec* out) noexcept nogil:
    cdef Py_ssize_t j, v, turn, first, rows = ROW_VECTORS * sizeof(vec) // sizeof(double)
    cdef Py_ssize_t n_turns = (job.tile.n_rows + rows - 1) // rows
    cdef const vec* x
    cdef vec sums[ROW_VECTORS]
    cdef vec deviation
    for turn in range(n_turns):
        first = turn * ROW_VECTORS
        expect_columns(job.tile, c * n_turns + turn, job.n_classes * n_turns)
        for v in range(ROW_VECTORS):
            vec_clear(&sums[v])
        for j in range(job.tile.n_columns):
            x = <const vec*>(job.tile.values + j * job.tile.column_step) + first
            for v in range(ROW_VECTORS):
                deviation = x[v] - job.means[j * job.step + c]
                sums[v] = sums[v] + deviation * job.factors[j * job.step + c] * deviation
        for v in range(ROW_VECTORS):
            out[first + v] = sums[v]


cdef inline bint add_row(const NormalJob* job, Py_ssize_t row, const double* sums) noexcept nogil:
    """Add a dense row's scores, from its plain sums if those will do."""
    cdef Py_ssize_t c
    cdef double* scores = job.scores.values + row * job.n_classes
    if not is_near(job, sums):
        return score_carefully(job, row)
    for c in range(job.n_classes):
        scores[c] += sums[c] + job.base[c] + job.absent[c]
    return True


cdef inline bint is_near(const NormalJob* job, const double* sums) noexcept nogil:
    """Whether plain sums are good enough. An infinite cell never leaves them so."""
    cdef Py_ssize_t c
    for c in range(job.n_classes):
        if sums[c] + job.absent[c] > job.far:
            return True
    return False


cdef inline void sum_observed(const NormalJob* job, Py_ssize_t row, vec* sums) noexcept nogil:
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


cdef inline double term(const NormalJob* job, Py_ssize_t cell, double x) noexcept nogil:
    cdef double deviation = x - job.means[cell]
    return max(job.heights[cell] + deviation * job.factors[cell] * deviation, LOWEST_TERM)


cdef inline void add_exactly(double* high, double* low, double x) noexcept nogil:
    """Knuth's two-sum: `low` collects what rounding takes from `high`."""
    cdef double total = high[0] + x, taken = total - high[0]
    low[0] += (high[0] - (total - taken)) + (x - taken)
    high[0] = total


cdef inline bint score_carefully(const NormalJob* job, Py_ssize_t row) noexcept nogil:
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
