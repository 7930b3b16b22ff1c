# Finds labels from float32 estimates of the scores, and redoes in float64 each row left in doubt.
#
# A row's error bounds the estimates' distance from the exact kernel's scores, whose rounding it
# includes. A row is settled only by a lead of over twice that. So its label is the exact one, and
# a tie is never settled.

cdef enum:
    JUDGED_ROWS = 1024  # enough to tell whether the screen pays

cdef double LARGEST_SUM = 1e25  # of a row's total or best score: past it, float32 may overflow

# A row's error is `least`, plus `share` of its best score's size, plus its total times `per_count`.
# Each entry of a CSR row adds `per_entry` to that factor.
cdef struct Errors:
    double least, share, per_count, per_entry

cdef struct EstimateJob:
    Table table
    const Tile* tile
    float* sums
    double totals[TILE_ROWS]  # of a CSR row's counts, or a dense row's last lane; 0 for squares


@cython.final
cdef class Screening(Scratch):
    """One thread's share of a call for labels. `exact` scores the same matrix with one term.

    A class's estimate is its offset, plus `unit` times what `loops.pxi` sums from the tables.

    tables : (1 or 2, n_columns, lanes): the factors, and for squares the centres. For a product of
        dense rows, the lane after the classes' has what one count adds to the row's total.
    offsets : (n_classes,), with the leanings
    most_redone : the share of the rows past which the rest go straight to `exact`
    """

    cdef Scoring exact
    cdef Reader reader
    cdef const float[:, :, ::1] tables
    cdef const double[::1] offsets
    cdef Errors errors
    cdef EstimateJob job
    cdef Tile narrowed  # dense rows, as float32
    cdef ScaledSums estimates
    cdef double most_redone
    cdef Py_ssize_t n_screened, n_redone

    def __cinit__(
        self, Scoring exact not None, const float[:, :, ::1] tables not None,
        const double[::1] offsets not None, double unit, Errors errors, double most_redone,
    ):
        self.exact, self.tables, self.offsets = exact, tables, offsets
        self.errors, self.most_redone = errors, most_redone
        (self.reader,) = exact.readers
        cdef bint is_csr = self.reader.matrix.is_sparse, is_square = tables.shape[0] == 2
        cdef Py_ssize_t n = exact.answer.n_classes, n_columns = self.reader.matrix.n_columns
        cdef Py_ssize_t lanes = tables.shape[2], step = 2 * lanes if is_csr else lanes
        cdef Py_ssize_t used = lanes if is_csr else n if is_square else n + 1
        if (
            exact.answer.output != LABELS or exact.answer.classes.least or offsets.shape[0] != n
            or tables.shape[1] != n_columns or step < max(n, used) or (lanes % 8 and step != 2)
        ):
            raise ValueError("The tables don't fit the matrix and the classes.")
        self.job.table = Table(&tables[0, 0, 0], NULL, n_columns, 4 * lanes, 4 * used)
        if is_square:
            self.job.table.centres = &tables[1, 0, 0]
        self.job.sums = <float*>self.take((exact.block_rows + 4) * step, sizeof(float), True)
        self.estimates = ScaledSums(self.job.sums, True, step, 0, n, &offsets[0], unit)
        if not is_csr:
            self.narrowed.values = <double*>self.take(exact.block_rows * n_columns, sizeof(float))
            self.narrowed.n_columns = n_columns
            if is_square and lies_by_columns(&self.reader.reading.view):
                self.narrowed.step, self.narrowed.column_step = 1, exact.block_rows
            else:
                self.narrowed.step, self.narrowed.column_step = n_columns, 1

    def run(self, Py_ssize_t start, Py_ssize_t stop):
        """As `Scoring.run`."""
        cdef Py_ssize_t work = 0
        cdef bint is_pair = self.estimates.step == 2
        if not self.pays():
            return self.exact.run(start, stop)
        with nogil:
            while 0 <= start < stop and work < WORK_PER_CALL and self.pays():
                self.job.tile = self.read(start, min(stop, start + self.exact.block_rows))
                if not self.job.tile:
                    start = -1
                    break
                self.estimates.n_rows = self.job.tile.n_rows
                work += (n_cells(self.job.tile) + TILE_ROWS) * (1 + self.estimates.step // 16)
                estimate_at(level_in_use() if is_pair else level_for(&self.job.table), &self.job)
                start = self.settle(start)
        return start

    cdef bint pays(self) noexcept nogil:
        return self.n_redone <= self.most_redone * (self.n_screened + JUDGED_ROWS)

    cdef const Tile* read(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        cdef const View* view = &self.reader.reading.view
        cdef Tile* tile = &self.narrowed
        cdef float* cells = <float*>tile.values
        cdef Py_ssize_t j
        if view.indptr:
            return self.reader.read(start, stop)
        tile.n_rows = stop - start
        if tile.column_step > 1:
            tile.view, tile.first_row = view, start
            for j in range(view.n_columns):
                # Half of what the sums will prefetch, so that memory works during both passes.
                expect_column(column_of(view, j), start + 2 * TILE_ROWS, TILE_ROWS // 2)
                convert_column(column_of(view, j), start, tile.n_rows, cells + j * tile.column_step)
            return tile
        convert_rows(view, start, tile.n_rows, cells)
        if view.column_step == 1 and not view.rows:
            tile.next_value_size, tile.next_step = view.value_size, view.row_step * view.value_size
            tile.next_rows = view.values + stop * tile.next_step
        return tile

    cdef Py_ssize_t settle(self, Py_ssize_t start) noexcept nogil:
        """Answer the estimated rows; return the next row, or -1 at a bad cell."""
        cdef Py_ssize_t row, n_rows = self.estimates.n_rows, n_doubtful = 0
        cdef double slacks[TILE_ROWS]
        cdef double spare[TILE_ROWS]  # of each lead, beyond its slack
        cdef Leaders leaders
        find_leaders(self.estimates, &leaders)
        self.find_slacks(leaders.firsts, slacks)
        for row in range(n_rows):
            spare[row] = leaders.firsts[row] - leaders.seconds[row] - slacks[row]
            n_doubtful += not spare[row] > 0
        self.exact.answer.write_labels(start, leaders.classes, n_rows)
        for row in range(n_rows if n_doubtful else 0):
            if not spare[row] > 0 and self.exact.score_rows(start + row, start + row + 1) < 0:
                return -1
        self.n_screened, self.n_redone = self.n_screened + n_rows, self.n_redone + n_doubtful
        return start + n_rows

    cdef void find_slacks(self, const double* firsts, double* out) noexcept nogil:
        """Twice each row's error: infinite if a sum may have overflowed, or a cell be wrong."""
        cdef const Tile* tile = self.job.tile
        cdef Errors errors = self.errors
        cdef Py_ssize_t row
        cdef double total, size, slack
        for row in range(tile.n_rows):
            total, size = self.job.totals[row], fabs(firsts[row])
            slack = 2 * (errors.least + errors.share * size + errors.per_count * total)
            out[row] = slack if total + size < LARGEST_SUM else INFINITY
        for row in range(tile.n_rows if tile.columns else 0):
            size = tile.starts[row + 1] - tile.starts[row]
            out[row] += 2 * errors.per_entry * size * self.job.totals[row]


cdef int estimate "estimate"(void* given, int level) noexcept nogil:
    cdef EstimateJob* job = <EstimateJob*>given
    if job.table.row_size == sizeof(float):
        return sum_gaps[vec2](job, NULL) if level == BASELINE else sum_gaps[vec4](job, NULL)
    if level == BASELINE:
        return sum_floats[floats4](job, NULL)
    return sum_floats[floats8](job, NULL) if level == AVX2 else sum_floats[floats16](job, NULL)


cdef inline int sum_floats(EstimateJob* job, floats* _width) noexcept nogil:
    cdef const Tile* tile = job.tile
    cdef Py_ssize_t row, j, step = job.table.row_size // 4, last = job.table.used_size // 4 - 1
    cdef int32_t signs
    if tile.columns:
        sum_csr[floats](tile, &job.table, <floats*>job.sums, job.totals)
    elif job.table.centres:
        sum_dense[floats](tile, &job.table, SCALED_SQUARE, <floats*>job.sums)
    else:
        sum_dense[floats](tile, &job.table, PRODUCT, <floats*>job.sums)
        for row in range(tile.n_rows):
            signs = 0  # a tiny negative value keeps its sign
            for j in range(row * tile.step, (row + 1) * tile.step):
                signs |= (<const int32_t*>tile.values)[j]
            job.totals[row] = job.sums[row * step + last] if signs >= 0 else INFINITY
    return 0
