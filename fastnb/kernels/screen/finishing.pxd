# The float64 scores of a few classes for one row, looked up in the lists of its columns.

from libc.stdint cimport int32_t

from fastnb.kernels.count.lists cimport Head
from fastnb.kernels.screen.listed cimport PAIRS, Job, Place
from fastnb.kernels.system.simd cimport prefetch

cdef enum:
    MOST_FINISHED = 48
    MOST_SEARCHES = 128

cdef struct Lists:
    const Head* heads
    const int32_t* classes
    const double* values
    Py_ssize_t n_classes
    const Job* narrow

cdef struct Finalists:
    Py_ssize_t size
    int32_t classes[MOST_FINISHED]
    double scores[MOST_FINISHED]

# Of one list for every finalist. Class k is in the n keys from at[k] on, if it is there at all.
cdef struct Search:
    const int32_t* keys
    const double* values
    double x
    int32_t n, mask
    int32_t at[MOST_FINISHED]


cdef inline void add_entries(
    const Lists* lists, const int32_t* columns, const double* x, Py_ssize_t n, Finalists* out
) noexcept nogil:
    """Many searches go in step, so that they wait for memory together."""
    cdef Search searches[MOST_SEARCHES]
    cdef Search* going[MOST_SEARCHES]
    cdef Py_ssize_t i, size, n_going, n_left
    while n:
        size, n_going = min(n, <Py_ssize_t>MOST_SEARCHES), 0
        for i in range(size):
            begin(lists, columns[i], x[i], out, &searches[i])
            going[n_going] = &searches[i]
            n_going += searches[i].n > 1
        while n_going:
            n_left = 0
            for i in range(n_going):
                halve(going[i], out)
                going[n_left] = going[i]
                n_left += going[i].n > 1
            n_going = n_left
        add_found(searches, size, out)
        columns, x, n = columns + size, x + size, n - size


cdef inline void begin(
    const Lists* lists, Py_ssize_t column, double x, const Finalists* finalists, Search* out
) noexcept nogil:
    cdef Head head = lists.heads[column]
    cdef Place place = lists.narrow.places[column]
    cdef bint is_whole = head.length == lists.n_classes
    cdef Py_ssize_t k
    out.keys, out.mask = lists.classes + head.start, -1
    if place.length != PAIRS:  # the narrow list is in cache, and in the same order
        out.keys, out.mask = lists.narrow.words + place.start, lists.narrow.mask
    out.values, out.x, out.n = lists.values + head.start, x, -1 if is_whole else head.length
    for k in range(finalists.size):
        out.at[k] = finalists.classes[k] if is_whole else 0
        prefetch(out.values + out.at[k])


cdef inline void halve(Search* own, const Finalists* finalists) noexcept nogil:
    cdef Py_ssize_t k
    cdef int32_t at, half = own.n // 2, mask = own.mask, left = own.n - half
    for k in range(finalists.size):
        at = own.at[k]
        at += half & -<int32_t>(own.keys[at + half] & mask <= finalists.classes[k])
        prefetch(own.keys + at + left // 2)
        own.at[k] = at
    own.n = left


cdef inline void add_found(Search* searches, Py_ssize_t size, Finalists* out) noexcept nogil:
    cdef Py_ssize_t i, k
    cdef Search* own
    for i in range(size):
        own = &searches[i]
        for k in range(out.size if own.n > 0 else 0):
            if own.keys[own.at[k]] & own.mask == out.classes[k]:
                prefetch(own.values + own.at[k])
            else:
                own.at[k] = -1
    for i in range(size):
        own = &searches[i]
        for k in range(out.size if own.n else 0):
            if own.at[k] >= 0:
                out.scores[k] += own.x * own.values[own.at[k]]
