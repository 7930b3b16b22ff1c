"""Estimates the scores of CSR rows in many classes, from a narrow list for each column."""

from libc.math cimport INFINITY
from libc.stdint cimport uint32_t
from libc.string cimport memset

from fastnb.kernels.read.reader cimport Rule, expect_next, n_cells
from fastnb.kernels.screen.base cimport error_of_row
from fastnb.kernels.system.cpu cimport dispatch
from fastnb.kernels.system.simd cimport (
    floats,
    floats4,
    floats8,
    floats16,
    prefetch,
    prefetch_bytes,
    unpack_pairs,
)


cdef extern from *:
    """
    #include "simd.h"
    FASTNB_VARIANTS(add_lists)
    """

cpdef enum:
    WORDS = 64  # a run of pairs is a multiple of this many
    LONGEST_ROW = 1 << 16  # of entries whose rounding is still small

cdef enum:
    ROWS = 4  # of a block
    RUN = 16  # entries of a list at once
    VECTORS = 4  # of words at once
    MOST_WAITING = 8  # runs of pairs, added in one sweep
    BYTES_AHEAD = 256


cdef class ListScreening(Screening):
    """After the arguments of `Screening`, whose offsets are only 0 or -inf:

    places, words, mask : as `pack_lists` has them
    vectors : (2, 2 * n_words), the scores of an empty row and what each count adds to them
    """

    def __cinit__(
        self, exact, matrix, offsets, least_error, most_redone, Rule rule not None,
        const int32_t[:, ::1] places not None, const int32_t[::1] words not None, int32_t mask,
        const float[:, ::1] vectors not None, double unit, Rounding rounding, *_,
    ):
        cdef Py_ssize_t lanes = vectors.shape[1]
        if lanes % (2 * WORDS) or lanes < len(offsets) or not matrix.is_sparse:
            raise ValueError("The lists don't fit the classes, or the matrix is dense.")
        self.reader, self.arrays = Reader(matrix, rule), (places, words, vectors)
        self.make_room(ROWS, lanes, 1)
        self.job = Job(
            <const Place*>&places[0, 0], &words[0], &vectors[0, 0], &vectors[1, 0],
            places.shape[0], lanes // 2, mask, unit, rounding, NULL, &self.estimates,
        )

    cdef Py_ssize_t estimate(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        self.job.tile = self.reader.read(start, min(stop, start + ROWS))
        if not self.job.tile:
            return -1
        self.estimates.n_rows = self.job.tile.n_rows
        dispatch(add_baseline, add_avx2, add_avx512, &self.job)
        return n_cells(self.job.tile)


cdef int add_baseline "add_lists_baseline"(void* job) noexcept nogil:
    return add_tile[floats4](<Job*>job, NULL)


cdef int add_avx2 "add_lists_avx2"(void* job) noexcept nogil:
    return add_tile[floats8](<Job*>job, NULL)


cdef int add_avx512 "add_lists_avx512"(void* job) noexcept nogil:
    return add_tile[floats16](<Job*>job, NULL)


cdef inline int add_tile(const Job* job, floats* _width) noexcept nogil:
    cdef const Tile* tile = job.tile
    cdef Py_ssize_t row, c, size, lanes = job.out.lanes
    cdef const float* slope = job.slope
    cdef const float* offsets = job.offsets
    cdef float* sums
    cdef double totals[ROWS]
    cdef float total, unit = job.unit
    for row in range(tile.n_rows):  # the rows' places arrive together
        expect_next(tile, row)
        size = tile.starts[row + 1] - tile.starts[row]
        totals[row] = total_of(job, row) if size <= LONGEST_ROW else INFINITY
    for row in range(tile.n_rows):
        sums, total = job.out.sums + row * lanes, <float>totals[row]
        size = tile.starts[row + 1] - tile.starts[row]
        job.out.errors[row] = error_of_row(job.rounding, totals[row], size)
        memset(sums, 0, lanes * sizeof(float))
        if job.out.errors[row] < INFINITY:
            add_row[floats](job, row, sums, NULL)
            for c in range(lanes):
                sums[c] = (sums[c] * unit + total * slope[c]) + offsets[c]
    return 0


cdef inline double total_of(const Job* job, Py_ssize_t row) noexcept nogil:
    """Infinity if the exact kernel must look at the row."""
    cdef const Tile* tile = job.tile
    cdef Py_ssize_t i
    cdef double total = 0
    for i in range(tile.starts[row], tile.starts[row + 1]):
        if <uint32_t>tile.columns[i] >= job.n_columns or tile.values[i] < 0:
            return INFINITY
        prefetch(job.places + tile.columns[i])
        total += tile.values[i]
    return total


cdef inline void add_row(const Job* job, Py_ssize_t row, float* sums, floats* _w) noexcept nogil:
    cdef const Tile* tile = job.tile
    cdef Py_ssize_t i, n_waiting = 0
    cdef const int32_t* waiting[MOST_WAITING]
    cdef float factors[MOST_WAITING]
    cdef const int32_t* words
    cdef int32_t mask = job.mask
    cdef Place place
    cdef float x
    for i in range(tile.starts[row], tile.starts[row + 1]):
        place = job.places[tile.columns[i]]
        # Its first few lines, wherever in one it starts. Unsigned, PAIRS is a long list.
        prefetch_bytes(job.words + place.start, 4 * min(<uint32_t>place.length, <uint32_t>64) + 60)
    for i in range(tile.starts[row], tile.starts[row + 1]):
        place, x = job.places[tile.columns[i]], <float>tile.values[i]
        words = job.words + place.start
        add_list(words, place.length, mask, x, sums)
        if place.length == PAIRS:
            waiting[n_waiting], factors[n_waiting] = words, x
            n_waiting += 1
            if n_waiting == MOST_WAITING:
                add_pairs[floats](waiting, factors, n_waiting, job.n_words, <floats*>sums)
                n_waiting = 0
    if n_waiting:
        add_pairs[floats](waiting, factors, n_waiting, job.n_words, <floats*>sums)


cdef inline void add_list(
    const int32_t* words, Py_ssize_t n, uint32_t mask, float x, float* sums
) noexcept nogil:
    cdef Py_ssize_t i
    cdef float products[RUN]
    while n >= RUN:  # the products vectorise
        prefetch(<const char*>words + BYTES_AHEAD)
        for i in range(RUN):
            products[i] = x * <float>words[i]
        for i in range(RUN):
            sums[<uint32_t>words[i] & mask] += products[i]
        words, n = words + RUN, n - RUN
    for i in range(n):
        sums[<uint32_t>words[i] & mask] += x * <float>words[i]


cdef inline void add_pairs(
    const int32_t** runs, const float* factors, Py_ssize_t n_runs, Py_ssize_t n_words, floats* out
) noexcept nogil:
    cdef Py_ssize_t i, v, first = 0, n_vectors = n_words * sizeof(float) // sizeof(floats)
    cdef floats lower[VECTORS]
    cdef floats upper[VECTORS]
    cdef floats low, high
    cdef const floats* own
    while first < n_vectors:
        for v in range(VECTORS):
            lower[v], upper[v] = out[first + v], out[n_vectors + first + v]
        for i in range(n_runs):
            own = <const floats*>runs[i] + first
            prefetch_bytes(<const char*>own + BYTES_AHEAD, VECTORS * sizeof(floats))
            for v in range(VECTORS):
                unpack_pairs(own + v, &low, &high)
                lower[v], upper[v] = lower[v] + low * factors[i], upper[v] + high * factors[i]
        for v in range(VECTORS):
            out[first + v], out[n_vectors + first + v] = lower[v], upper[v]
        first += VECTORS
