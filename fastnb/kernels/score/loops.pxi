# The two loops that sum a tile's weights: one for dense rows and one for CSR rows.
#
# Classes lie in the lanes of a vector, and the sums stay in registers. The exact kernels run these
# loops on vectors of float64, and the screen on vectors of float32.

cdef extern from "simd.h" nogil:
    # As with `vec`, the stand-in types serve only to tell these apart.
    ctypedef int floats4
    ctypedef long floats8
    ctypedef long long floats16

    void unpack_pairs(const void* words, void* low, void* high)

ctypedef fused floats:
    floats4
    floats8
    floats16

ctypedef fused vector:
    vec2
    vec4
    vec8
    floats4
    floats8
    floats16

cpdef enum:
    DENSE_DEPTH = 128  # columns summed apart: their weights stay in L1, and their rounding small

cdef enum:
    ROWS_AT_ONCE = 4
    DENSE_VECTORS = 3  # 12 sums leave four of AVX2's registers for operands
    CSR_VECTORS = 6
    TURN = 4  # entries a turn of the loop, where they have one or two vectors each
    ENTRIES_AHEAD = 64  # with 20 classes, 16 ahead took twice as long
    CACHED_BYTES = 1 << 19  # a smaller table is near enough without prefetching

# What dense cell (r, j) adds to class c.
cdef enum Form:
    PRODUCT  # factors[j, c] * x[r, j]
    SQUARE  # factors[j, c] * (x[r, j] - centres[j, c])^2
    SCALED_SQUARE  # (factors[j, c] * x[r, j] - centres[j, c])^2: quicker, but it loses digits
    LOOKUP  # factors[its slot, c]

cdef struct Table:
    const void* factors
    const void* centres  # of the same shape, or NULL
    Py_ssize_t n_rows
    Py_ssize_t row_size, used_size  # in bytes: with the padding, and without

cdef struct Stream:
    const char* address
    Py_ssize_t step


cdef int level_for(const Table* table) noexcept nogil:
    """The highest level whose vectors tile the table's rows."""
    cdef int highest = BASELINE if table.row_size % 32 else AVX2 if table.row_size % 64 else AVX512
    return min(level_in_use(), highest)


cdef inline void sum_dense(
    const Tile* tile, const Table* table, Form form, vector* out
) noexcept nogil:
    """out[r, c] = the sum of what row r's cells add to class c.

    The tile's values are of the vectors' type. `out` has rows like the table's, and room for a
    multiple of four.
    """
    cdef Py_ssize_t n_vectors = (table.used_size + sizeof(vector) - 1) // sizeof(vector)
    cdef Py_ssize_t v, left, taken, row, column = 0
    while column < tile.n_columns:
        v = 0
        while v < n_vectors:  # outside the rows, so that these weights stay in cache for them all
            left = n_vectors - v
            taken, row = 1 if left == 1 else 2 if left == 2 or left == 4 else DENSE_VECTORS, 0
            while row < tile.n_rows:
                if taken == 1:
                    sum_patch[vector](tile, table, form, row, column, v, 1, out)
                elif taken == 2:
                    sum_patch[vector](tile, table, form, row, column, v, 2, out)
                else:
                    sum_patch[vector](tile, table, form, row, column, v, DENSE_VECTORS, out)
                row += ROWS_AT_ONCE
            v += taken
        column += DENSE_DEPTH


