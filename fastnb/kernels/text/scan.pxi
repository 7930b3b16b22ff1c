# Cuts documents into words. Only case is folded here: the rest is done once a distinct word.
#
# A window of a document is first written as UTF-8 with zeros between its words. The words' edges
# are then read from masks of the bytes that are not zero.

cdef extern from "masks.h" nogil:
    uint32_t nonzero_bytes(const uint8_t* bytes)
    uint32_t nonzero_bytes_avx2(const uint8_t* bytes)

cpdef enum Role:
    SEPARATOR = 0
    LETTER = 1
    MARK = 2  # belongs to the character before it, if that is in a word
    LONER = 3  # a word of its own, in a script that has no spaces
    # These are in a table only if symbols are tokens.
    SYMBOL = 4  # a word of its own, which the next three may extend
    TONE = 5  # of skin
    FLAG = 6  # half of one
    JOINER = 7

cpdef enum Symbols:
    DROPPED
    IN_WORDS
    APART

cdef enum:
    WINDOW = 4096
    BLOCK = 32  # bytes in a mask
    BYTES_AHEAD = 1024  # of the next document, which lies anywhere in memory
    CHARACTERS_PER_CALL = 1 << 22

# ASCII words are made of letters and of one more range: the digits, or all that is visible.
cdef struct Folding:
    uint8_t first, count  # of that range
    uint8_t shift  # what is added to a capital

cdef struct Window:
    Document text
    Folding folding
    const uint8_t* roles
    const uint8_t* spellings
    bint has_symbols  # as tokens of their own
    uint8_t* out
    uint32_t* edges
    Py_ssize_t held  # bytes of text that waiting tokens may point into

# For each byte: where its set bits are, and how many.
cdef uint32_t bit_places[256][8]
cdef uint8_t bit_counts[256]
cdef int byte, bit
for byte in range(256):
    for bit in range(8):
        bit_places[byte][bit_counts[byte]] = bit
        bit_counts[byte] += (byte >> bit) & 1


def scan(
    Documents documents not None, const uint8_t[::1] roles not None,
    const uint8_t[:, ::1] spellings not None, bint lowercase, Symbols symbols,
    Tokens tokens not None, Py_ssize_t start, Py_ssize_t stop,
):
    """Append some of the documents from `start` to `stop` to `tokens`; return where to go on.

    roles : each code point's Role
    spellings : for each of those under 2^16, three bytes to write, and how many of them count
    symbols : what those make of punctuation
    """
    cdef Py_ssize_t work = 0
    cdef Window window
    cdef Document following
    cdef Py_ssize_t n_points = (128, 256, 0x10000, 0, 0x110000)[documents.widest]
    cdef Py_ssize_t n_spelling_bytes = spellings.shape[0] * spellings.shape[1]
    if roles.shape[0] < n_points or n_spelling_bytes < 4 * min(n_points, 0x10000):
        raise ValueError("The tables of characters are too short for these documents.")
    window.roles, window.spellings, window.held = &roles[0], &spellings[0, 0], 0
    window.has_symbols = symbols == APART
    window.folding = Folding(ord("!"), 94, 0) if symbols != DROPPED else Folding(ord("0"), 10, 0)
    window.folding.shift = ord("a") - ord("A") if lowercase else 0
    with nogil:
        while start < stop and work < CHARACTERS_PER_CALL:
            if start + 1 < stop:
                following = documents.items[start + 1]
                prefetch_bytes(following.characters, min(following.length, BYTES_AHEAD))
            scan_document(documents.items[start], &window, tokens)
            tokens.end_document()
            work += documents.items[start].length + 1
            start += 1
        tokens.flush()
    tokens.check_memory()
    return start


