# log(count + alpha), for the multinomial and complement models. The arrays are as in `dense`.
#
# Most cells of a wide table are empty. So a run of columns first gets the weight of no count, and
# the filled cells wait until there are enough of them to take their logarithms as vectors.

cdef extern from *:
    """
    #include "simd.h"
    FASTNB_VARIANTS(take_logs)
    FASTNB_VARIANTS(smooth_runs)
    """

cdef enum:
    RUN = 64  # columns: one bit each, and their rows of the table stay in the nearest cache
    WAITING = 256
    CELLS_AHEAD = 32

cdef struct Numbers:
    double* x
    Py_ssize_t n
    Memo* memos

cdef struct Waiting:
    Py_ssize_t n
    Py_ssize_t to_veto  # from a class's lane to that of its vetoes, or 0
    double sign
    double x[WAITING + RUN]
    double* cells[WAITING + RUN]
    Memos memos

cdef struct LogJob:
    const double* counts
    Py_ssize_t n_classes, step
    const double* alpha
    Py_ssize_t alpha_step
    bint complement, vetoes
    const Py_ssize_t* columns
    double* table
    Py_ssize_t lanes, start, stop


cdef void take_logs(double* x, Py_ssize_t n, Memo* memos) noexcept nogil:
    """In place, with 0 for log(0). All weights come from here, so that equal counts tie."""
    cdef Numbers numbers = Numbers(x, n, memos)
    dispatch(logs_baseline, logs_avx2, logs_avx512, &numbers)


cdef int logs_baseline "take_logs_baseline"(void* numbers) noexcept nogil:
    """Two lanes took three times as long as remembered logarithms of whole counts."""
    cdef Numbers run = (<Numbers*>numbers)[0]
    cdef Py_ssize_t i
    for i in range(run.n):
        run.x[i] = finite_log(run.x[i], run.memos)
    return 0


cdef int logs_avx2 "take_logs_avx2"(void* numbers) noexcept nogil:
    return logs_of((<Numbers*>numbers)[0])


cdef int logs_avx512 "take_logs_avx512"(void* numbers) noexcept nogil:
    return logs_of((<Numbers*>numbers)[0])


cdef inline int logs_of(Numbers numbers) noexcept nogil:
    """In two loops, since one long chain of steps leaves the processor idle."""
    cdef Py_ssize_t i, size
    cdef double n[RUN]
    cdef double f[RUN]
    cdef double s[RUN]
    cdef double x
    cdef Reduced parts
    while numbers.n:
        size = min(numbers.n, <Py_ssize_t>RUN)
        for i in range(size):
            x = numbers.x[i] if numbers.x[i] > 0 else 1.0
            parts = reduced(x * 18446744073709551616.0 if x < 1e-300 else x)  # 2^64: now normal
            n[i], f[i], s[i] = parts.n - 64 if x < 1e-300 else parts.n, parts.f, parts.s
        for i in range(size):
            numbers.x[i] = log_of_reduced(Reduced(n[i], f[i], s[i]))
        numbers.x, numbers.n = numbers.x + size, numbers.n - size
    return 0


cdef inline void write_logs(Waiting* waiting) noexcept nogil:
    cdef Py_ssize_t i, n = waiting.n, to_veto = waiting.to_veto
    cdef double sign = waiting.sign
    for i in range(n if to_veto else 0):
        waiting.cells[i][to_veto] = not waiting.x[i] > 0
    take_logs(waiting.x, n, waiting.memos)
    for i in range(n):
        waiting.cells[i][0] = sign * waiting.x[i]
    waiting.n = 0


def smooth_counts(
    const double[:, ::1] counts, const double[:] alpha, bint complement, bint vetoes,
    double[:, ::1] table, const Py_ssize_t[::1] columns, Py_ssize_t start, Py_ssize_t stop,
):
    """log(count + alpha), or -log(the other classes' count + alpha).

    The range is of `columns`, or of all columns if that is None.
    """
    cdef LogJob job = LogJob(
        &counts[0, 0], counts.shape[0], counts.shape[1], &alpha[0],
        alpha.strides[0] // sizeof(double), complement, vetoes, NULL, &table[0, 0],
        table.shape[1], start, stop,
    )
    if columns is not None:
        job.columns = &columns[0]
    with nogil:
        dispatch(runs_baseline, runs_avx2, runs_avx2, &job)


cdef int runs_baseline "smooth_runs_baseline"(void* job) noexcept nogil:
    return smooth_runs((<LogJob*>job)[0])


cdef int runs_avx2 "smooth_runs_avx2"(void* job) noexcept nogil:
    return smooth_runs((<LogJob*>job)[0])


cdef inline int smooth_runs(LogJob job) noexcept nogil:
    cdef Waiting waiting
    memset(&waiting, 0, sizeof(Waiting))
    waiting.to_veto = job.n_classes if job.vetoes else 0
    waiting.sign = -1 if job.complement else 1
    while job.start < job.stop:
        if not job.columns and job.start + RUN <= job.stop:
            smooth_run(&job, RUN, True, &waiting)
        else:
            smooth_run(&job, min(job.stop - job.start, <Py_ssize_t>RUN), False, &waiting)
        job.start += RUN
    return 0


