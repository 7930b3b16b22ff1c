# Counts one column of numbers against the classes. NaN is missing, and no square overflows.

ctypedef fused number:
    double
    float
    int64_t

cdef enum:
    # A run is summed apart, which keeps rounding small. The first one gives the centres.
    RUN_ROWS = 1024
    MOST_PASSES = 4

# One class's, of the deviations from its centre.
cdef struct RunningSums:
    double centre, size, deviations, squares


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
    const number[:] values not None, const int32_t[:] classes not None, Py_ssize_t n_classes
):
    """Each class's number of values, mean and squared deviations, as (3, n_classes, 1).

    Deviations are summed from a centre, which starts as the class's first value, so a constant has
    exactly itself as the mean. A pass is repeated from the means if one lay far from its centre.
    """
    require_labels(values.shape[0], classes, None, n_classes)
    moments = np.zeros((3, n_classes, 1))
    cdef double[:, :, ::1] out = moments
    cdef double[:, :, ::1] memory = np.zeros((2, n_classes, 4))
    cdef RunningSums* run = <RunningSums*>&memory[0, 0, 0]
    cdef RunningSums* whole = <RunningSums*>&memory[1, 0, 0]
    cdef Py_ssize_t c, turn, start, stop, length = max(<Py_ssize_t>RUN_ROWS, 16 * n_classes)
    cdef double gap
    cdef bint is_far
    with nogil:
        for c in range(n_classes):
            run[c].centre = NAN
        for turn in range(MOST_PASSES):
            start, stop = 0, values.shape[0] if turn else min(values.shape[0], length)
            while start < stop:
                add_deviations(values, classes, start, min(stop, start + length), run)
                for c in range(n_classes):
                    whole[c].size += run[c].size
                    whole[c].deviations += run[c].deviations
                    whole[c].squares += run[c].squares
                    run[c] = RunningSums(run[c].centre, 0, 0, 0)
                start += length
            is_far = turn == 0
            for c in range(n_classes):
                if whole[c].size:
                    gap = whole[c].deviations / whole[c].size
                    run[c].centre += gap
                    out[0, c, 0], out[1, c, 0] = whole[c].size, run[c].centre
                    out[2, c, 0] = max(0.0, whole[c].squares - gap * whole[c].deviations)
                    is_far |= 2 * out[2, c, 0] < whole[c].squares
                    whole[c] = RunningSums(0, 0, 0, 0)
            if not is_far:
                break
    return moments


cdef inline void add_deviations(
    const number[:] values, const int32_t[:] classes, Py_ssize_t start, Py_ssize_t stop,
    RunningSums* sums,
) noexcept nogil:
    cdef Py_ssize_t row
    cdef double x
    cdef RunningSums* of_class
    for row in range(start, stop):
        x, of_class = values[row], sums + classes[row]
        if x == x:
            if of_class.centre != of_class.centre:
                of_class.centre = x
            x -= of_class.centre
            of_class.size += 1
            of_class.deviations += x
            of_class.squares += x * x


cdef void require_labels(
    Py_ssize_t n_rows, const int32_t[:] classes, const double[:] weights, Py_ssize_t n_classes
) except *:
    if classes.shape[0] != n_rows or (weights is not None and weights.shape[0] != n_rows):
        raise ValueError("There must be a class and a weight for each value.")
    if np.asarray(classes).view(np.uint32).max(initial=0) >= n_classes:
        raise ValueError("A row has a code that stands for no class.")
