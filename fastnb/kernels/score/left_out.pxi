# The sums of logarithms that change when a row is taken out of the counts that score it.
#
# The rows are those that were counted, and no cell of a row is stored twice. In every function:
#
# alpha : (n_columns,), above 0, with a stride of zero where it is one number
# weights : (n_rows,)
#
# Each scores some of the rows from `start` to `stop`, and returns where to go on, or -1 at a bad
# cell.

cdef extern from *:
    """
    #include "simd.h"
    FASTNB_VARIANTS(left_out_tile)
    """

cdef enum:
    LEFT_OUT_RUN = 512  # logarithms taken in one loop
    LEFT_OUT_AHEAD = 16

cdef enum Model:
    MULTINOMIAL, COMPLEMENT, BERNOULLI

cdef struct LeftOutJob:
    Model model
    const double* counts
    Py_ssize_t n_columns, n_classes
    const double* alpha
    Py_ssize_t alpha_step
    const double* weights
    const int32_t* codes
    double* scores
    double* lengths
    double class_weight
    double empty_weight, empty_score  # of a row with nothing present, as last worked out
    const Tile* tile
    Py_ssize_t first_row, work

cdef struct Row:
    const double* values  # NULL where every entry is 1
    const int32_t* columns  # NULL for a dense row
    Py_ssize_t n
    double weight


def score_own_counts(
    Reader reader not None, const double[::1] counts not None, const double[:] alpha not None,
    const double[::1] weights not None, double[::1] scores not None, double[::1] lengths not None,
    Py_ssize_t start, Py_ssize_t stop,
):
    """For rows of one class, write the sums of x * log(count - weight * x + alpha) and of x.

    counts : (n_columns,) of that class
    scores, lengths : (n_rows,), written
    """
    cdef LeftOutJob job = new_job(MULTINOMIAL, &counts[0], alpha, &weights[0], &scores[0])
    job.lengths = &lengths[0]
    return left_out_rows(reader, &job, start, stop)


def score_own_presence(
    Reader reader not None, const double[::1] counts not None, double class_weight,
    const double[:] alpha not None, const double[::1] weights not None,
    double[::1] scores not None, Py_ssize_t start, Py_ssize_t stop,
):
    """For rows of one class, write log P(row | the class's other rows).

    Each change of weight from row to row costs a pass over the columns.

    counts : (n_columns,) of that class
    scores : (n_rows,), written
    """
    cdef LeftOutJob job = new_job(BERNOULLI, &counts[0], alpha, &weights[0], &scores[0])
    job.class_weight, job.empty_weight = class_weight, -1
    return left_out_rows(reader, &job, start, stop)


def score_complements(
    Reader reader not None, const double[:, ::1] counts not None, const double[:] alpha not None,
    const int32_t[::1] codes not None, const double[::1] weights not None,
    double[:, ::1] scores not None, double[::1] lengths not None, Py_ssize_t start, Py_ssize_t stop,
):
    """As `score_own_counts`, for every class. Nothing is taken from that of the row itself.

    counts : (n_columns, n_classes), each of all the other classes together
    codes : (n_rows,) each row's class
    scores : (n_rows, n_classes), added to
    """
    cdef LeftOutJob job = new_job(COMPLEMENT, &counts[0, 0], alpha, &weights[0], &scores[0, 0])
    job.n_classes, job.codes, job.lengths = counts.shape[1], &codes[0], &lengths[0]
    return left_out_rows(reader, &job, start, stop)


cdef LeftOutJob new_job(
    Model model, const double* counts, const double[:] alpha, const double* weights, double* scores
) noexcept:
    return LeftOutJob(
        model, counts, alpha.shape[0], 1, &alpha[0], alpha.strides[0] // sizeof(double), weights,
        NULL, scores, NULL, 0, 0, 0, NULL, 0, 0,
    )


