# As `smooth_presence`, for chosen columns and an alpha above 0, so every logarithm is finite.
#
# counts : (n_classes, at least n_columns)
# alpha : (n_columns,), with a stride of zero where it is one number
# columns : rising; `start` and `stop` are positions in it
# table : (n_columns, lanes), written

cdef extern from *:
    """
    #include "simd.h"
    FASTNB_VARIANTS(smooth_chosen)
    """

cdef enum:
    CHOSEN_RUN = 64  # columns, whose rows of the table stay in the nearest cache
    FACTORS = 32  # in each of
    LANES = 16  # products

cdef enum Task:
    ODDS, ABSENCES

cdef struct ChosenJob:
    Task task
    const double* counts
    Py_ssize_t n_classes, step
    const double* alpha
    Py_ssize_t alpha_step
    const double* class_weights
    const Py_ssize_t* columns
    double* out
    Py_ssize_t lanes, start, stop


def smooth_chosen_presence(
    const double[:, ::1] counts, const double[:] alpha, const double[::1] class_weights,
    const Py_ssize_t[::1] columns, double[:, ::1] table, Py_ssize_t start, Py_ssize_t stop,
):
    """log(p / (1 - p))."""
    run(
        ODDS, counts, alpha, &class_weights[0], &columns[0], &table[0, 0], table.shape[1], start,
        stop,
    )


def sum_absences(
    const double[:, ::1] counts, const double[:] alpha, const double[::1] class_weights,
    double[::1] base, Py_ssize_t start, Py_ssize_t stop,
):
    """For a range of classes, write the sum of log(1 - p) over all columns to `base`."""
    run(ABSENCES, counts, alpha, &class_weights[0], NULL, &base[0], alpha.shape[0], start, stop)


cdef void run(
    Task task, const double[:, ::1] counts, const double[:] alpha, const double* class_weights,
    const Py_ssize_t* columns, double* out, Py_ssize_t lanes, Py_ssize_t start, Py_ssize_t stop,
) noexcept:
    cdef ChosenJob job = ChosenJob(
        task, &counts[0, 0], counts.shape[0], counts.shape[1], &alpha[0],
        alpha.strides[0] // sizeof(double), class_weights, columns, out, lanes, start, stop,
    )
    with nogil:
        dispatch(chosen_baseline, chosen_avx2, chosen_avx512, &job)


cdef int chosen_baseline "smooth_chosen_baseline"(void* job) noexcept nogil:
    return smooth(<ChosenJob*>job)


cdef int chosen_avx2 "smooth_chosen_avx2"(void* job) noexcept nogil:
    return smooth(<ChosenJob*>job)


cdef int chosen_avx512 "smooth_chosen_avx512"(void* job) noexcept nogil:
    return smooth(<ChosenJob*>job)


cdef inline int smooth(const ChosenJob* job) noexcept nogil:
    cdef Py_ssize_t at = job.start
    while at < job.stop:
        if job.task == ABSENCES:
            job.out[at] = absences(job, at, job.lanes)
            at += 1
        else:
            chosen_run(job, at, min(job.stop - at, <Py_ssize_t>CHOSEN_RUN))
            at += CHOSEN_RUN
    return 0


cdef inline void chosen_run(const ChosenJob* job, Py_ssize_t first, Py_ssize_t n) noexcept nogil:
    cdef const Py_ssize_t* columns = job.columns + first
    cdef const Py_ssize_t* later = columns + min(n, job.stop - first - n)
    cdef const double* counts
    cdef double x[CHOSEN_RUN]
    cdef double alpha[CHOSEN_RUN]
    cdef double weight
    cdef Py_ssize_t i, c
    for i in range(n):
        alpha[i] = job.alpha[columns[i] * job.alpha_step]
        prefetch_bytes(job.out + later[i] * job.lanes, min(job.lanes, 32) * sizeof(double))
    for c in range(job.n_classes):
        counts = job.counts + c * job.step
        for i in range(n):
            x[i] = counts[columns[i]]
            prefetch(counts + later[i])
        weight = job.class_weights[c]
        for i in range(n):
            x[i] = log_of_normal((x[i] + alpha[i]) / (absence(weight, x[i], 0) + alpha[i]))
        for i in range(n):
            job.out[columns[i] * job.lanes + c] = x[i]


cdef inline double absences(const ChosenJob* job, Py_ssize_t c, Py_ssize_t n_columns) noexcept nogil:
    """One logarithm serves a product of probabilities, whose powers of two are summed apart."""
    cdef const double* counts = job.counts + c * job.step
    cdef double x[FACTORS * LANES]
    cdef double alpha[FACTORS * LANES]
    cdef double products[LANES]
    cdef double result = 0, weight = job.class_weights[c]
    cdef Py_ssize_t i, k, n, first = 0
    cdef int64_t exponent
    cdef Bits own
    while first < n_columns:
        n, exponent = min(n_columns - first, FACTORS * LANES), 0
        for i in range(n if job.alpha_step or not first else 0):
            alpha[i] = job.alpha[(first + i) * job.alpha_step]
        for i in range(n):
            x[i] = (absence(weight, counts[first + i], 0) + alpha[i]) / (weight + 2 * alpha[i])
        for i in range(n, FACTORS * LANES):
            x[i] = 1
        for k in range(LANES):
            products[k] = 1
        for i in range(FACTORS):
            prefetch_bytes(counts + first + (FACTORS + i) * LANES, LANES * sizeof(double))
            for k in range(LANES):
                own.value = x[i * LANES + k]
                exponent += <int64_t>(own.bits >> 52) - 1022
                own.bits = own.bits & 0xFFFFFFFFFFFFFULL | 0x3FE0000000000000ULL  # from 1/2 to 1
                products[k] *= own.value
        for k in range(LANES):
            products[k] = log_of_normal(products[k])
        result += total(products, LANES) + exponent * 0.6931471805599453
        first += n
    return result
