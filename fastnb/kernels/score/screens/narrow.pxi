# Makes the narrow tables. Each is the weights less what a column adds to every class alike.
#
# For a dense table:
#
# table : (n_columns, at least n_classes), the float64 weights
# slope : (n_classes,), added to each row of them

cdef struct Range:
    double middle, reach  # of a column's weights
    double size  # the largest magnitude that the exact kernel meets in it


cdef inline Range range_of(const double* row, const double* slope, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t c
    cdef double low = row[0] + slope[0], high = low, size = 0
    for c in range(n):
        low, high = min(low, row[c] + slope[c]), max(high, row[c] + slope[c])
        size = max(size, fabs(row[c]) + fabs(slope[c]))
    return Range((low + high) / 2, (high - low) / 2, size)


def measure(
    const double[:, ::1] table, const double[::1] slope, double[:, ::1] ranges, Py_ssize_t start,
    Py_ssize_t stop,
):
    """Write the middle, reach and size of a range of columns to `ranges`, (3, n_columns)."""
    cdef Py_ssize_t j
    cdef Range own
    with nogil:
        for j in range(start, stop):
            own = range_of(&table[j, 0], &slope[0], slope.shape[0])
            ranges[0, j], ranges[1, j], ranges[2, j] = own.middle, own.reach, own.size


def pack_floats(
    const double[:, ::1] table, const double[::1] slope, const double[::1] middles,
    float[:, :, ::1] out, Py_ssize_t start, Py_ssize_t stop,
):
    """out[g, j, i] is class 16 g + i's weight of column j."""
    cdef Py_ssize_t j, c
    with nogil:
        for j in range(start, stop):
            for c in range(slope.shape[0]):
                out[c >> 4, j, c & 15] = <float>(table[j, c] + slope[c] - middles[j])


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
                out[j, i] = word_of(upper, lower, 0xFFFF)


cdef inline int32_t word_of(double steps, int64_t low, int64_t mask) noexcept nogil:
    """The nearest to steps * 65536 whose bits in `mask`, 16 or more, are `low`."""
    return <int32_t>(nearest((steps * 65536 - low) / (mask + 1)) * (mask + 1) + low)


cdef inline int64_t nearest(double x) noexcept nogil:
    """Of a number above -65536. Unlike `floor`, this is no call on the baseline."""
    return <int64_t>(x + 65536.5) - 65536
