"""Numbers words, held as UTF-8 in one flat open-addressing table.

The hash is keyed with secrets drawn for each table, so no list of words collides on purpose. Words
are numbered in order of arrival, so no result depends on those secrets.
"""

from cpython.mem cimport PyMem_RawCalloc, PyMem_RawFree
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport INT32_MAX, uint8_t
from libc.stdlib cimport qsort
from libc.string cimport memcmp, memcpy, memset

from fastnb.kernels.system.buffer cimport reserve
from fastnb.kernels.system.simd cimport prefetch

import os

import numpy as np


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

cdef enum:
    GROUP = 128  # words hashed, and their slots prefetched, before any is looked up

cdef struct Ranked:
    Span word
    int32_t number

cdef uint64_t first_bytes[9]
cdef int n_bytes
for n_bytes in range(9):
    memset(&first_bytes[n_bytes], 0xFF, n_bytes)


cdef inline uint64_t key_of(Span word, const uint64_t* secrets) noexcept nogil:
    cdef uint64_t key, piece
    cdef Py_ssize_t at = 8
    memcpy(&key, word.start, 8)
    if word.size <= 8:
        return key & first_bytes[word.size]
    while at < word.size:
        memcpy(&piece, word.start + min(at, word.size - 8), 8)
        key = fold_product(key ^ secrets[0], piece ^ secrets[1])
        at += 8
    return key


cdef inline uint64_t home_of(uint64_t key, uint64_t size, const uint64_t* secrets) noexcept nogil:
    return fold_product(fold_product(key ^ secrets[1], size ^ secrets[2]), secrets[0])


cdef int alphabetically(const void* left, const void* right) noexcept nogil:
    cdef Span a = (<const Ranked*>left).word, b = (<const Ranked*>right).word
    cdef int order = memcmp(a.start, b.start, min(a.size, b.size))
    return order if order else (a.size > b.size) - (a.size < b.size)


