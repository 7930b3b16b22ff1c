# Counts one column of codes against the classes.

cdef enum:
    FEW_PAIRS = 256
    COPIES = 4  # of a counter: in a run of equal rows, each add would wait for the last


cdef Py_ssize_t count_few(
    const int32_t[:] codes, const Py_ssize_t[::1] cell_of, const int32_t[:] classes,
    double[:, ::1] counts,
) noexcept nogil:
    """Without weights, and twice as quick. Return the first row out of range, or the end."""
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


def count_pairs(
    const int32_t[:] codes not None, const Py_ssize_t[::1] cell_of not None,
    const int32_t[:] classes not None, const double[:] weights, double[:, ::1] counts not None,
):
    """counts[classes[r], cell_of[codes[r]]] += weights[r], which is 1 without `weights`."""
    cdef Py_ssize_t row = 0, n_rows = codes.shape[0]
    cdef size_t n_codes = cell_of.shape[0], n_labels = counts.shape[0], code
    cdef bint weighted = weights is not None
    if classes.shape[0] != n_rows or (weighted and weights.shape[0] != n_rows):
        raise ValueError("There must be a class and a weight for each code.")
    for code in range(n_codes):
        if not 0 <= cell_of[code] < counts.shape[1]:
            raise ValueError(f"The code {code} has no cell in the table.")
    with nogil:
        if not weighted and n_codes * n_labels <= FEW_PAIRS:
            row = count_few(codes, cell_of, classes, counts)
        else:
            while row < n_rows and <size_t>codes[row] < n_codes and <size_t>classes[row] < n_labels:
                counts[classes[row], cell_of[codes[row]]] += weights[row] if weighted else 1.0
                row += 1
    if row < n_rows:
        raise ValueError(f"row {row} has a code that stands for no value or class.")
