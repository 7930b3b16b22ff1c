"""Weight, mean and squared deviations for each class and column, in one pass.

Each cell's first value becomes its shift, and Welford's update runs on x - shift. So a column far
from zero keeps its digits, and a constant column has exactly its value as the mean.
"""

from libc.math cimport INFINITY, fabs
from libc.stdint cimport int64_t

from fastnb.kernels.system.cpu cimport dispatch
from fastnb.kernels.read.reader cimport Tile, expect_next
from fastnb.kernels.count.accumulator cimport LabelledTile, Accumulator


cdef extern from *:
    """
    #include "simd.h"
    FASTNB_VARIANTS(moments_tile)
    """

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

cdef struct Job:
    const LabelledTile* batch
    Planes planes
    Py_ssize_t n_columns, step


cdef class RunningMoments(Accumulator):
    """Counts into five zeroed arrays of one shape: (n_targets, at least n_columns + 2)."""

    cdef double[:, ::1] shift, weight, mean, squares, missing
    cdef Job job

    def __cinit__(self, shift, weight, mean, squares, missing, Py_ssize_t n_columns):
        self.shift, self.weight, self.mean, self.squares = shift, weight, mean, squares
        self.missing = missing
        self.job.planes = Planes(
            &self.shift[0, 0], &self.weight[0, 0], &self.mean[0, 0], &self.squares[0, 0],
            &self.missing[0, 0],
        )
        self.job.n_columns, self.job.step = n_columns, self.shift.shape[1]

    cdef bint add(self, const LabelledTile* batch) noexcept nogil:
        cdef Job job = self.job
        job.batch = batch
        return dispatch(moments_baseline, moments_avx2, moments_avx512, &job)

    def finish(self, bint is_sparse):
        """Leave plain weights, means and squares, with the zeros that CSR doesn't store."""
        cdef Py_ssize_t target, j, n = self.job.n_columns
        cdef Planes p
        cdef Header* header
        with nogil:
            for target in range(self.shift.shape[0]):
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


cdef inline Planes planes_of(const Job* job, Py_ssize_t target) noexcept nogil:
    cdef Py_ssize_t at = target * job.step
    cdef Planes p = job.planes
    return Planes(p.shift + at, p.weight + at, p.mean + at, p.squares + at, p.missing + at)


cdef int moments_baseline "moments_tile_baseline"(void* job) noexcept nogil:
    return moments_tile(<Job*>job)


cdef int moments_avx2 "moments_tile_avx2"(void* job) noexcept nogil:
    return moments_tile(<Job*>job)


cdef int moments_avx512 "moments_tile_avx512"(void* job) noexcept nogil:
    return moments_tile(<Job*>job)


cdef inline bint moments_tile(const Job* job) noexcept nogil:
    cdef const Tile* tile = job.batch.tile
    cdef Py_ssize_t row, n_columns = job.n_columns
    cdef Planes p
    cdef Header* header
    cdef double weight
    cdef bint right
    for row in range(tile.n_rows):
        expect_next(tile, row)
        p, weight = planes_of(job, job.batch.targets[row]), job.batch.weights[row]
        header = <Header*>(p.shift + n_columns)
        if tile.columns:
            right = count_csr(p, tile, row, weight)
        else:
            right = count_dense(p, header, tile.values + row * tile.step, n_columns, weight)
        if not right:
            return False
        header.weight += weight
    return True


cdef inline bint count_dense(
    Planes p, Header* header, const double* x, Py_ssize_t n, double weight
) noexcept nogil:
    cdef Py_ssize_t j
    cdef int64_t odd = 0, infinite = 0
    for j in range(n):
        odd |= not fabs(x[j]) < INFINITY
    if not odd and not header.has_gaps:
        if weight > 0:
            add_complete_row(p, x, n, header.weight, weight)
        return True
    if not header.has_gaps:
        header.has_gaps = 1
        for j in range(n):
            p.weight[j] = header.weight
    for j in range(n):
        infinite |= fabs(x[j]) == INFINITY
        add_value(p, j, x[j] if x[j] == x[j] else 0.0, weight if x[j] == x[j] else 0.0)
    return not infinite


cdef inline void add_complete_row(
    Planes p, const double* x, Py_ssize_t n, double before, double weight
) noexcept nogil:
    """As `add_value` for each column, with one division for the row."""
    cdef Py_ssize_t j
    cdef double deviation, share = weight / (before + weight), spread = before * share
    if before == 0:
        for j in range(n):
            p.shift[j] = x[j]
        return
    for j in range(n):
        deviation = (x[j] - p.shift[j]) - p.mean[j]
        p.mean[j] += share * deviation
        p.squares[j] += spread * deviation * deviation


cdef inline void add_value(Planes p, Py_ssize_t j, double x, double weight) noexcept nogil:
    cdef double before = p.weight[j], after = before + weight
    cdef double shift = p.shift[j] if before > 0 else (x if weight > 0 else 0.0)
    cdef double share = weight / after if after > 0 else 0.0
    cdef double deviation = (x - shift) - p.mean[j]
    p.shift[j], p.weight[j] = shift, after
    p.mean[j] += share * deviation
    p.squares[j] += before * share * deviation * deviation


cdef inline bint count_csr(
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
