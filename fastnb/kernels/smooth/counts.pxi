# log(count + alpha), for the multinomial and complement models. The arrays are as in `dense`.
#
# Most cells of a wide table are empty. So a run of columns first gets the weight of no count, and
# the filled cells wait until there are enough of them to take their logarithms as vectors.

cdef enum:
    MASK = 64  # columns: one bit each, and their rows of the table stay in the nearest cache
    WAITING = 256
    CELLS_AHEAD = 32

# Cell i is to get sign * log(x[i]). All weights come this way, so that equal counts tie.
cdef struct Waiting:
    Py_ssize_t n
    double sign
    double x[WAITING]
    double* cells[WAITING]

cdef struct LogJob:
    const double* counts
    Py_ssize_t n_classes, step
    const double* alpha
    Py_ssize_t alpha_step
    bint complement
    Py_ssize_t to_veto  # from a class's lane to that of its vetoes, or 0
    double* table
    Py_ssize_t lanes
    const Py_ssize_t* places
    Py_ssize_t start, stop


cdef inline void write_logs(Waiting* waiting) noexcept nogil:
    """With 0 for log(0)."""
    cdef Py_ssize_t i
    cdef double x, scale, log_of_scale
    for i in range(waiting.n):
        x = waiting.x[i] if waiting.x[i] > 0 else 1.0
        scale = 18446744073709551616.0 if x < 1e-300 else 1.0  # 2^64 makes any number normal
        log_of_scale = 44.3614195558365 if x < 1e-300 else 0.0
        waiting.x[i] = waiting.sign * (log_of_normal(x * scale) - log_of_scale)
    for i in range(waiting.n):
        waiting.cells[i][0] = waiting.x[i]
    waiting.n = 0


cdef inline void wait(Waiting* waiting, double x, double* cell, Py_ssize_t to_veto) noexcept nogil:
    if to_veto:
        cell[to_veto] = not x > 0
    waiting.x[waiting.n], waiting.cells[waiting.n] = x, cell
    waiting.n += 1
    if waiting.n == WAITING:
        write_logs(waiting)


def smooth_counts(
    const double[:, ::1] counts, const double[:] alpha, bint complement, bint vetoes,
    double[:, ::1] table, const Py_ssize_t[::1] places, Py_ssize_t start, Py_ssize_t stop,
):
    """log(count + alpha), or -log(the other classes' count + alpha).

    The range is of the columns, or of `places`: flat positions of the counts that have changed.
    """
    cdef LogJob job = LogJob(
        &counts[0, 0], counts.shape[0], counts.shape[1], &alpha[0],
        alpha.strides[0] // sizeof(double), complement, counts.shape[0] if vetoes else 0,
        &table[0, 0], table.shape[1], NULL, start, stop,
    )
    if places is not None:
        job.places = &places[0]
    with nogil:
        smooth_job_at(level_in_use(), &job)


cdef int smooth_job "smooth_job"(void* given, int level) noexcept nogil:
    cdef LogJob job = (<LogJob*>given)[0]
    cdef Py_ssize_t at = job.start
    cdef Waiting waiting
    waiting.n, waiting.sign = 0, -1 if job.complement else 1
    while at < job.stop:
        if job.places:
            prefetch(job.counts + job.places[min(at + CELLS_AHEAD, job.stop - 1)])
            smooth_cell(&job, job.places[at] // job.step, job.places[at] % job.step, &waiting)
        elif at + MASK <= job.stop:  # the compiler unrolls a run of constant length
            smooth_run(&job, at, MASK, &waiting)
        else:
            smooth_run(&job, at, job.stop - at, &waiting)
        at += 1 if job.places else MASK
    write_logs(&waiting)
    return 0


cdef inline void smooth_cell(
    const LogJob* job, Py_ssize_t c, Py_ssize_t j, Waiting* waiting
) noexcept nogil:
    """The weights that depend on class c's count in column j."""
    cdef double* row = job.table + j * job.lanes
    cdef double total = 0, alpha = job.alpha[j * job.alpha_step]
    prefetch(row + c)
    if not job.complement:
        wait(waiting, job.counts[c * job.step + j] + alpha, row + c, job.to_veto)
        return
    for c in range(job.n_classes):
        total += job.counts[c * job.step + j]
    for c in range(job.n_classes):
        wait(waiting, (total - job.counts[c * job.step + j]) + alpha, row + c, job.to_veto)


cdef inline void smooth_run(
    const LogJob* job, Py_ssize_t start, Py_ssize_t n, Waiting* waiting
) noexcept nogil:
    cdef Py_ssize_t j, c
    cdef double totals[MASK]
    cdef const double* counts
    cdef const double* alpha = job.alpha + start * job.alpha_step
    cdef double* rows = job.table + start * job.lanes
    cdef double* row
    cdef double x
    cdef uint64_t filled
    cdef bint are_alike = not (job.complement or job.to_veto or job.alpha_step)  # the empty cells
    memset(totals, 0, sizeof(totals))
    for c in range(job.n_classes if job.complement else 0):
        counts = job.counts + c * job.step + start
        for j in range(n):
            totals[j] += counts[j]
    # The first cell of a row gets the weight of no count, and the others copy it.
    for j in range(1 if are_alike else n):
        wait(waiting, totals[j] + alpha[j * job.alpha_step], rows + j * job.lanes, job.to_veto)
    write_logs(waiting)
    for j in range(1 if are_alike else n):
        row, x = rows + j * job.lanes, rows[j * job.lanes]
        for c in range(n * job.lanes if are_alike else job.n_classes):  # no score reads the padding
            row[c] = x
        for c in range(job.to_veto):
            row[job.to_veto + c] = row[job.to_veto]
    for c in range(job.n_classes):
        counts, filled = job.counts + c * job.step + start, 0
        prefetch_bytes(counts + 2 * MASK, MASK * sizeof(double))
        for j in range(n):
            filled |= <uint64_t>(counts[j] != 0) << j
        while filled:
            j, filled = lowest_bit(filled), filled & (filled - 1)
            x = (totals[j] + waiting.sign * counts[j]) + alpha[j * job.alpha_step]
            wait(waiting, x, rows + j * job.lanes + c, job.to_veto)


def sum_weights(
    const double[:, ::1] table, const double[::1] slope, Py_ssize_t start, Py_ssize_t stop
):
    """Each class's sum of table + slope, over a range of columns."""
    cdef Py_ssize_t j, c
    cdef double[::1] sums = np.zeros(slope.shape[0])
    with nogil:
        for j in range(start, stop):
            for c in range(slope.shape[0]):
                sums[c] += table[j, c] + slope[c]
    return sums


def scale_weights(
    double[:, ::1] table, const double[::1] slope, const double[::1] scale, Py_ssize_t start,
    Py_ssize_t stop,
):
    """table = (table + slope) * scale, for a range of columns."""
    cdef Py_ssize_t j, c
    with nogil:
        for j in range(start, stop):
            for c in range(slope.shape[0]):
                table[j, c] = (table[j, c] + slope[c]) * scale[c]
