# Finds labels from float32 estimates of the scores, and redoes in float64 each row left in doubt.
#
# A row's error bounds the estimates' distance from the exact kernel's scores, whose rounding it
# includes. A row is settled only by a lead of over twice that. So its label is the exact one, and
# a tie is never settled.

cdef extern from *:
    """
    FASTNB_VARIANTS(estimate)
    """

cdef enum:
    JUDGED_ROWS = 32  # enough to tell whether the screen pays
    LONGEST_PAUSE = 128 * TILE_ROWS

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
    offsets : (2, n_classes): without the leanings, and with them
    most_redone : the share of the rows past which the next rows go straight to `exact`
    """

    cdef Scoring exact
    cdef Reader reader
    cdef const float[:, :, ::1] tables
    cdef const double[:, ::1] offsets
    cdef Errors errors
    cdef EstimateJob job
    cdef Tile narrowed  # dense rows, as float32
    cdef ScaledSums estimates
    cdef double most_redone
    cdef Py_ssize_t n_screened, n_redone  # since the screen was last judged
    cdef Py_ssize_t n_unscreened, pause  # rows: still to pass by, and at the next setback

    def __cinit__(
        self, Scoring exact not None, const float[:, :, ::1] tables not None,
        const double[:, ::1] offsets not None, double unit, Errors errors, double most_redone,
    ):
        self.exact, self.tables, self.offsets = exact, tables, offsets
        self.errors, self.most_redone = errors, most_redone
        (self.reader,) = exact.readers
        cdef bint is_csr = self.reader.matrix.is_sparse, is_square = tables.shape[0] == 2
        cdef Py_ssize_t n = exact.answer.n_classes, n_columns = self.reader.matrix.n_columns
        cdef Py_ssize_t lanes = tables.shape[2], step = 2 * lanes if is_csr else lanes
        cdef Py_ssize_t used = lanes if is_csr else n if is_square else n + 1
        if (
            exact.answer.output != LABELS or (offsets.shape[0], offsets.shape[1]) != (2, n)
            or tables.shape[1] != n_columns or step < max(n, used) or (lanes % 8 and step != 2)
        ):
            raise ValueError("The tables don't fit the matrix and the classes.")
        self.job.table = Table(&tables[0, 0, 0], NULL, n_columns, 4 * lanes, 4 * used)
        if is_square:
            self.job.table.centres = &tables[1, 0, 0]
        self.job.sums = <float*>self.take((exact.block_rows + 4) * step, sizeof(float), True)
        self.estimates = ScaledSums(self.job.sums, True, step, 0, n, &offsets[1, 0], unit)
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
        with nogil:
            if self.n_unscreened:
                stop, self.n_unscreened = min(stop, start + self.n_unscreened), 0
                start = stop = self.exact.score_rows(start, stop)
            while 0 <= start < stop and work < WORK_PER_CALL and not self.n_unscreened:
                self.job.tile = self.read(start, min(stop, start + self.exact.block_rows))
                if not self.job.tile:
                    start = -1
                    break
                self.estimates.n_rows = self.job.tile.n_rows
                work += (n_cells(self.job.tile) + TILE_ROWS) * (1 + self.estimates.step // 16)
                self.estimate()
                start = self.settle(start)
                self.judge()
        return start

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
                convert_column(column_of(view, j), start, tile.n_rows, cells + j * tile.column_step)
            return tile
        convert_rows(view, start, tile.n_rows, cells)
        if view.column_step == 1 and not view.rows:
            tile.next_value_size, tile.next_step = view.value_size, view.row_step * view.value_size
            tile.next_rows = view.values + stop * tile.next_step
        return tile

    cdef void estimate(self) noexcept nogil:
        cdef EstimateJob* job = &self.job
        if self.estimates.step == 2:
            dispatch(gaps_baseline, gaps_avx2, gaps_avx2, job)
        else:
            dispatch_for(&job.table, estimate_baseline, estimate_avx2, estimate_avx512, job)

    cdef Py_ssize_t settle(self, Py_ssize_t start) noexcept nogil:
        """Answer the estimated rows; return the next row, or -1 at a bad cell."""
        cdef Py_ssize_t row, n_rows = self.estimates.n_rows, n_doubtful = 0
        cdef double slacks[TILE_ROWS]
        cdef Py_ssize_t doubtful[TILE_ROWS]
        cdef Leaders leaders
        find_leaders(self.estimates, &leaders)
        self.find_slacks(leaders.firsts, slacks)
        if self.exact.answer.classes.least:
            self.apply_least(&leaders, slacks)
        for row in range(n_rows):
            doubtful[n_doubtful] = start + row
            n_doubtful += not leaders.firsts[row] - leaders.seconds[row] > slacks[row]
        self.exact.answer.write_labels(start, leaders.classes, n_rows)
        for row in range(n_doubtful):
            if self.exact.score_rows(doubtful[row], doubtful[row] + 1) < 0:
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

    cdef void apply_least(self, Leaders* leaders, double* slacks) noexcept nogil:
        """Give the fallback to each row that is surely too unlikely, and doubt those that may be.

        A slack of s can scale the odds against a row's class by exp(s * coldness) either way.
        """
        cdef Py_ssize_t row, c, n = self.estimates.n_classes
        cdef double chances[TILE_ROWS]
        cdef double p, slack, shrink, least = self.exact.answer.classes.least
        cdef ScaledSums plain = self.estimates
        plain.offsets = &self.offsets[0, 0]
        for row in range(plain.n_rows):
            for c in range(n):
                self.exact.scores.values[row * n + c] = score_at(&plain, row, c)
        self.exact.answer.find_chances(self.exact.scores, leaders, chances)
        for row in range(plain.n_rows):
            p, slack = chances[row], slacks[row] * self.exact.answer.classes.coldness + 1e-9
            shrink = 1 - slack if slack < 0.01 else exp_of_negative(-slack)  # a smaller one is safe
            # The small numbers allow for the rounding of p, and for its underflow.
            if p + 1e-300 < least * (1 - 1e-9) * (p + max(0.0, 1 - p - 1e-9) * shrink):
                leaders.classes[row] = <int32_t>n
            elif not p * shrink > least * (1 + 1e-9) * (p * shrink + (1 - p + 1e-9)):
                slacks[row] = INFINITY

    cdef void judge(self) noexcept nogil:
        """While many rows are being redone, ever longer runs pass the screen by."""
        if self.n_screened < JUDGED_ROWS:
            return
        if self.n_redone > self.most_redone * self.n_screened:
            self.n_unscreened = self.pause
            self.pause = min(4 * self.pause + TILE_ROWS, <Py_ssize_t>LONGEST_PAUSE)
        else:
            self.pause //= 2
        self.n_screened = self.n_redone = 0


cdef int estimate_baseline "estimate_baseline"(void* job) noexcept nogil:
    return estimate[floats4](<EstimateJob*>job, NULL)


cdef int estimate_avx2 "estimate_avx2"(void* job) noexcept nogil:
    return estimate[floats8](<EstimateJob*>job, NULL)


cdef int estimate_avx512 "estimate_avx512"(void* job) noexcept nogil:
    return estimate[floats16](<EstimateJob*>job, NULL)


cdef inline int estimate(EstimateJob* job, floats* _width) noexcept nogil:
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
