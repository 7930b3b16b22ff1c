"""Estimates the scores of dense rows of codes, by adding 16-bit weights two to a word."""

from libc.stdint cimport int32_t

from fastnb.kernels.read.reader cimport Reader, Rule, Tile, n_cells
from fastnb.kernels.screen.base cimport MOST_ROWS, Estimates, Rounding, Screening, error_of_row
from fastnb.kernels.system.cpu cimport dispatch
from fastnb.kernels.system.simd cimport (
    add_words,
    floats,
    floats4,
    floats8,
    floats16,
    prefetch,
    row_of,
    unpack_pairs,
    vec_clear,
)


cdef extern from *:
    """
    #include "simd.h"
    FASTNB_VARIANTS(add_codes)
    """

cdef enum:
    ROWS = 4  # at once
    MOST_VECTORS = 2

cpdef enum:
    RUN = 16  # columns, whose weights add up within 16 bits

cdef struct Job:
    const int32_t* words
    Py_ssize_t n_words
    const Tile* tile
    Estimates* out


cdef class CodeScreening(Screening):
    """It takes the arguments of `SparseScreening`, with a row of `words` for each slot."""

    cdef Reader reader
    cdef const int32_t[:, ::1] words
    cdef Job job

    def __cinit__(
        self, exact, matrix, offsets, least_error, most_redone, Rule rule not None,
        const int32_t[:, ::1] words not None, double unit, Rounding rounding,
    ):
        cdef Py_ssize_t row, n = words.shape[1], n_columns = matrix.n_columns
        if not (n == 8 or n % 16 == 0) or 2 * n < len(offsets) or matrix.is_sparse:
            raise ValueError("The table doesn't fit the classes, or the matrix is sparse.")
        self.reader, self.words = Reader(matrix, rule, n, True), words
        self.make_room(MOST_ROWS, 2 * n, unit)
        for row in range(MOST_ROWS):
            self.estimates.errors[row] = error_of_row(rounding, n_columns, n_columns)
        self.job = Job(&words[0, 0], n, NULL, &self.estimates)

    cdef Py_ssize_t estimate(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        cdef Py_ssize_t n = self.job.n_words
        self.job.tile = self.reader.read(start, min(stop, start + MOST_ROWS))
        if not self.job.tile:
            return -1
        self.estimates.n_rows = self.job.tile.n_rows
        dispatch(add_baseline, add_avx2, add_avx2 if n == 8 else add_avx512, &self.job)
        return n_cells(self.job.tile)


cdef int add_baseline "add_codes_baseline"(void* job) noexcept nogil:
    return add_tile[floats4](<Job*>job, NULL)


cdef int add_avx2 "add_codes_avx2"(void* job) noexcept nogil:
    return add_tile[floats8](<Job*>job, NULL)


cdef int add_avx512 "add_codes_avx512"(void* job) noexcept nogil:
    return add_tile[floats16](<Job*>job, NULL)


cdef inline int add_tile(const Job* job, floats* _width) noexcept nogil:
    cdef Py_ssize_t v, row = 0, step = job.n_words * sizeof(float) // sizeof(floats)
    while row < job.tile.n_rows:
        if step == 1:
            add_rows[floats](job, row, 0, 1, 1, NULL)
        else:
            for v in range(step // 2):
                add_rows[floats](job, row, 2 * v, 2, step, NULL)
            if step % 2:
                add_rows[floats](job, row, step - 1, 1, step, NULL)
        row += ROWS
    return 0


cdef inline void add_rows(
    const Job* job, Py_ssize_t first_row, Py_ssize_t first, Py_ssize_t n_vectors, Py_ssize_t step,
    floats* _width,
) noexcept nogil:
    """For `n_vectors` vectors of words: a constant, so their sums are in registers."""
    cdef const Tile* tile = job.tile
    cdef const floats* table = <const floats*>job.words + first
    cdef floats* out = <floats*>job.out.sums + 2 * step * first_row + first
    cdef const char* ahead = tile.next_rows + first_row * tile.next_step
    cdef Py_ssize_t _, r, v, start = 0, ahead_step = ROWS * tile.next_value_size
    cdef const int32_t* slots = tile.columns + first_row * tile.step
    cdef Py_ssize_t offsets[ROWS]
    cdef const floats* own
    cdef floats sums[ROWS][MOST_VECTORS]
    cdef floats low, high
    for r in range(ROWS):
        offsets[r] = min(r, tile.n_rows - 1 - first_row) * tile.step if r else 0
    while start < tile.n_columns:
        for r in range(ROWS):
            for v in range(n_vectors):
                vec_clear(&sums[r][v])
        for _ in range(min(<Py_ssize_t>RUN, tile.n_columns - start)):
            prefetch(ahead)  # these rows' share of the next tile
            for r in range(ROWS):
                own = <const floats*>row_of(table, slots[offsets[r]], step * sizeof(floats))
                for v in range(n_vectors):
                    add_words(&sums[r][v], own + v)
            slots, ahead = slots + tile.column_step, ahead + ahead_step
        for r in range(ROWS):
            for v in range(n_vectors):
                unpack_pairs(&sums[r][v], &low, &high)
                if start:
                    low, high = low + out[2 * step * r + v], high + out[2 * step * r + step + v]
                out[2 * step * r + v], out[2 * step * r + step + v] = low, high
        start += RUN
