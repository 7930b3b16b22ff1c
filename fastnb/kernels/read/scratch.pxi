# Working memory for one thread's share of one call.


cdef class Scratch:
    """Owns a few buffers, each on cache lines of its own."""

    cdef void* take(self, Py_ssize_t n, size_t size, bint zeroed=False) except NULL:
        cdef size_t n_bytes = n * size + 2 * CACHE_LINE
        cdef void* block = PyMem_Calloc(n_bytes, 1) if zeroed else PyMem_Malloc(n_bytes)
        if block == NULL:
            raise MemoryError(f"Could not allocate {n_bytes} bytes of working memory.")
        self.blocks[self.n_blocks] = block
        self.n_blocks += 1
        return <char*>block + (CACHE_LINE - <size_t>block % CACHE_LINE)

    def __dealloc__(self):
        cdef int i
        for i in range(self.n_blocks):
            PyMem_Free(self.blocks[i])
