from fastnb.kernels.score.driver cimport Scores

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
