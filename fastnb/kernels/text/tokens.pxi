# One thread's documents as word numbers, in order, with a vocabulary of its own.

cdef enum:
    WAITING = 256
    # A kernel returns to Python, where Ctrl-C is noticed, after about this many tokens.
    TOKENS_PER_CALL = 1 << 19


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


cdef class Tokens:
    """Given `known`, a snapshot, its words keep their numbers there, and the others follow.

    Word w of its own vocabulary is then len(known) + w. Without `tells_apart`, all are word 0.
    """

    cdef readonly Vocabulary vocabulary
    cdef Vocabulary known
    cdef bint tells_apart
    cdef readonly Py_ssize_t size, n_documents
    cdef Buffer numbers, ends
    cdef Buffer text, edges  # working memory for whatever makes the tokens
    cdef Span waiting[WAITING]
    cdef Py_ssize_t n_waiting
    cdef bint out_of_memory

    def __cinit__(self, Vocabulary known=None, bint tells_apart=True):
        self.vocabulary, self.known, self.tells_apart = Vocabulary(), known, tells_apart

    def __dealloc__(self):
        PyMem_RawFree(self.numbers.data)
        PyMem_RawFree(self.ends.data)
        PyMem_RawFree(self.text.data)
        PyMem_RawFree(self.edges.data)

    cdef void flush(self) noexcept nogil:
        cdef Py_ssize_t n = self.n_waiting
        self.n_waiting = 0
        if reserve(&self.numbers, (self.size + n) * sizeof(int32_t)) and (
            self.look_up(n, <int32_t*>self.numbers.data + self.size)
        ):
            self.size += n
        else:
            self.out_of_memory = True

    cdef bint look_up(self, Py_ssize_t n, int32_t* numbers) noexcept nogil:
        if self.known is None:
            return self.vocabulary.number_spans(self.waiting, n, True, numbers)
        cdef int32_t places[WAITING]
        cdef int32_t new[WAITING]
        cdef Py_ssize_t i, n_others = 0
        self.known.number_spans(self.waiting, n, False, numbers)
        for i in range(n):
            places[n_others], self.waiting[n_others], new[i] = <int32_t>i, self.waiting[i], 0
            n_others += numbers[i] == 0
        if self.tells_apart and not self.vocabulary.number_spans(self.waiting, n_others, True, new):
            return False
        for i in range(n_others):
            numbers[places[i]] = <int32_t>(self.known.size + new[i])
        return self.known.size + self.vocabulary.size <= INT32_MAX

    cdef void end_document(self) noexcept nogil:
        if reserve(&self.ends, (self.n_documents + 1) * sizeof(Py_ssize_t)):
            (<Py_ssize_t*>self.ends.data)[self.n_documents] = self.size + self.n_waiting
            self.n_documents += 1
        else:
            self.out_of_memory = True

    cdef bint make_room(self, Py_ssize_t n_bytes, Py_ssize_t n_edges) noexcept nogil:
        self.out_of_memory |= not (
            reserve(&self.text, n_bytes + PADDING)
            and reserve(&self.edges, (n_edges + 2) * sizeof(Py_ssize_t))
        )
        return not self.out_of_memory

    cdef void check_memory(self) except *:
        if self.out_of_memory:
            raise MemoryError("Memory ran out while the documents were cut into tokens.")

    def all_numbers(self, Py_ssize_t step=1):
        """Every token's number, or those `step` apart."""
        cdef int32_t* numbers = <int32_t*>self.numbers.data
        cdef int32_t[::1] taken = np.empty(len(range(0, self.size, step)), np.int32)
        cdef Py_ssize_t i
        for i in range(taken.shape[0]):
            taken[i] = numbers[i * step]
        return np.asarray(taken)

    def leave_out(self, const Py_ssize_t[::1] places not None):
        """Make these tokens word 0."""
        for place in places:
            if not 0 <= place < self.size:
                raise IndexError(f"There is no token {place}.")
            (<int32_t*>self.numbers.data)[place] = 0

    def all_ends(self):
        """Where each document's tokens end."""
        cdef Py_ssize_t size = self.n_documents * sizeof(Py_ssize_t)
        return np.frombuffer(self.ends.data[:size] if size else b"", np.intp)
