# Copies a few cells of any type and layout into the types that the kernels compute on.

from libc.math cimport INFINITY
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from fastnb.kernels.read cimport Conversion, run_conversion
from fastnb.kernels.shared.view cimport (
    FLOAT32, FLOAT64, INT32, Column, ValueType, View, column_of, expect_column, lies_by_columns,
    source_row,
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
    ValueType kind, const char* values, Py_ssize_t step, Py_ssize_t n, cell* out
) noexcept nogil:
    """Write `n` values, which lie `step` values apart, to `out`."""
    cdef Conversion job = Conversion(values, kind, step, n, out, INT32)
    if cell is not int32_t:
        job.out_type = FLOAT64 if cell is double else FLOAT32
    run_conversion(&job)


cdef inline void convert_column(
    Column column, Py_ssize_t start, Py_ssize_t n, cell* out
) noexcept nogil:
    """Write `n` of its rows to `out`."""
    convert_run(column.value_type, column.values + start * column.value_size, 1, n, out)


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
    cdef Py_ssize_t j, row, source, n = view.n_columns, row_size = view.row_step * view.value_size
    if 1 < n_rows <= TURNED_ROWS and view.column_step != 1 and lies_by_columns(view):
        turn_columns(view, start, n_rows, out)
    elif view.column_step == 1 and view.row_step == n and not view.rows:
        convert_run(view.value_type, view.values + start * row_size, 1, n_rows * n, out)
    else:
        for row in range(n_rows):
            source = source_row(view, start + row)
            if view.columns:
                for j in range(n):
                    convert_column(view.columns[j], source, 1, out + row * n + j)
            else:
                convert_run(
                    view.value_type, view.values + source * row_size, view.column_step, n,
                    out + row * n,
                )
