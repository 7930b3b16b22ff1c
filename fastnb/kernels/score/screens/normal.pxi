# Estimates the quadratic scores of dense rows in float32, with a row in each lane.

cdef extern from "turn.h" nogil:
    """
    FASTNB_VARIANTS(sum_squares)
    """
    void turn_eight_avx2(const float* rows, Py_ssize_t n, float* out, Py_ssize_t out_step)

cpdef enum:
    NORMAL_DEPTH = 64  # columns summed apart: they stay in L1, and their rounding small

cdef enum:
    NORMAL_VECTORS = 8
    TURNED_ROWS = 8

cdef double LARGEST_SUM = 1e30  # a class whose sum overflows is still far behind this

cdef struct SquareJob:
    const View* view
    const float* table
    const float* starts
    double share, margin
    float* x  # (NORMAL_DEPTH, MOST_ROWS)
    float* rows  # (TURNED_ROWS, NORMAL_DEPTH), on their way there
    # At column j, class c prefetches `chunk` bytes of the next block from ahead[j] + c * stride.
    const char* ahead[NORMAL_DEPTH]
    Py_ssize_t chunk, stride
    Py_ssize_t start, n_classes
    Estimates* out


cdef class NormalScreening(Screening):
    """Class c's sum is starts[c] + the sum over j of (x[j] * table[c, j, 0] - table[c, j, 1])^2.

    Its error is at most `share` of that. A row's error is that of its least sum plus a `margin`:
    a class whose sum is larger still can neither be chosen nor sway a probability.
    """

    cdef tuple arrays
    cdef SquareJob job

    def __cinit__(
        self, exact, matrix, offsets, least_error, most_redone,
        const float[:, :, ::1] table not None, const float[::1] starts not None, double share,
        double margin,
    ):
        cdef Py_ssize_t n = len(offsets)
        if matrix.is_sparse or matrix.whole is not None or (
            table.shape[0], table.shape[1], table.shape[2], starts.shape[0]
        ) != (n, matrix.n_columns, 2, n):
            raise ValueError("The table doesn't fit the classes or the matrix.")
        self.arrays = table, starts
        self.make_room(MOST_ROWS, n, -1)
        self.estimates.row_step, self.estimates.class_step = 1, MOST_ROWS
        cdef SquareJob* job = &self.job
        job.view, job.table, job.starts = &self.matrix.view, &table[0, 0, 0], &starts[0]
        job.share, job.margin = share, margin - self.exact.answer.request.choice.lowest
        job.x = <float*>self.take(NORMAL_DEPTH * MOST_ROWS, sizeof(float), True)
        job.rows = <float*>self.take((TURNED_ROWS + 1) * NORMAL_DEPTH, sizeof(float), True)
        job.n_classes, job.out = n, &self.estimates
        cdef Py_ssize_t value_size = 8 if job.view.columns else job.view.value_size
        job.chunk = job.stride = (MOST_ROWS * value_size + n - 1) // n

    cdef Py_ssize_t estimate(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        self.job.start, self.estimates.n_rows = start, min(stop - start, <Py_ssize_t>MOST_ROWS)
        dispatch(squares_baseline, squares_avx2, squares_avx512, &self.job)
        return self.estimates.n_rows * self.job.view.n_columns


cdef int squares_baseline "sum_squares_baseline"(void* job) noexcept nogil:
    return sum_squares[floats4](<SquareJob*>job, False, NULL)


cdef int squares_avx2 "sum_squares_avx2"(void* job) noexcept nogil:
    return sum_squares[floats8](<SquareJob*>job, HAS_AVX2, NULL)


cdef int squares_avx512 "sum_squares_avx512"(void* job) noexcept nogil:
    return sum_squares[floats16](<SquareJob*>job, HAS_AVX2, NULL)


cdef inline int sum_squares(SquareJob* job, bint has_avx2, floats* _width) noexcept nogil:
    cdef Py_ssize_t c, depth, first = 0
    while first < job.view.n_columns:
        depth = min(<Py_ssize_t>NORMAL_DEPTH, job.view.n_columns - first)
        if lies_by_columns(job.view):
            load_columns(job, first, depth)
        else:
            load_rows(job, first, depth, has_avx2)
        for c in range(job.n_classes):
            add_class[floats](job, c, first, depth, NULL)
        first += depth
    bound_errors(job)
    return 0


cdef inline void load_columns(SquareJob* job, Py_ssize_t first, Py_ssize_t depth) noexcept nogil:
    cdef Py_ssize_t j
    cdef Column column
    for j in range(depth):
        column = column_of(job.view, first + j)
        convert_column(column, job.start, job.out.n_rows, job.x + j * MOST_ROWS)
        job.ahead[j] = column.values + (job.start + MOST_ROWS) * column.value_size


cdef inline void load_rows(
    SquareJob* job, Py_ssize_t first, Py_ssize_t depth, bint has_avx2
) noexcept nogil:
    cdef const View* view = job.view
    cdef Py_ssize_t j, r, row = 0, size = view.value_size
    cdef Patch patch = Patch(NULL, 0, depth, view.row_step, view.column_step, depth)
    cdef const char* block = view.values + job.start * view.row_step * size
    while row < job.out.n_rows:
        patch.values = block + (row * view.row_step + first * view.column_step) * size
        patch.n_rows = min(<Py_ssize_t>TURNED_ROWS, job.out.n_rows - row)
        convert(view.value_type, patch, job.rows)
        if has_avx2:
            turn_eight_avx2(job.rows, depth, job.x + row, MOST_ROWS)
        else:
            for j in range(depth):
                for r in range(TURNED_ROWS):
                    job.x[j * MOST_ROWS + row + r] = job.rows[r * depth + j]
        row += TURNED_ROWS
    job.stride = depth * job.chunk
    for j in range(depth):  # right if the rows lie end to end
        job.ahead[j] = block + MOST_ROWS * (view.row_step + first) * size + j * job.chunk


cdef inline void add_class(
    const SquareJob* job, Py_ssize_t c, Py_ssize_t first, Py_ssize_t depth, floats* _width
) noexcept nogil:
    cdef Py_ssize_t j, v, turn, step = MOST_ROWS * sizeof(float) // sizeof(floats)
    cdef Py_ssize_t n_vectors = min(step, <Py_ssize_t>NORMAL_VECTORS)
    cdef const float* table = job.table + 2 * (c * job.view.n_columns + first)
    cdef const floats* x
    cdef floats* out
    cdef floats sums[NORMAL_VECTORS]
    cdef floats deviation
    for turn in range(step // n_vectors):
        x = <const floats*>job.x + turn * n_vectors
        out = <floats*>(job.out.sums + c * MOST_ROWS) + turn * n_vectors
        for v in range(n_vectors):
            vec_clear(&sums[v])
        for j in range(depth):
            prefetch_bytes(job.ahead[j] + c * job.stride, job.chunk)
            for v in range(n_vectors):
                deviation = x[j * step + v] * table[2 * j] - table[2 * j + 1]
                sums[v] = sums[v] + deviation * deviation
        for v in range(n_vectors):
            if first:
                out[v] = sums[v] + out[v]
            else:
                out[v] = sums[v] + job.starts[c]


cdef inline void bound_errors(const SquareJob* job) noexcept nogil:
    """A cell that is missing, infinite or past float32 leaves no class a finite sum."""
    cdef Py_ssize_t row, c
    cdef float least[MOST_ROWS]
    cdef float own
    for row in range(MOST_ROWS):
        least[row] = INFINITY
    for c in range(job.n_classes):
        for row in range(MOST_ROWS):
            own = job.out.sums[c * MOST_ROWS + row]
            least[row] = own if own < least[row] else least[row]
    for row in range(MOST_ROWS):
        job.out.errors[row] = (
            job.share * (least[row] + job.margin) if least[row] < LARGEST_SUM else INFINITY
        )
