# Scores that are linear in the cells: every discrete model.
#
# score[c] = base[c] + sum of x[j] * table[j, c] + slope[c] * sum of x[j]
#
# Without smoothing some logarithms are infinite, and 0 * inf is NaN. Such a table holds only finite
# numbers, and a second lane for each class counts the infinite ones that a row meets: its vetoes.

cdef extern from *:
    """
    #include "simd.h"
    FASTNB_VARIANTS(linear_tile)
    """

cdef enum:
    GATHER_VECTORS = 6
    TURN = 4  # entries a turn of the loop
    ENTRIES_AHEAD = 64  # with 20 classes, 16 ahead took twice as long
    CACHED_BYTES = 1 << 20  # a smaller table is near enough without prefetching

cdef struct LinearJob:
    const double* table
    Py_ssize_t n_table_rows, step, n_classes, n_lanes
    const double* base  # these three are padded to the step
    const double* csr_base
    const double* slope
    double veto
    const Tile* tile
    Scores scores


cdef class LinearKernel(TermKernel):
    """
    table : (n_table_rows, lanes), lanes a multiple of two
    base, csr_base : (n_classes,), or twice that with vetoes; the second is for CSR input
    slope : (n_classes,) or None
    veto : what a veto adds to a score, -inf or inf; 0 if the table has no veto lanes
    """

    cdef LinearJob job
    cdef tuple arrays

    def __cinit__(
        self, Coding coding not None, Py_ssize_t n_columns, const double[:, ::1] table not None,
        const double[::1] base not None, const double[::1] csr_base not None,
        const double[::1] slope, double veto,
    ):
        cdef Py_ssize_t lanes = table.shape[1]
        if base.shape[0] != csr_base.shape[0] or not (
            (0 if slope is None else slope.shape[0]) <= base.shape[0] <= lanes
        ):
            raise ValueError("The table must have a lane for each class and veto.")
        memory = bytearray(3 * lanes * sizeof(double))
        cdef double* padded = <double*><char*>memory
        self.arrays, self.takes_columns = (table, memory), True
        self.coding, self.n_columns, self.lanes = coding, n_columns, lanes
        self.n_classes = base.shape[0] // (2 if veto else 1)
        self.job.table, self.job.n_table_rows = &table[0, 0], table.shape[0]
        self.job.step, self.job.n_lanes = self.lanes, base.shape[0]
        self.job.n_classes, self.job.veto = self.n_classes, veto
        self.job.base = copied(base, padded)
        self.job.csr_base = copied(csr_base, padded + lanes)
        if slope is not None:
            self.job.slope = copied(slope, padded + 2 * lanes)

    cdef bint add_scores(self, const Tile* tile, Scores scores) noexcept nogil:
        cdef LinearJob job = self.job
        job.tile, job.scores = tile, scores
        return dispatch(
            linear_baseline,
            linear_avx2 if self.lanes % 4 == 0 else linear_pairs,
            linear_avx512 if self.lanes % 8 == 0 else
            linear_avx2 if self.lanes % 4 == 0 else linear_pairs,
            &job,
        )


cdef const double* copied(const double[::1] values, double* out) noexcept:
    return <const double*>memcpy(out, &values[0], values.shape[0] * sizeof(double))


cdef extern from *:
    """
    static FASTNB_AVX2 int linear_tile_pairs(void *);
    """


cdef int linear_baseline "linear_tile_baseline"(void* job) noexcept nogil:
    return linear_tile[vec2](<LinearJob*>job, NULL)


cdef int linear_pairs "linear_tile_pairs"(void* job) noexcept nogil:
    return linear_tile[vec2](<LinearJob*>job, NULL)


cdef int linear_avx2 "linear_tile_avx2"(void* job) noexcept nogil:
    return linear_tile[vec4](<LinearJob*>job, NULL)


cdef int linear_avx512 "linear_tile_avx512"(void* job) noexcept nogil:
    return linear_tile[vec8](<LinearJob*>job, NULL)


cdef inline bint linear_tile(const LinearJob* job, vec* _width) noexcept nogil:
    cdef const Tile* tile = job.tile
    cdef double totals[TILE_ROWS]
    cdef bint far = job.n_table_rows * job.step * sizeof(double) > CACHED_BYTES
    cdef vec* sums = <vec*>job.scores.work
    cdef DenseFactors factors = DenseFactors(job.table, NULL, job.step, job.n_lanes)
    if not tile.columns:
        if tile.n_columns > job.n_table_rows:
            return False
        score_dense[vec](tile, factors, PRODUCT, sums)
    elif not tile.values:
        score_dense[vec](tile, factors, LOOKUP, sums)
    elif not score_csr[vec](job, far, sums, totals):
        return False
    add_sums[vec](job, <const double*>totals if tile.from_csr else <const double*>tile.totals, sums)
    return True


