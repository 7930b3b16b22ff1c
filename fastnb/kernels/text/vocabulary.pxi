# Numbers words, held as UTF-8, through one flat open-addressing table.
#
# A slot holds only a number, and keys are stored by number. So the table is small, and the keys of
# common words, which arrive early, share cache lines.
#
# The hash is keyed with secrets drawn for each table, so no list of words collides on purpose.
# Words are numbered in order of arrival, so no result depends on those secrets.

cdef enum:
    PADDING = 16  # this many bytes may be read past the end of a word

cdef struct Span:
    const char* start
    Py_ssize_t size

# A short word, zeros, and its size in the last byte; or a long word's hash, and ones.
cdef struct Key:
    uint64_t head
    uint64_t tail

cdef extern from *:
    """
    #ifdef _MSC_VER
    #include <intrin.h>
    static inline uint64_t fold_product(uint64_t a, uint64_t b) { return a * b ^ __umulh(a, b); }
    #else
    static inline uint64_t fold_product(uint64_t a, uint64_t b) {
        return a * b ^ (uint64_t)((unsigned __int128)a * b >> 64);
    }
    #endif
    """
    uint64_t fold_product(uint64_t a, uint64_t b) nogil

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object string)

cdef enum:
    GROUP = 256  # words hashed, and their slots prefetched, before any is looked up
    AHEAD = 16  # words whose slots are on their way while the table grows
    SLOTS_A_WORD = 3  # at least
    LONGEST_RUN = 256  # of full slots: at that load, one so long has a chance of 1e-40
    SHORT = 15  # a word of up to this many bytes is its own key

# By a word's size: which bytes of a key are the word's, and the key's last byte. They are filled
# bytewise, and so suit either byte order. The last entry makes a key that no word has.
cdef Key word_bytes[SHORT + 2]
cdef Key size_byte[SHORT + 2]
cdef int n_bytes
for n_bytes in range(SHORT + 2):
    memset(&word_bytes[n_bytes], 0xFF, n_bytes if n_bytes <= SHORT else 0)
    (<uint8_t*>&size_byte[n_bytes])[SHORT] = n_bytes


cdef inline Span span_of(const char* text, const int64_t* bounds, Py_ssize_t i) noexcept nogil:
    return Span(text + bounds[i], bounds[i + 1] - bounds[i])


cdef inline void copy_word(Span word, char* out) noexcept nogil:
    """It may write the padding too."""
    memcpy(out, word.start, PADDING)  # a fixed size needs no call
    if word.size > PADDING:
        memcpy(out, word.start, word.size)


cdef inline Span word_at(Vocabulary vocabulary, Py_ssize_t number) noexcept nogil:
    return span_of(vocabulary.text.data, <const int64_t*>vocabulary.bounds.data, number)


cdef inline Key short_key(Span word) noexcept nogil:
    """The key of a short word. It is zeros for word 0, and so matches at an empty slot."""
    cdef uint64_t head, tail
    cdef Py_ssize_t size = min(word.size, SHORT + 1)
    memcpy(&head, word.start, 8)
    memcpy(&tail, word.start + 8, 8)
    return Key(head & word_bytes[size].head, tail & word_bytes[size].tail | size_byte[size].tail)


cdef inline Key key_of(Span word, const uint64_t* secrets) noexcept nogil:
    cdef uint64_t piece, mixed = word.size
    cdef Py_ssize_t at = 0
    if word.size <= SHORT:
        return short_key(word)
    while at < word.size:
        memcpy(&piece, word.start + min(at, word.size - 8), 8)
        mixed = fold_product(mixed ^ secrets[0], piece ^ secrets[1])
        at += 8
    return Key(mixed, UINT64_MAX)


cdef inline uint64_t hash_of(Key key, const uint64_t* secrets) noexcept nogil:
    """Its top bits pick the slot. The fold keeps a regular series of keys from forming runs."""
    cdef uint64_t mixed = key.head * secrets[1] + key.tail * secrets[2]
    return (mixed ^ mixed >> 32) * secrets[0]


