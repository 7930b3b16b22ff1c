# Turns a block of scores, still in cache, into labels or probabilities.

cpdef enum Output:
    LABELS
    JOINT
    PROBABILITIES
    LOG_PROBABILITIES
    TOP

cdef struct Request:
    Output output
    Py_ssize_t n_classes, k
    const double* start
    const double* log_prior
    double coldness  # 1 / temperature
    Choice choice
    const char* labels
    Py_ssize_t label_size
    char* out_labels
    double* out_values
    Py_ssize_t* ruled_out


cdef extern from "largest.h" nogil:
    """
    FASTNB_VARIANTS(write_block)
    """
    bint best_classes_avx2(const double* scores, Py_ssize_t n, Py_ssize_t n_rows, int32_t* classes)

cdef extern from "numpy/arrayobject.h":
    object PyArray_Empty(int ndim, cnp.npy_intp* shape, cnp.dtype stolen, int fortran)

cdef enum:
    MANY_CLASSES = 128  # from here on, a row is swept in independent lanes
    LANES = 16

cdef struct AnswerJob:
    const Request* request
    Scores scores
    Py_ssize_t first_row, n_rows


cdef inline void write_label(const Request* request, Py_ssize_t at, Py_ssize_t c) noexcept nogil:
    cdef Py_ssize_t size = request.label_size
    if size == 8:  # a constant size needs no call
        memcpy(request.out_labels + at * 8, request.labels + c * 8, 8)
    elif size == 4:
        memcpy(request.out_labels + at * 4, request.labels + c * 4, 4)
    else:
        memcpy(request.out_labels + at * size, request.labels + c * size, size)


cdef class Classes:
    """What every answer of one model needs. Each vector has an entry for each class.

    labels : of fixed size, so that they can be copied without the GIL
    start : the scores before any column
    log_prior : decides between classes whose scores are equally infinite
    leanings : added to the scores to choose a label
    least : if above 0, one more label follows, for a row whose class is less likely than this
    """

    cdef Request request
    cdef tuple arrays

    def __cinit__(
        self, cnp.ndarray labels not None, const double[::1] start not None,
        const double[::1] log_prior not None, double temperature,
        const double[::1] leanings=None, double least=0,
    ):
        cdef Py_ssize_t n = start.shape[0]
        if labels.dtype.hasobject or not cnp.PyArray_ISCARRAY_RO(labels):
            raise TypeError("The labels must be contiguous and of fixed size.")
        if len(labels) != n + (least > 0) or (leanings is not None and leanings.shape[0] != n):
            raise ValueError("There must be a label and a leaning for each class.")
        if least and leanings is None:
            raise ValueError("A least probability needs leanings.")
        cdef const double* first_leaning = NULL
        if leanings is not None:
            first_leaning = &leanings[0]
        self.arrays = (labels, start, log_prior, leanings)
        self.request = Request(
            LABELS, n, 1, &start[0], &log_prior[0], 1 / temperature,
            choice_of(first_leaning, n, least, temperature),
            cnp.PyArray_BYTES(labels), cnp.PyArray_ITEMSIZE(labels), NULL, NULL, NULL,
        )