cdef inline void smooth_run(
    const LogJob* job, Py_ssize_t n, bint is_whole, Waiting* waiting
) noexcept nogil:
    """`is_whole` is a constant: whether the run is of `RUN` neighbours, to be read in place."""
    cdef Py_ssize_t i, c, at
    cdef Py_ssize_t columns[RUN]
    cdef double alpha[RUN]
    cdef double totals[RUN]
    cdef double empty[RUN]
    cdef double copied[RUN]
    cdef const double* counts
    cdef double* rows[RUN]
    cdef double* out
    cdef double sign = waiting.sign
    cdef uint64_t filled
    for i in range(n):
        columns[i] = job.start + i if is_whole or not job.columns else job.columns[job.start + i]
        alpha[i], totals[i] = job.alpha[columns[i] * job.alpha_step], 0
        rows[i] = job.table + columns[i] * job.lanes
    for c in range(job.n_classes if job.complement else 0):
        counts = counts_of(job, c, columns, n, is_whole, copied)
        for i in range(n):
            totals[i] += counts[i]
    if is_whole and not (job.complement or job.vetoes or job.alpha_step):
        empty[0], out = alpha[0], rows[0]
        take_logs(empty, 1, waiting.memos)
        for i in range(n * job.lanes):  # the padding too, which no score reads
            out[i] = empty[0]
    else:
        for i in range(n):
            empty[i] = totals[i] + alpha[i]
        take_logs(empty, n, waiting.memos)
        for i in range(n):
            out = rows[i]
            for c in range(job.n_classes):
                out[c] = sign * empty[i]
            for c in range(waiting.to_veto):
                out[job.n_classes + c] = not totals[i] + alpha[i] > 0
    for c in range(job.n_classes):
        counts, at = counts_of(job, c, columns, n, is_whole, copied), waiting.n
        filled = 0
        for i in range(n):
            filled |= <uint64_t>(counts[i] != 0) << i
        if is_crowded(filled):
            for i in range(n):
                waiting.x[at + i] = (totals[i] + sign * counts[i]) + alpha[i]
                waiting.cells[at + i] = rows[i] + c
            at, filled = at + n, 0
        while filled:
            i, filled = lowest_bit(filled), filled & (filled - 1)
            waiting.x[at] = (totals[i] + sign * counts[i]) + alpha[i]
            waiting.cells[at] = rows[i] + c
            at += 1
        waiting.n = at
        if at >= WAITING:
            write_logs(waiting)
    write_logs(waiting)


cdef inline bint is_crowded(uint64_t filled) noexcept nogil:
    """Five filled neighbours are likely once over half are filled, when finding them won't pay."""
    return (filled & filled >> 1 & filled >> 2 & filled >> 3 & filled >> 4) != 0


cdef inline const double* counts_of(
    const LogJob* job, Py_ssize_t c, const Py_ssize_t* columns, Py_ssize_t n, bint is_whole,
    double* copied,
) noexcept nogil:
    cdef const double* counts = job.counts + c * job.step
    cdef Py_ssize_t i
    if is_whole:
        prefetch_bytes(counts + job.start + 2 * RUN, RUN * sizeof(double))
        return counts + job.start
    for i in range(n):
        copied[i] = counts[columns[i]]
    for i in range(job.start + n, min(job.start + 2 * n, job.stop) if job.columns else 0):
        prefetch(counts + job.columns[i])
    return copied


def smooth_cells(
    const double[:, ::1] counts, const double[:] alpha, bint vetoes, double[:, ::1] table,
    const Py_ssize_t[::1] places,
):
    """log(count + alpha), for the cells at these flat positions in `counts`."""
    cdef Py_ssize_t i, j, c, n = places.shape[0], step = counts.shape[1]
    cdef Waiting waiting
    memset(&waiting, 0, sizeof(Waiting))
    waiting.to_veto, waiting.sign = counts.shape[0] if vetoes else 0, 1
    with nogil:
        for i in range(n):
            prefetch(&counts[0, 0] + places[min(i + CELLS_AHEAD, n - 1)])
            c, j = places[i] // step, places[i] % step
            prefetch(&table[j, c])
            waiting.x[waiting.n], waiting.cells[waiting.n] = counts[c, j] + alpha[j], &table[j, c]
            waiting.n += 1
            if waiting.n == WAITING or i == n - 1:
                write_logs(&waiting)


def sum_weights(
    const double[:, ::1] table, const double[::1] slope, Py_ssize_t start, Py_ssize_t stop
):
    """Each class's sum of table + slope, over a range of columns."""
    cdef Py_ssize_t j, c
    cdef double[::1] sums = slope.copy()
    sums[:] = 0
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
