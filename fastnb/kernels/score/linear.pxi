# Scores that are linear in the cells: every discrete model.
#
# score[c] = base[c] + sum of x[j] * table[j, c] + slope[c] * sum of x[j]
#
# Without smoothing some logarithms are infinite, and 0 * inf is NaN. Such a table holds only finite
# numbers, and a second lane for each class counts the infinite ones that a row meets: its vetoes.

cdef struct LinearJob:
    Table table
    const double* base
    const double* csr_base
    const double* slope
    double veto
    const Tile* tile
    Scores scores


cdef class LinearKernel(TermKernel):
    """
    table : (n_table_rows, lanes), lanes a multiple of two
    vectors : (3, lanes): the base, the base for CSR input, and the slope
    veto : a vetoed class's score, -inf or inf; 0 if the table has no veto lanes
    """

    cdef LinearJob job
    cdef tuple arrays

    def __cinit__(
        self, Coding coding not None, Py_ssize_t n_columns, Py_ssize_t n_classes,
        const double[:, ::1] table not None, const double[:, ::1] vectors not None, double veto,
    ):
        cdef Py_ssize_t c, lanes = table.shape[1], used = n_classes * (2 if veto else 1)
        if lanes < used or lanes % 2 or (vectors.shape[0], vectors.shape[1]) != (3, lanes):
            raise ValueError("The table and the vectors must have a lane for each class and veto.")
        self.coding, self.takes_columns = coding, True
        self.n_columns, self.n_classes, self.lanes = n_columns, n_classes, lanes
        self.arrays = table, vectors
        self.job.table = Table(&table[0, 0], NULL, table.shape[0], 8 * lanes, 8 * used)
        self.job.base, self.job.csr_base, self.job.veto = &vectors[0, 0], &vectors[1, 0], veto
        for c in range(n_classes):
            if vectors[2, c]:
                self.job.slope = &vectors[2, 0]

    cdef bint add_scores(self, const Tile* tile, Scores scores) noexcept nogil:
        cdef LinearJob job = self.job
        job.tile, job.scores = tile, scores
        return linear_tile_at(level_for(&job.table), &job)


cdef int linear_tile "linear_tile"(void* given, int level) noexcept nogil:
    if level == BASELINE:
        return add_products[vec2](<LinearJob*>given, NULL)
    if level == AVX2:
        return add_products[vec4](<LinearJob*>given, NULL)
    return add_products[vec8](<LinearJob*>given, NULL)


cdef inline int add_products(const LinearJob* job, vec* _width) noexcept nogil:
    cdef const Tile* tile = job.tile
    cdef Py_ssize_t row
    cdef double totals[TILE_ROWS]
    cdef vec* sums = <vec*>job.scores.work
    if not tile.columns:
        if tile.n_columns > job.table.n_rows:
            return False
        sum_dense[vec](tile, &job.table, PRODUCT, sums)
    elif not tile.values:
        sum_dense[vec](tile, &job.table, LOOKUP, sums)
    else:
        sum_csr[vec](tile, &job.table, sums, totals)
        for row in range(tile.n_rows):
            if not is_plausible_total(totals[row]):
                return False
    add_sums[vec](
        tile, &job.table, sums, job.csr_base if tile.from_csr else job.base, job.slope,
        <const double*>totals if tile.from_csr else <const double*>tile.totals, job.veto,
        job.scores,
    )
    return True