cdef Py_ssize_t left_out_rows(Reader reader, LeftOutJob* job, Py_ssize_t start, Py_ssize_t stop) except -2:
    if reader.matrix.n_columns != job.n_columns:
        raise ValueError("The counts and the matrix differ in width.")
    with nogil:
        while start < stop and job.work < WORK_PER_CALL:
            job.tile, job.first_row = reader.read(start, stop), start
            if not job.tile or not dispatch(left_baseline, left_avx2, left_avx512, job):
                return -1
            start += job.tile.n_rows
            job.work += (job.tile.n_rows + n_cells(job.tile)) * job.n_classes
    return start


cdef int left_baseline "left_out_tile_baseline"(void* job) noexcept nogil:
    return score_tile(<LeftOutJob*>job)


cdef int left_avx2 "left_out_tile_avx2"(void* job) noexcept nogil:
    return score_tile(<LeftOutJob*>job)


cdef int left_avx512 "left_out_tile_avx512"(void* job) noexcept nogil:
    return score_tile(<LeftOutJob*>job)


cdef inline bint score_tile(LeftOutJob* job) noexcept nogil:
    cdef const Tile* tile = job.tile
    cdef Py_ssize_t i, at, first
    cdef Row row
    if not is_within(tile, job.n_columns):
        return False
    for i in range(tile.n_rows):
        at = job.first_row + i
        if tile.columns:
            first = tile.starts[i]
            row = Row(NULL, tile.columns + first, tile.starts[i + 1] - first, job.weights[at])
            if tile.values:
                row.values = tile.values + first
        else:
            row = Row(tile.values + i * tile.step, NULL, tile.n_columns, job.weights[at])
        if job.model == BERNOULLI:
            job.scores[at] = empty_score(job, row.weight) + presence_score(job, row)
            continue
        job.lengths[at] = total(row.values, row.n) if row.values else row.n
        if job.model == MULTINOMIAL:
            job.scores[at] = count_score(job, row)
        else:
            add_complements(job, row, job.codes[at], job.scores + at * job.n_classes)
    return True


cdef inline bint is_within(const Tile* tile, Py_ssize_t n_columns) noexcept nogil:
    """False for a missing cell of presence, which the reader puts past the last column."""
    cdef Py_ssize_t i
    cdef unsigned int largest = 0
    if not tile.columns:
        return tile.n_columns == n_columns
    for i in range(n_cells(tile)):
        largest = max(largest, <unsigned int>tile.columns[i])
    return largest < n_columns


cdef inline double count_score(const LeftOutJob* job, Row row) noexcept nogil:
    cdef double x[LEFT_OUT_RUN]
    cdef double counts[LEFT_OUT_RUN]
    cdef double alpha[LEFT_OUT_RUN]
    cdef double score = 0
    cdef Py_ssize_t i, n, first = 0
    while first < row.n:
        n = load_run(job, row, first, x, counts, alpha)
        for i in range(n):
            x[i] *= log_of_normal(less(counts[i], row.weight * x[i]) + alpha[i])
        score += total(x, n)
        first += n
    return score


cdef inline double empty_score(LeftOutJob* job, double weight) noexcept nogil:
    """The sum of log P(absent) over all columns, once the class has lost this weight."""
    cdef double logs[LEFT_OUT_RUN]
    cdef double alpha, rest = less(job.class_weight, weight)
    cdef Py_ssize_t i, n, first = 0
    if weight == job.empty_weight:
        return job.empty_score
    job.empty_weight, job.empty_score = weight, 0
    while first < job.n_columns:
        n = min(job.n_columns - first, <Py_ssize_t>LEFT_OUT_RUN)
        for i in range(n):
            logs[i] = job.alpha[(first + i) * job.alpha_step]
        for i in range(n):
            alpha = logs[i]
            logs[i] = log_of_normal(
                (absent(job, rest, job.counts[first + i]) + alpha) / (rest + 2 * alpha)
            )
        job.empty_score += total(logs, n)
        first += n
    job.work += job.n_columns
    return job.empty_score


