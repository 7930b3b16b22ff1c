# Counts one column of codes against the classes.

cdef enum:
    FEW_PAIRS = 256
    COPIES = 4  # of a counter: in a run of equal rows, each add would wait for the last


cdef Py_ssize_t count_few(
    const int32_t[:] codes, const Py_ssize_t[::1] cell_of, const int32_t[:] classes,
    double[:, ::1] counts,
) noexcept nogil:
    """As `count_any` without weights, for up to FEW_PAIRS of code and class: twice as quick."""
    cdef Py_ssize_t tallies[COPIES * FEW_PAIRS]
    cdef size_t n_codes = cell_of.shape[0], n_classes = counts.shape[0], code, label, at
    cdef Py_ssize_t row
    memset(tallies, 0, COPIES * n_codes * n_classes * sizeof(Py_ssize_t))
    for row in range(codes.shape[0]):
        code, label = codes[row], classes[row]
        if code >= n_codes or label >= n_classes:
            return row
        tallies[(code * n_classes + label) * COPIES + <size_t>row % COPIES] += 1
    for code in range(n_codes):
        for at in range(COPIES * n_classes):
            counts[at // COPIES, cell_of[code]] += tallies[code * n_classes * COPIES + at]
    return codes.shape[0]


cdef Py_ssize_t count_any(
    const int32_t[:] codes, const Py_ssize_t[::1] cell_of, const int32_t[:] classes,
    const double[:] weights, bint weighted, double[:, ::1] counts,
) noexcept nogil:
    """Return the number of rows, or the first whose code or class is out of range."""
    cdef size_t n_codes = cell_of.shape[0], n_classes = counts.shape[0], code, label
    cdef Py_ssize_t row
    for row in range(codes.shape[0]):
        code, label = codes[row], classes[row]
        if code >= n_codes or label >= n_classes:
            return row
        counts[label, cell_of[code]] += weights[row] if weighted else 1.0
    return codes.shape[0]


def count_pairs(
    const int32_t[:] codes not None, const Py_ssize_t[::1] cell_of not None,
    const int32_t[:] classes not None, const double[:] weights, double[:, ::1] counts not None,
):
    """counts[classes[r], cell_of[codes[r]]] += weights[r], which is 1 without `weights`."""
    cdef Py_ssize_t row, code, n_rows = codes.shape[0]
    cdef bint weighted = weights is not None
    if classes.shape[0] != n_rows or (weighted and weights.shape[0] != n_rows):
        raise ValueError("There must be a class and a weight for each code.")
    for code in range(cell_of.shape[0]):
        if not 0 <= cell_of[code] < counts.shape[1]:
            raise ValueError(f"The code {code} has no cell in the table.")
    with nogil:
        if not weighted and cell_of.shape[0] * counts.shape[0] <= FEW_PAIRS:
            row = count_few(codes, cell_of, classes, counts)
        else:
            row = count_any(codes, cell_of, classes, weights, weighted, counts)
    if row < n_rows:
        raise ValueError(f"row {row} has a code that stands for no value or class.")
