# Weight, mean and squared deviations for each class and column, in one pass.
#
# Each cell's first value becomes its shift, and Welford's update runs on x - shift. So a column far
# from zero keeps its digits, and a constant column has exactly its value as the mean.

cdef struct Planes:
    double* shift
    double* weight
    double* mean
    double* squares
    double* missing  # the weight of a CSR matrix's NaN cells

# Kept in the two cells that follow a class's shifts.
cdef struct Header:
    double weight
    double has_gaps  # until then every column has the header's weight

cdef struct MomentJob:
    const LabelledTile* batch
    double* cells
    Py_ssize_t n_columns, step, plane_size


cdef class RunningMoments(Accumulator):
    """Counts into zeros of shape (5, n_targets, at least n_columns + 2), ordered as `Planes` is."""

    cdef double[:, :, ::1] planes
    cdef MomentJob job

    def __cinit__(self, double[:, :, ::1] planes not None, Py_ssize_t n_columns):
        self.planes = planes
        self.job = MomentJob(
            NULL, &planes[0, 0, 0], n_columns, planes.shape[2], planes.shape[1] * planes.shape[2]
        )

    cdef bint add(self, const LabelledTile* batch) noexcept nogil:
        cdef MomentJob job = self.job
        job.batch = batch
        return moments_tile_at(level_in_use(), &job)

    def finish(self, bint is_sparse):
        """Leave plain weights, means and squares, with the zeros that CSR doesn't store."""
        cdef Py_ssize_t target, j, n = self.job.n_columns
        cdef Planes p
        cdef Header* header
        with nogil:
            for target in range(self.planes.shape[1]):
                p = planes_of(&self.job, target)
                header = <Header*>(p.shift + n)
                for j in range(n):
                    if is_sparse:
                        # Both sums add the same weights in the same order where no cell is left.
                        add_value(p, j, 0.0, unstored(header.weight, p.weight[j], p.missing[j]))
                    elif not header.has_gaps:
                        p.weight[j] = header.weight
                    p.mean[j] += p.shift[j]


cdef inline double unstored(double total, double stored, double missing) noexcept nogil:
    cdef double rest = total - stored - missing
    return rest if rest > (1e-13 * total if missing else 0.0) else 0.0


cdef inline Planes planes_of(const MomentJob* job, Py_ssize_t target) noexcept nogil:
    cdef double* shift = job.cells + target * job.step
    cdef Py_ssize_t size = job.plane_size
    return Planes(shift, shift + size, shift + 2 * size, shift + 3 * size, shift + 4 * size)


cdef int moments_tile "moments_tile"(void* given, int level) noexcept nogil:
    if level == BASELINE:
        return add_moments[vec2]((<MomentJob*>given)[0], NULL)
    if level == AVX2:
        return add_moments[vec4]((<MomentJob*>given)[0], NULL)
    return add_moments[vec8]((<MomentJob*>given)[0], NULL)


cdef inline int add_moments(MomentJob job, vec* _width) noexcept nogil:
    cdef const Tile* tile = job.batch.tile
    cdef Py_ssize_t row, n = job.n_columns
    cdef Planes p
    cdef Header* header
    cdef const double* x
    cdef double weight
    cdef bint is_complete = (
        not tile.columns and tile.step == n and are_finite(tile.values, tile.n_rows * n)
    )
    for row in range(tile.n_rows):
        expect_next(tile, row)
        p, weight = planes_of(&job, job.batch.targets[row]), job.batch.weights[row]
        header, x = <Header*>(p.shift + n), tile.values + row * tile.step
        if tile.columns:
            if not csr_moments(p, tile, row, weight):
                return False
        elif not header.has_gaps and (is_complete or are_finite(x, n)):
            if weight > 0:
                add_complete_row[vec](p, x, n, header.weight, weight, NULL)
        elif not add_row_with_gaps(p, header, x, n, weight):
            return False
        header.weight += weight
    return True


cdef inline bint are_finite(const double* x, Py_ssize_t n) noexcept nogil:
    """Only an exponent of all ones carries into the sign."""
    cdef Py_ssize_t j
    cdef int64_t signs = 0
    for j in range(n):
        signs |= ((<const int64_t*>x)[j] & 0x7FF0000000000000LL) + 0x0010000000000000LL
    return signs >= 0


cdef inline bint add_row_with_gaps(
    Planes p, Header* header, const double* x, Py_ssize_t n, double weight
) noexcept nogil:
    cdef Py_ssize_t j
    cdef int64_t infinite = 0
    if not header.has_gaps:
        header.has_gaps = 1
        for j in range(n):
            p.weight[j] = header.weight
    for j in range(n):
        infinite |= fabs(x[j]) == INFINITY
        add_value(p, j, x[j] if x[j] == x[j] else 0.0, weight if x[j] == x[j] else 0.0)
    return not infinite


cdef inline void add_complete_row(
    Planes p, const double* x, Py_ssize_t n, double before, double weight, vec* _width
) noexcept nogil:
    """As `add_value` for each column, with one division for the row."""
    cdef Py_ssize_t j = 0, lanes = sizeof(vec) // sizeof(double)
    cdef double gap, share = weight / (before + weight), spread = before * share
    cdef vec gaps
    if before == 0:
        for j in range(n):
            p.shift[j] = x[j]
        return
    while j + lanes <= n:
        gaps = ((<const vec*>(x + j))[0] - (<vec*>(p.shift + j))[0]) - (<vec*>(p.mean + j))[0]
        (<vec*>(p.mean + j))[0] += gaps * share
        (<vec*>(p.squares + j))[0] += gaps * spread * gaps
        j += lanes
    for _ in range(lanes - 1):  # a constant, so that this is not made a vector loop again
        if j < n:
            gap = (x[j] - p.shift[j]) - p.mean[j]
            p.mean[j] += share * gap
            p.squares[j] += spread * gap * gap
            j += 1


cdef inline void add_value(Planes p, Py_ssize_t j, double x, double weight) noexcept nogil:
    cdef double before = p.weight[j], after = before + weight
    cdef double shift = p.shift[j] if before > 0 else (x if weight > 0 else 0.0)
    cdef double share = weight / after if after > 0 else 0.0
    cdef double deviation = (x - shift) - p.mean[j]
    p.shift[j], p.weight[j] = shift, after
    p.mean[j] += share * deviation
    p.squares[j] += before * share * deviation * deviation


cdef inline bint csr_moments(
    Planes p, const Tile* tile, Py_ssize_t row, double weight
) noexcept nogil:
    cdef Py_ssize_t i
    cdef double x
    for i in range(tile.starts[row], tile.starts[row + 1]):
        x = tile.values[i]
        if x != x:
            p.missing[tile.columns[i]] += weight
        elif fabs(x) == INFINITY:
            return False
        else:
            add_value(p, tile.columns[i], x, weight)
    return True
