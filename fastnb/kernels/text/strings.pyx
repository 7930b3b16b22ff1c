"""Numbers the strings of an Arrow array where they lie."""

from cpython.mem cimport PyMem_RawFree
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy

from fastnb.kernels.system.buffer cimport Buffer, reserve
from fastnb.kernels.system.simd cimport prefetch, prefetch_bytes
from fastnb.kernels.text.vocabulary cimport PADDING, Span, Vocabulary

cdef enum:
    GROUP = 256

ctypedef fused offset:
    int32_t
    int64_t


def number_strings(
    Vocabulary vocabulary not None, const uint8_t[::1] text not None,
    const offset[::1] bounds not None, const uint8_t[::1] is_null, int32_t[::1] out not None,
):
    """Write the number of each `text[bounds[i]:bounds[i + 1]]`, or 0 for a null.

    New strings are added without the GIL, so no other thread may have the vocabulary.
    """
    cdef Span spans[GROUP]
    cdef Buffer copy = Buffer(NULL, 0)
    cdef const char* source
    cdef Py_ssize_t i, size, first, end, start = 0, n = out.shape[0]
    cdef bint has_nulls = is_null is not None, has_room = True
    cdef int falls = bounds.shape[0] != n + 1 or (has_nulls and is_null.shape[0] != n)
    with nogil:
        while start < n and has_room and not falls:
            size = min(n - start, GROUP)
            first, end = bounds[start], bounds[start + size]
            falls = first < 0 or end > text.shape[0]
            for i in range(start, start + size):
                falls |= bounds[i + 1] < bounds[i]
            if falls:
                break
            source = <const char*>&text[0] + first
            if end + PADDING > text.shape[0]:  # a word is read past its end
                has_room = reserve(&copy, end - first + PADDING)
                if not has_room:
                    break
                source = <const char*>memcpy(copy.data, source, end - first)
            prefetch_bytes(source + (end - first), min(end - first, <Py_ssize_t>(16 * GROUP)))
            for i in range(size):
                prefetch(&bounds[start + i] + 2 * GROUP)
                spans[i] = Span(
                    source + (bounds[start + i] - first), bounds[start + i + 1] - bounds[start + i]
                )
            for i in range(size if has_nulls else 0):
                spans[i].size = 0 if is_null[start + i] else spans[i].size
            has_room = vocabulary.number_spans(spans, size, True, &out[start])
            start += size
    PyMem_RawFree(copy.data)
    if falls:
        raise ValueError("the Arrow array is malformed: its offsets don't fit its text.")
    if not has_room:
        raise MemoryError("The distinct strings have outgrown memory.")
