# Counts one column of numbers against the classes, in even steps.

ctypedef fused number:
    double
    int64_t


def sum_by_step(
    const number[:] values not None, double scale, int64_t lowest, Py_ssize_t n_steps,
    const int32_t[:] classes not None, size_t n_classes,
):
    """Four arrays of steps by classes, for the values whose floor(x * scale) - lowest is that step.

    They are the number of values, the first value, and the sums of the deviations from it and of
    their squares. Those are within a step, so they lose few digits. Any other value is skipped.
    """
    cdef Py_ssize_t row
    cdef double x, steps, low = lowest, high = lowest + n_steps
    cdef int64_t step
    cdef double* cell
    if classes.shape[0] != values.shape[0] or not -(1LL << 52) < lowest < 1LL << 52:
        raise ValueError("There must be a class for each value, and steps that a double can count.")
    cdef double[:, :, ::1] sums = np.zeros((n_steps, n_classes, 4))
    with nogil:
        for row in range(values.shape[0]):
            if <size_t>classes[row] >= n_classes:
                raise ValueError(f"row {row} has a code that stands for no class.")
            x = values[row]
            steps = x * scale
            if low <= steps < high:
                step = <int64_t>steps
                step -= steps < step  # `floor` is a call on the baseline
                cell = &sums[step - lowest, classes[row], 0]
                if cell[0] == 0:
                    cell[1] = x
                x -= cell[1]
                cell[0] += 1
                cell[2] += x
                cell[3] += x * x
    return np.moveaxis(sums, 2, 0)
