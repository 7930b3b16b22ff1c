# A view of the caller's dense or CSR matrix. Nothing is copied.

cdef dict VALUE_TYPES = {
    ("f", 8): FLOAT64, ("f", 4): FLOAT32,
    ("i", 8): INT64, ("i", 4): INT32, ("i", 2): INT16, ("i", 1): INT8,
    ("u", 8): UINT64, ("u", 4): UINT32, ("u", 2): UINT16, ("u", 1): UINT8, ("b", 1): UINT8,
}
cdef int type_of_number[cnp.NPY_DOUBLE + 1]
for number in range(cnp.NPY_DOUBLE + 1):
    dtype = cnp.PyArray_DescrFromType(number)
    type_of_number[number] = VALUE_TYPES[dtype.kind, dtype.itemsize]
del number, dtype


cpdef bint is_readable(object array):
    """Whether the kernels can read this object in place."""
    return (
        cnp.PyArray_CheckExact(array)
        and cnp.PyArray_TYPE(array) <= cnp.NPY_DOUBLE
        and cnp.PyArray_ISBEHAVED_RO(array)
    )


cdef bint is_vector(object array):
    return is_readable(array) and cnp.PyArray_NDIM(array) == 1 and cnp.PyArray_ISCARRAY_RO(array)


cdef bint is_index_vector(object array):
    return is_vector(array) and array.dtype.kind == "i" and array.itemsize in (4, 8)


cdef class Matrix:
    """`source` is a 2-D array, or, given `csr = (data, indices, indptr)`, a sparse matrix.

    Given `columns`, a list of vectors, it is a frame of those, and has their common `dtype`.
    """

    def __cinit__(self, source, tuple csr=None, list columns=None):
        if isinstance(source, Matrix):  # `take` fills it in
            return
        self.source = source
        self.is_sparse = csr is not None
        if columns is not None:
            self.point_at_columns(columns)
        elif csr is None:
            if not is_readable(source) or cnp.PyArray_NDIM(source) != 2:
                raise TypeError("The kernels read 2-D arrays of native numbers.")
            self.point_at(source)
            self.n_rows = cnp.PyArray_DIM(source, 0)
            self.n_columns = self.view.longest_row = cnp.PyArray_DIM(source, 1)
            self.view.row_step = cnp.PyArray_STRIDE(source, 0) // self.view.value_size
            self.view.column_step = cnp.PyArray_STRIDE(source, 1) // self.view.value_size
            self.n_stored = self.n_rows * self.n_columns
            self.nbytes = self.n_stored * self.view.value_size
            self.is_row_major = abs(self.view.column_step) <= abs(self.view.row_step)
        else:
            data, indices, indptr = self.arrays = csr
            if not (is_vector(data) and is_index_vector(indices) and is_index_vector(indptr)):
                raise ValueError(
                    "X is a malformed CSR matrix: data must be a vector of numbers, "
                    "and indices and indptr vectors of integers."
                )
            self.point_at(data)
            self.n_rows, self.n_columns = source.shape
            self.view.indices = cnp.PyArray_BYTES(indices)
            self.view.indptr = cnp.PyArray_BYTES(indptr)
            self.view.wide_indices = indices.itemsize == 8
            self.view.wide_indptr = indptr.itemsize == 8
            if len(indptr) != self.n_rows + 1 or len(data) != len(indices):
                raise ValueError(
                    f"X is a malformed CSR matrix: {self.n_rows} rows with {len(indptr)} indptr "
                    f"entries, {len(indices)} indices and {len(data)} values."
                )
            self.check_indptr(len(data))
            self.n_stored = self.view.n_entries = row_start(&self.view, self.n_rows)
            self.nbytes = self.n_stored * (self.view.value_size + indices.itemsize)
            self.is_row_major = True
        self.view.n_rows = self.n_rows
        self.view.n_columns = self.n_columns

    def take(self, const Py_ssize_t[::1] rows not None):
        """A view of some rows, of which there must be one at least."""
        cdef Matrix part = Matrix(self)
        cdef Py_ssize_t[::1] sources = np.empty(rows.shape[0], np.intp)
        cdef Py_ssize_t i, row
        for i in range(rows.shape[0]):
            if not 0 <= rows[i] < self.n_rows:
                raise IndexError(f"The matrix has no row {rows[i]}.")
            row = sources[i] = source_row(&self.view, rows[i])
            part.n_stored += (
                row_start(&self.view, row + 1) - row_start(&self.view, row)
                if self.is_sparse else self.n_columns
            )
        part.source, part.whole, part.arrays = self.source, self.whole or self, (sources,)
        part.is_sparse, part.is_row_major = self.is_sparse, self.is_row_major
        part.nbytes = part.n_stored * (self.nbytes // max(1, self.n_stored))
        part.view, part.n_columns = self.view, self.n_columns
        part.n_rows = part.view.n_rows = rows.shape[0]
        part.view.rows = &sources[0]
        return part

    def source_row(self, Py_ssize_t row):
        """The row of `source` that is this one."""
        if not 0 <= row < self.n_rows:
            raise IndexError(f"The matrix has no row {row}.")
        return source_row(&self.view, row)

    cdef void point_at(self, object values) except *:
        self.view.values = cnp.PyArray_BYTES(values)
        self.view.value_type = <ValueType>type_of_number[cnp.PyArray_TYPE(values)]
        self.view.value_size = cnp.PyArray_ITEMSIZE(values)

    cdef void point_at_columns(self, list columns) except *:
        cdef Py_ssize_t j
        cdef Column* views
        self.n_rows, self.n_columns = len(columns[0]), len(columns)
        memory = bytearray(self.n_columns * sizeof(Column))
        views = <Column*><char*>memory
        for j in range(self.n_columns):
            if not is_vector(columns[j]) or len(columns[j]) != self.n_rows:
                raise TypeError("The kernels read contiguous columns of one length.")
            self.point_at(columns[j])
            views[j] = Column(self.view.values, self.view.value_type, self.view.value_size)
            self.nbytes += self.n_rows * self.view.value_size
        self.arrays, self.view.columns = (memory, *columns), views
        self.view.value_type = FLOAT32 if self.source.dtype == "float32" else FLOAT64
        self.view.longest_row, self.n_stored = self.n_columns, self.n_rows * self.n_columns

    cdef void check_indptr(self, Py_ssize_t n_entries) except *:
        """Refuse row bounds that would address memory outside the arrays; find the longest row."""
        cdef Py_ssize_t row, start = row_start(&self.view, 0), stop, longest = 0
        if start != 0:
            raise ValueError(f"X is a malformed CSR matrix: indptr starts at {start}, not 0.")
        for row in range(self.n_rows):
            stop = row_start(&self.view, row + 1)
            if stop < start:
                raise ValueError(
                    f"X is a malformed CSR matrix: indptr falls from {start} to {stop} "
                    f"at row {row}."
                )
            if stop > n_entries:
                raise ValueError(
                    f"X is a malformed CSR matrix: indptr ends row {row} at {stop}, "
                    f"past the {n_entries} stored values."
                )
            longest = max(longest, stop - start)
            start = stop
        self.view.longest_row = longest
