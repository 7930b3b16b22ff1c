# A sequence's distinct words of k bases, at two bits a base: A, C, G and T or U are 0 to 3.

cdef enum:
    GAP = 4  # of an alignment, which parts no word
    AMBIGUOUS = 5

cdef uint8_t BASES[256]
memset(BASES, AMBIGUOUS, 256)
for _code, _letters in enumerate([b"Aa", b"Cc", b"Gg", b"TtUu", b"-.~ \t\r\n\xa0"]):
    for _letter in _letters:
        BASES[<int>_letter] = _code


cdef inline int base_at(const Document* sequence, Py_ssize_t i) noexcept nogil:
    if sequence.kind <= 1:
        return BASES[(<const uint8_t*>sequence.characters)[i]]
    if sequence.kind == 2:
        return BASES[min((<const uint16_t*>sequence.characters)[i], 255)]
    return BASES[min((<const uint32_t*>sequence.characters)[i], 255)]


def words_of_bases(Documents sequences not None, int k):
    """CSR's indices and indptr. A word with an ambiguous base is left out. `k` is up to 15."""
    cdef Py_ssize_t row, i, size = 0
    cdef uint32_t word, mask = (1u << 2 * k) - 1
    cdef int known, base
    cdef const Document* sequence
    columns = np.empty(sequences.n_characters, np.int32)
    starts = np.zeros(sequences.size + 1, np.int64)
    cdef int32_t[::1] words = columns, last_rows = np.zeros(mask + 1, np.int32)
    cdef int64_t[::1] ends = starts[1:]
    with nogil:
        for row in range(sequences.size):
            sequence, word, known = sequences.items + row, 0, 0
            for i in range(sequence.length):
                base = base_at(sequence, i)
                if base >= GAP:
                    known *= base == GAP
                    continue
                word, known = (word << 2 | base) & mask, min(known + 1, k)
                if known == k:
                    words[size] = <int32_t>word
                    size += last_rows[word] != row + 1
                    last_rows[word] = <int32_t>(row + 1)
            ends[row] = size
    return columns[:size], starts