cdef inline bint keys_differ(const Key* a, const Key* b) noexcept nogil:
    return ((a.head ^ b.head) | (a.tail ^ b.tail)) != 0


cdef inline bint are_equal(Span a, Span b) noexcept nogil:
    return a.size == b.size and memcmp(a.start, b.start, a.size) == 0


@cython.no_gc_clear  # a snapshot needs its lender to the end
cdef class Vocabulary:
    """Word 0 is the empty string, and 0 is also the number of a word that isn't there.

    The methods that Python calls keep the GIL, so threads may look words up while one adds.
    Without the GIL, they look them up in a snapshot.
    """

    cdef int32_t* slots  # each a word's number, or 0
    cdef uint64_t mask
    cdef int shift  # of a hash, to leave a slot's index
    cdef uint64_t secrets[3]
    cdef Buffer text, bounds, keys
    cdef Py_ssize_t size
    cdef bint is_lent  # whether its memory is that of `lender`: arrays, or another vocabulary
    cdef object lender
    cdef PyObject* borrower  # the snapshot that shares its memory, while that lives

    def __cinit__(self):
        cdef bytes secrets = os.urandom(sizeof(self.secrets))
        memcpy(self.secrets, <const char*>secrets, sizeof(self.secrets))
        for i in range(3):
            self.secrets[i] |= 1  # an odd factor loses no bits
        if not (
            self.resize(64) and reserve(&self.text, PADDING) and reserve(&self.bounds, 16)
            and reserve(&self.keys, sizeof(Key))
        ):
            raise MemoryError("Could not allocate a vocabulary.")
        memset(self.bounds.data, 0, 16)
        memset(self.keys.data, 0, sizeof(Key))
        self.size = 1

    def __dealloc__(self):
        if not self.is_lent:
            self.release()
        elif isinstance(self.lender, Vocabulary):
            (<Vocabulary>self.lender).borrower = NULL

    cdef void release(self) noexcept:
        PyMem_RawFree(self.slots)
        PyMem_RawFree(self.text.data)
        PyMem_RawFree(self.bounds.data)
        PyMem_RawFree(self.keys.data)

    def snapshot(self):
        """The words as they are now. They are copied only if this one grows meanwhile."""
        cdef Vocabulary view = Vocabulary()  # first, since allocating can let another thread run
        if self.is_lent:
            return self
        if self.borrower:
            return <object>self.borrower
        view.release()
        view.is_lent, view.lender, self.borrower = True, self, <PyObject*>view
        view.slots, view.mask, view.shift, view.size = self.slots, self.mask, self.shift, self.size
        view.text, view.bounds, view.keys = self.text, self.bounds, self.keys
        memcpy(view.secrets, self.secrets, sizeof(view.secrets))
        return view

    cdef void leave_borrower(self) except *:
        """The snapshot keeps the memory, and this one goes on in a copy."""
        cdef char* slots = copy_of(Buffer(<char*>self.slots, (self.mask + 1) * sizeof(int32_t)))
        cdef char* text = copy_of(self.text)
        cdef char* bounds = copy_of(self.bounds)
        cdef char* keys = copy_of(self.keys)
        if not (slots and text and bounds and keys):
            PyMem_RawFree(slots)
            PyMem_RawFree(text)
            PyMem_RawFree(bounds)
            PyMem_RawFree(keys)
            raise MemoryError("The vocabulary has outgrown memory.")
        self.slots, self.text.data = <int32_t*>slots, text
        self.bounds.data, self.keys.data = bounds, keys
        cdef Vocabulary snapshot = <Vocabulary>self.borrower
        snapshot.is_lent, snapshot.lender, self.borrower = False, None, NULL

    def __len__(self):
        return self.size

    cdef bint number_spans(
        self, const Span* spans, Py_ssize_t n, bint add, int32_t* numbers
    ) noexcept nogil:
        """Write each word's number, adding new words if asked; False if memory ran out.

        Most words are short, known and in the first slot tried. Those are settled without a
        branch, so that their loads overlap, and the rest are set aside.
        """
        cdef Key keys[GROUP]
        cdef uint64_t homes[GROUP]
        cdef int32_t rest[GROUP]
        cdef uint64_t secrets[3]
        cdef uint64_t missed
        cdef int shift
        cdef Py_ssize_t i, first, size, n_rest
        cdef const int32_t* slots
        cdef const Key* known
        memcpy(secrets, self.secrets, sizeof(secrets))
        while n > 0:
            size, n_rest, first = min(n, GROUP), 0, 0
            slots, shift, known = self.slots, self.shift, <const Key*>self.keys.data
            for i in range(size):
                keys[i] = short_key(spans[i])
                homes[i] = hash_of(keys[i], secrets) >> shift
                prefetch(slots + homes[i])
            for i in range(size):
                numbers[i] = slots[homes[i]]
                prefetch(known + numbers[i])
            while first < size:
                missed = 0
                for i in range(min(first + 64, size) - 1, first - 1, -1):
                    missed = 2 * missed + keys_differ(known + numbers[i], &keys[i])
                while missed:
                    rest[n_rest] = <int32_t>(first + lowest_bit(missed))
                    missed, n_rest = missed & (missed - 1), n_rest + 1
                first += 64
            if not self.number_rest(spans, rest, n_rest, add, numbers):
                return False
            spans, numbers, n = spans + size, numbers + size, n - size
        return True

    cdef bint number_rest(
        self, const Span* spans, const int32_t* rest, Py_ssize_t n, bint add, int32_t* numbers
    ) noexcept nogil:
        """Likewise for any words, up to a group of them: those at the positions `rest`."""
        cdef Key keys[GROUP]
        cdef uint64_t homes[GROUP]
        cdef uint64_t at, n_slots = self.mask + 1
        cdef Py_ssize_t i
        cdef int32_t matches[GROUP]
        cdef int32_t number
        cdef bint is_match
        cdef Span word
        if add and self.is_lent:
            return False
        while add and n_slots <= SLOTS_A_WORD * <uint64_t>(self.size + n):
            n_slots *= 2
        if n_slots > self.mask + 1 and not self.resize(n_slots):
            return False
        for i in range(n):
            keys[i] = key_of(spans[rest[i]], self.secrets)
            homes[i] = hash_of(keys[i], self.secrets) >> self.shift
            prefetch(self.slots + homes[i])
        for i in range(n):
            prefetch(<const Key*>self.keys.data + self.slots[homes[i]])
            prefetch(<const Key*>self.keys.data + self.slots[(homes[i] + 1) & self.mask])
        # A long word is compared with its text, which is two more steps away.
        for i in range(n):
            number = self.slots[homes[i]]
            is_match = not keys_differ(<const Key*>self.keys.data + number, &keys[i])
            matches[i] = number if is_match else 0
            prefetch(<const int64_t*>self.bounds.data + matches[i])
        for i in range(n):
            prefetch(word_at(self, matches[i]).start)
        for i in range(n):
            at, word = homes[i], spans[rest[i]]
            number = self.slots[at]
            while number and (
                keys_differ(<const Key*>self.keys.data + number, &keys[i])
                or (word.size > SHORT and not are_equal(word_at(self, number), word))
            ):
                at = (at + 1) & self.mask
                number = self.slots[at]
            if add and not number and word.size:
                number = <int32_t>self.size
                if not self.append(word, keys[i]):
                    return False
                self.slots[at] = number
            numbers[rest[i]] = number
        return True

    cdef bint append(self, Span word, Key key) noexcept nogil:
        cdef int64_t used = (<int64_t*>self.bounds.data)[self.size]
        if self.size == INT32_MAX or word.size > INT32_MAX or not (
            reserve(&self.text, used + word.size + PADDING)
            and reserve(&self.bounds, (self.size + 2) * <Py_ssize_t>sizeof(int64_t))
            and reserve(&self.keys, (self.size + 1) * <Py_ssize_t>sizeof(Key))
        ):
            return False
        copy_word(word, self.text.data + used)
        (<Key*>self.keys.data)[self.size] = key
        self.size += 1
        (<int64_t*>self.bounds.data)[self.size] = used + word.size
        return True

    cdef bint resize(self, uint64_t n_slots) noexcept nogil:
        """Words go in by number, so the early ones, which are the common ones, stay at home."""
        cdef int32_t* slots = <int32_t*>PyMem_RawMalloc(n_slots * sizeof(int32_t))
        cdef const Key* keys = <const Key*>self.keys.data
        cdef int shift = 64 - lowest_bit(n_slots)
        cdef Py_ssize_t number
        cdef uint64_t at
        if slots == NULL:
            return False
        memset(slots, 0, n_slots * sizeof(int32_t))  # calloc's pages fault twice: read and written
        for number in range(1, self.size):
            if number + AHEAD < self.size:
                prefetch(slots + (hash_of(keys[number + AHEAD], self.secrets) >> shift))
            at = hash_of(keys[number], self.secrets) >> shift
            while slots[at]:
                at = (at + 1) & (n_slots - 1)
            slots[at] = <int32_t>number
        PyMem_RawFree(self.slots)
        self.slots, self.mask, self.shift = slots, n_slots - 1, shift
        return True

    def arrays(self):
        """A copy of its memory, for `over`. Files hold these, so a new layout needs new names."""
        text, bounds = self.packed()
        return {
            "text": np.frombuffer(text + bytes(PADDING), np.uint8),
            "bounds": bounds,
            "keys16": np.array(<uint32_t[:self.size, :4]><uint32_t*>self.keys.data),
            "slots": np.array(<int32_t[:self.mask + 1]>self.slots),
            "secrets": np.array(<uint64_t[:3]><uint64_t*>self.secrets),
        }

    @staticmethod
    def over(dict arrays):
        """One that reads these arrays in place, never past their ends, and can't grow."""
        cdef const uint8_t[::1] text = arrays["text"]
        cdef const int64_t[::1] bounds = arrays["bounds"]
        cdef const uint32_t[:, ::1] keys = arrays["keys16"]
        cdef const int32_t[::1] slots = arrays["slots"]
        cdef const uint64_t[::1] secrets = arrays["secrets"]
        cdef Py_ssize_t i, run = 0, size = keys.shape[0], n_slots = slots.shape[0]
        cdef bint fits = (
            size and keys.shape[1] * 4 == sizeof(Key) and secrets.shape[0] == 3
            and bounds.shape[0] == size + 1 and bounds[0] == 0
            and bounds[size] <= text.shape[0] - PADDING
            and n_slots > 1 and not n_slots & (n_slots - 1)
        )
        for i in range(size if fits else 0):
            fits &= bounds[i] <= bounds[i + 1]
        for i in range(n_slots):  # a search ends at an empty slot, which must be near
            run = run + 1 if slots[i] else 0
            fits &= run < LONGEST_RUN
        if not (fits and np.min(slots) == 0 and np.max(slots) < size):
            raise ValueError("The vocabulary's arrays don't fit each other.")
        cdef Vocabulary view = Vocabulary()
        view.release()
        view.is_lent, view.lender, view.size = True, arrays.copy(), size
        view.slots, view.mask = <int32_t*>&slots[0], n_slots - 1
        view.shift = 64 - lowest_bit(n_slots)
        view.text.data, view.bounds.data = <char*>&text[0], <char*>&bounds[0]
        view.keys.data = <char*>&keys[0, 0]
        memcpy(view.secrets, &secrets[0], sizeof(view.secrets))
        return view

    def number_words(self, words, bint add):
        """The numbers of a list of strings."""
        cdef list listed = list(words)
        cdef int64_t[::1] bounds = np.zeros(len(listed) + 1, np.int64)
        cdef bytes text = utf8("".join(listed))
        cdef Py_ssize_t i
        for i, word in enumerate(listed):
            bounds[i + 1] = bounds[i] + len(word if PyUnicode_IS_ASCII(word) else utf8(word))
        return self.number_packed(text, bounds, add)

    def number_packed(self, bytes text not None, const int64_t[::1] bounds not None, bint add):
        """The numbers of the words `text[bounds[i]:bounds[i + 1]]`."""
        cdef Py_ssize_t i, n = bounds.shape[0] - 1
        cdef bint fits = n >= 0 and bounds[0] == 0 and bounds[n] == len(text)
        for i in range(n):
            fits &= bounds[i] <= bounds[i + 1]
        if not fits:
            raise ValueError("The words' bounds don't fit their text.")
        text += bytes(PADDING)
        numbers = np.empty(n, np.int32)
        number_range(self, text, &bounds[0], None, add, numbers)
        return numbers

    def number_from(self, Vocabulary other not None, const int32_t[::1] chosen, bint add):
        """The numbers here of the chosen words of another vocabulary, or of all of them."""
        if other is self:
            raise ValueError("A vocabulary can't read itself while it grows.")
        if chosen is not None:
            require_words(other, chosen)
        # Allocating can let another thread run and move the other's buffers, so it comes first.
        numbers = np.empty(other.size if chosen is None else chosen.shape[0], np.int32)
        cdef int32_t[::1] out = numbers
        number_range(self, other.text.data, <const int64_t*>other.bounds.data, chosen, add, out)
        return numbers

    def packed(self):
        """The arguments of `number_packed` for every word."""
        bounds = np.array(<int64_t[:self.size + 1]><int64_t*>self.bounds.data)
        return self.text.data[:(<int64_t*>self.bounds.data)[self.size]], bounds

    def words(self, const int32_t[::1] numbers not None):
        """These words as strings."""
        cdef list words = []
        cdef Span word
        require_words(self, numbers)
        for i in range(numbers.shape[0]):
            word = word_at(self, numbers[i])
            words.append(PyUnicode_DecodeUTF8(word.start, word.size, "surrogatepass"))
        return words

    def sort(self, numbers):
        """Put these numbers in the order of their words' code points."""
        words = self.words(numbers)
        numbers[:] = numbers[sorted(range(len(words)), key=words.__getitem__)]


