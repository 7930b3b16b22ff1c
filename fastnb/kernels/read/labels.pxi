# Numbers a vector of labels or categories in one pass, without sorting it.

cdef enum:
    FIRST_BITS = 11
    SPARSE_BITS = 20  # so many slots are kept nearly empty, since a collision mispredicts
    KEY_WORDS = 4
    KEY_BYTES = 8 * KEY_WORDS
    ROWS_PER_SIGNAL_CHECK = 1 << 22

# Runs of bytes: all of one size, or between offsets as Arrow's strings are.
cdef struct Labels:
    const char* data
    Py_ssize_t n_bytes, size
    const char* offsets
    Py_ssize_t offset_size  # 4 or 8, or 0 without offsets
    const uint8_t* is_null  # or NULL

# A label of up to KEY_BYTES is its key. A longer one's is a hash, so its bytes are compared too.
cdef struct Key:
    uint64_t words[KEY_WORDS]
    Py_ssize_t size  # -1 for a null

cdef struct Table:
    uint32_t* slots  # each has a code plus one, or 0
    int bits
    Key* keys  # these two go by code
    Py_ssize_t* first_rows
    Py_ssize_t n_codes, most_codes, longest

# Ones and then zeros: a window on them keeps any number of a key's bytes.
cdef uint8_t key_masks[2 * KEY_BYTES]
memset(key_masks, 0xFF, KEY_BYTES)


cdef inline Py_ssize_t label_start(const Labels* labels, Py_ssize_t row) noexcept nogil:
    if not labels.offset_size:
        return row * labels.size
    if labels.offset_size == 8:
        return (<const int64_t*>labels.offsets)[row]
    return (<const int32_t*>labels.offsets)[row]


cdef inline Key key_of(const char* label, Py_ssize_t size) noexcept nogil:
    cdef Key key
    cdef uint64_t word
    cdef Py_ssize_t at = 0
    memset(&key, 0, sizeof(Key))
    key.size = size
    if 0 < size <= KEY_BYTES:
        memcpy(key.words, label, size)
    while size > KEY_BYTES and at < size:
        memcpy(&word, label + min(at, size - 8), 8)
        key.words[0] = (key.words[0] ^ (key.words[0] >> 29) ^ word) * 0xBF58476D1CE4E5B9ULL
        at += 8
    return key


cdef inline uint64_t slot_of(const Key* key, int n_words, int bits) noexcept nogil:
    """Words of zeros don't move it, so they may be left out."""
    cdef uint64_t mixed = 0, factor = 0x9E3779B97F4A7C15ULL
    cdef int i
    for i in range(n_words):
        mixed += key.words[i] * factor
        factor *= 0xBF58476D1CE4E5B9ULL
    return mixed >> (64 - bits)


cdef inline bint is_same_key(const Key* key, const Key* other, int n_words) noexcept nogil:
    cdef uint64_t differs = key.size ^ other.size
    cdef int i
    for i in range(n_words):
        differs |= key.words[i] ^ other.words[i]
    return not differs


cdef inline Py_ssize_t number_short_rows(
    Labels labels, Table table, Py_ssize_t offset_size, int n_words, Py_ssize_t row,
    Py_ssize_t stop, int32_t* codes,
) noexcept nogil:
    """Go on while labels have at most `n_words`, and are in their first slot."""
    labels.offset_size = offset_size
    cdef Py_ssize_t end, first = label_start(&labels, row), last = labels.n_bytes - KEY_BYTES
    cdef uint64_t word, mask, number
    cdef Key key
    cdef int i
    while row < stop and first <= last:
        end = label_start(&labels, row + 1)
        if <size_t>end - <size_t>first > 8 * <size_t>n_words:
            break
        key.size = end - first
        for i in range(n_words):  # a copy of a varying size would mispredict
            memcpy(&word, labels.data + first + 8 * i, 8)
            memcpy(&mask, key_masks + KEY_BYTES - key.size + 8 * i, 8)
            key.words[i] = word & mask
        number = table.slots[slot_of(&key, n_words, table.bits)]
        if not (number and is_same_key(table.keys + (number - 1), &key, n_words)):
            break
        codes[row] = <int32_t>(number - 1)
        row, first = row + 1, end
    return row


