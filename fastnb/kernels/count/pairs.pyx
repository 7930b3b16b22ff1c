"""Counts one column of codes against the classes."""

from libc.stdint cimport int32_t


def count_pairs(
    const int32_t[:] codes not None, const Py_ssize_t[::1] cell_of not None,
    const int32_t[:] classes not None, const double[:] weights, double[:, ::1] counts not None,
):
    """counts[classes[r], cell_of[codes[r]]] += weights[r], which is 1 without `weights`."""
    cdef Py_ssize_t row = 0, cell, n_rows = codes.shape[0]
    cdef bint weighted = weights is not None
    if classes.shape[0] != n_rows or (weighted and weights.shape[0] != n_rows):
        raise ValueError("There must be a class and a weight for each code.")
    with nogil:
        while row < n_rows and <size_t>codes[row] < <size_t>cell_of.shape[0]:
            cell = cell_of[codes[row]]
            if <size_t>cell >= <size_t>counts.shape[1]:
                break
            if <size_t>classes[row] >= <size_t>counts.shape[0]:
                break
            counts[classes[row], cell] += weights[row] if weighted else 1.0
            row += 1
    if row < n_rows:
        raise ValueError(f"row {row} has a code that stands for no value or class.")
