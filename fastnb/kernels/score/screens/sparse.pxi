# Estimates the scores of CSR rows from 16-bit weights, of which a cache line holds 32.

cdef extern from *:
    """
    #include "simd.h"
    FASTNB_VARIANTS(gather_pairs)
    """

cdef enum:
    PAIR_VECTORS = 4
    PAIRS_AHEAD = 48
    LONGEST_ROW = 1 << 20  # of entries whose total is summed in float32
    CACHED_PAIR_BYTES = 1 << 19  # a smaller table is near enough without prefetching

cdef struct PairJob:
    const int32_t* words
    Py_ssize_t n_columns, n_words
    Rounding rounding
    const Tile* tile
    float* values  # the tile's, narrowed
    Estimates* out


cdef class SparseScreening(Screening):
    """After the arguments of `Screening`:

    words : (n_columns, 8 or a multiple of 16), from `pack_pairs`
    unit : what 1 in a word is worth
    """

    cdef Reader reader
    cdef const int32_t[:, ::1] words
    cdef PairJob job

    def __cinit__(
        self, exact, matrix, offsets, least_error, most_redone, Coding coding not None,
        const int32_t[:, ::1] words not None, double unit, Rounding rounding,
    ):
        cdef Py_ssize_t n = words.shape[1]
        if not (n == 8 or n % 16 == 0) or 2 * n < len(offsets) or not matrix.is_sparse:
            raise ValueError("The table doesn't fit the classes, or the matrix is dense.")
        self.reader, self.words = Reader(matrix, coding), words
        self.make_room(MOST_ROWS, 2 * n, unit)
        cdef float* values = <float*>self.take(self.reader.reading.capacity, sizeof(float))
        self.job = PairJob(&words[0, 0], words.shape[0], n, rounding, NULL, values, &self.estimates)

    cdef Py_ssize_t estimate(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        cdef Py_ssize_t n = self.job.n_words
        self.job.tile = self.reader.read(start, min(stop, start + MOST_ROWS))
        if not self.job.tile:
            return -1
        self.estimates.n_rows = self.job.tile.n_rows
        dispatch(pairs_baseline, pairs_avx2, pairs_avx2 if n <= 8 else pairs_avx512, &self.job)
        return n_cells(self.job.tile)


cdef int pairs_baseline "gather_pairs_baseline"(void* job) noexcept nogil:
    return pairs_tile[floats4](<PairJob*>job, NULL)


cdef int pairs_avx2 "gather_pairs_avx2"(void* job) noexcept nogil:
    return pairs_tile[floats8](<PairJob*>job, NULL)


cdef int pairs_avx512 "gather_pairs_avx512"(void* job) noexcept nogil:
    return pairs_tile[floats16](<PairJob*>job, NULL)


cdef inline int pairs_tile(const PairJob* job, floats* _width) noexcept nogil:
    cdef const Tile* tile = job.tile
    cdef Py_ssize_t row, v, size, n_vectors = job.n_words * sizeof(float) // sizeof(floats)
    cdef bint far = job.n_columns * job.n_words * sizeof(int32_t) > CACHED_PAIR_BYTES
    cdef bint is_right = narrow_values(job)
    cdef floats* out
    cdef double total
    for row in range(tile.n_rows):
        out, v = <floats*>(job.out.sums + row * job.out.lanes), 0
        size, total = tile.starts[row + 1] - tile.starts[row], INFINITY
        if not is_right or size > LONGEST_ROW:
            pass
        elif n_vectors == 1:  # with the step a constant, more lookups are in flight at once
            gather_pairs[floats](job, row, 0, 1, 1, far, out, &total)
        elif n_vectors == 2:
            gather_pairs[floats](job, row, 0, 2, 2, far, out, &total)
        else:
            while v < n_vectors:
                if n_vectors - v >= 4:
                    v += gather_pairs[floats](job, row, v, 4, n_vectors, far, out, &total)
                elif n_vectors - v >= 2:
                    v += gather_pairs[floats](job, row, v, 2, n_vectors, far, out, &total)
                else:
                    v += gather_pairs[floats](job, row, v, 1, n_vectors, far, out, &total)
        job.out.errors[row] = error_of_row(job.rounding, total, size)
    return 0


cdef inline bint narrow_values(const PairJob* job) noexcept nogil:
    """False if the exact kernel must look at the tile. NaN and infinity show in a row's total."""
    cdef const int32_t* columns = job.tile.columns
    cdef const double* values = job.tile.values
    cdef float* out = job.values
    cdef Py_ssize_t i, n = n_cells(job.tile)
    cdef uint32_t largest = 0
    cdef long long is_negative = 0
    for i in range(n):
        largest = max(largest, <uint32_t>columns[i])
    for i in range(n):
        is_negative |= -<long long>(values[i] < 0)
        out[i] = <float>values[i]
    return largest < job.n_columns and not is_negative


cdef inline Py_ssize_t gather_pairs(
    const PairJob* job, Py_ssize_t row, Py_ssize_t first, Py_ssize_t n_vectors, Py_ssize_t step,
    bint fetch, floats* out, double* total,
) noexcept nogil:
    """Sum one row's weights for `n_vectors` vectors of words: a constant, so in registers."""
    cdef const Tile* tile = job.tile
    cdef const int32_t* columns = tile.columns
    cdef const float* values = job.values
    cdef const floats* table = <const floats*>job.words + first
    cdef Py_ssize_t i = tile.starts[row], stop = tile.starts[row + 1], k, v
    cdef Py_ssize_t fetch_stop = tile.n_readable - PAIRS_AHEAD - 4 if fetch else 0
    cdef Py_ssize_t n_sums = 2 if n_vectors == 1 else 1  # or each addition waits for the last
    cdef floats lower[2][PAIR_VECTORS]
    cdef floats upper[2][PAIR_VECTORS]
    cdef floats low, high
    cdef const floats* own
    cdef Py_ssize_t row_size = step * sizeof(floats)
    cdef float x
    cdef float totals[4]
    for k in range(4):
        totals[k] = 0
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
                    row_of(table, columns[i + k + PAIRS_AHEAD], row_size),
                    n_vectors * sizeof(floats),
                )
        for k in range(4):
            totals[k] += values[i + k]
        for k in range(4):
            x, own = values[i + k], <const floats*>row_of(table, columns[i + k], row_size)
            for v in range(n_vectors):
                unpack_pairs(own + v, &low, &high)
                lower[k % n_sums][v] = lower[k % n_sums][v] + low * x
                upper[k % n_sums][v] = upper[k % n_sums][v] + high * x
        i += 4
    for i in range(i, stop):
        x, own = values[i], <const floats*>row_of(table, columns[i], row_size)
        totals[0] += x
        for v in range(n_vectors):
            unpack_pairs(own + v, &low, &high)
            lower[0][v], upper[0][v] = lower[0][v] + low * x, upper[0][v] + high * x
    for v in range(n_vectors):
        for k in range(1, n_sums):
            lower[0][v], upper[0][v] = lower[0][v] + lower[k][v], upper[0][v] + upper[k][v]
        out[first + v], out[step + first + v] = lower[0][v], upper[0][v]
    total[0] = (totals[0] + totals[1]) + (totals[2] + totals[3])
    return n_vectors
