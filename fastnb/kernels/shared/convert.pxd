# Copies a few cells of any type and layout into the types that the kernels compute on.

from libc.math cimport INFINITY
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from fastnb.kernels.shared.simd cimport Bits
from fastnb.kernels.shared.view cimport (
    FLOAT32, FLOAT64, INT8, INT16, INT32, INT64, UINT16, UINT32, UINT64, Column, ValueType, View,
    column_of, expect_column, lies_by_columns, source_row,
)

ctypedef fused value:
    double
    float
    int64_t
    int32_t
    int16_t
    int8_t
    uint64_t
    uint32_t
    uint16_t
    uint8_t

ctypedef fused cell:
    double
    float
    int32_t  # a category code

cdef enum:
    MISSING_CODE = -1
    BAD_CODE = -2
    LARGEST_CODE = 0x7FFFFFFE  # stands for every larger one too
    LARGEST_FLOAT_CODE = 0x7FFFFF80  # the nearest below it that float32 holds
    TURNED_COLUMNS = 4  # at once
    TURNED_ROWS = 64  # at most

cdef struct Patch:
    const char* values
    Py_ssize_t n_rows, n_columns, row_step, column_step
    Py_ssize_t out_step  # from one row to the next, of what is written


cdef inline int32_t code_of(value x) noexcept nogil:
    cdef double real
    cdef float narrow
    if value is float:  # not by way of double, which would halve the vectors
        narrow = min(x, <float>LARGEST_FLOAT_CODE) if 0 <= x < <float>INFINITY else <float>BAD_CODE
        return <int32_t>(narrow if x == x else <float>MISSING_CODE)
    elif value is double:
        real = min(x, <double>LARGEST_CODE) if 0 <= x < INFINITY else <double>BAD_CODE
        return <int32_t>(real if x == x else <double>MISSING_CODE)
    elif value is uint64_t or value is uint32_t:
        return <int32_t>min(x, <value>LARGEST_CODE)
    elif value is uint16_t or value is uint8_t:
        return x
    elif value is int64_t or value is int32_t:
        return <int32_t>(min(x, <value>LARGEST_CODE) if x >= 0 else <value>BAD_CODE)
    else:
        return x if x >= 0 else <int32_t>BAD_CODE


cdef inline void convert_run(
    const value* source, Py_ssize_t source_step, cell* out, Py_ssize_t out_step, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint64_t bits = 0
    cdef Bits shifted
    # Only AVX-512 clamps or converts vectors of int64. Usual values have a shorter way.
    if cell is double and value is int64_t:
        for i in range(n):
            bits |= <uint64_t>source[i * source_step] + (1ULL << 51)
            shifted.bits = <uint64_t>source[i * source_step] + 0x4338000000000000ULL
            out[i * out_step] = shifted.value - 6755399441055744.0  # those bits: 1.5 * 2^52
        if not bits >> 52:
            return
    if cell is int32_t and value is int64_t:
        for i in range(n):
            bits |= source[i * source_step]
            out[i * out_step] = <int32_t>source[i * source_step]
        if bits <= LARGEST_CODE:
            return
    for i in range(n):
        if cell is int32_t:
            out[i * out_step] = code_of(source[i * source_step])
        else:
            out[i * out_step] = <cell>source[i * source_step]


cdef inline void convert_patch(const value* source, Patch p, cell* out) noexcept nogil:
    cdef Py_ssize_t i
    if p.column_step == 1 and p.row_step == p.n_columns == p.out_step:
        convert_run(source, 1, out, 1, p.n_rows * p.n_columns)
    else:
        for i in range(p.n_rows):
            convert_run(
                source + i * p.row_step, p.column_step, out + i * p.out_step, 1, p.n_columns
            )


cdef inline void convert(ValueType kind, Patch p, cell* out) noexcept nogil:
    """Write the patch to `out`, row after row."""
    if kind == FLOAT64:
        convert_patch(<const double*>p.values, p, out)
    elif kind == FLOAT32:
        convert_patch(<const float*>p.values, p, out)
    elif kind == INT64:
        convert_patch(<const int64_t*>p.values, p, out)
    elif kind == INT32:
        convert_patch(<const int32_t*>p.values, p, out)
    elif kind == INT16:
        convert_patch(<const int16_t*>p.values, p, out)
    elif kind == INT8:
        convert_patch(<const int8_t*>p.values, p, out)
    elif kind == UINT64:
        convert_patch(<const uint64_t*>p.values, p, out)
    elif kind == UINT32:
        convert_patch(<const uint32_t*>p.values, p, out)
    elif kind == UINT16:
        convert_patch(<const uint16_t*>p.values, p, out)
    else:
        convert_patch(<const uint8_t*>p.values, p, out)


cdef inline void convert_column(
    Column column, Py_ssize_t start, Py_ssize_t n, cell* out
) noexcept nogil:
    """Write `n` of its rows to `out`."""
    cdef const char* values = column.values + start * column.value_size
    convert(column.value_type, Patch(values, 1, n, n, 1, n), out)


cdef inline void turn_columns(
    const View* view, Py_ssize_t start, Py_ssize_t n_rows, cell* out
) noexcept nogil:
    """A few columns at a time, so that the conversions and the stores are both of vectors."""
    cdef Py_ssize_t k, row, size, j = 0, n = view.n_columns
    cdef Column column
    cdef cell converted[TURNED_COLUMNS][TURNED_ROWS]
    cdef const cell* runs[TURNED_COLUMNS]
    cdef cell cells[TURNED_COLUMNS]
    cdef bint is_ready = False
    while j < n:
        size = min(n - j, <Py_ssize_t>TURNED_COLUMNS)
        for k in range(size):
            column = column_of(view, j + k)
            expect_column(column, start, n_rows)
            if cell is double:
                is_ready = column.value_type == FLOAT64
            elif cell is float:
                is_ready = column.value_type == FLOAT32
            if is_ready:
                runs[k] = <const cell*>column.values + start
            else:
                runs[k] = converted[k]
                convert_column(column, start, n_rows, &converted[k][0])
        if size == TURNED_COLUMNS:
            for row in range(n_rows):
                for k in range(TURNED_COLUMNS):  # all read first, since `out` might overlap them
                    cells[k] = runs[k][row]
                for k in range(TURNED_COLUMNS):
                    out[row * n + j + k] = cells[k]
        else:
            for k in range(size):
                for row in range(n_rows):
                    out[row * n + j + k] = runs[k][row]
        j += size


cdef inline void convert_rows(
    const View* view, Py_ssize_t start, Py_ssize_t n_rows, cell* out
) noexcept nogil:
    """Write some rows of a dense view to `out`."""
    cdef Py_ssize_t j, first, row = 0, n = view.n_columns, run = 1 if view.rows else n_rows
    cdef Column column
    cdef Patch patch
    if 1 < n_rows <= TURNED_ROWS and view.column_step != 1 and lies_by_columns(view):
        turn_columns(view, start, n_rows, out)
        return
    while row < n_rows:
        first = source_row(view, start + row)
        for j in range(n if view.columns else 1):
            if view.columns:
                column = view.columns[j]
                patch = Patch(column.values + first * column.value_size, run, 1, 1, 0, n)
            else:
                column.value_type = view.value_type
                patch = Patch(
                    view.values + first * view.row_step * view.value_size, run, n,
                    view.row_step if run > 1 else n, view.column_step, n,
                )
            convert(column.value_type, patch, out + row * n + j)
        row += run