cdef class Answer:
    """The result of one call, which threads fill a block of rows at a time."""

    cdef Request request
    cdef Classes classes
    cdef readonly Py_ssize_t n_rows, n_classes
    cdef readonly Py_ssize_t ruled_out  # a row that no class was left for, or -1
    cdef readonly object labels, values

    def __cinit__(self, Classes classes not None, Output output, Py_ssize_t n_rows, Py_ssize_t k):
        self.classes, self.request = classes, classes.request
        self.n_rows, self.n_classes = n_rows, classes.request.n_classes
        self.request.output = output
        self.ruled_out, self.request.ruled_out = -1, &self.ruled_out
        self.request.k = max(1, min(k, self.n_classes))
        cdef cnp.npy_intp shape[2]
        shape[0], shape[1] = n_rows, self.request.k if output == TOP else self.n_classes
        if output == LABELS or output == TOP:
            dtype = classes.arrays[0].dtype
            Py_INCREF(dtype)
            self.labels = PyArray_Empty(2 if output == TOP else 1, shape, dtype, False)
            self.request.out_labels = cnp.PyArray_BYTES(self.labels)
        if output != LABELS:
            self.values = cnp.PyArray_EMPTY(2, shape, cnp.NPY_DOUBLE, False)
            self.request.out_values = <double*>cnp.PyArray_DATA(self.values)

    cdef void begin(self, Scores scores, Py_ssize_t n_rows) noexcept nogil:
        cdef Py_ssize_t row, n = self.n_classes, filled = n
        memcpy(scores.values, self.request.start, n * sizeof(double))
        while filled < n_rows * n:
            memcpy(
                scores.values + filled, scores.values,
                min(filled, n_rows * n - filled) * sizeof(double),
            )
            filled *= 2
        for row in range(n_rows):
            scores.shared[row] = 0

    cdef void write(self, Scores scores, Py_ssize_t first_row, Py_ssize_t n_rows) noexcept nogil:
        cdef AnswerJob job = AnswerJob(&self.request, scores, first_row, n_rows)
        dispatch(write_baseline, write_avx2, write_avx512, &job)


cdef int write_baseline "write_block_baseline"(void* job) noexcept nogil:
    return write_block(<AnswerJob*>job, False)


cdef int write_avx2 "write_block_avx2"(void* job) noexcept nogil:
    return write_block(<AnswerJob*>job, HAS_AVX2)


cdef int write_avx512 "write_block_avx512"(void* job) noexcept nogil:
    return write_block(<AnswerJob*>job, HAS_AVX2)


cdef inline int write_block(const AnswerJob* job, bint has_avx2) noexcept nogil:
    cdef const Request* request = job.request
    cdef Py_ssize_t row, c, n = request.n_classes, n_rows = job.n_rows, first_row = job.first_row
    cdef double* scores = job.scores.values
    cdef double* powers = job.scores.work
    cdef double* out = request.out_values
    cdef double value, total
    cdef double sums[TILE_ROWS]
    cdef int32_t best[TILE_ROWS]
    cdef Request own

    if request.output == JOINT:
        for row in range(n_rows):
            for c in range(n):
                out[(first_row + row) * n + c] = scores[row * n + c] + job.scores.shared[row]
        return 0
    if request.output == LABELS and request.choice.leanings:
        for row in range(n_rows):
            c = decided(request, scores + row * n, first_row + row, powers)
            write_label(request, first_row + row, c)
        return 0
    find_best(job, has_avx2, best)
    if request.output == LABELS:
        own = request[0]  # a copy, which a label's bytes can't be taken to overwrite
        for row in range(n_rows):
            write_label(&own, first_row + row, best[row])
        return 0
    if request.output == TOP and n >= MANY_CLASSES:
        for row in range(n_rows):
            value = scores[row * n + best[row]]
            total = total_power(scores + row * n, n, value, request.coldness, powers)
            write_top(request, first_row + row, scores + row * n, powers, total)
        return 0

    for row in range(n_rows):
        value = scores[row * n + best[row]]
        for c in range(row * n, row * n + n):
            scores[c] = (scores[c] - value) * request.coldness
    for c in range(n_rows * n):
        powers[c] = exp_of_negative(scores[c])
    for row in range(n_rows):
        value = 0
        for c in range(row * n, row * n + n):
            value += powers[c]
        sums[row] = value

    for row in range(n_rows):
        if request.output == TOP:
            write_top(request, first_row + row, scores + row * n, powers + row * n, sums[row])
        elif request.output == PROBABILITIES:
            value = 1 / sums[row]
            for c in range(row * n, row * n + n):
                out[first_row * n + c] = powers[c] * value
        else:
            value = log(sums[row])
            for c in range(row * n, row * n + n):
                out[first_row * n + c] = scores[c] - value
    return 0


