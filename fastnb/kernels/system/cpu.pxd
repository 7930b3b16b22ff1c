ctypedef int (*Variant)(void* job) noexcept nogil

cdef int dispatch(Variant baseline, Variant avx2, Variant avx512, void* job) noexcept nogil
