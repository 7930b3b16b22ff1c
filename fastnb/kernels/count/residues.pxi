# Clears what rounding leaves of a subtraction.

# Both are shares of the largest value that a subtraction started from.
cdef double RESIDUE = 2e-11
cdef double LARGEST_DEFICIT = 1e-8
DEFICIT = LARGEST_DEFICIT


cdef inline double settled(double after, double before, double peak) noexcept nogil:
    """`after`, or zero if it is a residue. What is still negative is a true deficit.

    Whole numbers subtract exactly, so they get no allowance.
    """
    # One test that is nearly always true: zeros among counts would mispredict a second.
    if fabs(after) + peak * (after == 0) > LARGEST_DEFICIT * peak or after > RESIDUE * peak:
        return after
    if before == floor(before) and after == floor(after) and before < 9007199254740992.0:
        return after
    return 0.0


@cython.ufunc
cdef double settle(double after, double before, double peak) noexcept nogil:
    return settled(after, before, peak)
