"""Estimates the scores of CSR rows from 16-bit weights, of which a cache line holds 32."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint32_t

from fastnb.kernels.read.reader cimport Reader, Rule, Tile, n_cells
from fastnb.kernels.screen.base cimport MOST_ROWS, Estimates, Screening
from fastnb.kernels.system.cpu cimport dispatch
from fastnb.kernels.system.simd cimport (
    floats,
    floats4,
    floats8,
    floats16,
    lesser,
    prefetch,
    prefetch_bytes,
    unpack_pairs,
    vec_clear,
)


cdef extern from *:
    """
    #include "simd.h"
    FASTNB_VARIANTS(gather_pairs)
    """

cdef enum:
    MOST_VECTORS = 4
    ENTRIES_AHEAD = 48
    CACHED_BYTES = 1 << 19  # a smaller table is near enough without prefetching

cdef double LARGEST_TOTAL = 1e25  # past this, float32 sums may overflow

cdef struct Job:
    const int32_t* words
    Py_ssize_t n_columns, n_words
    double error, error_each  # of one count, and what each entry of its row adds to that
    const Tile* tile
    Estimates* out


cdef class SparseScreening(Screening):
    """After the arguments of `Screening`:

    words : (n_columns, 1, 8 or a multiple of 16), from `pack_pairs`
    unit : what 1 in a word is worth
    """

    cdef Reader reader
    cdef const int32_t[:, ::1] words
    cdef Job job

    def __cinit__(
        self, exact, matrix, offsets, least_error, Rule rule not None,
        const int32_t[:, ::1] words not None, double unit, double error, double error_each,
    ):
        cdef Py_ssize_t n = words.shape[1]
        if not (n in (1, 8) or n % 16 == 0) or 2 * n < len(offsets) or not matrix.is_sparse:
            raise ValueError("The table doesn't fit the classes, or the matrix is dense.")
        self.reader, self.words = Reader(matrix, rule), words
        self.estimates.lanes, self.estimates.unit = 2 * n, unit
        self.estimates.sums = <float*>self.take(MOST_ROWS * 2 * n, sizeof(float), True)
        self.job = Job(&words[0, 0], words.shape[0], n, error, error_each, NULL, &self.estimates)

    cdef Py_ssize_t estimate(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        cdef Py_ssize_t n = self.job.n_words
        self.job.tile = self.reader.read(start, min(stop, start + MOST_ROWS))
        if not self.job.tile:
            return -1
        self.estimates.n_rows = self.job.tile.n_rows
        dispatch(gather_baseline, gather_avx2, gather_avx2 if n <= 8 else gather_avx512, &self.job)
        return n_cells(self.job.tile)


cdef int gather_baseline "gather_pairs_baseline"(void* job) noexcept nogil:
    return gather_tile[floats4](<Job*>job, NULL)


cdef int gather_avx2 "gather_pairs_avx2"(void* job) noexcept nogil:
    return gather_tile[floats8](<Job*>job, NULL)


cdef int gather_avx512 "gather_pairs_avx512"(void* job) noexcept nogil:
    return gather_tile[floats16](<Job*>job, NULL)


cdef inline int gather_tile(const Job* job, floats* _width) noexcept nogil:
    cdef const Tile* tile = job.tile
    cdef Py_ssize_t row, v, n_vectors = job.n_words * sizeof(float) // sizeof(floats)
    cdef bint far = job.n_columns * job.n_words * sizeof(int32_t) > CACHED_BYTES
    cdef floats* out
    cdef double total
    for row in range(tile.n_rows):
        out, v = <floats*>(job.out.sums + row * job.out.lanes), 0
        total = gather_two(job, row, <float*>out) if job.n_words == 1 else checked_total(job, row)
        job.out.errors[row] = total * (
            job.error + job.error_each * (tile.starts[row + 1] - tile.starts[row])
        )
        if total == INFINITY:
            for v in range(2 * n_vectors):
                vec_clear(out + v)
        elif n_vectors == 1:  # with the step a constant, more lookups are in flight at once
            gather[floats](job, row, 0, 1, 1, far, out)
        else:
            while v < n_vectors:
                if n_vectors - v >= 4:
                    v += gather[floats](job, row, v, 4, n_vectors, far, out)
                elif n_vectors - v >= 2:
                    v += gather[floats](job, row, v, 2, n_vectors, far, out)
                else:
                    v += gather[floats](job, row, v, 1, n_vectors, far, out)
    return 0


cdef inline double gather_two(const Job* job, Py_ssize_t row, float* out) noexcept nogil:
    """As `checked_total` and `gather` at once. Two classes' weights differ only in sign."""
    cdef const Tile* tile = job.tile
    cdef const int32_t* words = job.words
    cdef const int32_t* columns = tile.columns
    cdef const double* x = tile.values
    cdef Py_ssize_t i = tile.starts[row], stop = tile.starts[row + 1]
    cdef uint32_t a, b, c, d, n = job.n_columns
    cdef double score = 0, total = 0, lowest = 0
    while i + 4 <= stop:
        prefetch(tile.next_rows + i * tile.next_value_size)
        prefetch(tile.next_indices + i * tile.next_index_size)
        a, b, c, d = columns[i], columns[i + 1], columns[i + 2], columns[i + 3]
        if a >= n or b >= n or c >= n or d >= n:
            return INFINITY
        score += (x[i] * words[a] + x[i + 1] * words[b]) + (
            x[i + 2] * words[c] + x[i + 3] * words[d]
        )
        total += (x[i] + x[i + 1]) + (x[i + 2] + x[i + 3])
        lowest = lesser(lowest, lesser(lesser(x[i], x[i + 1]), lesser(x[i + 2], x[i + 3])))
        i += 4
    for i in range(i, stop):
        if <uint32_t>columns[i] >= n:
            return INFINITY
        score, total, lowest = score + x[i] * words[columns[i]], total + x[i], lesser(lowest, x[i])
    if not (lowest >= 0 and total < LARGEST_TOTAL):
        return INFINITY
    out[0], out[1] = <float>-score, <float>score
    return total