cdef char* copy_of(Buffer buffer) noexcept:
    cdef void* data = PyMem_RawMalloc(buffer.capacity)
    return <char*>memcpy(data, buffer.data, buffer.capacity) if data else NULL


cdef bytes utf8(text):
    return PyUnicode_AsEncodedString(text, "utf-8", "surrogatepass")


cdef void require_words(Vocabulary vocabulary, const int32_t[::1] numbers) except *:
    cdef Py_ssize_t i
    for i in range(numbers.shape[0]):
        if not 0 <= numbers[i] < vocabulary.size:
            raise IndexError(f"There is no word {numbers[i]}.")


cdef void number_range(
    Vocabulary vocabulary, const char* text, const int64_t* bounds, const int32_t[::1] chosen,
    bint add, int32_t[::1] out,
) except *:
    cdef Span spans[GROUP]
    cdef Py_ssize_t i, size, start = 0, n = out.shape[0]
    if add and vocabulary.borrower:
        vocabulary.leave_borrower()
    while start < n:
        size = min(n - start, GROUP)
        for i in range(start, start + size):
            spans[i - start] = span_of(text, bounds, i if chosen is None else chosen[i])
        if not vocabulary.number_spans(spans, size, add, &out[start]):
            raise MemoryError("The vocabulary has outgrown memory.")
        start += size
