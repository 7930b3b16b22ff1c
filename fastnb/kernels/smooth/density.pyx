"""Kernel density: sums of normal kernels at knots."""

from libc.math cimport exp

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
