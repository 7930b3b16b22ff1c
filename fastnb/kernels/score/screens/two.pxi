# Estimates the scores of CSR rows in two classes, from one 16-bit weight for each column.

cdef extern from "two.h" nogil:
    """
    FASTNB_VARIANTS(gather_halves)
    """
    ctypedef struct RowSums:
        double score, total
        int is_signed
    ctypedef struct Ahead:
        const char* values
        const char* indices
        Py_ssize_t value_size, index_size
    Py_ssize_t sum_eights_avx2(
        const int16_t* weights, uint32_t last, const uint32_t* columns, const double* x,
        Py_ssize_t i, Py_ssize_t stop, Ahead ahead, RowSums* out,
    )

cdef struct TwoJob:
    const int16_t* weights
    Py_ssize_t n_columns
    Rounding rounding
    const Tile* tile
    Estimates* out


cdef class TwoClassScreening(Screening):
    """As `SparseScreening`. `weights` are the second class's; the first has their negatives."""

    cdef Reader reader
    cdef const int16_t[::1] weights
    cdef TwoJob job

    def __cinit__(
        self, exact, matrix, offsets, least_error, most_redone, Coding coding not None,
        const int16_t[::1] weights not None, double unit, Rounding rounding,
    ):
        if len(offsets) != 2 or not matrix.is_sparse:
            raise ValueError("There must be two classes, and a CSR matrix.")
        self.reader, self.weights = Reader(matrix, coding), weights
        self.make_room(MOST_ROWS, 2, unit)
        self.job = TwoJob(&weights[0], weights.shape[0], rounding, NULL, &self.estimates)

    cdef Py_ssize_t estimate(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        self.job.tile = self.reader.read(start, min(stop, start + MOST_ROWS))
        if not self.job.tile:
            return -1
        self.estimates.n_rows = self.job.tile.n_rows
        dispatch(two_baseline, two_avx2, two_avx2, &self.job)
        return n_cells(self.job.tile)


cdef int two_baseline "gather_halves_baseline"(void* job) noexcept nogil:
    return two_tile(<TwoJob*>job, False)


cdef int two_avx2 "gather_halves_avx2"(void* job) noexcept nogil:
    return two_tile(<TwoJob*>job, HAS_AVX2)


cdef inline int two_tile(const TwoJob* job, bint has_avx2) noexcept nogil:
    cdef Py_ssize_t row, size
    cdef double total
    for row in range(job.tile.n_rows):
        size = job.tile.starts[row + 1] - job.tile.starts[row]
        total = gather_two(job, row, has_avx2, job.out.sums + 2 * row)
        job.out.errors[row] = error_of_row(job.rounding, total, size)
    return 0


cdef inline double gather_two(const TwoJob* job, Py_ssize_t row, bint has_avx2, float* out) noexcept nogil:
    """Give the row's total, which is infinite if the exact kernel must look at it."""
    cdef const Tile* tile = job.tile
    cdef const uint32_t* columns = <const uint32_t*>tile.columns
    cdef const double* x = tile.values
    cdef Py_ssize_t i = tile.starts[row], stop = tile.starts[row + 1]
    cdef RowSums sums = RowSums(0, 0, False)
    if has_avx2:
        i = sum_eights_avx2(
            job.weights, job.n_columns - 1, columns, x, i, stop,
            Ahead(tile.next_rows, tile.next_indices, tile.next_value_size, tile.next_index_size),
            &sums,
        )
        prefetch(tile.next_rows + i * tile.next_value_size)
    else:
        expect_next(tile, row)
    for i in range(i, stop):
        if columns[i] >= job.n_columns:
            return INFINITY
        sums.score += x[i] * (65536 * job.weights[columns[i]])
        sums.total += x[i]
        sums.is_signed |= x[i] < 0
    out[0], out[1] = <float>-sums.score, <float>sums.score
    return INFINITY if sums.is_signed and has_negative(x, tile.starts[row], stop) else sums.total
