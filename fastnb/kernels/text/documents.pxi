# A run of Python strings whose characters can be read in place, without the GIL.

cdef struct Document:
    const void* characters
    Py_ssize_t length
    int kind  # bytes a character, or 0 for ASCII

ctypedef fused character:
    uint8_t
    uint16_t
    uint32_t

cdef extern from "Python.h":
    int PyUnicode_READY(object string) except -1

cdef enum:
    DOCUMENT_COST = 32  # what a document costs, in characters, beside its own
    TOKEN_COST = 6
    RUN = 16  # characters that are handled together if all are ASCII


cdef inline bint is_ascii_run(const character* text) noexcept nogil:
    """Eight bytes at a time: GCC makes no vectors of so short a loop."""
    cdef uint64_t word, bits = 0, ones = UINT64_MAX // <character>UINT64_MAX
    cdef size_t i
    for i in range(RUN * sizeof(character) // 8):
        memcpy(&word, <const char*>text + 8 * i, 8)
        bits |= word
    return not bits & ~(0x7F * ones)


cdef inline Py_ssize_t next_marked(
    Document text, Py_ssize_t at, const uint8_t* marks
) noexcept nogil:
    """The first such character from `at` on, or the text's length. No ASCII one is marked."""
    if text.kind == 1:
        at = past_unmarked(<const uint8_t*>text.characters, at, text.length, marks)
    elif text.kind == 2:
        at = past_unmarked(<const uint16_t*>text.characters, at, text.length, marks)
    else:
        at = past_unmarked(<const uint32_t*>text.characters, at, text.length, marks)
    while at < text.length and not marks[point_at(text, at)]:
        at += 1
    return at


cdef inline Py_ssize_t past_unmarked(
    const character* text, Py_ssize_t at, Py_ssize_t length, const uint8_t* marks
) noexcept nogil:
    """By whole runs, each of which shares a branch."""
    cdef Py_ssize_t i
    cdef uint8_t found = 0
    while at + RUN <= length:
        if not is_ascii_run(text + at):
            for i in range(RUN):
                found |= marks[text[at + i]]
            if found:
                break
        at += RUN
    return at


cdef class Documents:
    """Takes documents from an iterator until they hold `most_characters`.

    `convert(item, row)` is given what isn't a string, or is longer than `longest`. It gives a
    string, or the document's tokens, which are kept in `strings` and have no characters here.
    """

    cdef Document* items
    cdef readonly list strings
    cdef readonly bint has_tokens
    cdef readonly Py_ssize_t size, n_characters
    cdef readonly int widest

    def __cinit__(
        self, iterator, Py_ssize_t first_row, Py_ssize_t most_characters, Py_ssize_t longest,
        convert,
    ):
        cdef Py_ssize_t i
        self.strings = []
        for item in iterator:
            if not isinstance(item, str) or len(item) > longest:
                item = convert(item, first_row + len(self.strings))
            self.strings.append(item)
            if isinstance(item, str):
                PyUnicode_READY(item)
                self.n_characters += PyUnicode_GET_LENGTH(item) + DOCUMENT_COST
            else:
                self.has_tokens = True
                self.n_characters += TOKEN_COST * len(item) + DOCUMENT_COST
            if self.n_characters >= most_characters:
                break
        self.size = len(self.strings)
        self.items = <Document*>PyMem_Malloc((self.size + 1) * sizeof(Document))
        if self.items == NULL:
            raise MemoryError("Could not allocate a list of documents.")
        for i in range(self.size):
            item = self.strings[i] if isinstance(self.strings[i], str) else ""
            self.items[i] = Document(
                PyUnicode_DATA(item), PyUnicode_GET_LENGTH(item),
                0 if PyUnicode_IS_ASCII(item) else PyUnicode_KIND(item),
            )
            self.widest = max(self.widest, self.items[i].kind)

    def __dealloc__(self):
        PyMem_Free(self.items)

    def respelt(self, const uint8_t[::1] has_form not None, dict forms not None, tuple rows):
        """By row, the strings that change when characters outside ASCII give way to their forms."""
        cdef Py_ssize_t row, at, start, first = max(0, rows[0]), stop = min(self.size, rows[1])
        cdef Py_ssize_t[::1] firsts = np.empty(stop - first, np.intp)
        cdef Document text
        cdef dict changed = {}
        if has_form.shape[0] < (128, 256, 0x10000, 0, 0x110000)[self.widest]:
            raise ValueError("The table of characters is too short for these documents.")
        with nogil:
            for row in range(first, stop):
                text = self.items[row]
                at = next_marked(text, 0, &has_form[0]) if text.kind else text.length
                firsts[row - first] = at
        for row in range(first, stop):
            text, at = self.items[row], firsts[row - first]
            if at == text.length:
                continue
            string, parts, start = self.strings[row], [], 0
            while at < text.length:
                parts += string[start:at], forms[point_at(text, at)]
                start, at = at + 1, next_marked(text, at + 1, &has_form[0])
            changed[row] = "".join(parts) + string[start:]
        return changed

    def ranges(self, Py_ssize_t n_parts):
        """At most `n_parts` ranges of documents, with about as much text in each."""
        cdef Py_ssize_t i, start = 0, done = 0
        cdef list ranges = []
        for i in range(self.size):
            done += self.items[i].length + DOCUMENT_COST
            if done * n_parts >= self.n_characters * (len(ranges) + 1):
                ranges.append((start, i + 1))
                start = i + 1
        return ranges
