"""Counts one column of numbers against the classes. NaN is missing, and no value is infinite."""

from libc.math cimport NAN
from libc.stdint cimport int32_t, int64_t

import numpy as np

ctypedef fused number:
    double
    float
    int64_t

cdef enum:
    FIRST_ROWS = 1024  # whose means are near enough to the column's to sum deviations from
    MOST_PASSES = 4

# One class's, of the deviations from its centre.
cdef struct Sums:
    double centre, weight, deviations, squares


def count_steps(
    const number[:] values not None, double scale, int64_t lowest,
    const int32_t[:] classes not None, const double[:] weights, double[:, ::1] counts not None,
):
    """counts[classes[r], floor(values[r] * scale) - lowest] += weights[r], or 1 without those.

    A value that falls outside `counts` is skipped.
    """
    cdef Py_ssize_t row, n_rows = values.shape[0]
    cdef bint weighted = weights is not None
    cdef double steps, low = lowest, high = lowest + counts.shape[1]
    cdef int64_t cell
    require_labels(n_rows, classes, weights, counts.shape[0])
    if not -(1LL << 52) < lowest < 1LL << 52:
        raise ValueError("The steps are too many to be counted exactly.")
    with nogil:
        for row in range(n_rows):
            steps = values[row] * scale
            if low <= steps < high:
                cell = <int64_t>steps
                cell -= steps < cell  # `floor` is a call on the baseline
                counts[classes[row], cell - lowest] += weights[row] if weighted else 1.0


def column_moments(
    const number[:] values not None, const int32_t[:] classes not None, const double[:] weights,
    Py_ssize_t n_classes,
):
    """Each class's weight, mean and squared deviations, as (3, n_classes, 1).

    Deviations are summed from a centre, which starts as the class's first value, so a constant has
    exactly itself as the mean. A pass is repeated from the means if one lay far from its centre.
    """
    require_labels(values.shape[0], classes, weights, n_classes)
    moments = np.zeros((3, n_classes, 1))
    cdef double[:, :, ::1] out = moments
    cdef double[:, ::1] memory = np.full((n_classes, 4), NAN)
    cdef Sums* sums = <Sums*>&memory[0, 0]
    cdef Py_ssize_t c, turn, stop, n_rows = values.shape[0]
    cdef double gap
    cdef bint is_far, weighted = weights is not None
    with nogil:
        for turn in range(MOST_PASSES):
            for c in range(n_classes):
                sums[c] = Sums(sums[c].centre, 0, 0, 0)
            stop = n_rows if turn else min(n_rows, FIRST_ROWS)
            add_deviations(values, classes, weights, weighted, stop, sums)
            is_far = turn == 0
            for c in range(n_classes):
                if sums[c].weight > 0:
                    gap = sums[c].deviations / sums[c].weight
                    sums[c].centre += gap
                    out[0, c, 0], out[1, c, 0] = sums[c].weight, sums[c].centre
                    out[2, c, 0] = sums[c].squares - gap * sums[c].deviations
                    is_far |= 2 * out[2, c, 0] < sums[c].squares
                    out[2, c, 0] = 0.0 if out[2, c, 0] < 0 else out[2, c, 0]
            if not is_far:
                break
    return moments


cdef inline void add_deviations(
    const number[:] values, const int32_t[:] classes, const double[:] weights, bint weighted,
    Py_ssize_t n_rows, Sums* sums,
) noexcept nogil:
    cdef Py_ssize_t row
    cdef double x, weight
    cdef Sums* own
    for row in range(n_rows):
        x, weight, own = values[row], weights[row] if weighted else 1.0, sums + classes[row]
        if x == x and weight > 0:
            if own.centre != own.centre:
                own.centre = x
            x -= own.centre
            own.weight += weight
            own.deviations += weight * x
            own.squares += weight * x * x


cdef void require_labels(
    Py_ssize_t n_rows, const int32_t[:] classes, const double[:] weights, Py_ssize_t n_classes
) except *:
    if classes.shape[0] != n_rows or (weights is not None and weights.shape[0] != n_rows):
        raise ValueError("There must be a class and a weight for each value.")
    if np.asarray(classes).view(np.uint32).max(initial=0) >= n_classes:
        raise ValueError("A row has a code that stands for no class.")
