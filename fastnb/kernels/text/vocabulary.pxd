from cpython.object cimport PyObject
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from fastnb.kernels.system.buffer cimport Buffer

cdef enum:
    PADDING = 16  # this many bytes may be read past the end of a word

cdef struct Span:
    const char* start
    Py_ssize_t size

# A short word, zeros, and its size in the last byte; or a long word's hash, and ones.
cdef struct Key:
    uint64_t head
    uint64_t tail


cdef class Vocabulary:
    cdef int32_t* slots  # each a word's number, or 0
    cdef uint64_t mask
    cdef int shift  # of a hash, to leave a slot's index
    cdef uint64_t secrets[3]
    cdef Buffer text, bounds, keys
    cdef Py_ssize_t size
    cdef bint is_lent  # whether its memory is that of `lender`: arrays, or another vocabulary
    cdef object lender
    cdef PyObject* borrower  # the snapshot that shares its memory, while that lives

    cdef bint number_spans(
        self, const Span* spans, Py_ssize_t n, bint add, int32_t* numbers
    ) noexcept nogil
    cdef bint number_rest(
        self, const Span* spans, const int32_t* rest, Py_ssize_t n, bint add, int32_t* numbers
    ) noexcept nogil
    cdef void release(self) noexcept
    cdef void leave_borrower(self) except *
    cdef bint append(self, Span word, Key key) noexcept nogil
    cdef bint resize(self, uint64_t n_slots) noexcept nogil


cdef void require_words(Vocabulary vocabulary, const int32_t[::1] numbers) except *


cdef inline Span span_of(const char* text, const int64_t* bounds, Py_ssize_t i) noexcept nogil:
    return Span(text + bounds[i], bounds[i + 1] - bounds[i])


cdef inline void copy_word(Span word, char* out) noexcept nogil:
    """It may write the padding too."""
    memcpy(out, word.start, PADDING)  # a fixed size needs no call
    if word.size > PADDING:
        memcpy(out, word.start, word.size)


cdef inline Span word_at(Vocabulary vocabulary, Py_ssize_t number) noexcept nogil:
    return span_of(vocabulary.text.data, <const int64_t*>vocabulary.bounds.data, number)
