from libc.stdint cimport int32_t, uint32_t

from fastnb.kernels.system.buffer cimport Buffer
from fastnb.kernels.text.vocabulary cimport Span, Vocabulary

cdef enum:
    WAITING = 256
    # A kernel returns to Python, where Ctrl-C is noticed, after about this many tokens.
    TOKENS_PER_CALL = 1 << 19


cdef class Tokens:
    cdef readonly Vocabulary vocabulary
    cdef Vocabulary known
    cdef bint tells_apart
    cdef readonly Py_ssize_t size, n_documents
    cdef Buffer numbers, ends
    cdef Buffer text, edges  # working memory for whatever makes the tokens
    cdef Span waiting[WAITING]
    cdef Py_ssize_t n_waiting
    cdef bint out_of_memory

    cdef void flush(self) noexcept nogil
    cdef bint look_up(self, Py_ssize_t n, int32_t* numbers) noexcept nogil
    cdef void end_document(self) noexcept nogil
    cdef bint make_room(self, Py_ssize_t n_bytes, Py_ssize_t n_edges) noexcept nogil
    cdef void check_memory(self) except *


cdef inline void emit(Tokens tokens, const char* start, Py_ssize_t size) noexcept nogil:
    """Add a token, whose bytes must stay where they are until the next flush."""
    tokens.waiting[tokens.n_waiting] = Span(start, size)
    tokens.n_waiting += 1
    if tokens.n_waiting == WAITING:
        tokens.flush()


cdef inline void emit_between(
    Tokens tokens, const char* text, const uint32_t* edges, Py_ssize_t n
) noexcept nogil:
    """As `emit`, for `n` tokens whose starts and ends alternate in `edges`."""
    cdef Py_ssize_t i, size
    cdef Span* spans
    while n > 0:
        size, spans = min(n, WAITING - tokens.n_waiting), tokens.waiting + tokens.n_waiting
        for i in range(size):
            spans[i] = Span(text + edges[2 * i], edges[2 * i + 1] - edges[2 * i])
        tokens.n_waiting += size
        if tokens.n_waiting == WAITING:
            tokens.flush()
        edges, n = edges + 2 * size, n - size


cdef inline const int32_t* numbers_of(Tokens tokens) noexcept nogil:
    return <const int32_t*>tokens.numbers.data


cdef inline Py_ssize_t start_of(Tokens tokens, Py_ssize_t document) noexcept nogil:
    return (<const Py_ssize_t*>tokens.ends.data)[document - 1] if document else 0
