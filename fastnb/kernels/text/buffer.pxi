# Memory that grows without the GIL, for results whose size is known only at the end.

cdef struct Buffer:
    char* data
    Py_ssize_t capacity


cdef inline bint reserve(Buffer* buffer, Py_ssize_t n_bytes) noexcept nogil:
    """False, with the contents intact, if memory has run out."""
    if n_bytes <= buffer.capacity:
        return True
    cdef Py_ssize_t capacity = max(n_bytes, 2 * buffer.capacity, 256)
    cdef char* data = <char*>PyMem_RawRealloc(buffer.data, capacity)
    if data == NULL:
        return False
    buffer.data, buffer.capacity = data, capacity
    return True
