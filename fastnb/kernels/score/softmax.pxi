# Turns a block of scores into probabilities.

cdef enum:
    MANY_CLASSES = 32  # from here on, a row is summed in independent lanes

cdef struct Softmax:
    double* scores  # each becomes (itself - its row's largest) * coldness
    Py_ssize_t n_rows, n_classes
    const double* largest  # finite
    double coldness  # 1 / temperature
    double* out
    double* totals  # of each row's exponentials


cdef int softmax "softmax"(void* given, int level) noexcept nogil:
    cdef Softmax job = (<Softmax*>given)[0]
    cdef Py_ssize_t row, c, n = job.n_classes
    cdef double value
    for row in range(job.n_rows):
        value = job.largest[row]
        for c in range(row * n, row * n + n):
            job.scores[c] = (job.scores[c] - value) * job.coldness
    for c in range(job.n_rows * n):
        job.out[c] = exp_of_negative(job.scores[c])
    for row in range(job.n_rows):
        value = total(job.out + row * n, n) if n >= MANY_CLASSES else 0
        for c in range(n if n < MANY_CLASSES else 0):
            value += job.out[row * n + c]
        job.totals[row] = value
    for row in range(job.n_rows):
        value = 1 / job.totals[row]
        for c in range(row * n, row * n + n):
            job.out[c] *= value
    return 0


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
    cdef double factorial = 6227020800.0, series = 1 / factorial
    cdef int k
    for k in range(13, 0, -1):
        factorial /= k
        series = series * r + 1 / factorial
    scale.bits = (n.bits + (1023 + 64)) << 52  # 2^(n + 64) is normal even where 2^n is not
    return 0.0 if vanishes else series * scale.value * 5.421010862427522e-20
