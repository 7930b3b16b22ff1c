cdef class Scratch:
    cdef void* blocks[8]
    cdef int n_blocks

    cdef void* take(self, Py_ssize_t n, size_t size, bint zeroed=*) except NULL
