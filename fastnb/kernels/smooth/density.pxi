# Kernel density: sums of normal kernels at knots.
#
# Knots that are close together share a series. With a knot s and a centre u bandwidths from their
# middle, exp(-(s - u)^2 / 2) = exp(-s^2 / 2) * sum over n of (exp(-u^2 / 2) u^n) s^n / n!, and the
# part in brackets is summed over the centres once for all those knots.

cdef double REACH = 8.0  # bandwidths; further out a kernel is under 2e-14 of its peak
cdef double SPAN = 0.5  # bandwidths between the first and last knots of a series

cdef enum:
    TERMS = 20  # |s u| < 2.1, so the rest is under 1e-11 of even the farthest kernel


def sum_kernels(
    const double[::1] centres not None, const double[::1] weights not None, double bandwidth,
    const double[::1] knots not None, double[::1] sums not None,
):
    """sums[k] += the sum of weights[i] * exp(-((knots[k] - centres[i]) / bandwidth)^2 / 2).

    Both `centres` and `knots` are sorted. A centre past REACH adds nothing.
    """
    cdef Py_ssize_t i, k, n, step, start = 0, stop, right = 0, size = centres.shape[0]
    cdef double middle, s, u, term, scale = 1 / bandwidth
    cdef double series[TERMS]
    if weights.shape[0] != size or sums.shape[0] != knots.shape[0]:
        raise ValueError("There must be a weight for each centre, and a sum for each knot.")
    while start < knots.shape[0]:
        stop = start + 1
        while stop < knots.shape[0] and (knots[stop] - knots[start]) * scale <= SPAN:
            stop += 1
        middle = knots[start] + (knots[stop - 1] - knots[start]) / 2
        while right < size and centres[right] < middle:
            right += 1
        # Leftward from the middle, then rightward: centres come within reach, and none leaves it.
        for step in range(-1, 2, 2):
            i, k = (right, start) if step > 0 else (right - 1, stop - 1)
            memset(series, 0, sizeof(series))
            while start <= k < stop:
                while 0 <= i < size and step * (centres[i] - knots[k]) * scale <= REACH:
                    u = (centres[i] - middle) * scale
                    term = weights[i] * exp(-0.5 * u * u)
                    for n in range(TERMS):
                        series[n] += term
                        term *= u
                    i += step
                if series[0]:  # a centre is within reach
                    s, term = (knots[k] - middle) * scale, 0
                    for n in range(TERMS, 0, -1):
                        term = series[n - 1] + term * (s * (1.0 / n))
                    sums[k] += term * exp(-0.5 * s * s)
                k += step
        start = stop
