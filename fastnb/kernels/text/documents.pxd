cdef struct Document:
    const void* characters
    Py_ssize_t length
    int kind  # bytes a character, or 0 for ASCII


cdef class Documents:
    cdef Document* items
    cdef readonly list strings
    cdef readonly bint has_tokens
    cdef readonly Py_ssize_t size, n_characters
    cdef readonly int widest
