"""Kernel density: sums of normal kernels at knots, and where a value lies between the knots."""

from libc.math cimport exp
from libc.stdint cimport int32_t

cdef double REACH = 8.0  # bandwidths; further out a kernel is under 2e-14 of its peak


def sum_kernels(
    const double[::1] centres, const double[:, ::1] counts, const double[::1] bandwidths,
    const double[::1] knots, double[:, ::1] sums,
):
    """sums[c, k] += counts[c, i] * exp(-((knots[k] - centres[i]) / bandwidths[c])^2 / 2).

    Both `centres` and `knots` are sorted.
    """
    cdef Py_ssize_t c, i, k, first, n_knots = knots.shape[0]
    cdef double scale, z
    with nogil:
        for c in range(counts.shape[0]):
            first, scale = 0, 1 / bandwidths[c]
            for i in range(centres.shape[0]):
                while first < n_knots and (centres[i] - knots[first]) * scale > REACH:
                    first += 1
                for k in range(first, n_knots if counts[c, i] > 0 else 0):
                    z = (knots[k] - centres[i]) * scale
                    if z > REACH:
                        break
                    sums[c, k] += counts[c, i] * exp(-0.5 * z * z)


def interpolate(
    const double[::1] knots, const double[:] values, int32_t[::1] cells, double[::1] shares
):
    """Write, two entries a value, the knots on either side of it and their shares.

    A value past the last knot is that knot, and NaN has no share of any.
    """
    cdef Py_ssize_t row, left, n, half
    cdef double x, share
    with nogil:
        for row in range(values.shape[0]):
            x, left, n = values[row], 0, knots.shape[0] - 1
            while n > 1:
                half = n // 2
                left += half & -<Py_ssize_t>(knots[left + half] <= x)  # a branch would mispredict
                n -= half
            share = min(max((x - knots[left]) / (knots[left + 1] - knots[left]), 0.0), 1.0)
            cells[2 * row], cells[2 * row + 1] = <int32_t>left, <int32_t>left + 1
            shares[2 * row] = 1 - share if x == x else 0.0
            shares[2 * row + 1] = share if x == x else 0.0
