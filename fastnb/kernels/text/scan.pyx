"""Cuts documents into words. Only ASCII is folded here: the rest is done once a distinct word."""

from libc.stdint cimport uint8_t, uint16_t, uint32_t

from fastnb.kernels.text.documents cimport Document, Documents
from fastnb.kernels.text.tokens cimport Tokens, emit

cpdef enum Role:
    SEPARATOR = 0
    LETTER = 1
    MARK = 2  # belongs to the character before it, if that is in a word
    LONER = 3  # a word of its own, in a script that has no spaces

cdef enum:
    WINDOW = 4096
    CHARACTERS_PER_CALL = 1 << 22

cdef struct Alphabet:
    const uint8_t* roles
    const uint8_t* folded

ctypedef fused character:
    uint8_t
    uint16_t
    uint32_t


def scan(
    Documents documents not None, const uint8_t[::1] roles not None,
    const uint8_t[::1] folded not None, Tokens tokens not None, Py_ssize_t start, Py_ssize_t stop,
):
    """Append some of the documents from `start` to `stop` to `tokens`; return where to go on.

    roles : each code point's Role
    folded : (128,) what an ASCII character becomes, or 0 for a separator
    """
    cdef Py_ssize_t work = 0
    cdef Document document
    cdef Alphabet alphabet = Alphabet(&roles[0], &folded[0])
    if roles.shape[0] < (128, 256, 0x10000, 0, 0x110000)[documents.widest]:
        raise ValueError("The table of roles is too short for these documents.")
    with nogil:
        while start < stop and work < CHARACTERS_PER_CALL:
            document = documents.items[start]
            if document.kind <= 1:
                scan_text(<const uint8_t*>document.characters, document, alphabet, tokens)
            elif document.kind == 2:
                scan_text(<const uint16_t*>document.characters, document, alphabet, tokens)
            else:
                scan_text(<const uint32_t*>document.characters, document, alphabet, tokens)
            tokens.end_document()
            work += document.length + 1
            start += 1
    tokens.check_memory()
    return start


cdef inline void scan_text(
    const character* text, Document document, Alphabet alphabet, Tokens tokens
) noexcept nogil:
    cdef const uint8_t* roles = alphabet.roles
    cdef const uint8_t* folded = alphabet.folded
    cdef Py_ssize_t i, n, end, start = 0
    cdef Py_ssize_t* edges
    cdef uint8_t* out
    while start < document.length:
        end = min(start + WINDOW, document.length)
        while end < document.length and (roles[text[end]] == LETTER or roles[text[end]] == MARK):
            end += 1
        # A character becomes at most a separator and four bytes. At most one word starts past
        # the window.
        if not tokens.make_room(5 * (end - start) + 1, 2 * min(end - start, WINDOW + 1)):
            return
        out, edges = <uint8_t*>tokens.text.data, <Py_ssize_t*>tokens.edges.data
        if document.kind == 0:
            n = end - start
            for i in range(n):
                out[i] = folded[text[start + i]]
        else:
            n = encode(text + start, end - start, roles, folded, out)
        out[n] = 0
        for i in range(find_edges(out, n + 1, edges) // 2):
            emit(tokens, <const char*>out + edges[2 * i], edges[2 * i + 1] - edges[2 * i])
        tokens.flush()
        start = end


cdef inline Py_ssize_t find_edges(
    const uint8_t* text, Py_ssize_t n, Py_ssize_t* edges
) noexcept nogil:
    """Where words start and end, in turn. Without a branch: one would mispredict on every word."""
    cdef Py_ssize_t i, inside, was_inside = 0, found = 0
    for i in range(n):
        inside = text[i] != 0
        edges[found] = i
        found += inside ^ was_inside
        was_inside = inside
    return found


cdef inline Py_ssize_t encode(
    const character* text, Py_ssize_t n, const uint8_t* roles, const uint8_t* folded, uint8_t* out
) noexcept nogil:
    """Write the words as UTF-8, with zeros between them; return the number of bytes."""
    cdef Py_ssize_t i, size = 0
    cdef uint32_t point
    cdef uint8_t role, last = SEPARATOR
    for i in range(n):
        point = text[i]
        role = roles[point]
        if role == MARK and last == SEPARATOR:
            continue
        if role == LONER or (role == LETTER and last == LONER):
            out[size] = 0
            size += 1
        last = last if role == MARK else role
        if point < 0x80 or role == SEPARATOR:
            out[size] = folded[point] if point < 0x80 else 0
            size += 1
        else:
            size += write_utf8(point, out + size)
    return size


cdef inline int write_utf8(uint32_t point, uint8_t* out) noexcept nogil:
    cdef int i, size = 2 + (point >= 0x800) + (point >= 0x10000)
    for i in range(size - 1, 0, -1):
        out[i] = 0x80 | (point & 0x3F)
        point >>= 6
    out[0] = <uint8_t>((0xF00 >> size) | point)
    return size
