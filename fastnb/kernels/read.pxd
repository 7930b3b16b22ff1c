# What the other modules use of `read`.

from libc.stdint cimport int32_t, uint8_t

from fastnb.kernels.shared.canonical cimport Entry
from fastnb.kernels.shared.simd cimport prefetch_bytes
from fastnb.kernels.shared.view cimport ValueType, View


cdef int level_in_use() noexcept nogil

cdef struct Conversion:
    const char* values
    ValueType value_type
    Py_ssize_t step, n  # in values
    void* out
    ValueType out_type  # INT32 stands for category codes

cdef void run_conversion(Conversion* job) noexcept nogil


cdef class Scratch:
    cdef void* blocks[8]
    cdef int n_blocks

    cdef void* take(self, Py_ssize_t n, size_t size, bint zeroed=*) except NULL


cdef class Matrix:
    cdef View view
    cdef readonly object source
    cdef readonly Py_ssize_t n_rows, n_columns, n_stored, nbytes
    cdef readonly bint is_sparse, is_row_major
    cdef readonly Matrix whole  # what `take` was called on, or None
    cdef tuple arrays

    cdef void point_at(self, object values) except *
    cdef void point_at_columns(self, list columns) except *
    cdef void check_indptr(self, Py_ssize_t n_entries) except *


cdef enum:
    TILE_ROWS = 64
    COLUMN_ROWS = 32  # a tile of columns has room for a multiple of this many
    # A kernel returns to Python, where Ctrl-C is noticed, after this many cell operations.
    WORK_PER_CALL = 1 << 24

cpdef enum Meaning:
    COUNTS  # finite and not negative
    REALS  # as they are: the consumer skips NaN and refuses infinity
    PRESENCE  # 1 above the threshold, else 0; a NaN in column j is a 1 in column n_columns + j
    FRACTIONS  # as PRESENCE, for values that are in [0, 1] already
    CODES  # categories: a 1 in the slot of each cell's code

# A few rows as float64, checked and still in cache.
cdef struct Tile:
    Py_ssize_t n_rows
    const double* values  # NULL where every entry is 1
    # Dense: cell (r, j) is values[r * step + j * column_step]. Unless the consumer has asked for
    # columns, the second step is 1. The slots of dense codes lie in `columns` by the same steps.
    Py_ssize_t n_columns, step, column_step
    const int32_t* columns  # sparse: row r is entries starts[r] to starts[r + 1]; else NULL
    Py_ssize_t starts[TILE_ROWS + 1]
    Py_ssize_t n_readable  # how far `columns` may be read ahead
    # The source of the next tile. A consumer prefetches it as it goes, or memory would idle.
    const char* next_rows
    Py_ssize_t next_step, next_row_size, next_value_size  # in bytes; 0 if there is none to fetch
    const char* next_indices
    Py_ssize_t next_index_step, next_index_size
    const View* view  # these two are of a tile of columns
    Py_ssize_t first_row
    bint from_csr
    bint unchecked  # the consumer's loop must check the columns' range and the values' signs
    double totals[TILE_ROWS]  # row sums of dense counts

cdef struct Scheme:
    Meaning meaning
    double threshold
    # Column j has the slots: missing, zero_slots[j] + code for code < widths[j], unseen.
    const int32_t* zero_slots
    const int32_t* widths
    bint refuse_unseen

cdef struct Reading:
    View view
    Scheme scheme
    Py_ssize_t start, capacity
    Py_ssize_t column_step  # of reals that stay in columns, or 0
    Tile tile
    double* values
    int32_t* columns
    Entry* entries
    uint8_t* seen


cdef class Coding:
    cdef Scheme scheme
    cdef const int32_t[::1] zero_slots, widths


cdef class Reader(Scratch):
    cdef Reading reading
    cdef Matrix matrix
    cdef Coding coding
    cdef Py_ssize_t tile_rows

    cdef const Tile* read(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil
    cdef void expect(self, Py_ssize_t row, Py_ssize_t later) noexcept nogil


cdef inline Py_ssize_t n_cells(const Tile* tile) noexcept nogil:
    return tile.starts[tile.n_rows] if tile.columns else tile.n_rows * tile.n_columns


cdef inline void expect_next(const Tile* tile, Py_ssize_t row) noexcept nogil:
    """Prefetch this row's share of the next tile."""
    prefetch_bytes(tile.next_rows + row * tile.next_step, tile.next_row_size)
    prefetch_bytes(tile.next_indices + row * tile.next_index_step, tile.next_index_step)


cdef inline bint is_plausible_total(double total) noexcept nogil:
    """False for NaN, infinity, and sums that would overflow when multiplied by a logarithm."""
    return total <= 1e300
