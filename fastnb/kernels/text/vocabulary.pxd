from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from fastnb.kernels.system.buffer cimport Buffer

cdef enum:
    PADDING = 8  # this many bytes may be read past the end of a word

cdef struct Span:
    const char* start
    Py_ssize_t size

cdef struct Slot:
    uint64_t key  # the word itself if it has at most eight bytes, else its hash
    uint32_t size
    int32_t number  # 0 in an empty slot


cdef class Vocabulary:
    cdef Slot* slots
    cdef uint64_t mask
    cdef uint64_t secrets[3]
    cdef Buffer text, bounds
    cdef Py_ssize_t size

    cdef bint number_spans(
        self, const Span* spans, Py_ssize_t n, bint add, int32_t* numbers
    ) noexcept nogil
    cdef bint append(self, Slot* slot, uint64_t key, Span word) noexcept nogil
    cdef bint resize(self, uint64_t n_slots) noexcept nogil


cdef inline Span span_of(const char* text, const int64_t* bounds, Py_ssize_t i) noexcept nogil:
    return Span(text + bounds[i], bounds[i + 1] - bounds[i])


cdef inline Span word_at(Vocabulary vocabulary, Py_ssize_t number) noexcept nogil:
    return span_of(vocabulary.text.data, <const int64_t*>vocabulary.bounds.data, number)
