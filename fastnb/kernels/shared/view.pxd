# Where the cells of a dense, CSR or frame matrix lie.

from libc.stdint cimport int32_t, int64_t

from fastnb.kernels.shared.simd cimport CACHE_LINE, have_effect, prefetch_outer

cdef enum:
    RUNS_AHEAD = 4

cdef enum ValueType:
    FLOAT64, FLOAT32, INT64, INT32, INT16, INT8, UINT64, UINT32, UINT16, UINT8

cdef struct Column:
    const char* values
    ValueType value_type
    Py_ssize_t value_size

cdef struct View:
    Py_ssize_t n_rows, n_columns
    const char* values
    ValueType value_type
    Py_ssize_t value_size
    Py_ssize_t row_step, column_step  # dense only, in values
    const Column* columns  # of a frame, whose columns lie apart and differ in type; else NULL
    const char* indptr  # NULL for a dense matrix
    const char* indices
    bint wide_indptr, wide_indices
    Py_ssize_t longest_row
    Py_ssize_t n_entries  # CSR only, of all rows
    const Py_ssize_t* rows  # the source's row for each of the view's; NULL for all in order


cdef inline Py_ssize_t row_start(const View* view, Py_ssize_t row) noexcept nogil:
    if view.wide_indptr:
        return (<const int64_t*>view.indptr)[row]
    return (<const int32_t*>view.indptr)[row]


cdef inline Py_ssize_t source_row(const View* view, Py_ssize_t row) noexcept nogil:
    return view.rows[row] if view.rows else row


cdef inline Column column_of(const View* view, Py_ssize_t j) noexcept nogil:
    """Of a frame, or of an array in Fortran order."""
    if view.columns:
        return view.columns[j]
    return Column(
        view.values + j * view.column_step * view.value_size, view.value_type, view.value_size
    )


cdef inline void expect_column(Column column, Py_ssize_t start, Py_ssize_t n_rows) noexcept nogil:
    """Prefetch a later run of rows. Columns are more streams than the hardware follows."""
    cdef Py_ssize_t at = (start + RUNS_AHEAD * n_rows) * column.value_size
    cdef Py_ssize_t end = at + n_rows * column.value_size
    have_effect()
    while at < end:
        prefetch_outer(column.values + at)
        at += CACHE_LINE


cdef inline bint lies_by_columns(const View* view) noexcept nogil:
    """Whether `column_of` gives its cells."""
    return not view.rows and (view.columns != NULL or view.row_step == 1)
