# Numbers a vector of labels in one pass, without sorting it.

cdef enum:
    FIRST_BITS = 8
    ROWS_PER_SIGNAL_CHECK = 1 << 22

cdef struct Slot:
    uint64_t key
    Py_ssize_t code  # plus one: zero marks an empty slot

cdef struct Table:
    Slot* slots
    int bits
    Py_ssize_t size
    Py_ssize_t* first_rows
    const char* labels
    Py_ssize_t step


cdef inline uint64_t key_of(const char* label, Py_ssize_t size) noexcept nogil:
    """The label itself if it has at most eight bytes, else a hash of it."""
    cdef uint64_t key = 0, word = 0
    cdef Py_ssize_t at = 0
    if size == 1:
        return (<const uint8_t*>label)[0]
    if size == 4:
        return (<const uint32_t*>label)[0]
    if size <= 8:
        memcpy(&key, label, size)
        return key
    while at < size:
        memcpy(&word, label + min(at, size - 8), 8)
        key = (key ^ (key >> 29) ^ word) * 0xBF58476D1CE4E5B9ULL
        at += 8
    return key


cdef inline Py_ssize_t number_rows(
    Table* table, Py_ssize_t size, Py_ssize_t start, Py_ssize_t stop, int32_t* codes
) noexcept nogil:
    """Return `stop`, or the first row for which the table is too full."""
    cdef Py_ssize_t row, step = table.step
    cdef int shift = 64 - table.bits
    cdef uint64_t key, at, mask = (1ULL << table.bits) - 1
    cdef Slot* slots = table.slots
    cdef const char* labels = table.labels
    for row in range(start, stop):
        key = key_of(labels + row * step, size)
        at = ((key ^ (key >> 32)) * 0x9E3779B97F4A7C15ULL) >> shift
        while slots[at].code and not (
            slots[at].key == key and (size <= 8 or memcmp(
                labels + row * step, labels + table.first_rows[slots[at].code - 1] * step, size
            ) == 0)
        ):
            at = (at + 1) & mask
        if not slots[at].code:
            if 8 * table.size > <Py_ssize_t>mask:
                return row
            table.first_rows[table.size] = row
            table.size += 1
            slots[at] = Slot(key, table.size)
        codes[row] = <int32_t>(slots[at].code - 1)
    return stop


def number_values(cnp.ndarray labels not None, int32_t[::1] codes not None):
    """Give equal labels of fixed size equal codes, and return each code's first row."""
    cdef Py_ssize_t size = cnp.PyArray_ITEMSIZE(labels), n = codes.shape[0], row, stop
    cdef Table table
    cdef int bits = FIRST_BITS
    while True:
        slots = np.zeros(2 << bits, np.uint64)
        first_rows = np.empty(1 << (bits - 3), np.intp)
        table = Table(
            <Slot*>cnp.PyArray_DATA(slots), bits, 0, <Py_ssize_t*>cnp.PyArray_DATA(first_rows),
            cnp.PyArray_BYTES(labels), cnp.PyArray_STRIDE(labels, 0),
        )
        row = stop = 0
        while row == stop and row < n:
            stop = min(n, row + ROWS_PER_SIGNAL_CHECK)
            with nogil:
                if size == 8:  # the usual sizes get loops of their own
                    row = number_rows(&table, 8, row, stop, &codes[0])
                elif size == 16:
                    row = number_rows(&table, 16, row, stop, &codes[0])
                else:
                    row = number_rows(&table, size, row, stop, &codes[0])
            PyErr_CheckSignals()
        if row == n:
            return first_rows[:table.size]
        bits += 3


def tally_small(const int64_t[::1] labels, int32_t[::1] codes, int64_t[::1] sizes):
    """Take labels from 0 to len(sizes) - 1 as their own codes, and count them; False at another."""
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
