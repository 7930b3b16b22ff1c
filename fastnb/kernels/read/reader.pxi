# Turns rows of any matrix into tiles, so that each counting and scoring loop is written once.
#
# A tile points into the caller's arrays where they are float64 and int32 already. Otherwise its few
# kilobytes are converted, so memory is still read once.

cdef enum:
    TILE_CELLS = 2048  # 16 KB of float64, which leaves most of L1 to the tables
    WIDE_TILE_ROWS = 8
    TURNING_BYTES = 1 << 19  # columns are best turned into rows a cache line of each at a time
    CACHED_WEIGHTS = 1 << 16  # a larger table is read once for as many rows as may be
    TALL = 128 * COLUMN_ROWS  # rows, beside which a tile of columns takes little memory
    CODE_LANES = 16
    CHAINS = 4
    NARROW = 128  # columns
    TAKEN_AHEAD = 8  # rows
    EXPECTED_BYTES = 1024  # of a long row, the hardware prefetches the rest


cdef class Coding:
    """What a model takes its cells to mean."""

    def __cinit__(
        self,
        Meaning meaning,
        double threshold=0.0,
        const int32_t[::1] zero_slots=None,
        const int32_t[::1] widths=None,
        bint refuse_unseen=False,
    ):
        self.scheme = Scheme(meaning, threshold, NULL, NULL, refuse_unseen)
        if meaning == CODES:
            self.zero_slots, self.widths = zero_slots, widths
            self.scheme.zero_slots, self.scheme.widths = &zero_slots[0], &widths[0]