cdef inline void scan_document(Document rest, Window* window, Tokens tokens) noexcept nogil:
    cdef Py_ssize_t n, n_edges
    while rest.length:
        n = min(WINDOW, rest.length)
        while n < rest.length and window.roles[point_at(rest, n)] in (LETTER, MARK):
            n += 1
        while window.has_symbols and n < rest.length and not may_cut(rest, n, window.roles):
            n += 1
        # Short documents share the buffer, so that their words are looked up together.
        if window.held + n > WINDOW:
            tokens.flush()
            window.held = 0
        # A character becomes at most a separator and four bytes. Without symbols, at most one
        # word starts past the window. Edges are written eight at a time.
        n_edges = 2 * (n if window.has_symbols else min(n, WINDOW + 1)) + 8
        if not tokens.make_room(5 * max(n, WINDOW) + BLOCK, n_edges):
            return
        window.text = Document(rest.characters, n, rest.kind)
        window.out = <uint8_t*>tokens.text.data + window.held
        window.edges = <uint32_t*>tokens.edges.data
        n_edges = cut_window_at(level_in_use(), window)
        emit_between(tokens, <const char*>window.out, window.edges, n_edges // 2)
        if n_edges:
            window.held += window.edges[n_edges - 1]
        rest.characters = <const char*>rest.characters + n * max(1, rest.kind)
        rest.length -= n


cdef inline bint may_cut(Document text, Py_ssize_t i, const uint8_t* roles) noexcept nogil:
    cdef uint8_t role = roles[point_at(text, i)]
    return role in (SEPARATOR, LONER) or (
        role == SYMBOL and roles[point_at(text, i - 1)] != JOINER
    )


cdef inline uint32_t point_at(Document text, Py_ssize_t i) noexcept nogil:
    if text.kind <= 1:
        return (<const uint8_t*>text.characters)[i]
    if text.kind == 2:
        return (<const uint16_t*>text.characters)[i]
    return (<const uint32_t*>text.characters)[i]


cdef int cut_window "cut_window"(void* given, int level) noexcept nogil:
    """Write the window's words and their edges; return the number of edges."""
    cdef const Window* window = <Window*>given
    cdef Py_ssize_t size = window.text.length
    if window.has_symbols:
        size = encode_with_symbols(window)
    elif window.text.kind == 0:
        fold_all(<const uint8_t*>window.text.characters, size, window.folding, window.out)
    elif window.text.kind == 1:
        size = encode(<const uint8_t*>window.text.characters, window)
    elif window.text.kind == 2:
        size = encode(<const uint16_t*>window.text.characters, window)
    else:
        size = encode(<const uint32_t*>window.text.characters, window)
    memset(window.out + size, 0, BLOCK)
    return find_edges(window.out, size + 1, window.edges, level != BASELINE)


cdef inline int find_edges(
    const uint8_t* text, Py_ssize_t size, uint32_t* edges, bint has_avx2
) noexcept nogil:
    """Where words start and end, in turn. Without a branch: one would mispredict on every word."""
    cdef uint32_t places[4]  # GCC moves eight through the stack
    cdef uint32_t inside, changes, was_inside = 0
    cdef Py_ssize_t part, half, i, at = 0, found = 0
    cdef uint8_t eight
    while at < size:
        inside = nonzero_bytes_avx2(text + at) if has_avx2 else nonzero_bytes(text + at)
        changes, was_inside = inside ^ (inside << 1 | was_inside), inside >> (BLOCK - 1)
        for part in range(BLOCK // 8):
            eight = <uint8_t>(changes >> (8 * part))
            for half in range(2):
                for i in range(4):
                    places[i] = bit_places[eight][4 * half + i] + <uint32_t>at
                memcpy(edges + found + 4 * half, places, sizeof(places))
            found, at = found + bit_counts[eight], at + 8
    return <int>found


cdef inline uint8_t fold(uint8_t point, Folding folding) noexcept nogil:
    """What an ASCII character becomes, or 0 for a separator. Arithmetic, so as to vectorise."""
    cdef uint8_t shift = folding.shift if <uint8_t>(point - ord("A")) < 26 else 0
    cdef uint8_t letter = 0xFF if <uint8_t>((point | 0x20) - ord("a")) < 26 else 0
    cdef uint8_t other = 0xFF if <uint8_t>(point - folding.first) < folding.count else 0
    return <uint8_t>(point + shift) & (letter | other)


cdef inline void fold_all(
    const uint8_t* text, Py_ssize_t n, Folding folding, uint8_t* out
) noexcept nogil:
    cdef uint8_t block[BLOCK]
    cdef Py_ssize_t i, start, at = 0
    if n < BLOCK:
        for i in range(n):
            out[i] = fold(text[i], folding)
        return
    while at < n:
        start = min(at, n - BLOCK)  # the last block overlaps, so that no scalar loop follows
        for i in range(BLOCK):
            block[i] = fold(text[start + i], folding)
        memcpy(out + start, block, BLOCK)
        at += BLOCK


cdef inline Py_ssize_t encode(const character* text, const Window* window) noexcept nogil:
    """Write the words as UTF-8, with zeros between them; return the number of bytes."""
    cdef const uint8_t* roles = window.roles
    cdef const uint8_t* spellings = window.spellings
    cdef uint8_t* out = window.out
    cdef Folding folding = window.folding
    cdef Py_ssize_t i, size = 0, start = 0, n = window.text.length
    cdef character point
    cdef int is_stray
    cdef uint8_t role = SEPARATOR, last = SEPARATOR, roles_met = 0
    cdef Py_ssize_t stop, before
    while start < n:
        if n - start >= RUN and last != LONER and fold_run(text + start, folding, out + size):
            size, last = size + RUN, roles[text[start + RUN - 1]]
            start += RUN
            continue
        stop, before = min(start + RUN, n), size
        if roles_met <= LETTER:  # so far, no character has depended on its neighbours
            for i in range(start, stop):
                role = roles[text[i]]
                roles_met |= role
                size += spell(text[i], role, spellings, out + size)
            last = role if roles_met <= LETTER else last
        if roles_met > LETTER:
            size = before
            for i in range(start, stop):  # a branch would mispredict on every word
                point = text[i]
                role, out[size] = roles[point], 0
                size += (role == LONER) | ((role == LETTER) & (last == LONER))
                last = last if role == MARK else role
                is_stray = (role == MARK) & (last == SEPARATOR)
                size += spell(point, role, spellings, out + size) & (is_stray - 1)
        start += RUN
    return size


cdef inline Py_ssize_t encode_with_symbols(const Window* window) noexcept nogil:
    """As `encode`. An emoji takes in its modifiers, and whatever a joiner ties to it."""
    cdef Py_ssize_t i, size = 0
    cdef uint32_t point
    cdef uint8_t role, last = SEPARATOR
    cdef bint goes_on, is_joined = False
    for i in range(window.text.length):
        point = point_at(window.text, i)
        role = window.roles[point]
        if point < 0x80:
            window.out[size] = 0
            size += last != SEPARATOR and not role == last == LETTER
            window.out[size] = window.spellings[4 * point]
            size, last, is_joined = size + 1, role, False
            continue
        if role == MARK or role == JOINER:
            if last != SEPARATOR:
                size += spell(point, role, window.spellings, window.out + size)
            last, is_joined = SYMBOL if last == FLAG else last, role == JOINER
            continue
        goes_on = role == last if role in (LETTER, FLAG) else (
            last == SYMBOL and (role == TONE or (role == SYMBOL and is_joined))
        )
        if not goes_on:
            window.out[size] = 0
            size += 1
        if role != SEPARATOR:
            size += spell(point, role, window.spellings, window.out + size)
        last, is_joined = SYMBOL if role == TONE or (role == FLAG and goes_on) else role, False
    return size


cdef inline bint fold_run(const character* text, Folding folding, uint8_t* out) noexcept nogil:
    """Fold a run of characters, if they are all ASCII."""
    cdef uint8_t narrow[RUN]
    cdef Py_ssize_t i
    if not is_ascii_run(text):
        return False
    for i in range(RUN):
        narrow[i] = fold(<uint8_t>text[i], folding)
    memcpy(out, narrow, RUN)
    return True


cdef inline int spell(
    uint32_t point, uint8_t role, const uint8_t* spellings, uint8_t* out
) noexcept nogil:
    """Write four bytes, and return how many are the character's. A separator is a zero."""
    cdef uint8_t spelt[4]
    cdef int i
    if point < 0x10000:
        memcpy(spelt, spellings + 4 * <size_t>point, 4)  # one load, and none after the store
        memcpy(out, spelt, 4)
        return spelt[3]
    for i in range(3, 0, -1):
        out[i] = 0x80 | (point & 0x3F)
        point >>= 6
    out[0] = 0 if role == SEPARATOR else 0xF0 | point
    return 1 if role == SEPARATOR else 4