cdef inline void find_best(const AnswerJob* job, bint has_avx2, int32_t* best) noexcept nogil:
    """`best_class` of each row."""
    cdef Py_ssize_t row, n = job.request.n_classes
    cdef double* scores = job.scores.values
    if has_avx2 and n < MANY_CLASSES and best_classes_avx2(scores, n, job.n_rows, best):
        return
    for row in range(job.n_rows):
        best[row] = <int32_t>best_class(job.request, scores + row * n, job.first_row + row)


cdef inline Py_ssize_t decided(
    const Request* request, double* scores, Py_ssize_t row, double* powers
) noexcept nogil:
    """The chosen class, or the fallback's place."""
    cdef Py_ssize_t c, told, n = request.n_classes
    cdef double lead, total = 0
    cdef Py_ssize_t best = first_leaned_to(scores, request.choice.leanings, n, &lead)
    if not fabs(scores[best]) < INFINITY:
        best_class(request, scores, row)
        best = first_leaned_to(scores, request.choice.leanings, n, &lead)
    if not request.choice.least:
        return best
    cdef double rounding = 1e-15 * (fabs(scores[best]) - request.choice.lowest)
    told = by_lead(&request.choice, best, lead, rounding)
    if told != UNTOLD:
        return told
    for c in range(n):
        total += 0 if c == best else rough_exp((scores[c] - scores[best]) * request.coldness)
    told = by_odds(&request.choice, best, total, 1 + 1e-9)
    if told != UNTOLD:
        return told
    lead, total = scores[first_largest(scores, n)], 0  # from here, just as for PROBABILITIES
    for c in range(n):
        powers[c] = exp_of_negative((scores[c] - lead) * request.coldness)
    for c in range(n):
        total += powers[c]
    return n if powers[best] * (1 / total) < request.choice.least else best


cdef inline Py_ssize_t first_leaned_to(
    const double* scores, const double* leanings, Py_ssize_t n, double* lead
) noexcept nogil:
    cdef Py_ssize_t c, stop, n_above, start = 1, best = 0
    cdef double leaned, first = scores[0] + leanings[0], second = -INFINITY
    while start < n:
        stop, n_above = min(n, start + MANY_CLASSES), 1
        if stop < n:  # most such runs have no new leader, and this vectorises
            n_above = 0
            for c in range(start, start + MANY_CLASSES):
                n_above += scores[c] + leanings[c] > second
        for c in range(start, stop if n_above else start):
            leaned = scores[c] + leanings[c]
            best += (c - best) & -<Py_ssize_t>(leaned > first)
            second = greater(lesser(leaned, first), second)
            first = greater(leaned, first)
        start = stop
    lead[0] = first - second
    return best


