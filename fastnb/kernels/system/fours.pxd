cdef extern from "fours.h" nogil:
    ctypedef struct Sum:
        pass
    ctypedef struct Signs:
        pass

    void clear_sum(Sum* sum)
    void add_four(Sum* sum, Signs* signs, const double* x)
    double total_of(Sum sum)
    bint has_sign(Signs signs)


cdef inline bint has_negative(
    bint is_signed, const double* x, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """A sign alone doesn't tell, since zero may have one."""
    cdef Py_ssize_t i
    for i in range(start, stop if is_signed else start):
        if x[i] < 0:
            return True
    return False
