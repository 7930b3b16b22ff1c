# Scores each row with counts that it is part of, once its share has been taken out of them.

cdef struct LeftOutJob:
    bint is_presence
    Py_ssize_t n_columns, n_lanes
    const double* counts
    const double* totals
    const double* alpha
    double alpha_sum
    const double* weights
    double* scores
    double* logs  # room for one a column
    double empty_weight, empty_score  # of a row with nothing present, as last worked out
    const Tile* tile
    Py_ssize_t first_row, work


def score_left_out(
    Reader reader not None, bint is_presence, const double[:, ::1] counts not None,
    const double[::1] totals not None, const double[::1] alpha not None, double alpha_sum,
    const double[::1] weights not None, double[:, ::1] scores not None, Py_ssize_t start,
    Py_ssize_t stop,
):
    """Add log P(row | counts - weight * row) to the scores of some rows from `start` to `stop`.

    It returns where to go on, or -1 at a bad cell. No cell of a row may come twice.

    counts : (n_columns, n_lanes), where a lane is one distribution; presence has one lane
    totals : (n_lanes,) the sums of the counts or, for presence, the weight of the class
    alpha : (n_columns,), above 0
    weights : (n_rows,); for presence, each change from row to row costs a pass over the columns
    scores : (n_rows, n_lanes)
    """
    cdef Py_ssize_t n_columns = counts.shape[0], n_lanes = counts.shape[1]
    cdef Scratch scratch = Scratch()
    cdef double* logs = <double*>scratch.take(n_columns if is_presence else 1, sizeof(double))
    cdef LeftOutJob job = LeftOutJob(
        is_presence, n_columns, n_lanes, &counts[0, 0], &totals[0], &alpha[0], alpha_sum,
        &weights[0], &scores[0, 0], logs, -1, 0, NULL, 0, 0,
    )
    if reader.matrix.n_columns != n_columns or scores.shape[1] != n_lanes:
        raise ValueError("The matrix, the counts and the scores differ in shape.")
    with nogil:
        while 0 <= start < stop and job.work < WORK_PER_CALL:
            job.tile, job.first_row = reader.read(start, stop), start
            if job.tile and leave_rows_out_at(level_in_use(), &job):
                job.work += (job.tile.n_rows + n_cells(job.tile)) * n_lanes
                start += job.tile.n_rows
            else:
                start = -1
    return start


cdef int leave_rows_out "leave_rows_out"(void* given, int level) noexcept nogil:
    """For counts, the sum of x * log((count + alpha) / (total + the sum of alpha))."""
    cdef LeftOutJob* job = <LeftOutJob*>given
    cdef const Tile* tile = job.tile
    cdef Py_ssize_t row, first, n, i, j, n_lanes = job.n_lanes
    cdef double x, weight, length
    cdef double* scores
    for row in range(tile.n_rows):
        weight, length = job.weights[job.first_row + row], 0
        scores = job.scores + (job.first_row + row) * n_lanes
        first = tile.starts[row] if tile.columns else row * tile.step
        n = tile.starts[row + 1] - first if tile.columns else tile.n_columns
        for i in range(first, first + n):
            j = tile.columns[i] if tile.columns else i - first
            x = tile.values[i] if tile.values else 1.0
            if not 0 <= j < job.n_columns:  # such as a missing cell of presence
                return False
            if x and job.is_presence:
                scores[0] += presence_score(job, j, x, weight)
            elif x:
                add_left_out(scores, n_lanes, x, job.counts + j * n_lanes, weight * x, job.alpha[j])
            length += x
        if job.is_presence:
            scores[0] += empty_score(job, weight)
        else:
            add_left_out(scores, n_lanes, -length, job.totals, weight * length, job.alpha_sum)
    return True


cdef inline void add_left_out(
    double* scores, Py_ssize_t n_lanes, double x, const double* counts, double taken, double alpha
) noexcept nogil:
    cdef Py_ssize_t lane
    for lane in range(n_lanes):
        scores[lane] += x * log_of_normal(left_of(counts[lane], taken) + alpha)


cdef inline double empty_score(LeftOutJob* job, double weight) noexcept nogil:
    """The sum of log P(absent) over all columns, once the class has lost this weight."""
    cdef double rest = left_of(job.totals[0], weight), whole = job.totals[0]
    cdef double* logs = job.logs
    cdef const double* alpha = job.alpha
    cdef const double* counts = job.counts
    cdef Py_ssize_t j
    if weight != job.empty_weight:
        for j in range(job.n_columns):
            logs[j] = log_of_normal(
                (absent_of(rest, counts[j], whole) + alpha[j]) / (rest + 2 * alpha[j])
            )
        job.empty_weight, job.empty_score = weight, total(logs, job.n_columns)
        job.work += job.n_columns
    return job.empty_score


cdef inline double presence_score(
    const LeftOutJob* job, Py_ssize_t j, double x, double weight
) noexcept nogil:
    """What a cell adds to `empty_score`. One that is a fraction is also absent, by 1 - x."""
    cdef double whole = job.totals[0], rest = left_of(whole, weight), alpha = job.alpha[j]
    cdef double present = left_of(job.counts[j], weight * x)
    cdef double assumed = absent_of(rest, job.counts[j], whole) + alpha
    cdef double score = x * log_of_normal((present + alpha) / assumed)
    if x < 1:
        score += (1 - x) * log_of_normal((absent_of(rest, present, whole) + alpha) / assumed)
    return score


cdef inline double left_of(double whole, double part) noexcept nogil:
    """whole - part, or 0 where that is only the rounding of `whole`."""
    cdef double rest = whole - part
    return rest if rest > 1e-15 * whole else 0.0


cdef inline double absent_of(double weight, double present, double class_weight) noexcept nogil:
    """Sums of fractional weights leave a residue where nothing is absent, as in `absence`."""
    cdef double rest = weight - present
    return rest if rest > 1e-13 * class_weight else 0.0
