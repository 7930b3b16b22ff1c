# Estimates the scores of dense rows as a float32 matrix product, blocked for the registers.

cdef extern from *:
    """
    #include "simd.h"
    FASTNB_VARIANTS(product)
    """

cpdef enum:
    DENSE_DEPTH = 128  # columns summed apart: their weights stay in L1, and their rounding small
    GROUP = 16  # classes whose weights lie together

cdef enum:
    FEW_ROWS = 8  # at once, with one vector of classes
    PRODUCT_ROWS = 6  # at once, with several
    DENSE_VECTORS = 4

cdef float LARGEST_ERROR = 1e18  # past this, float32 sums may have overflowed

cdef struct ProductJob:
    const View* view
    const float* table
    const float* errors
    float* x
    Py_ssize_t start, n_classes
    Estimates* out


cdef class DenseScreening(Screening):
    """After the arguments of `Screening`:

    table : (n_groups, n_columns, GROUP), from `pack_floats`
    errors : (n_columns,) what one count of each adds to a row's error
    """

    cdef tuple arrays
    cdef ProductJob job
    cdef Py_ssize_t block_rows

    def __cinit__(
        self, exact, matrix, offsets, least_error, most_redone,
        const float[:, :, ::1] table not None, const float[::1] errors not None,
    ):
        cdef Py_ssize_t n = matrix.n_columns, lanes = table.shape[0] * GROUP
        if matrix.is_sparse or lanes < len(offsets) or (
            table.shape[1], table.shape[2], errors.shape[0]
        ) != (n, GROUP, n):
            raise ValueError("The table doesn't fit the classes or the matrix.")
        # A large table is read once for many rows. Otherwise the rows stay in the nearest cache.
        self.block_rows = 48 if lanes > GROUP or n <= DENSE_DEPTH else 24
        self.arrays = table, errors
        self.make_room(self.block_rows, lanes, 1)
        self.job = ProductJob(
            &self.matrix.view, &table[0, 0, 0], &errors[0],
            <float*>self.take(self.block_rows * n, sizeof(float), True), 0, len(offsets),
            &self.estimates,
        )

    cdef Py_ssize_t estimate(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        self.job.start, self.estimates.n_rows = start, min(stop - start, self.block_rows)
        memset(self.estimates.sums, 0, self.block_rows * self.estimates.lanes * sizeof(float))
        dispatch(product_baseline, product_avx2, product_avx512, &self.job)
        return self.estimates.n_rows * self.job.view.n_columns


cdef int product_baseline "product_baseline"(void* job) noexcept nogil:
    return product[floats4](<ProductJob*>job, NULL)


cdef int product_avx2 "product_avx2"(void* job) noexcept nogil:
    return product[floats8](<ProductJob*>job, NULL)


cdef int product_avx512 "product_avx512"(void* job) noexcept nogil:
    return product[floats16](<ProductJob*>job, NULL)


cdef inline int product(const ProductJob* job, floats* _width) noexcept nogil:
    cdef Py_ssize_t width = sizeof(floats) // sizeof(float), n = job.view.n_columns
    cdef Py_ssize_t n_vectors = (job.n_classes + width - 1) // width, row, v, j = 0
    convert_rows(job.view, job.start, job.out.n_rows, job.x)
    for row in range(job.out.n_rows):
        job.out.errors[row] = error_of[floats](job, job.x + row * n, NULL)
    while j < n:
        v = 0
        while v < n_vectors:
            if n_vectors - v >= 4 and width == 16:  # only AVX-512 has the registers
                v += multiply[floats](job, j, v, PRODUCT_ROWS, 4, NULL)
            elif n_vectors - v >= 2:
                v += multiply[floats](job, j, v, PRODUCT_ROWS, 2, NULL)
            else:
                v += multiply[floats](job, j, v, FEW_ROWS, 1, NULL)
        j += DENSE_DEPTH
    return 0


cdef inline double error_of(const ProductJob* job, const float* x, floats* _width) noexcept nogil:
    """Infinity if the exact kernel must look at the row. A tiny negative value keeps its sign."""
    cdef Py_ssize_t j, width = sizeof(floats) // sizeof(float), n = job.view.n_columns
    cdef int32_t signs = 0
    cdef float total = 0
    cdef floats sums
    vec_clear(&sums)
    for j in range(n // width):
        sums = sums + (<const floats*>x)[j] * (<const floats*>job.errors)[j]
    for j in range(width):
        total += (<float*>&sums)[j]
    for j in range(n // width * width, n):
        total += x[j] * job.errors[j]
    for j in range(n):
        signs |= (<const int32_t*>x)[j]
    return total if signs >= 0 and total < LARGEST_ERROR else INFINITY


cdef inline Py_ssize_t multiply(
    const ProductJob* job, Py_ssize_t first_column, Py_ssize_t first_vector, Py_ssize_t n_rows,
    Py_ssize_t n_vectors, floats* _width,
) noexcept nogil:
    """Add up to DENSE_DEPTH columns into `n_vectors` vectors of classes, for all the block's rows."""
    cdef Py_ssize_t width = sizeof(floats) // sizeof(float), n = job.view.n_columns
    cdef Py_ssize_t j, r, v, c, row = 0, depth = min(<Py_ssize_t>DENSE_DEPTH, n - first_column)
    cdef Py_ssize_t size = job.view.value_size
    cdef const float* weights[DENSE_VECTORS]
    cdef const float* x
    cdef const char* ahead
    cdef floats* out
    cdef floats sums[FEW_ROWS][DENSE_VECTORS]
    for v in range(n_vectors):
        c = (first_vector + v) * width
        weights[v] = job.table + ((c // GROUP) * n + first_column) * GROUP + c % GROUP
    while row < job.out.n_rows:  # the block has room for a whole last turn
        x = job.x + row * n + first_column
        # These cells' share of the next block, if its rows lie end to end.
        ahead = job.view.values + size * (
            (job.start + job.out.n_rows + row) * job.view.row_step + first_column * n_rows
        )
        for r in range(n_rows):
            for v in range(n_vectors):
                vec_clear(&sums[r][v])
        for j in range(depth):
            if n_vectors < 4:
                prefetch(ahead + j * n_rows * size)
            for r in range(n_rows):
                for v in range(n_vectors):
                    sums[r][v] = sums[r][v] + (
                        (<const floats*>(weights[v] + j * GROUP))[0] * x[r * n + j]
                    )
        for r in range(n_rows):
            out = <floats*>(job.out.sums + (row + r) * job.out.lanes) + first_vector
            for v in range(n_vectors):
                out[v] = out[v] + sums[r][v]
        row += n_rows
    return n_vectors
