# What the other modules use of `count`.

from libc.stdint cimport int32_t, int64_t

# A column's list is entries `start` to `start + length`, in the order of their classes.
cdef struct Head:
    int64_t start
    int32_t length, capacity


cdef class ClassLists:
    cdef readonly object heads, classes, amounts
    cdef readonly Py_ssize_t n_classes, n_columns, n_stored
    cdef Py_ssize_t end  # of the entries in use, or left behind by a list that moved
    cdef Head* head
    cdef int32_t* class_at
    cdef double* amount_at

    cdef void allocate(self, Py_ssize_t size) except *
    cdef void make_whole(self, Head* head, Py_ssize_t start) noexcept nogil
    cdef void count(self, int32_t c, Py_ssize_t column, double amount) noexcept nogil
    cdef bint insert(self, int32_t c, Head* head) noexcept nogil


cdef inline Py_ssize_t place_for(
    const Head* head, const int32_t* classes, Py_ssize_t n_classes, int32_t c
) noexcept nogil:
    """The first entry of the list whose class is not below c."""
    cdef Py_ssize_t at = head.start, n = head.length, half
    if n == n_classes:
        return at + c
    while n > 1:
        half = n // 2
        at += half & -<Py_ssize_t>(classes[at + half - 1] < c)  # a branch would mispredict
        n -= half
    return at + 1 if n and classes[at] < c else at


cdef inline bint holds(
    const Head* head, const int32_t* classes, Py_ssize_t at, int32_t c
) noexcept nogil:
    return at < head.start + head.length and classes[at] == c