cdef inline Stream stream_for(
    const Tile* tile, const Table* table, Py_ssize_t row, Py_ssize_t column, Py_ssize_t lane_bytes
) noexcept nogil:
    """What a patch should prefetch, a step for each column: prefetches that come at once stall.

    The patches of the first lanes fetch later cells. Those that start `lane_bytes` into the table's
    rows fetch the weights of the lanes that follow.
    """
    cdef Py_ssize_t step = ROWS_AT_ONCE * tile.next_value_size
    cdef uint32_t depth = min(<Py_ssize_t>DENSE_DEPTH, tile.n_columns - column)
    cdef Column source
    if lane_bytes and tile.values:
        lane_bytes += column * table.row_size + (3 + row // ROWS_AT_ONCE % 4) * CACHE_LINE // 2
        return Stream(<const char*>table.factors + lane_bytes, table.row_size)
    if tile.view:  # the patches take the columns in turn
        row += tile.first_row
        source = column_of(tile.view, column + <uint32_t>(row // ROWS_AT_ONCE) % depth)
        return Stream(
            source.values + (row + 2 * TILE_ROWS) * source.value_size,
            ROWS_AT_ONCE * source.value_size,
        )
    return Stream(tile.next_rows + row * tile.next_step + column * step, step)


cdef inline void sum_patch(
    const Tile* tile, const Table* table, Form form, Py_ssize_t first_row, Py_ssize_t first_column,
    Py_ssize_t first_vector, Py_ssize_t n_vectors, vector* out,
) noexcept nogil:
    """The callers pass constants for `form` and `n_vectors`, so the inner loops unroll."""
    cdef Py_ssize_t r, v, row_size = table.row_size, step = row_size // sizeof(vector)
    cdef Py_ssize_t at = first_column * tile.column_step  # these two step, which spares products
    cdef Py_ssize_t offset = first_column * row_size + first_vector * sizeof(vector)
    cdef Py_ssize_t stop = min(first_column + DENSE_DEPTH, tile.n_columns) * tile.column_step
    cdef const void* rows[ROWS_AT_ONCE]
    cdef vector sums[ROWS_AT_ONCE][DENSE_VECTORS]
    cdef vector x, deviation
    cdef const vector* factors = <const vector*>table.factors + first_vector
    cdef const vector* centres = NULL
    cdef Stream ahead = stream_for(
        tile, table, first_row, first_column, first_vector * sizeof(vector)
    )
    cdef const char* cells = <const char*>tile.columns if form == LOOKUP else <char*>tile.values
    cdef Py_ssize_t row_bytes = tile.step * (8 if vector in vec and form != LOOKUP else 4)
    for r in range(ROWS_AT_ONCE):
        rows[r] = cells + min(first_row + r, tile.n_rows - 1) * row_bytes
        for v in range(n_vectors):
            vec_clear(&sums[r][v])
    while at < stop:
        prefetch(ahead.address)
        ahead.address += ahead.step
        if form == SQUARE or form == SCALED_SQUARE:
            centres = <const vector*>(<const char*>table.centres + offset)
        for r in range(ROWS_AT_ONCE):
            if form == LOOKUP:
                for v in range(n_vectors):
                    sums[r][v] = sums[r][v] + (
                        <const vector*>row_of(factors, (<const int32_t*>rows[r])[at], row_size)
                    )[v]
                continue
            factors = <const vector*>(<const char*>table.factors + offset)
            if vector in vec:
                spread[vector]((<const double*>rows[r])[at], &x)
            else:
                spread[vector]((<const float*>rows[r])[at], &x)
            for v in range(n_vectors):
                if form == PRODUCT:
                    sums[r][v] = sums[r][v] + factors[v] * x
                elif form == SQUARE:
                    deviation = centres[v] - x
                    sums[r][v] = sums[r][v] + deviation * factors[v] * deviation
                else:
                    deviation = factors[v] * x - centres[v]
                    sums[r][v] = sums[r][v] + deviation * deviation
        at, offset = at + tile.column_step, offset + row_size
    out += first_row * step + first_vector
    for r in range(ROWS_AT_ONCE):
        for v in range(n_vectors):
            out[r * step + v] = out[r * step + v] + sums[r][v] if first_column else sums[r][v]


cdef inline void spread(double x, vector* out) noexcept nogil:
    """Put x in every lane."""
    vec_clear(out)
    if vector in vec:
        out[0] = x - out[0]
    else:
        out[0] = <vector>(<float>x - out[0])


cdef inline void sum_csr(
    const Tile* tile, const Table* table, vector* out, double* totals
) noexcept nogil:
    """out[r] = the sum of x * factors[its column] over row r's entries, and totals[r] that of x.

    A total is infinite if the row has a column out of range or a negative count.

    With float64, `out` has rows like the table's. With float32 they are twice as long, and the
    table's words are those of `pack_pairs`.
    """
    cdef Py_ssize_t n_vectors = (table.used_size + sizeof(vector) - 1) // sizeof(vector)
    cdef Py_ssize_t row, v, taken, most = 4 if vector in floats else CSR_VECTORS
    for row in range(tile.n_rows):
        v = 0
        while v < n_vectors:
            taken = min(n_vectors - v, most)
            if taken == 1:
                totals[row] = sum_entries[vector](tile, table, row, v, 1, out)
            elif taken == 2:
                totals[row] = sum_entries[vector](tile, table, row, v, 2, out)
            elif taken == 3:
                totals[row] = sum_entries[vector](tile, table, row, v, 3, out)
            elif taken == 4:
                totals[row] = sum_entries[vector](tile, table, row, v, 4, out)
            elif taken == 5:
                totals[row] = sum_entries[vector](tile, table, row, v, 5, out)
            else:
                totals[row] = sum_entries[vector](tile, table, row, v, CSR_VECTORS, out)
            v += taken


cdef inline double sum_entries(
    const Tile* tile, const Table* table, Py_ssize_t row, Py_ssize_t first_vector,
    Py_ssize_t n_vectors, vector* out,
) noexcept nogil:
    """The callers pass a constant for `n_vectors`, so the inner loops unroll."""
    cdef const uint32_t* columns = <const uint32_t*>tile.columns
    cdef const double* x = tile.values
    cdef const vector* factors = <const vector*>table.factors + first_vector
    cdef Py_ssize_t i = tile.starts[row], stop = tile.starts[row + 1], k, v
    cdef Py_ssize_t n_rows = table.n_rows, row_size = table.row_size
    cdef bint is_far = n_rows * row_size > CACHED_BYTES
    cdef Py_ssize_t fetch_stop = tile.n_readable - ENTRIES_AHEAD - TURN if is_far else 0
    cdef Py_ssize_t fetched = sizeof(vector) * n_vectors
    if n_vectors > 3 and row_size % CACHE_LINE and not fetched % CACHE_LINE:
        fetched += sizeof(vector)  # every other row ends in one more line
    # Few vectors take several sums in turn, or each addition would wait for the last.
    cdef Py_ssize_t n_sums = max(1, (TURN // 2 if vector in floats else TURN) // n_vectors)
    cdef vector sums[TURN][2 * CSR_VECTORS]
    cdef double total = 0, lowest = 0
    for k in range(n_sums):
        for v in range(2 * n_vectors):
            vec_clear(&sums[k][v])
    if n_vectors > 2 and not (is_far or first_vector):  # or it crowds out the table's prefetches
        expect_next(tile, row)
    while n_vectors <= 2 and i + TURN <= stop:
        prefetch(tile.next_rows + i * tile.next_value_size)
        prefetch(tile.next_indices + i * tile.next_index_size)
        for k in range(TURN if i < fetch_stop else 0):
            prefetch_bytes(row_of(factors, columns[i + k + ENTRIES_AHEAD], row_size), fetched)
        for k in range(TURN):
            if columns[i + k] >= n_rows:
                return INFINITY
            add_entry[vector](
                row_of(factors, columns[i + k], row_size), x[i + k], n_vectors, sums[k % n_sums]
            )
        total += (x[i] + x[i + 1]) + (x[i + 2] + x[i + 3])
        lowest = lesser(lowest, lesser(lesser(x[i], x[i + 1]), lesser(x[i + 2], x[i + 3])))
        i += TURN
    for i in range(i, stop):
        if i < fetch_stop:
            prefetch_bytes(row_of(factors, columns[i + ENTRIES_AHEAD], row_size), fetched)
        if columns[i] >= n_rows:
            return INFINITY
        add_entry[vector](row_of(factors, columns[i], row_size), x[i], n_vectors, sums[0])
        total, lowest = total + x[i], lesser(lowest, x[i])
    for k in range(1, n_sums):
        for v in range(2 * n_vectors):
            sums[0][v] = sums[0][v] + sums[k][v]
    cdef Py_ssize_t step = row_size // sizeof(vector)
    out += (1 if vector in vec else 2) * row * step + first_vector
    for v in range(n_vectors):
        out[v] = sums[0][v]
        if vector in floats:
            out[step + v] = sums[0][n_vectors + v]
    return INFINITY if tile.unchecked and lowest < 0 else total


cdef inline void add_entry(
    const void* weights, double value, Py_ssize_t n_vectors, vector* sums
) noexcept nogil:
    cdef Py_ssize_t v
    cdef vector x, low, high
    spread[vector](value, &x)
    for v in range(n_vectors):
        if vector in vec:
            sums[v] = sums[v] + (<const vector*>weights)[v] * x
        else:
            unpack_pairs(<const vector*>weights + v, &low, &high)
            sums[v], sums[n_vectors + v] = sums[v] + low * x, sums[n_vectors + v] + high * x
