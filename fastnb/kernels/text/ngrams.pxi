# Runs of words, or of characters, as tokens of their own.

cpdef enum Unit:
    WORDS
    CHARACTERS  # of the words joined by spaces
    WORD_CHARACTERS  # of each word, with a space on either side

cdef struct Lengths:
    Py_ssize_t least, most


def join_ngrams(
    Tokens words not None, const int32_t[::1] terms_of not None, Vocabulary terms not None,
    Unit unit, Py_ssize_t least, Py_ssize_t most, Tokens grams not None, Py_ssize_t start,
    Py_ssize_t stop,
):
    """Append the n-grams of some documents of `words` to `grams`; return where to go on.

    terms_of : each word's number in `terms`, or 0 to leave it out
    """
    cdef Py_ssize_t i, first, end, size, before = grams.size
    cdef Lengths lengths = Lengths(least, most)
    cdef const int32_t* numbers = numbers_of(words)
    with nogil:
        while start < stop and grams.size - before < TOKENS_PER_CALL:
            first, end = start_of(words, start), start_of(words, start + 1)
            if unit == WORD_CHARACTERS:
                for i in range(first, end):
                    size = join(numbers + i, 1, &terms_of[0], terms, grams)
                    if size > 1:
                        emit_characters(grams, grams.text.data, size, lengths, True)
            else:
                size = join(numbers + first, end - first, &terms_of[0], terms, grams)
                if unit == CHARACTERS and size > 1:
                    emit_characters(grams, grams.text.data + 1, size - 2, lengths, False)
                elif size > 1:
                    emit_words(grams, size, lengths)
            grams.end_document()
            start += 1
    grams.check_memory()
    return start


cdef Py_ssize_t join(
    const int32_t* words, Py_ssize_t n, const int32_t* terms_of, Vocabulary terms, Tokens grams
) noexcept nogil:
    """Write the terms with a space around each, and their starts as edges; return the size."""
    cdef Py_ssize_t i, size = 1, n_terms = 0
    cdef Span term
    for i in range(n):
        size += word_at(terms, terms_of[words[i]]).size + 1
    if not grams.make_room(size, size):
        return 0
    cdef char* text = grams.text.data
    cdef Py_ssize_t* starts = <Py_ssize_t*>grams.edges.data
    text[0], size = 32, 1
    for i in range(n):
        term = word_at(terms, terms_of[words[i]])
        if term.size:
            starts[n_terms] = size
            copy_word(term, text + size)
            text[size + term.size] = 32
            size, n_terms = size + term.size + 1, n_terms + 1
    starts[n_terms] = size
    return size


cdef void emit_words(Tokens grams, Py_ssize_t size, Lengths lengths) noexcept nogil:
    cdef Py_ssize_t n_words = 0
    while (<const Py_ssize_t*>grams.edges.data)[n_words] < size:
        n_words += 1
    emit_runs(grams, grams.text.data, n_words, 1, lengths)


cdef void emit_characters(
    Tokens grams, const char* text, Py_ssize_t size, Lengths lengths, bint keep_short
) noexcept nogil:
    cdef Py_ssize_t i, n = 0
    cdef Py_ssize_t* starts = <Py_ssize_t*>grams.edges.data
    for i in range(size):
        starts[n] = i
        n += (text[i] & 0xC0) != 0x80
    starts[n] = size
    if keep_short:
        lengths.least = min(lengths.least, n)
    emit_runs(grams, text, n, 0, lengths)


cdef void emit_runs(
    Tokens grams, const char* text, Py_ssize_t n_units, Py_ssize_t gap, Lengths lengths
) noexcept nogil:
    cdef Py_ssize_t i, n
    cdef const Py_ssize_t* starts = <const Py_ssize_t*>grams.edges.data
    for n in range(lengths.least, min(lengths.most, n_units) + 1):
        for i in range(n_units - n + 1):
            emit(grams, text + starts[i], starts[i + n] - starts[i] - gap)
    grams.flush()
