# Numbers tokens that Python has made.

cdef extern from "Python.h":
    bint PyUnicode_IS_COMPACT_ASCII(object string)

cdef enum:
    ROOM = 1 << 14  # bytes of the tokens that wait to be looked up together
    STRINGS_AHEAD = 12  # tokens, each of which lies anywhere in memory


def take_tokens(documents, Tokens tokens not None, refuse):
    """Append each document's strings to `tokens`. `refuse(item, document)` gets anything else."""
    cdef Py_ssize_t i, size, held = 0
    cdef const char* text
    cdef PyObject** items
    for document in documents:
        listed, i = PySequence_Fast(document, "A document's tokens must be a list."), 0
        while i < PySequence_Fast_GET_SIZE(listed):
            items = PySequence_Fast_ITEMS(listed)
            if i + STRINGS_AHEAD < PySequence_Fast_GET_SIZE(listed):
                prefetch(items[i + STRINGS_AHEAD])
                prefetch(<const char*>items[i + STRINGS_AHEAD] + 63)
            token = <object>items[i]
            if not isinstance(token, str):
                refuse(token, tokens.n_documents)
                raise TypeError("A token must be a string.")
            if PyUnicode_IS_COMPACT_ASCII(token):
                text, size = <const char*>PyUnicode_DATA(token), PyUnicode_GET_LENGTH(token)
            else:
                token = PyUnicode_AsEncodedString(token, "utf-8", "surrogatepass")
                text, size = <bytes>token, len(<bytes>token)
            if not held or held + size > ROOM:
                tokens.flush()
                held = 0
                tokens.make_room(max(size, <Py_ssize_t>ROOM), 0)
                tokens.check_memory()
            memcpy(tokens.text.data + held, text, size)
            emit(tokens, tokens.text.data + held, size)
            held, i = held + size, i + 1
        tokens.end_document()
    tokens.flush()
    tokens.check_memory()
