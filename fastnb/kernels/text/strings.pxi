# Numbers the strings of an Arrow array where they lie.
#
# Most such columns repeat a few short values. A cache in front of the vocabulary settles those in
# half the time.

cdef enum:
    STRING_GROUP = 256
    PIECES = 4  # of eight bytes, in the longest string that is cached
    LONGEST = 8 * PIECES  # this many bytes are read from the start of any string
    CACHED_WORDS = 512
    SLOT_BITS = 13

ctypedef fused offset:
    int32_t
    int64_t

cdef struct Entry:
    uint64_t pieces[PIECES]  # zeros past the string's end
    Py_ssize_t size

# A slot holds the number of the last word that fell in it, and `entries` go by number.
cdef struct Cache:
    uint16_t slots[1 << SLOT_BITS]
    Entry entries[CACHED_WORDS]

# The rows of a group that the cache lacks.
cdef struct Misses:
    int32_t rows[STRING_GROUP]
    Py_ssize_t size

# Ones and then zeros: a window on them masks a string of any size.
cdef uint8_t string_bytes[2 * LONGEST]
memset(string_bytes, 0xFF, LONGEST)


def number_strings(
    Vocabulary vocabulary not None, const uint8_t[::1] text not None,
    const offset[::1] bounds not None, const uint8_t[::1] is_null, int32_t[::1] out not None,
):
    """Write the number of each `text[bounds[i]:bounds[i + 1]]` less 1; return how many are -1.

    Those are the nulls and the empty strings. New strings are added without the GIL, so no other
    thread may have the vocabulary.
    """
    cdef Span spans[STRING_GROUP]
    cdef Cache cache
    cdef Misses misses
    cdef Buffer copy = Buffer(NULL, 0)
    cdef const char* source
    cdef const offset* own
    cdef Py_ssize_t i, row, size, first, end, start = 0, n_blank = 0, n = out.shape[0]
    cdef bint has_nulls = is_null is not None, has_room = True
    cdef bint falls = bounds.shape[0] != n + 1 or (has_nulls and is_null.shape[0] != n)
    memset(&cache, 0, sizeof(cache.slots) + sizeof(Entry))
    with nogil:
        while start < n and has_room and not falls:
            size, own = min(n - start, STRING_GROUP), &bounds[start]
            first, end = own[0], own[size]
            falls = not 0 <= first <= end <= text.shape[0]
            if falls:
                break
            source = <const char*>&text[0] + first
            if not (
                vocabulary.size <= CACHED_WORDS and first + STRING_GROUP * LONGEST <= text.shape[0] and (
                    look_up(&cache, source, own, size, 2, &out[start], &misses)
                    or look_up(&cache, source, own, size, PIECES, &out[start], &misses)
                )
            ):
                misses.size = size
                for i in range(size):
                    misses.rows[i] = <int32_t>i
                    falls |= own[i + 1] < own[i]
            if end + LONGEST > text.shape[0]:
                has_room = reserve(&copy, end - first + LONGEST)
                source = <const char*>memcpy(copy.data, source, end - first) if has_room else NULL
            if falls or not has_room:
                break
            for i in range(misses.size):
                row = misses.rows[i]
                spans[i].start = source + (own[row] - first)
                spans[i].size = 0 if has_nulls and is_null[start + row] else own[row + 1] - own[row]
            has_room = number_misses(vocabulary, &cache, spans, &misses, &out[start])
            for i in range(start, start + size if has_nulls else start):
                out[i] = 0 if is_null[i] else out[i]
            n_blank += less_one(&out[start], size)
            start += size
    PyMem_RawFree(copy.data)
    if falls:
        raise ValueError("the Arrow array is malformed: its offsets don't fit its text.")
    if not has_room:
        raise MemoryError("The distinct strings have outgrown memory.")
    return n_blank


cdef inline bint look_up(
    const Cache* cache, const char* text, const offset* bounds, Py_ssize_t n, int n_pieces,
    int32_t* out, Misses* misses,
) noexcept nogil:
    """Number the strings that the cache has, and list the others. False if one is too long."""
    cdef Py_ssize_t i, p, n_misses = 0
    cdef uint64_t size, differs
    cdef int32_t number
    cdef Entry entry
    cdef const Entry* known
    for i in range(n):
        size = <uint64_t>bounds[i + 1] - <uint64_t>bounds[i]
        if size > 8 * <uint64_t>n_pieces:  # or negative
            return False
        number = cache.slots[slot_of(Span(text, size), n_pieces, &entry)]
        known = cache.entries + number
        out[i], text = number, text + size
        differs = known.size ^ size
        for p in range(n_pieces):
            differs |= known.pieces[p] ^ entry.pieces[p]
        if differs:
            misses.rows[n_misses] = <int32_t>i
            n_misses += 1
    misses.size = n_misses
    return True


cdef inline bint number_misses(
    Vocabulary vocabulary, Cache* cache, const Span* spans, const Misses* misses, int32_t* out
) noexcept nogil:
    """By the vocabulary, and cache them. False if memory ran out."""
    cdef int32_t numbers[STRING_GROUP]
    cdef Py_ssize_t i
    cdef Entry entry
    if not vocabulary.number_spans(spans, misses.size, True, numbers):
        return False
    for i in range(misses.size):
        out[misses.rows[i]] = numbers[i]
    for i in range(misses.size if vocabulary.size <= CACHED_WORDS else 0):
        if spans[i].size <= LONGEST:
            cache.slots[slot_of(spans[i], PIECES, &entry)] = <uint16_t>numbers[i]
            cache.entries[numbers[i]] = entry
    return True


cdef inline int32_t less_one(int32_t* numbers, Py_ssize_t n) noexcept nogil:
    """Return how many were 0."""
    cdef Py_ssize_t i
    cdef int32_t n_zeros = 0
    for i in range(n):
        n_zeros += numbers[i] == 0
        numbers[i] -= 1
    return n_zeros


cdef inline uint64_t slot_of(Span word, int n_pieces, Entry* entry) noexcept nogil:
    """Fill the entry too. Pieces past the word's end are zeros, and don't move the slot."""
    cdef const uint8_t* masks = string_bytes + LONGEST - word.size
    cdef uint64_t piece, mask, mixed = 0, factor = 0x9E3779B97F4A7C15ULL
    cdef int p
    entry.size = word.size
    for p in range(n_pieces):
        memcpy(&piece, word.start + 8 * p, 8)
        memcpy(&mask, masks + 8 * p, 8)
        entry.pieces[p] = piece & mask
        mixed += entry.pieces[p] * factor
        factor *= 0xBF58476D1CE4E5B9ULL
    return mixed >> (64 - SLOT_BITS)
