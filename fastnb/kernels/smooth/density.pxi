# Kernel density: sums of normal kernels at knots.
#
# Knots that are close together share a series. With a knot s and a centre u bandwidths from their
# middle, exp(-(s - u)^2 / 2) = exp(-s^2 / 2) * sum over n of (exp(-u^2 / 2) u^n) s^n / n!, and the
# part in brackets is summed over the centres once for all those knots.

cdef double REACH = 8.0  # bandwidths; further out a kernel is under 2e-14 of its peak
cdef double SPAN = 0.5  # bandwidths between the first and last knots of a series

cdef enum:
    TERMS = 20  # |s u| < 2.1, so the rest is under 1e-11 of even the farthest kernel
    LEAST_KNOTS = 4  # for fewer, a series costs more than it saves

cdef struct Kernels:
    const double* centres
    const double* weights
    Py_ssize_t size
    double scale  # 1 / bandwidth

cdef double INVERSE_FACTORIALS[TERMS]
INVERSE_FACTORIALS[0] = 1
for order in range(1, TERMS):
    INVERSE_FACTORIALS[order] = INVERSE_FACTORIALS[order - 1] / order
del order


cdef inline void add_powers(double* series, double weight, double u) noexcept nogil:
    cdef double even = weight * exp(-0.5 * u * u), odd = even * u
    cdef Py_ssize_t n
    for n in range(0, TERMS, 2):
        series[n] += even * INVERSE_FACTORIALS[n]
        series[n + 1] += odd * INVERSE_FACTORIALS[n + 1]
        even *= u * u
        odd *= u * u


cdef inline double value_at(const double* series, double s) noexcept nogil:
    cdef double even = 0, odd = 0
    cdef Py_ssize_t n
    for n in range(TERMS - 2, -1, -2):
        even = even * (s * s) + series[n]
        odd = odd * (s * s) + series[n + 1]
    return even + odd * s


cdef inline void add_side(
    Kernels kernels, Py_ssize_t i, Py_ssize_t step, double middle,
    const double* knots, Py_ssize_t n_knots, double* sums,
) noexcept nogil:
    """Add the centres from `i` outward by `step`, which is 1 or -1.

    The knots are visited in that direction, so centres come within reach and none has to leave.
    """
    cdef double series[TERMS]
    cdef Py_ssize_t n, first = i, k = 0 if step > 0 else n_knots - 1
    for n in range(TERMS):
        series[n] = 0
    while 0 <= k < n_knots:
        while (
            0 <= i < kernels.size
            and step * (kernels.centres[i] - knots[k]) * kernels.scale <= REACH
        ):
            add_powers(series, kernels.weights[i], (kernels.centres[i] - middle) * kernels.scale)
            i += step
        if i != first:
            sums[k] += value_at(series, (knots[k] - middle) * kernels.scale)
        k += step


cdef inline double side_at(
    Kernels kernels, Py_ssize_t i, Py_ssize_t step, double knot
) noexcept nogil:
    """As `add_side` for one knot, kernel by kernel."""
    cdef double z, total = 0
    while 0 <= i < kernels.size:
        z = step * (kernels.centres[i] - knot) * kernels.scale
        if z > REACH:
            break
        total += kernels.weights[i] * exp(-0.5 * z * z)
        i += step
    return total


def sum_kernels(
    const double[::1] centres not None, const double[::1] weights not None, double bandwidth,
    const double[::1] knots not None, double[::1] sums not None,
):
    """sums[k] = the sum of weights[i] * exp(-((knots[k] - centres[i]) / bandwidth)^2 / 2).

    Both `centres` and `knots` are sorted. A centre past REACH adds nothing.
    """
    cdef Py_ssize_t k, start = 0, stop, right = 0, n_knots = knots.shape[0]
    cdef double middle, s
    if weights.shape[0] != centres.shape[0] or sums.shape[0] != n_knots:
        raise ValueError("There must be a weight for each centre, and a sum for each knot.")
    cdef Kernels kernels = Kernels(&centres[0], &weights[0], centres.shape[0], 1 / bandwidth)
    with nogil:
        sums[:] = 0
        while start < n_knots:
            stop = start + 1
            while stop < n_knots and (knots[stop] - knots[start]) * kernels.scale <= SPAN:
                stop += 1
            middle = knots[start] + (knots[stop - 1] - knots[start]) / 2
            while right < kernels.size and centres[right] < middle:
                right += 1
            if stop - start < LEAST_KNOTS:
                for k in range(start, stop):
                    sums[k] = side_at(kernels, right, 1, knots[k])
                    sums[k] += side_at(kernels, right - 1, -1, knots[k])
            else:
                add_side(kernels, right, 1, middle, &knots[start], stop - start, &sums[start])
                add_side(kernels, right - 1, -1, middle, &knots[start], stop - start, &sums[start])
                for k in range(start, stop):
                    s = (knots[k] - middle) * kernels.scale
                    sums[k] *= exp(-0.5 * s * s)
            start = stop