cdef inline double checked_total(const Job* job, Py_ssize_t row) noexcept nogil:
    """The row's sum, or infinity if the exact kernel must look at it."""
    cdef const Tile* tile = job.tile
    cdef Py_ssize_t i, k, start = tile.starts[row], stop = tile.starts[row + 1]
    cdef uint32_t largest = 0
    cdef long long signs = 0
    cdef double total = 0
    cdef double totals[8]
    for i in range(start, stop):
        largest = max(largest, <uint32_t>tile.columns[i])
        signs |= (<const long long*>tile.values)[i]
    for k in range(8):
        totals[k] = 0
    while start + 8 <= stop:
        for k in range(8):
            totals[k] += tile.values[start + k]
        start += 8
    for i in range(start, stop):
        total += tile.values[i]
    for k in range(8):
        total += totals[k]
    return total if largest < job.n_columns and signs >= 0 and total < LARGEST_TOTAL else INFINITY


cdef inline Py_ssize_t gather(
    const Job* job, Py_ssize_t row, Py_ssize_t first, Py_ssize_t n_vectors, Py_ssize_t step,
    bint fetch, floats* out,
) noexcept nogil:
    """Sum one row's weights for `n_vectors` vectors of words: a constant, so in registers."""
    cdef const Tile* tile = job.tile
    cdef const int32_t* columns = tile.columns
    cdef const double* values = tile.values
    cdef const floats* table = <const floats*>job.words + first
    cdef Py_ssize_t i = tile.starts[row], stop = tile.starts[row + 1], k, v
    cdef Py_ssize_t fetch_stop = tile.n_readable - ENTRIES_AHEAD - 4 if fetch else 0
    cdef Py_ssize_t n_sums = 2 if n_vectors == 1 else 1  # or each addition waits for the last
    cdef floats lower[2][MOST_VECTORS]
    cdef floats upper[2][MOST_VECTORS]
    cdef floats low, high
    cdef float x
    for k in range(n_sums):
        for v in range(n_vectors):
            vec_clear(&lower[k][v])
            vec_clear(&upper[k][v])
    while i + 4 <= stop:
        prefetch(tile.next_rows + i * tile.next_value_size)
        prefetch(tile.next_indices + i * tile.next_index_size)
        if i < fetch_stop:
            for k in range(4):
                prefetch_bytes(
                    table + columns[i + k + ENTRIES_AHEAD] * step, n_vectors * sizeof(floats)
                )
        for k in range(4):
            x = <float>values[i + k]
            for v in range(n_vectors):
                unpack_pairs(table + columns[i + k] * step + v, &low, &high)
                lower[k % n_sums][v] = lower[k % n_sums][v] + low * x
                upper[k % n_sums][v] = upper[k % n_sums][v] + high * x
        i += 4
    for i in range(i, stop):
        x = <float>values[i]
        for v in range(n_vectors):
            unpack_pairs(table + columns[i] * step + v, &low, &high)
            lower[0][v], upper[0][v] = lower[0][v] + low * x, upper[0][v] + high * x
    for v in range(n_vectors):
        for k in range(1, n_sums):
            lower[0][v], upper[0][v] = lower[0][v] + lower[k][v], upper[0][v] + upper[k][v]
        out[first + v], out[step + first + v] = lower[0][v], upper[0][v]
    return n_vectors
