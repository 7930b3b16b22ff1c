from libc.string cimport memcpy

from fastnb.kernels.score.choice cimport Choice
from fastnb.kernels.score.term cimport Scores

cpdef enum Output:
    LABELS
    JOINT
    PROBABILITIES
    LOG_PROBABILITIES
    TOP

cdef struct Request:
    Output output
    Py_ssize_t n_classes, k
    const double* start
    const double* log_prior
    double coldness  # 1 / temperature
    Choice choice
    const char* labels
    Py_ssize_t label_size
    char* out_labels
    double* out_values
    Py_ssize_t* ruled_out


cdef class Classes:
    cdef Request request
    cdef tuple arrays


cdef class Answer:
    cdef Request request
    cdef Classes classes
    cdef readonly Py_ssize_t n_rows, n_classes
    cdef readonly Py_ssize_t ruled_out  # a row that no class was left for, or -1
    cdef readonly object labels, values

    cdef void begin(self, Scores scores, Py_ssize_t n_rows) noexcept nogil
    cdef void write(self, Scores scores, Py_ssize_t first_row, Py_ssize_t n_rows) noexcept nogil


cdef inline void write_label(const Request* request, Py_ssize_t at, Py_ssize_t c) noexcept nogil:
    cdef Py_ssize_t size = request.label_size
    if size == 8:  # a constant size needs no call
        memcpy(request.out_labels + at * 8, request.labels + c * 8, 8)
    elif size == 4:
        memcpy(request.out_labels + at * 4, request.labels + c * 4, 4)
    else:
        memcpy(request.out_labels + at * size, request.labels + c * size, size)
