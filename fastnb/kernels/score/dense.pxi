# The dense scoring loop: four rows by up to three vectors of classes, summed in registers.

cdef enum:
    ROWS_AT_ONCE = 4
    VECTORS_AT_ONCE = 3  # 12 sums leave four of AVX2's registers for operands

# What cell (r, j) adds to class c.
cdef enum Form:
    PRODUCT  # factors[j, c] * x[r, j]
    SQUARE  # factors[j, c] * (x[r, j] - centres[j, c])^2
    LOOKUP  # factors[its slot, c]

cdef struct DenseFactors:
    const double* factors  # (n_columns, step)
    const double* centres  # the same shape, or NULL
    Py_ssize_t step, n_lanes


cdef inline void score_rows(
    const Tile* tile, Py_ssize_t first_row, const vec* factors, const vec* centres,
    Py_ssize_t step, Py_ssize_t n_vectors, Form form, vec* out,
) noexcept nogil:
    # The callers pass constants for `n_vectors` and `form`, so the inner loops unroll.
    cdef Py_ssize_t j, r, v, row_size = step * sizeof(vec)
    cdef vec sums[ROWS_AT_ONCE][VECTORS_AT_ONCE]
    cdef vec deviation
    cdef const vec* own
    cdef const double* x[ROWS_AT_ONCE]
    cdef const int32_t* slots[ROWS_AT_ONCE]
    cdef const char* ahead = tile.next_rows + first_row * tile.next_step
    cdef Py_ssize_t ahead_step = ROWS_AT_ONCE * tile.next_value_size
    for r in range(ROWS_AT_ONCE):
        if form == LOOKUP:
            slots[r] = tile.columns + min(first_row + r, tile.n_rows - 1) * tile.step
        else:
            x[r] = tile.values + min(first_row + r, tile.n_rows - 1) * tile.step
        for v in range(n_vectors):
            vec_clear(&sums[r][v])
    for j in range(tile.n_columns):
        prefetch(ahead + j * ahead_step)  # these rows' share of the next tile
        if form == LOOKUP:
            for r in range(ROWS_AT_ONCE):
                own = <const vec*>row_of(factors, slots[r][j * tile.column_step], row_size)
                for v in range(n_vectors):
                    sums[r][v] = sums[r][v] + own[v]
        elif form == SQUARE:
            for v in range(n_vectors):
                for r in range(ROWS_AT_ONCE):
                    deviation = centres[j * step + v] - x[r][j]
                    sums[r][v] = sums[r][v] + deviation * factors[j * step + v] * deviation
        else:
            for r in range(ROWS_AT_ONCE):  # the other way round, a sum is spilled from AVX2
                for v in range(n_vectors):
                    sums[r][v] = sums[r][v] + factors[j * step + v] * x[r][j]
    for r in range(ROWS_AT_ONCE):
        for v in range(n_vectors):
            out[(first_row + r) * step + v] = sums[r][v]


cdef inline void score_dense(const Tile* tile, DenseFactors p, Form form, vec* out) noexcept nogil:
    """out[r, c] = the sum of what row r's cells add to class c.

    `out` has the factors' step, and room for the rows rounded up to four.
    """
    cdef Py_ssize_t width = sizeof(vec) // sizeof(double), step = p.step // width
    cdef Py_ssize_t n_vectors = (p.n_lanes + width - 1) // width, left, taken, row, r, v = 0
    cdef const vec* factors = <const vec*>p.factors
    cdef const vec* centres = <const vec*>p.centres if form == SQUARE else factors
    while v < n_vectors:  # outermost, so that these vectors' weights stay in cache for every row
        left = n_vectors - v
        taken, row = 1 if left == 1 else 2 if left == 2 or left == 4 else 3, 0
        while row < tile.n_rows:
            for r in range(ROWS_AT_ONCE if tile.view and not v else 0):
                expect_taken(tile, row + r)
            if form == LOOKUP and step == 1:  # a constant, so that finding a row is a shift
                score_rows[vec](tile, row, factors, centres, 1, 1, form, out)
            elif taken == 1:
                score_rows[vec](tile, row, factors + v, centres + v, step, 1, form, out + v)
            elif taken == 2:
                score_rows[vec](tile, row, factors + v, centres + v, step, 2, form, out + v)
            else:
                score_rows[vec](tile, row, factors + v, centres + v, step, 3, form, out + v)
            row += ROWS_AT_ONCE
        v += taken