cdef inline Py_ssize_t number_known_rows(
    Labels labels, Table table, int n_words, Py_ssize_t row, Py_ssize_t stop, int32_t* codes
) noexcept nogil:
    """Constants give each form of labels a loop, which then fits the registers."""
    if labels.offset_size == 8:
        return number_short_rows(labels, table, 8, n_words, row, stop, codes)
    if labels.offset_size == 4:
        return number_short_rows(labels, table, 4, n_words, row, stop, codes)
    return number_short_rows(labels, table, 0, n_words, row, stop, codes)


cdef Py_ssize_t number_rows(
    Labels labels, Table* table, Py_ssize_t row, Py_ssize_t stop, int32_t* codes
) noexcept nogil:
    """Return `stop`, the first row for which the table is too full, or -1 at a wrong offset."""
    cdef Py_ssize_t first, end, code, next_null = row if labels.is_null else stop
    cdef uint64_t at
    cdef Key key
    while row < stop:
        first, end = label_start(&labels, row), label_start(&labels, row + 1)
        if not 0 <= first <= end <= labels.n_bytes:
            return -1
        key = key_of(
            labels.data + first, -1 if labels.is_null and labels.is_null[row] else end - first
        )
        at = slot_of(&key, KEY_WORDS, table.bits)
        while table.slots[at]:
            code = table.slots[at] - 1
            if is_same_key(table.keys + code, &key, KEY_WORDS) and (
                key.size <= KEY_BYTES or not memcmp(
                    labels.data + label_start(&labels, table.first_rows[code]),
                    labels.data + first, key.size,
                )
            ):
                break
            at = (at + 1) & ((1ULL << table.bits) - 1)
        else:
            if table.n_codes == table.most_codes:
                return row
            code, table.n_codes = table.n_codes, table.n_codes + 1
            table.slots[at], table.keys[code], table.first_rows[code] = code + 1, key, row
            table.longest = max(table.longest, key.size)
        codes[row] = <int32_t>code
        while next_null < stop and (next_null <= row or not labels.is_null[next_null]):
            next_null += 1
        if table.longest <= KEY_BYTES // 2:
            row = number_known_rows(labels, table[0], KEY_WORDS // 2, row + 1, next_null, codes)
        else:
            row = number_known_rows(labels, table[0], KEY_WORDS, row + 1, next_null, codes)
    return stop


cdef object number_labels(Labels labels, int32_t[::1] codes):
    cdef Py_ssize_t i, most, stop, row = 0, n = codes.shape[0]
    cdef Py_ssize_t[::1] known = np.empty(0, np.intp)
    cdef Table table
    cdef int bits = FIRST_BITS
    while True:
        most = (<Py_ssize_t>1 << bits) // (64 if bits <= SPARSE_BITS else 4)
        slots = np.zeros(<Py_ssize_t>1 << bits, np.uint32)
        keys, first_rows = np.empty(most * sizeof(Key), np.uint8), np.empty(most, np.intp)
        table = Table(
            <uint32_t*>cnp.PyArray_DATA(slots), bits, <Key*>cnp.PyArray_DATA(keys),
            <Py_ssize_t*>cnp.PyArray_DATA(first_rows), 0, most, 0,
        )
        for i in range(known.shape[0]):  # in their order, they get the codes that they had
            number_rows(labels, &table, known[i], known[i] + 1, &codes[0])
        stop = row
        while row == stop and row < n:
            stop = min(n, row + ROWS_PER_SIGNAL_CHECK)
            with nogil:
                row = number_rows(labels, &table, row, stop, &codes[0])
            PyErr_CheckSignals()
        if row < 0:
            raise ValueError("the Arrow array is malformed: its offsets don't fit its text.")
        if row == n:
            return first_rows[:table.n_codes]
        known, bits = first_rows, bits + 2


def number_values(labels, int32_t[::1] codes not None):
    """Give equal labels of fixed size equal codes, and return each code's first row."""
    cdef cnp.ndarray data = np.ascontiguousarray(labels)
    return number_labels(
        Labels(cnp.PyArray_BYTES(data), data.nbytes, data.itemsize, NULL, 0, NULL), codes
    )


def number_strings(
    cnp.ndarray text not None, cnp.ndarray offsets not None, cnp.ndarray is_null,
    int32_t[::1] codes not None,
):
    """As `number_values`, for the contiguous buffers of an Arrow array. All nulls are equal."""
    cdef Labels labels = Labels(
        cnp.PyArray_BYTES(text), text.nbytes, 0, cnp.PyArray_BYTES(offsets), offsets.itemsize, NULL,
    )
    if is_null is not None:
        labels.is_null = <const uint8_t*>cnp.PyArray_DATA(is_null)
    return number_labels(labels, codes)


def tally_small(const int64_t[::1] labels, int32_t[::1] codes, int64_t[::1] sizes):
    """Take labels from 0 to len(sizes) - 1 as codes, and count them; False at another."""
    cdef Py_ssize_t row = 0
    with nogil:
        while row < labels.shape[0] and <uint64_t>labels[row] < <uint64_t>sizes.shape[0]:
            codes[row] = <int32_t>labels[row]
            sizes[codes[row]] += 1
            row += 1
    return row == labels.shape[0]


def number_objects(list labels not None, int32_t[::1] codes not None):
    """As `number_values`, for Python objects."""
    cdef dict known = {}
    cdef list first_rows = []
    cdef Py_ssize_t row
    for row in range(codes.shape[0]):
        code = known.get(labels[row])
        if code is None:
            code = known[labels[row]] = len(first_rows)
            first_rows.append(row)
        codes[row] = code
        if row % ROWS_PER_SIGNAL_CHECK == 0:
            PyErr_CheckSignals()
    return np.array(first_rows, np.intp)


def take_objects(list listed not None, cnp.ndarray codes not None):
    """An array of `listed[code]` for int32 codes, of which NumPy would first make a wider copy."""
    cdef const int32_t[::1] flat = codes.reshape(-1)
    cdef Py_ssize_t row
    cdef cnp.ndarray taken = cnp.PyArray_SimpleNew(codes.ndim, codes.shape, cnp.NPY_OBJECT)
    cdef PyObject** out = <PyObject**>cnp.PyArray_DATA(taken)  # all null
    for row in range(flat.shape[0]):
        if not 0 <= flat[row] < len(listed):
            raise IndexError(f"There is no object {flat[row]}.")
        out[row] = PyList_GET_ITEM(listed, flat[row])
        Py_XINCREF(out[row])
    return taken


def renumber(
    int32_t[::1] codes, const Py_ssize_t[::1] new_codes, const double[::1] weights,
    double[::1] class_weights,
):
    """Replace each code by `new_codes[code]`, and add up each new code's weight."""
    cdef Py_ssize_t row, code
    cdef bint weighted = weights is not None
    with nogil:
        for row in range(codes.shape[0]):
            code = new_codes[codes[row]]
            codes[row] = <int32_t>code
            class_weights[code] += weights[row] if weighted else 1.0


def group_rows(const int32_t[::1] codes, Py_ssize_t[::1] ends, int32_t[::1] order):
    """Write the rows to `order` class by class. `ends` is zero, and gets each class's end."""
    cdef Py_ssize_t row, code, start = 0
    if codes.shape[0] > INT32_MAX:
        raise ValueError(f"At most {INT32_MAX:,} rows or cells can be grouped by class at once.")
    with nogil:
        for row in range(codes.shape[0]):
            ends[codes[row]] += 1
        for code in range(ends.shape[0]):
            start, ends[code] = start + ends[code], start
        for row in range(codes.shape[0]):
            order[ends[codes[row]]] = <int32_t>row
            ends[codes[row]] += 1