cdef inline double largest_of(const double* scores, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t c, run
    cdef double peaks[4 * LANES]
    memcpy(peaks, scores + n - 4 * LANES, sizeof(peaks))
    for run in range(n // (4 * LANES)):
        for c in range(4 * LANES):
            peaks[c] = greater(peaks[c], scores[4 * LANES * run + c])
    for c in range(4 * LANES):
        peaks[0] = greater(peaks[0], peaks[c])
    return peaks[0]


cdef inline double greater(double x, double y) noexcept nogil:
    return x if x > y else y


cdef inline Py_ssize_t next_above(
    const double* scores, Py_ssize_t start, Py_ssize_t n, double bar
) noexcept nogil:
    """The first class from `start` on that is above the bar, or n."""
    cdef Py_ssize_t c, n_above = 0
    while start + 2 * LANES <= n:
        for c in range(2 * LANES):
            n_above += scores[start + c] > bar
        if n_above:
            break
        start += 2 * LANES
    while start < n and not scores[start] > bar:
        start += 1
    return start


cdef inline double total_power(
    const double* scores, Py_ssize_t n, double largest, double coldness, double* powers
) noexcept nogil:
    cdef Py_ssize_t c, run
    cdef double total = 0
    cdef double sums[LANES]
    for c in range(n):
        powers[c] = exp_of_negative((scores[c] - largest) * coldness)
    memset(sums, 0, sizeof(sums))
    for run in range(n // LANES):
        for c in range(LANES):
            sums[c] += powers[LANES * run + c]
    for c in range(n // LANES * LANES, n):
        total += powers[c]
    for c in range(LANES):
        total += sums[c]
    return total


cdef inline Py_ssize_t first_largest(const double* scores, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t c, best = 0
    cdef double largest = scores[0]
    if n >= MANY_CLASSES:
        largest = largest_of(scores, n)
        best = next_above(scores, 0, n, nextafter(largest, -INFINITY))
        return best if best < n else 0
    for c in range(1, n):
        best += (c - best) & -<Py_ssize_t>(scores[c] > largest)  # a branch would mispredict
        largest = scores[c] if scores[c] > largest else largest
    return best


cdef inline Py_ssize_t best_class(
    const Request* request, double* scores, Py_ssize_t row
) noexcept nogil:
    """The class with the top score, which this makes finite: the prior splits an infinite tie."""
    cdef Py_ssize_t c, n = request.n_classes, best = first_largest(scores, n)
    cdef double largest = scores[best]
    if fabs(largest) < INFINITY:
        return best
    cdef bint is_undecided = n > 1
    for c in range(n):
        is_undecided &= scores[c] == largest or request.start[c] == -INFINITY
        scores[c] = request.log_prior[c] if scores[c] == largest else -INFINITY
    if is_undecided:
        request.ruled_out[0] = row  # threads may race, and any of their rows will do
    best = first_largest(scores, n)
    if scores[best] == -INFINITY:  # only classes without a prior were in the tie
        memcpy(scores, request.log_prior, n * sizeof(double))
        best = first_largest(scores, n)
    return best


cdef inline void write_top(
    const Request* request, Py_ssize_t row, const double* scores, const double* powers, double total
) noexcept nogil:
    """Keep the k best in order by insertion; the first of equal classes comes first."""
    cdef Py_ssize_t at, c = 0, k = request.k, n = request.n_classes
    cdef double* out = request.out_values + row * k
    cdef Py_ssize_t* top = <Py_ssize_t*>out  # the classes wait where their probabilities go
    while c < n:
        at = min(c, k - 1)
        while at > 0 and scores[c] > scores[top[at - 1]]:
            top[at] = top[at - 1]
            at -= 1
        top[at] = c
        c = c + 1 if c + 1 < k else next_above(scores, c + 1, n, scores[top[k - 1]])
    for at in range(k - 1, -1, -1):
        c = top[at]
        write_label(request, row * k + at, c)
        out[at] = powers[c] * (1 / total)


cdef inline double exp_of_negative(double x) noexcept nogil:
    """exp(x) for x <= 0, to two units in the last place, in a form that vectorises.

    x = n log 2 + r with |r| <= log(2) / 2, where 13 terms of Taylor's series leave 4e-18.
    """
    cdef bint vanishes = x < -745.2
    cdef Bits n, scale
    cdef double rounder = 6755399441055744.0  # 1.5 * 2^52: adding it leaves n in the low bits
    x = 0.0 if vanishes else x
    n.value = x * 1.4426950408889634 + rounder
    cdef double whole = n.value - rounder
    cdef double r = (x - whole * 0.6931471803691238) - whole * 1.9082149292705877e-10
    cdef double series = 1.0 / 6227020800.0
    series = series * r + 1.0 / 479001600
    series = series * r + 1.0 / 39916800
    series = series * r + 1.0 / 3628800
    series = series * r + 1.0 / 362880
    series = series * r + 1.0 / 40320
    series = series * r + 1.0 / 5040
    series = series * r + 1.0 / 720
    series = series * r + 1.0 / 120
    series = series * r + 1.0 / 24
    series = series * r + 1.0 / 6
    series = series * r + 0.5
    series = series * r + 1.0
    series = series * r + 1.0
    scale.bits = (n.bits + (1023 + 64)) << 52  # 2^(n + 64) is normal even where 2^n is not
    return 0.0 if vanishes else series * scale.value * 5.421010862427522e-20