cdef inline double presence_score(const LeftOutJob* job, Row row) noexcept nogil:
    """What the row's cells add to `empty_score`."""
    cdef double x[LEFT_OUT_RUN]
    cdef double counts[LEFT_OUT_RUN]
    cdef double alpha[LEFT_OUT_RUN]
    cdef double score = 0, rest = less(job.class_weight, row.weight), present, assumed
    cdef Py_ssize_t i, n, first = 0
    cdef uint64_t has_fractions
    while first < row.n:
        n, has_fractions = load_run(job, row, first, x, counts, alpha), 0
        for i in range(n):
            has_fractions |= (x[i] > 0) & (x[i] < 1)
        for i in range(n if has_fractions else 0):  # such a cell is also absent, by 1 - x
            present = less(counts[i], row.weight * x[i])
            assumed = absent(job, rest, counts[i]) + alpha[i]
            score += (1 - x[i]) * log_of_normal((absent(job, rest, present) + alpha[i]) / assumed)
        for i in range(n):
            present = less(counts[i], row.weight * x[i])
            assumed = absent(job, rest, counts[i]) + alpha[i]
            x[i] *= log_of_normal((present + alpha[i]) / assumed)
        score += total(x, n)
        first += n
    return score


cdef inline void add_complements(
    const LeftOutJob* job, Row row, Py_ssize_t own, double* scores
) noexcept nogil:
    cdef double logs[LEFT_OUT_RUN]
    cdef double x[LEFT_OUT_RUN]
    cdef const double* counts
    cdef double* cell
    cdef double alpha, taken
    cdef Py_ssize_t i, j, c, k, n, width, first_class = 0
    while first_class < job.n_classes:
        width, i = min(job.n_classes - first_class, <Py_ssize_t>LEFT_OUT_RUN), 0
        while i < row.n:
            n = 0
            while i < row.n and (n + 1) * width <= LEFT_OUT_RUN:
                j, x[n] = row.columns[i] if row.columns else i, row.values[i] if row.values else 1.0
                if row.columns and row.columns + i + LEFT_OUT_AHEAD < readable_end(job.tile):
                    prefetch_bytes(
                        job.counts + row.columns[i + LEFT_OUT_AHEAD] * job.n_classes + first_class,
                        width * sizeof(double),
                    )
                counts, cell = job.counts + j * job.n_classes + first_class, logs + n * width
                alpha, taken = job.alpha[j * job.alpha_step], row.weight * x[n]
                for c in range(width):
                    cell[c] = less(counts[c], taken) + alpha
                if 0 <= own - first_class < width:
                    cell[own - first_class] = counts[own - first_class] + alpha
                i, n = i + 1, n + (x[n] != 0)
            for k in range(n * width):
                logs[k] = log_of_normal(logs[k])
            for k in range(n):
                for c in range(width):
                    scores[first_class + c] += x[k] * logs[k * width + c]
        first_class += width


cdef inline const int32_t* readable_end(const Tile* tile) noexcept nogil:
    return tile.columns + tile.n_readable


cdef inline Py_ssize_t load_run(
    const LeftOutJob* job, Row row, Py_ssize_t first, double* x, double* counts, double* alpha
) noexcept nogil:
    """Lay some cells side by side with their counts, so that the loop over them vectorises."""
    cdef Py_ssize_t i, j, n = min(row.n - first, <Py_ssize_t>LEFT_OUT_RUN)
    for i in range(n):
        x[i] = row.values[first + i] if row.values else 1.0
    for i in range(n):
        j = row.columns[first + i] if row.columns else first + i
        counts[i], alpha[i] = job.counts[j], job.alpha[j * job.alpha_step]
    return n


cdef inline double less(double whole, double part) noexcept nogil:
    """whole - part, or 0 where that is only the rounding of `whole`."""
    cdef double rest = whole - part
    return rest if rest > 1e-15 * whole else 0.0


cdef inline double absent(const LeftOutJob* job, double weight, double present) noexcept nogil:
    """Sums of fractional weights leave a residue where nothing is absent, as in `absence`."""
    cdef double rest = weight - present
    return rest if rest > 1e-13 * job.class_weight else 0.0