cdef class Vocabulary:
    """Word 0 is the empty string, and 0 is also the number of a word that isn't there.

    The methods that Python calls keep the GIL, so threads may look words up while one adds.
    """

    def __cinit__(self):
        cdef bytes secrets = os.urandom(sizeof(self.secrets))
        memcpy(self.secrets, <const char*>secrets, sizeof(self.secrets))
        if not (self.resize(64) and reserve(&self.text, PADDING) and reserve(&self.bounds, 16)):
            raise MemoryError("Could not allocate a vocabulary.")
        memset(self.bounds.data, 0, 16)
        self.size = 1

    def __dealloc__(self):
        PyMem_RawFree(self.slots)
        PyMem_RawFree(self.text.data)
        PyMem_RawFree(self.bounds.data)

    def __len__(self):
        return self.size

    cdef bint number_spans(
        self, const Span* spans, Py_ssize_t n, bint add, int32_t* numbers
    ) noexcept nogil:
        """Write each word's number, adding new words if asked; False if memory ran out."""
        cdef uint64_t keys[GROUP]
        cdef uint64_t homes[GROUP]
        cdef uint64_t at
        cdef Py_ssize_t i, size
        cdef Slot* slot
        while n > 0:
            size = min(n, GROUP)
            if add and 2 * <uint64_t>(self.size + size) > self.mask:
                if not self.resize(max(2 * (self.mask + 1), <uint64_t>(8 * GROUP))):
                    return False
            for i in range(size):
                keys[i] = key_of(spans[i], self.secrets)
                homes[i] = home_of(keys[i], spans[i].size, self.secrets) & self.mask
                prefetch(self.slots + homes[i])
            for i in range(size):
                at = homes[i]
                slot = self.slots + at
                while slot.number and not (
                    slot.key == keys[i] and slot.size == spans[i].size and (
                        slot.size <= 8
                        or memcmp(word_at(self, slot.number).start, spans[i].start, slot.size) == 0
                    )
                ):
                    at = (at + 1) & self.mask
                    slot = self.slots + at
                if add and not slot.number and spans[i].size:
                    if not self.append(slot, keys[i], spans[i]):
                        return False
                numbers[i] = slot.number
            spans, numbers, n = spans + size, numbers + size, n - size
        return True

    cdef bint append(self, Slot* slot, uint64_t key, Span word) noexcept nogil:
        cdef int64_t used = (<int64_t*>self.bounds.data)[self.size]
        if self.size == INT32_MAX or word.size > INT32_MAX or not (
            reserve(&self.text, used + word.size + PADDING)
            and reserve(&self.bounds, (self.size + 2) * <Py_ssize_t>sizeof(int64_t))
        ):
            return False
        memcpy(self.text.data + used, word.start, word.size)
        slot[0] = Slot(key, <uint32_t>word.size, <int32_t>self.size)
        self.size += 1
        (<int64_t*>self.bounds.data)[self.size] = used + word.size
        return True

    cdef bint resize(self, uint64_t n_slots) noexcept nogil:
        cdef Slot* slots = <Slot*>PyMem_RawCalloc(n_slots, sizeof(Slot))
        cdef uint64_t i, at
        if slots == NULL:
            return False
        for i in range(self.mask + 1 if self.slots else 0):
            if self.slots[i].number:
                at = home_of(self.slots[i].key, self.slots[i].size, self.secrets) & (n_slots - 1)
                while slots[at].number:
                    at = (at + 1) & (n_slots - 1)
                slots[at] = self.slots[i]
        PyMem_RawFree(self.slots)
        self.slots, self.mask = slots, n_slots - 1
        return True

    def number_words(self, words, bint add):
        """The numbers of a list of strings."""
        cdef list listed = list(words)
        cdef int64_t[::1] bounds = np.zeros(len(listed) + 1, np.int64)
        cdef bytes text = utf8("".join(listed))
        cdef Py_ssize_t i
        for i, word in enumerate(listed):
            bounds[i + 1] = bounds[i] + len(word if word.isascii() else utf8(word))
        return self.number_packed(text, bounds, add)

    def number_packed(self, bytes text not None, const int64_t[::1] bounds not None, bint add):
        """The numbers of the words `text[bounds[i]:bounds[i + 1]]`."""
        cdef Py_ssize_t n = bounds.shape[0] - 1
        if n < 0 or bounds[0] != 0 or bounds[n] != len(text) or (np.diff(bounds) < 0).any():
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

    def ascii_lengths(self):
        """Each word's length, or -1 if it isn't ASCII."""
        lengths = np.empty(self.size, np.int32)
        cdef int32_t[::1] out = lengths
        cdef Py_ssize_t number, i
        cdef uint8_t bits
        cdef Span word
        for number in range(out.shape[0]):
            word, bits = word_at(self, number), 0
            for i in range(word.size):
                bits |= word.start[i]
            out[number] = -1 if bits & 0x80 else <int32_t>word.size
        return lengths

    def sort(self, int32_t[::1] numbers not None):
        """Put these numbers in the order of their words' code points."""
        cdef Py_ssize_t i, n = numbers.shape[0]
        cdef uint8_t[::1] memory = np.empty((n + 1) * sizeof(Ranked), np.uint8)
        cdef Ranked* ranked = <Ranked*>&memory[0]
        require_words(self, numbers)
        for i in range(n):
            ranked[i] = Ranked(word_at(self, numbers[i]), numbers[i])
        qsort(ranked, n, sizeof(Ranked), alphabetically)
        for i in range(n):
            numbers[i] = ranked[i].number


cdef bytes utf8(text):
    return text.encode("utf-8", "surrogatepass")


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
    cdef bint is_chosen = chosen is not None
    while start < n:
        size = min(n - start, GROUP)
        for i in range(size):
            spans[i] = span_of(text, bounds, chosen[start + i] if is_chosen else start + i)
        if not vocabulary.number_spans(spans, size, add, &out[start]):
            raise MemoryError("The vocabulary has outgrown memory.")
        start += size
