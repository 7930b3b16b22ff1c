# Tells the words that are in their normal form already, from a table of their characters.

# A word is plain if all its characters are, and no SECOND follows a FIRST: those two may compose.
cpdef enum Trait:
    PLAIN = 1
    FIRST = 2
    SECOND = 4


def plain_lengths(Vocabulary words not None, const uint8_t[::1] traits not None):
    """Each word's length, or -1 if it is not plain or not covered by `traits`.

    Capitals in ASCII must have been folded already, where they should be.
    """
    cdef int32_t[::1] lengths = np.empty(words.size, np.int32)
    cdef Py_ssize_t i
    cdef Span word
    cdef Key key
    for i in range(lengths.shape[0]):
        word = word_at(words, i)
        key = short_key(word)
        if word.size <= SHORT and not (key.head | key.tail) & 0x8080808080808080ULL:
            lengths[i] = <int32_t>word.size
        else:
            lengths[i] = plain_length(word, &traits[0], traits.shape[0])
    return np.asarray(lengths)


cdef inline int32_t plain_length(Span word, const uint8_t* traits, uint32_t n_points) noexcept:
    cdef const uint8_t* text = <const uint8_t*>word.start
    cdef Py_ssize_t i, size, at = 0
    cdef int32_t length = 0
    cdef uint32_t point
    cdef uint8_t last = 0
    while at < word.size:
        size = 1 + (text[at] >= 0xC0) + (text[at] >= 0xE0) + (text[at] >= 0xF0)
        point = text[at] & (0xFF >> size)
        for i in range(at + 1, at + size):
            point = point << 6 | text[i] & 0x3F
        if point >= n_points or traits[point] & (PLAIN | (SECOND if last & FIRST else 0)) != PLAIN:
            return -1
        at, length, last = at + size, length + 1, traits[point]
    return length
