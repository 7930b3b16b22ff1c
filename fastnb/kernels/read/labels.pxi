# Numbers a vector of labels or categories in one pass, without sorting it.

cdef enum:
    FIRST_BITS = 8
    CACHED_BITS = 14  # a larger table of slots misses the cache, and is filled further
    KEY_BYTES = 16
    ROWS_PER_SIGNAL_CHECK = 1 << 22

# Runs of bytes: all of one size, or between offsets as Arrow's strings are.
cdef struct Labels:
    const char* data
    Py_ssize_t n_bytes, size
    const char* offsets  # or NULL
    bint are_offsets_wide
    const uint8_t* is_null  # or NULL

# A label of up to KEY_BYTES is its key. A longer one's is a hash, so its bytes are compared too.
cdef struct Slot:
    uint64_t low, high
    Py_ssize_t size  # -1 for a null
    Py_ssize_t code  # plus one: zero marks an empty slot

cdef struct Table:
    Slot* slots
    int bits
    Py_ssize_t n_codes, most_codes
    Py_ssize_t* first_rows

# Ones and then zeros: a window on them keeps any number of a key's bytes.
cdef uint8_t key_masks[2 * KEY_BYTES]
memset(key_masks, 0xFF, KEY_BYTES)


cdef inline Py_ssize_t label_start(const Labels* labels, Py_ssize_t row) noexcept nogil:
    if not labels.offsets:
        return row * labels.size
    if labels.are_offsets_wide:
        return (<const int64_t*>labels.offsets)[row]
    return (<const int32_t*>labels.offsets)[row]


cdef inline Slot key_of(const char* label, Py_ssize_t size, Py_ssize_t n_readable) noexcept nogil:
    cdef uint64_t words[2]
    cdef uint64_t masks[2]
    cdef Py_ssize_t at
    words[0] = words[1] = 0
    if size > KEY_BYTES:
        for at in range(0, size, 8):
            memcpy(&words[1], label + min(at, size - 8), 8)
            words[0] = (words[0] ^ (words[0] >> 29) ^ words[1]) * 0xBF58476D1CE4E5B9ULL
        return Slot(words[0], 0, size, 0)
    if n_readable >= KEY_BYTES:  # a copy of a varying size would mispredict
        memcpy(words, label, KEY_BYTES)
    else:
        memcpy(words, label, size)
    memcpy(masks, key_masks + KEY_BYTES - size, KEY_BYTES)
    return Slot(words[0] & masks[0], words[1] & masks[1], size, 0)


cdef Py_ssize_t number_rows(
    Labels labels, Table* table, Py_ssize_t start, Py_ssize_t stop, int32_t* codes
) noexcept nogil:
    """Return `stop`, the first row for which the table is too full, or -1 at a wrong offset."""
    cdef Py_ssize_t row, first, end
    cdef int shift = 64 - table.bits
    cdef uint64_t at, mask = (1ULL << table.bits) - 1
    cdef Slot key
    cdef Slot* slots = table.slots
    for row in range(start, stop):
        first, end = label_start(&labels, row), label_start(&labels, row + 1)
        if not 0 <= first <= end <= labels.n_bytes:
            return -1
        key = key_of(labels.data + first, end - first, labels.n_bytes - first)
        if labels.is_null and labels.is_null[row]:
            key = Slot(0, 0, -1, 0)
        at = key.low ^ (key.high * 0xBF58476D1CE4E5B9ULL)
        at = ((at ^ (at >> 32)) * 0x9E3779B97F4A7C15ULL) >> shift
        while slots[at].code and not (
            slots[at].low == key.low and slots[at].high == key.high and slots[at].size == key.size
            and (key.size <= KEY_BYTES or not memcmp(
                labels.data + first,
                labels.data + label_start(&labels, table.first_rows[slots[at].code - 1]), key.size,
            ))
        ):
            at = (at + 1) & mask
        if not slots[at].code:
            if table.n_codes == table.most_codes:
                return row
            table.first_rows[table.n_codes] = row
            table.n_codes += 1
            slots[at] = Slot(key.low, key.high, key.size, table.n_codes)
        codes[row] = <int32_t>(slots[at].code - 1)
    return stop


cdef object number_labels(Labels labels, int32_t[::1] codes):
    cdef Py_ssize_t i, stop, row = 0, n = codes.shape[0]
    cdef Py_ssize_t[::1] known = np.empty(0, np.intp)
    cdef Table table
    cdef int bits = FIRST_BITS
    while True:
        slots = np.zeros(sizeof(Slot) << bits, np.uint8)
        first_rows = np.empty((1 << bits) // (8 if bits <= CACHED_BITS else 2), np.intp)
        table = Table(
            <Slot*>cnp.PyArray_DATA(slots), bits, 0, len(first_rows),
            <Py_ssize_t*>cnp.PyArray_DATA(first_rows),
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
        Labels(cnp.PyArray_BYTES(data), data.nbytes, data.itemsize, NULL, False, NULL), codes
    )


def number_strings(
    cnp.ndarray text not None, cnp.ndarray offsets not None, cnp.ndarray is_null,
    int32_t[::1] codes not None,
):
    """As `number_values`, for the contiguous buffers of an Arrow array. All nulls are equal."""
    cdef Labels labels = Labels(
        cnp.PyArray_BYTES(text), text.nbytes, 0, cnp.PyArray_BYTES(offsets), offsets.itemsize == 8,
        NULL,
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
