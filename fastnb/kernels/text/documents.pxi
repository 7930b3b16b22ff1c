# A run of Python strings whose characters can be read in place, without the GIL.

cdef struct Document:
    const void* characters
    Py_ssize_t length
    int kind  # bytes a character, or 0 for ASCII

cdef extern from "Python.h":
    int PyUnicode_READY(object string) except -1

cdef enum:
    DOCUMENT_COST = 32  # what a document costs, in characters, beside its own
    TOKEN_COST = 6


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
