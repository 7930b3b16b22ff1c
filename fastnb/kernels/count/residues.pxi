# Clears what rounding leaves of a subtraction.

# Both are shares of the largest value that a subtraction started from.
cdef double RESIDUE = 2e-11
cdef double LARGEST_DEFICIT = 1e-8
DEFICIT = LARGEST_DEFICIT


@cython.ufunc
cdef double settle(double after, double before, double peak) noexcept nogil:
    """`after`, or zero if it is a residue. What is still negative is a true deficit."""
    return settled(after, before, peak)


def subtract(double[::1] counts, const double[::1] amounts, const double[::1] before, double peak):
    """counts = `before` - `amounts`, settled. False if that leaves a deficit."""
    cdef Py_ssize_t j
    cdef double after, doubts = 0, clear = RESIDUE * peak
    cdef bint right = True
    with nogil:
        for j in range(amounts.shape[0]):  # this loop vectorises, and is nearly always enough
            counts[j] = after = before[j] - amounts[j]
            doubts = 1.0 if (after != 0) & (after <= clear) else doubts
        for j in range(amounts.shape[0] if doubts else 0):
            counts[j] = settled(counts[j], before[j], peak)
            right &= counts[j] >= 0
    return right


cdef inline double settled(double after, double before, double peak) noexcept nogil:
    """Whole numbers subtract exactly, so they get no allowance."""
    # One test that is nearly always true: zeros among counts would mispredict a second.
    if fabs(after) + peak * (after == 0) > LARGEST_DEFICIT * peak or after > RESIDUE * peak:
        return after
    if before == floor(before) and after == floor(after) and before < 9007199254740992.0:
        return after
    return 0.0