cdef class Reader(Scratch):
    """Reads one matrix by one coding, for one thread.

    lanes : those that score its tiles, or 0
    takes_columns : whether reals and codes that lie column by column may stay so, and not be turned
    """

    def __cinit__(
        self, Matrix matrix not None, Coding coding not None, Py_ssize_t lanes=0,
        bint takes_columns=False,
    ):
        cdef Reading* r = &self.reading
        cdef Meaning meaning = coding.scheme.meaning
        cdef Py_ssize_t row, room, longest = max(1, matrix.view.longest_row)
        self.matrix, self.coding = matrix, coding
        r.view, r.scheme = matrix.view, coding.scheme
        if meaning == CODES and coding.widths.shape[0] != matrix.n_columns:
            raise ValueError("The coding and the matrix differ in width.")
        if r.view.value_type == FLOAT32:
            r.scheme.threshold = <float>r.scheme.threshold  # as NumPy compares them
        r.tile.next_rows = r.tile.next_indices = r.view.values
        r.tile.from_csr, r.tile.column_step = matrix.is_sparse, 1
        # `Sums` checks dense counts as it adds them, and needs no totals.
        r.tile.unchecked = meaning == COUNTS and (matrix.is_sparse or takes_columns and not lanes)

        if matrix.is_sparse:
            self.tile_rows = TILE_ROWS
            r.capacity = max(longest, min(<Py_ssize_t>TILE_CELLS, matrix.n_stored))
            if meaning != COUNTS:
                r.entries = <Entry*>self.take(longest, sizeof(Entry))
                r.seen = <uint8_t*>self.take(min(SEEN_BYTES, matrix.n_columns // 8 + 1), 1, True)
        elif (
            takes_columns and meaning == REALS and matrix.n_rows >= TALL
            and lies_by_columns(&r.view)
        ):
            self.tile_rows = TILE_ROWS if TILE_ROWS * longest <= TILE_CELLS else COLUMN_ROWS
            r.tile.n_columns, r.tile.step, r.column_step = longest, 1, self.tile_rows
            r.tile.values = r.values = <double*>self.take(
                self.tile_rows * longest, sizeof(double), True
            )
            return
        else:
            # Several wide rows at once, in at most a hundredth of the matrix unless that is little.
            self.tile_rows = TILE_ROWS if lanes * longest > CACHED_WEIGHTS else WIDE_TILE_ROWS
            if not matrix.is_row_major:
                self.tile_rows = max(self.tile_rows, CACHE_LINE // r.view.value_size)
            elif r.tile.unchecked:  # memory idles during a long conversion
                self.tile_rows = 1
            room = max(matrix.nbytes // 100, 0 if matrix.is_row_major else TURNING_BYTES)
            self.tile_rows = max(1, min(self.tile_rows, room // (8 * longest)))
            self.tile_rows = max(self.tile_rows, (TILE_CELLS // longest) & -WIDE_TILE_ROWS)
            self.tile_rows = min(self.tile_rows, <Py_ssize_t>TILE_ROWS, matrix.n_rows)
            r.capacity = self.tile_rows * longest
        # Missing cells and CSR codes take two entries each.
        cdef Py_ssize_t size = r.capacity * (1 if meaning == COUNTS or meaning == REALS else 2)
        r.values = <double*>self.take(size, sizeof(double))
        if matrix.is_sparse or meaning == CODES:
            r.columns = <int32_t*>self.take(size, sizeof(int32_t))
        if meaning == CODES and not matrix.is_sparse:
            r.tile.columns, r.tile.n_columns, r.tile.step = r.columns, longest, longest
            for row in range(self.tile_rows):
                r.tile.starts[row + 1] = (row + 1) * longest
            if takes_columns and lies_by_columns(&r.view) and self.tile_rows > 1:
                r.tile.step, r.tile.column_step = 1, self.tile_rows
            elif rows_in_run(&r.view) > 1:
                repeat_slots(r, <int32_t*>self.take(2 * CODE_LANES * longest, sizeof(int32_t)))

    cdef const Tile* read(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        """The next tile, of one row at least, or NULL if a cell breaks the coding."""
        cdef Tile* tile = &self.reading.tile
        cdef const View* view = &self.reading.view
        self.reading.start = start
        tile.n_rows = min(stop - start, self.tile_rows)
        # A caller that asks for several rows goes on in order, also past `stop`.
        cdef bint goes_on = stop - start > 1 and start + tile.n_rows < view.n_rows
        tile.next_value_size = view.value_size if goes_on and not view.rows else 0
        if view.column_step == 1:
            tile.next_step = view.row_step * tile.next_value_size
            tile.next_row_size = min(view.n_columns, TILE_CELLS) * tile.next_value_size
            tile.next_rows = view.values + (start + tile.n_rows) * tile.next_step
        return tile if read_tile_at(level_in_use(), &self.reading) else NULL

    cdef void expect(self, Py_ssize_t row, Py_ssize_t later) noexcept nogil:
        """Of rows read one at a time, out of order: have this tile's consumer prefetch `row`."""
        cdef const View* view = &self.reading.view
        cdef Tile* tile = &self.reading.tile
        cdef Py_ssize_t first, n
        if not view.indptr:
            expect_row(view, row)
            tile.next_value_size = view.value_size if tile.unchecked else 0
            tile.next_rows = view.values + source_row(view, row) * view.row_step * view.value_size
            return
        prefetch(view.indptr + source_row(view, later) * (8 if view.wide_indptr else 4))
        first = row_start(view, source_row(view, row))
        n = min(row_start(view, source_row(view, row) + 1) - first, <Py_ssize_t>TILE_CELLS)
        tile.next_value_size, tile.next_row_size = view.value_size, n * view.value_size
        tile.next_rows = view.values + first * view.value_size
        tile.next_indices = view.indices + first * tile.next_index_size
        tile.next_index_step = n * tile.next_index_size
        # A consumer that fetches entry for entry would miss the end of a longer row.
        first = max(0, tile.starts[1] - 4)
        prefetch_bytes(tile.next_rows + first * view.value_size, (n + 7 - first) * view.value_size)
        prefetch(tile.next_indices + tile.next_index_step)


cdef inline void expect_row(const View* view, Py_ssize_t row) noexcept nogil:
    row = source_row(view, min(row, view.n_rows - 1))
    cdef Py_ssize_t first = row * view.row_step, n = view.n_columns
    cdef Py_ssize_t index_size = 8 if view.wide_indices else 4
    if view.indptr:
        first = row_start(view, row)
        n = row_start(view, row + 1) - first
        expect_run(view.indices + first * index_size, n * index_size)
    expect_run(view.values + first * view.value_size, n * view.value_size)


cdef inline void expect_run(const char* start, Py_ssize_t size) noexcept nogil:
    """Every line that it touches: a run that starts inside one may end in one more."""
    cdef Py_ssize_t offset = <size_t>start % CACHE_LINE
    prefetch_bytes(start - offset, offset + min(size, EXPECTED_BYTES))


cdef int read_tile "read_tile"(void* given, int level) noexcept nogil:
    cdef Reading* r = <Reading*>given
    cdef Meaning meaning = r.scheme.meaning
    if r.view.indptr:
        load_csr(r)
        if meaning == COUNTS:
            return True
        if not make_canonical(r):
            return False
        if meaning == CODES:
            return csr_slots(r)
        return meaning == REALS or csr_presence(r)
    if meaning == CODES:
        return column_slots(r) if r.tile.column_step > 1 else dense_slots(r)
    if r.column_step:
        load_columns(r)
        return True
    load_dense(r)
    if r.tile.unchecked:
        return True
    if meaning == COUNTS and level == BASELINE:
        return sum_counts[vec2](&r.tile, NULL)
    if meaning == COUNTS:
        return sum_counts[vec4](&r.tile, NULL)
    return meaning == REALS or dense_presence(r)


# Dense rows

cdef inline void load_dense(Reading* r) noexcept nogil:
    cdef const View* view = &r.view
    r.tile.n_columns = view.n_columns
    if view.value_type == FLOAT64 and view.column_step == 1 and not view.rows:
        r.tile.values = <const double*>view.values + r.start * view.row_step
        r.tile.step = view.row_step
    else:
        convert_rows(view, r.start, r.tile.n_rows, r.values)
        r.tile.values, r.tile.step = r.values, view.n_columns


cdef inline void load_columns(Reading* r) noexcept nogil:
    cdef Py_ssize_t j, n = r.tile.n_rows
    # A lone row, as a screen redoes them, would leave all the other lanes empty.
    r.tile.view, r.tile.column_step = &r.view if n > 1 else NULL, r.column_step if n > 1 else 1
    r.tile.first_row = r.start
    for j in range(r.view.n_columns):
        convert_column(column_of(&r.view, j), r.start, n, r.values + j * r.tile.column_step)


cdef inline bint sum_counts(Tile* tile, vec* _width) noexcept nogil:
    cdef Py_ssize_t row, j, k, lanes = sizeof(vec) // sizeof(double)
    cdef Py_ssize_t n = tile.n_columns, n_vectors = n // lanes
    cdef const vec* x
    cdef const char* ahead
    cdef vec sums[CHAINS]  # several in turn, or each addition waits for the last
    cdef vec signs
    cdef double total
    cdef Py_ssize_t turn_bytes = CHAINS * lanes * tile.next_value_size // 2
    cdef int64_t wrong = 0
    vec_clear(&signs)
    for row in range(tile.n_rows):
        # Half of what the consumer will ask for, so that memory works during both passes.
        ahead = tile.next_rows + row * tile.next_step // 2
        x = <const vec*>(tile.values + row * tile.step)
        for k in range(CHAINS):
            vec_clear(&sums[k])
        for j in range(n_vectors // CHAINS):
            prefetch_bytes(ahead + j * turn_bytes, CHAINS * sizeof(vec) // 2)
            for k in range(CHAINS):
                sums[k] = sums[k] + x[CHAINS * j + k]
                add_signs(&signs, x + CHAINS * j + k)
        for j in range(n_vectors - n_vectors % CHAINS, n_vectors):
            sums[0] = sums[0] + x[j]
            add_signs(&signs, x + j)
        sums[0] = (sums[0] + sums[1]) + (sums[2] + sums[3])
        total = sum_of_lanes[vec](sums[0])
        for j in range(n_vectors * lanes, n):
            total += (<const double*>x)[j]
            wrong |= (<const double*>x)[j] < 0
        wrong |= not is_plausible_total(total)
        tile.totals[row] = total
    for row in range(tile.n_rows if has_sign[vec](signs) else 0):
        wrong |= has_negative(tile.values + row * tile.step, 0, n)
    return not wrong


cdef inline bint breaks_presence(double x, bint is_fraction) noexcept nogil:
    return ((x < 0) | (x > 1)) if is_fraction else fabs(x) == INFINITY


cdef inline double presence(double x, bint is_fraction, double threshold) noexcept nogil:
    return x if is_fraction else (1.0 if x > threshold else 0.0)


cdef inline bint all_present(const double* x, Py_ssize_t n, bint is_fraction) noexcept nogil:
    """True if no value is missing or wrong: the usual case, checked by a loop that vectorises."""
    cdef Py_ssize_t i
    cdef int64_t odd = 0
    for i in range(n):
        odd |= breaks_presence(x[i], is_fraction) | (x[i] != x[i])
    return not odd


cdef inline bint dense_presence(Reading* r) noexcept nogil:
    cdef Tile* tile = &r.tile
    cdef Py_ssize_t row, j, n = tile.n_columns
    cdef bint is_fraction = r.scheme.meaning == FRACTIONS, complete = True
    cdef double x, threshold = r.scheme.threshold
    cdef const double* source
    cdef double* out
    for row in range(tile.n_rows):
        complete &= all_present(tile.values + row * tile.step, n, is_fraction)
    if not complete:
        tile.n_columns = 2 * n
    # Last row first, because the source may be the front of the same buffer.
    for row in range(tile.n_rows - 1, -1, -1):
        source, out = tile.values + row * tile.step, r.values + row * tile.n_columns
        if complete:
            for j in range(n):
                out[j] = presence(source[j], is_fraction, threshold)
            continue
        for j in range(n):
            x = source[j]
            if breaks_presence(x, is_fraction):
                return False
            out[j] = presence(x, is_fraction, threshold) if x == x else 0.0
            out[n + j] = x != x
    tile.values, tile.step = r.values, tile.n_columns
    return True


cdef inline Py_ssize_t rows_in_run(const View* view) noexcept nogil:
    """Narrow rows of codes are checked several at a time, which fills whole vectors."""
    return CODE_LANES if view.n_columns < NARROW and view.n_rows >= 8 * TILE_ROWS else 1


cdef void repeat_slots(Reading* r, int32_t* room) noexcept:
    cdef Py_ssize_t i, n = r.view.n_columns, run = CODE_LANES * n
    for i in range(run):
        room[i], room[run + i] = r.scheme.zero_slots[i % n], r.scheme.widths[i % n]
    r.scheme.zero_slots, r.scheme.widths = room, room + run


cdef inline bint dense_slots(Reading* r) noexcept nogil:
    cdef Py_ssize_t j, n = r.view.n_columns, run = n * rows_in_run(&r.view)
    cdef Py_ssize_t start = 0, size = n * r.tile.n_rows
    cdef const int32_t* zero_slots = r.scheme.zero_slots
    cdef const int32_t* widths = r.scheme.widths
    cdef int32_t* codes
    cdef int32_t lowest = 0, gaps = -1  # negative while each code is below its width
    convert_rows(&r.view, r.start, r.tile.n_rows, r.columns)
    while start < size:
        codes = r.columns + start
        for j in range(min(run, size - start)):
            lowest, gaps = min(lowest, codes[j]), gaps & (codes[j] - widths[j])
            codes[j] = zero_slots[j] + min(codes[j], widths[j])
        start += run
    return lowest != BAD_CODE and (gaps < 0 or not r.scheme.refuse_unseen)


cdef inline bint column_slots(Reading* r) noexcept nogil:
    cdef Py_ssize_t row, j, n = r.tile.n_rows
    cdef Column column
    cdef int32_t* codes
    cdef int32_t zero_slot, width, lowest = 0, gaps = -1
    for j in range(r.view.n_columns):
        column, codes = column_of(&r.view, j), r.columns + j * r.tile.column_step
        zero_slot, width = r.scheme.zero_slots[j], r.scheme.widths[j]
        expect_column(column, r.start, n)
        convert_column(column, r.start, n, codes)
        for row in range(n):
            lowest, gaps = min(lowest, codes[row]), gaps & (codes[row] - width)
            codes[row] = zero_slot + min(codes[row], width)
    return lowest != BAD_CODE and (gaps < 0 or not r.scheme.refuse_unseen)


# CSR rows

cdef inline void load_csr(Reading* r) noexcept nogil:
    cdef Tile* tile = &r.tile
    cdef Py_ssize_t start = source_row(&r.view, r.start), i, n, first = row_start(&r.view, start)
    if r.view.rows and tile.n_rows > 1:  # rows that lie apart are read in place, one at a time
        expect_row(&r.view, r.start + TAKEN_AHEAD)
        tile.n_rows = 1
    for i in range(tile.n_rows):
        n = row_start(&r.view, start + i + 1) - first
        if n > r.capacity:
            tile.n_rows = i
            break
        tile.starts[i + 1] = n
    n = tile.starts[tile.n_rows]

    cdef Py_ssize_t index_size = 8 if r.view.wide_indices else 4
    cdef Py_ssize_t share = min(n // tile.n_rows + 1, TILE_CELLS) if tile.next_value_size else 0
    tile.next_rows = r.view.values + (first + n) * r.view.value_size
    tile.next_indices = r.view.indices + (first + n) * index_size
    tile.next_step = tile.next_row_size = share * r.view.value_size
    tile.next_index_step, tile.next_index_size = share * index_size, index_size

    cdef const char* values = r.view.values + first * r.view.value_size
    if r.view.value_type == FLOAT64:
        tile.values = <const double*>values
    else:
        convert_run(r.view.value_type, values, 1, n, r.values)
        tile.values = r.values

    if r.view.wide_indices:
        narrow_columns(<const uint64_t*>r.view.indices + first, n, r.columns)
        tile.columns, tile.n_readable = r.columns, n
    else:
        tile.columns = <const int32_t*>r.view.indices + first
        tile.n_readable = n if r.view.rows else r.view.n_entries - first


cdef inline void narrow_columns(const uint64_t* wide, Py_ssize_t n, int32_t* out) noexcept nogil:
    """One that doesn't fit becomes negative, and so is refused."""
    cdef Py_ssize_t i
    for i in range(n):
        out[i] = <int32_t>(wide[i] | (0x80000000U if wide[i] >> 32 else 0U))


cdef inline void copy_entries(Reading* r) noexcept nogil:
    """Move the tile into the reader's buffers, where it may be changed."""
    cdef Py_ssize_t n = n_cells(&r.tile)
    memmove(r.values, r.tile.values, n * sizeof(double))
    memmove(r.columns, r.tile.columns, n * sizeof(int32_t))
    r.tile.values, r.tile.columns, r.tile.n_readable = r.values, r.columns, n


cdef inline bint are_rows_sorted(const Tile* tile) noexcept nogil:
    """Whether the columns fail to rise only where a row starts. One loop serves all the rows."""
    cdef Py_ssize_t row, i
    cdef uint32_t n_falls = 0
    for i in range(1, n_cells(tile)):
        n_falls += tile.columns[i] <= tile.columns[i - 1]
    for row in range(1, tile.n_rows):
        if 0 < tile.starts[row] < tile.starts[row + 1]:
            n_falls -= tile.columns[tile.starts[row]] <= tile.columns[tile.starts[row] - 1]
    return not n_falls


cdef inline bint make_canonical(Reading* r) noexcept nogil:
    """Check the columns' range, and sum entries that share a cell, as scipy reads them."""
    cdef Tile* tile = &r.tile
    cdef Py_ssize_t row, i, n, start = 0, kept = 0
    cdef uint32_t largest = 0
    cdef bint repeats = False
    for i in range(n_cells(tile)):
        largest = max(largest, <uint32_t>tile.columns[i])
    if largest >= r.view.n_columns:
        return False
    if are_rows_sorted(tile):
        return True
    for row in range(tile.n_rows):
        n = tile.starts[row + 1] - tile.starts[row]
        repeats |= may_repeat(tile.columns + tile.starts[row], n, r.seen)
    if not repeats:
        return True

    copy_entries(r)
    for row in range(tile.n_rows):
        n = tile.starts[row + 1] - start
        for i in range(n):
            r.entries[i] = Entry(r.columns[start + i], r.values[start + i])
        if may_repeat(r.columns + start, n, r.seen):
            n = sum_repeats(r.entries, n)
        for i in range(n):
            r.columns[kept + i], r.values[kept + i] = r.entries[i].column, r.entries[i].value
        kept += n
        start, tile.starts[row + 1] = tile.starts[row + 1], kept
    return True


cdef inline bint csr_presence(Reading* r) noexcept nogil:
    cdef Py_ssize_t i, n = n_cells(&r.tile)
    cdef bint is_fraction = r.scheme.meaning == FRACTIONS
    cdef double x, threshold = r.scheme.threshold
    cdef const double* source = r.tile.values
    cdef double* out = r.values
    if all_present(source, n, is_fraction):
        for i in range(n):
            out[i] = presence(source[i], is_fraction, threshold)
        r.tile.values = out
        return True
    copy_entries(r)
    for i in range(n):
        x = out[i]
        if breaks_presence(x, is_fraction):
            return False
        out[i] = presence(x, is_fraction, threshold) if x == x else 1.0
        r.columns[i] += 0 if x == x else <int32_t>r.view.n_columns
    return True


cdef inline bint csr_slots(Reading* r) noexcept nogil:
    """A stored cell is +1 in its code's slot and -1 in its column's slot for zero.

    The consumer starts from a row of zeros, so the cells that aren't stored cost nothing.
    """
    cdef Tile* tile = &r.tile
    cdef Py_ssize_t i
    cdef int32_t code, width, zero_slot
    for i in range(n_cells(tile) - 1, -1, -1):
        code = code_of(tile.values[i])
        width, zero_slot = r.scheme.widths[tile.columns[i]], r.scheme.zero_slots[tile.columns[i]]
        if code == BAD_CODE or (code >= width and r.scheme.refuse_unseen):
            return False
        r.columns[2 * i], r.values[2 * i] = zero_slot + min(code, width), 1
        r.columns[2 * i + 1], r.values[2 * i + 1] = zero_slot, -1
    for i in range(tile.n_rows):
        tile.starts[i + 1] *= 2
    tile.values, tile.columns, tile.n_readable = r.values, r.columns, tile.starts[tile.n_rows]
    return True
