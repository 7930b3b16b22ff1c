# Numbers tokens that Python has made.

cdef enum:
    ROOM = 1 << 14  # bytes of the tokens that wait to be looked up together


def take_tokens(documents, Tokens tokens not None, refuse):
    """Append each document's strings to `tokens`. `refuse(item, document)` gets anything else."""
    cdef Py_ssize_t size, held = 0
    cdef const char* text
    for document in documents:
        for token in document:
            if not isinstance(token, str):
                refuse(token, tokens.n_documents)
                raise TypeError("A token must be a string.")
            if PyUnicode_IS_ASCII(token):
                text, size = <const char*>PyUnicode_DATA(token), PyUnicode_GET_LENGTH(token)
            else:
                token = utf8(token)
                text, size = <bytes>token, len(<bytes>token)
            if not held or held + size > ROOM:
                tokens.flush()
                held = 0
                tokens.make_room(max(size, <Py_ssize_t>ROOM), 0)
                tokens.check_memory()
            memcpy(tokens.text.data + held, text, size)
            emit(tokens, tokens.text.data + held, size)
            held += size
        tokens.end_document()
    tokens.flush()
    tokens.check_memory()