cdef inline void add_sums(const LinearJob* job, const double* totals, vec* sums) noexcept nogil:
    """Finish the rows and close up their padding, so that one loop can add them all."""
    cdef Py_ssize_t row, v, c, n = job.n_classes, width = sizeof(vec) // sizeof(double)
    cdef Py_ssize_t step = job.step // width, n_vectors = (job.n_lanes + width - 1) // width
    cdef const vec* base = <const vec*>(job.csr_base if job.tile.from_csr else job.base)
    cdef const vec* slope = <const vec*>job.slope
    cdef double* closed = <double*>sums
    cdef double* scores = job.scores.values
    cdef vec* out
    for row in range(job.tile.n_rows):
        out = <vec*>(closed + row * job.n_lanes)
        for v in range(n_vectors):
            if slope:
                out[v] = sums[row * step + v] + slope[v] * totals[row] + base[v]
            else:
                out[v] = sums[row * step + v] + base[v]
    if not job.veto:
        for c in range(job.tile.n_rows * n):
            scores[c] += closed[c]
        return
    for row in range(job.tile.n_rows):
        for c in range(row * n, row * n + n):
            scores[c] = job.veto if closed[row * n + n + c] > 0 else scores[c] + closed[row * n + c]


cdef inline bint score_csr(const LinearJob* job, bint far, vec* out, double* totals) noexcept nogil:
    cdef Py_ssize_t width = sizeof(vec) // sizeof(double), step = job.step // width
    cdef Py_ssize_t n_vectors = (job.n_lanes + width - 1) // width, row, v, left
    cdef bint right = True
    if step == 1:  # few classes: with the step a constant, more lookups are in flight at once
        for row in range(job.tile.n_rows):
            right &= gather[vec](job, row, 0, 1, 1, far, out, totals)
        return right
    for row in range(job.tile.n_rows):
        v = 0
        while v < n_vectors:
            left = n_vectors - v
            if left == 1:
                right &= gather[vec](job, row, v, 1, step, far, out, totals)
            elif left == 2:
                right &= gather[vec](job, row, v, 2, step, far, out, totals)
            elif left == 3:
                right &= gather[vec](job, row, v, 3, step, far, out, totals)
            elif left == 4:
                right &= gather[vec](job, row, v, 4, step, far, out, totals)
            elif left == 5:
                right &= gather[vec](job, row, v, 5, step, far, out, totals)
            else:
                right &= gather[vec](job, row, v, 6, step, far, out, totals)
            v += GATHER_VECTORS
    return right


cdef inline bint gather(
    const LinearJob* job, Py_ssize_t row, Py_ssize_t first, Py_ssize_t n_vectors, Py_ssize_t step,
    bint fetch, vec* out, double* totals,
) noexcept nogil:
    """Sum one row's weights for `n_vectors` vectors of classes: a constant, so in registers."""
    cdef const Tile* tile = job.tile
    cdef const int32_t* columns = tile.columns
    cdef const double* values = tile.values
    cdef const vec* table = <const vec*>job.table + first
    cdef Py_ssize_t i = tile.starts[row], stop = tile.starts[row + 1], k, v
    cdef Py_ssize_t fetch_stop = tile.n_readable - ENTRIES_AHEAD - TURN if fetch else 0
    cdef Py_ssize_t fetched = sizeof(vec) * n_vectors, row_size = sizeof(vec) * step
    if n_vectors > 3 and row_size % CACHE_LINE and not fetched % CACHE_LINE:
        fetched += sizeof(vec)  # every other row ends in one more line
    cdef Py_ssize_t n_sums = TURN // n_vectors if n_vectors <= 2 else 1
    cdef uint32_t column, n_table_rows = job.n_table_rows
    cdef vec sums[TURN][GATHER_VECTORS]  # several in turn, or each addition waits for the last
    cdef const vec* own
    cdef double x[TURN]
    cdef double total = 0, lowest = 0
    cdef bint spreads = step == 1  # fetches the next tile entry by entry
    cdef bint is_busy = fetch and n_vectors > 2  # more prefetches would crowd out the table's
    if not (spreads or is_busy or first):
        expect_next(tile, row)
    for k in range(n_sums):
        for v in range(n_vectors):
            vec_clear(&sums[k][v])
    while n_sums > 1 and i + TURN <= stop:
        if spreads:
            prefetch(tile.next_rows + i * tile.next_value_size)
            prefetch(tile.next_indices + i * tile.next_index_size)
        for k in range(TURN):
            if i < fetch_stop:
                prefetch_bytes(row_of(table, columns[i + k + ENTRIES_AHEAD], row_size), fetched)
            column, x[k] = columns[i + k], values[i + k]
            if column >= n_table_rows:
                return False
            own = <const vec*>row_of(table, column, row_size)
            for v in range(n_vectors):
                sums[k % n_sums][v] = sums[k % n_sums][v] + own[v] * x[k]
        total += (x[0] + x[1]) + (x[2] + x[3])
        lowest = lesser(lowest, lesser(lesser(x[0], x[1]), lesser(x[2], x[3])))
        i += TURN
    for i in range(i, stop):
        if i < fetch_stop:
            prefetch_bytes(row_of(table, columns[i + ENTRIES_AHEAD], row_size), fetched)
        column, x[0] = columns[i], values[i]
        if column >= n_table_rows:
            return False
        own = <const vec*>row_of(table, column, row_size)
        for v in range(n_vectors):
            sums[0][v] = sums[0][v] + own[v] * x[0]
        total += x[0]
        lowest = lesser(lowest, x[0])
    for v in range(n_vectors):
        for k in range(1, n_sums):
            sums[0][v] = sums[0][v] + sums[k][v]
        out[row * step + first + v] = sums[0][v]
    totals[row] = total
    return not tile.unchecked or (lowest >= 0 and is_plausible_total(total))
