from libc.stdint cimport uint64_t

cdef extern from "simd.h" nogil:
    # Vectors of doubles. Cython takes them for numbers and writes plain arithmetic, which C
    # applies to every lane. The stand-in types differ only so that Cython tells them apart.
    ctypedef float vec2
    ctypedef double vec4
    ctypedef long double vec8

    void vec_clear(void* vector)
    void add_signs(void* signs, const void* x)
    void prefetch(const void* address)
    void prefetch_outer(const void* address)
    void have_effect()
    int lowest_bit(uint64_t bits)
    int fastnb_best_level()

    enum:
        BASELINE, AVX2, AVX512

ctypedef fused vec:
    vec2
    vec4
    vec8

cdef enum:
    CACHE_LINE = 64

cdef union Bits:
    double value
    uint64_t bits


cdef inline void prefetch_bytes(const void* address, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t offset = 0
    have_effect()  # or GCC drops the calls of a function that only prefetches
    while offset < size:
        prefetch(<const char*>address + offset)
        offset += CACHE_LINE


cdef inline const void* row_of(const void* table, Py_ssize_t row, Py_ssize_t size) noexcept nogil:
    """By one multiplication: from `table[row * step + v]`, GCC works out each address anew."""
    return <const char*>table + row * size


cdef inline double lesser(double x, double y) noexcept nogil:
    """In the form that is one instruction."""
    return x if x < y else y
