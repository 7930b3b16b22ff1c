# Makes the screen's table of 16-bit weights, a range of columns at a time.
#
# table : (n_columns, at least n_classes), the float64 weights
# slope : (n_classes,), added to each row of them


def measure(
    const double[:, ::1] table, const double[::1] slope, double[:, ::1] ranges, Py_ssize_t start,
    Py_ssize_t stop,
):
    """Write three numbers for each column to `ranges`, (3, n_columns).

    They are the middle of its weights, their reach from there, and the largest magnitude that the
    exact kernel meets in it.
    """
    cdef Py_ssize_t j, c
    cdef double low, high, size
    with nogil:
        for j in range(start, stop):
            low, high, size = INFINITY, -INFINITY, 0
            for c in range(slope.shape[0]):
                low, high = min(low, table[j, c] + slope[c]), max(high, table[j, c] + slope[c])
                size = max(size, fabs(table[j, c]) + fabs(slope[c]))
            ranges[0, j], ranges[1, j], ranges[2, j] = (low + high) / 2, (high - low) / 2, size


def pack_pairs(
    const double[:, ::1] table, const double[::1] slope, const double[::1] middles, double step,
    int32_t[:, ::1] out, Py_ssize_t start, Py_ssize_t stop,
):
    """Two weights a word, each to half a `step`, and at most 32,766 steps from its middle.

    With n words a column, word i shifted left by 16 is class i's weight, and as it stands it is
    class n + i's, both in units of step / 65536. The upper half allows for the lower one.
    """
    cdef Py_ssize_t j, i, n = out.shape[1], n_classes = slope.shape[0]
    cdef double scale = 1 / step, upper
    cdef int64_t lower
    with nogil:
        for j in range(start, stop):
            for i in range(min(n, n_classes)):
                lower = nearest((table[j, i] + slope[i] - middles[j]) * scale) & 0xFFFF
                upper = 0
                if n + i < n_classes:
                    upper = (table[j, n + i] + slope[n + i] - middles[j]) * scale
                out[j, i] = <int32_t>(nearest(upper - lower / 65536.0) * 65536 + lower)


cdef inline int64_t nearest(double x) noexcept nogil:
    """Of a number above -65536. Unlike `floor`, this is no call on the baseline."""
    return <int64_t>(x + 65536.5) - 65536
