"""Each row's scores under a count model of the other folds, a block of columns at a time.

A block's counts and weights stay in the nearest cache, and no table of all the columns is made.
What is read and written all over is the rows' scores instead.
"""

from libc.math cimport log1p
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memset

from fastnb.kernels.read.reader cimport WORK_PER_CALL
from fastnb.kernels.read.signs cimport sum_of_lanes
from fastnb.kernels.smooth.counts cimport take_logs
from fastnb.kernels.smooth.logs cimport Memo, Memos, absence
from fastnb.kernels.system.cpu cimport dispatch
from fastnb.kernels.system.scratch cimport Scratch
from fastnb.kernels.system.simd cimport lowest_bit, vec, vec2, vec4, vec_clear


cdef extern from *:
    """
    #include "simd.h"
    static FASTNB_BASELINE int score_block_baseline(void *);
    static FASTNB_AVX2 int score_block_avx2(void *);
    """

cpdef enum:
    BLOCK = 64  # columns, which have a bit each in a mask

cpdef enum Model:
    MULTINOMIAL, COMPLEMENT, BERNOULLI

cdef struct Entry:
    double x
    int32_t row
    int32_t cell  # its row's class times BLOCK, and its column's place in the block

cdef struct Run:
    const Entry* entries
    Py_ssize_t n

cdef struct Job:
    Model model
    double alpha
    const Entry* entries
    const Py_ssize_t* starts
    const uint64_t* masks
    const uint64_t* scored
    const double* row_weights
    const double* of_classes
    double* scores
    double* absences
    Py_ssize_t n_folds, n_blocks, lanes, block
    # Of one block, each BLOCK by lanes.
    double* counts
    double* own_counts  # one fold's
    double* weights  # of that fold's columns, closed up
    double* scales  # one for each lane
    Py_ssize_t n_factors  # of the least 1 - p, whose product is still a normal number
    Memo* memos


def sort_into_blocks(
    const int32_t[::1] rows, const int32_t[::1] columns, const double[::1] values,
    const int32_t[::1] codes, Py_ssize_t first_row, Py_ssize_t first_entry,
    double[:, ::1] entries, Py_ssize_t[::1] starts, uint64_t[::1] masks,
):
    """Write one fold's checked cells to `entries`, of 16 bytes each, from `first_entry` on.

    rows : positions in `codes`, to which `first_row` is added
    starts, masks : zeroed; they get each block's first entry, then the end, and its columns' bits
    """
    cdef Entry* out = <Entry*>&entries[0, 0]
    cdef Py_ssize_t i, block, at = first_entry
    cdef uint64_t mask
    with nogil:
        memset(out + at, 0, columns.shape[0] * sizeof(Entry))  # scattered writes then hit the cache
        for i in range(columns.shape[0]):
            starts[(columns[i] >> 6) + 1] += 1
        starts[0] = at
        for block in range(1, starts.shape[0]):
            at, starts[block] = at + starts[block], at
        for i in range(columns.shape[0]):
            block, at = columns[i] >> 6, columns[i] & 63
            out[starts[block + 1]] = Entry(
                values[i], <int32_t>(first_row + rows[i]), <int32_t>(codes[rows[i]] * BLOCK + at)
            )
            starts[block + 1] += 1
        for block in range(masks.shape[0]):
            mask = 0
            for i in range(starts[block], starts[block + 1]):
                mask |= 1ULL << (out[i].cell & 63)
            masks[block] = mask


cdef class BlockScoring(Scratch):
    """One thread's share of the blocks.

    entries, starts, masks : as `sort_into_blocks` wrote them, the last two with a row for each fold
    scored : (n_blocks,) the bits of the columns that add to the scores
    row_weights : (n_rows,)
    of_classes : (n_folds, lanes) the other folds' class weights for BERNOULLI, or else the slopes
    scores : (n_rows, lanes), added to; lanes is a multiple of four
    absences : (n_folds, lanes); BERNOULLI adds how far the filled cells lower the sum of log(1 - p)
    """

    cdef Job job
    cdef tuple arrays

    def __cinit__(
        self, Model model, double alpha, const double[:, ::1] entries not None,
        const Py_ssize_t[:, ::1] starts not None, const uint64_t[:, ::1] masks not None,
        const uint64_t[::1] scored not None, const double[::1] row_weights not None,
        const double[:, ::1] of_classes not None, double[:, ::1] scores not None,
        double[:, ::1] absences not None,
    ):
        cdef Py_ssize_t size = BLOCK * scores.shape[1]
        cdef double* room = <double*>self.take(3 * size + scores.shape[1], sizeof(double), True)
        cdef double heaviest = max(map(max, of_classes)) if model == BERNOULLI else alpha
        self.arrays = (entries, starts, masks, scored, row_weights, of_classes, scores, absences)
        self.job = Job(
            model, alpha, <const Entry*>&entries[0, 0], &starts[0, 0], &masks[0, 0], &scored[0],
            &row_weights[0], &of_classes[0, 0], &scores[0, 0], &absences[0, 0], masks.shape[0],
            masks.shape[1], scores.shape[1], 0, room, room + size, room + 2 * size,
            room + 3 * size, max(1, <int>min(BLOCK, 600 / log1p(heaviest / alpha))),
            <Memo*>self.take(1, sizeof(Memos), True),
        )

    def run(self, Py_ssize_t start, Py_ssize_t stop):
        """Score some of the blocks from `start` to `stop`, and return where to go on."""
        cdef Py_ssize_t work = 0, fold
        cdef Job* job = &self.job
        with nogil:
            while start < stop and work < WORK_PER_CALL:
                job.block, start = start, start + 1
                dispatch(block_baseline, block_avx2, block_avx2, job)
                for fold in range(job.n_folds):
                    work += run_of(job, fold).n * job.lanes
        return start


cdef int block_baseline "score_block_baseline"(void* job) noexcept nogil:
    return score_block[vec2]((<Job*>job)[0], NULL)


cdef int block_avx2 "score_block_avx2"(void* job) noexcept nogil:
    return score_block[vec4]((<Job*>job)[0], NULL)


cdef inline Run run_of(const Job* job, Py_ssize_t fold) noexcept nogil:
    cdef const Py_ssize_t* starts = job.starts + fold * (job.n_blocks + 1) + job.block
    return Run(job.entries + starts[0], starts[1] - starts[0])


cdef inline int score_block(Job job, vec* _width) noexcept nogil:
    cdef Py_ssize_t fold
    cdef uint64_t mask, used = 0
    for fold in range(job.n_folds):
        count(&job, run_of(&job, fold), job.counts)
        used |= job.masks[fold * job.n_blocks + job.block]
    for fold in range(job.n_folds if used else 0):
        count(&job, run_of(&job, fold), job.own_counts)
        if job.model == BERNOULLI:
            add_absences(&job, fold, used)
        mask = job.masks[fold * job.n_blocks + job.block]
        if mask:
            score_run[vec](&job, fold, run_of(&job, fold), mask, NULL)
    while used:
        memset(job.counts + lowest_bit(used) * job.lanes, 0, job.lanes * sizeof(double))
        used &= used - 1
    return 0


cdef inline void count(const Job* job, Run run, double* counts) noexcept nogil:
    """Both tables add a fold's entries in one order, so their difference is never negative."""
    cdef Py_ssize_t i
    cdef Entry entry
    for i in range(run.n):
        entry = run.entries[i]
        counts[(entry.cell & 63) * job.lanes + (entry.cell >> 6)] += (
            job.row_weights[entry.row] * entry.x
        )


cdef inline void add_absences(const Job* job, Py_ssize_t fold, uint64_t used) noexcept nogil:
    """A cell's share is its 1 - p over an empty cell's. One logarithm serves `n_factors` shares."""
    cdef Py_ssize_t _, i, c, first, n = 0, lanes = job.lanes
    cdef const double* class_weights = job.of_classes + fold * lanes
    cdef double* products
    cdef double present, share, alpha = job.alpha
    for c in range(lanes):
        job.scales[c] = 1 / (class_weights[c] + alpha)
    while used:
        products, n = job.weights + n * lanes, n + 1
        for c in range(lanes):
            products[c] = 1
        for _ in range(job.n_factors):
            first, used = lowest_bit(used) * lanes, used & (used - 1)
            for c in range(lanes):
                present = job.counts[first + c] - job.own_counts[first + c]
                share = (absence(class_weights[c], present, 0) + alpha) * job.scales[c]
                products[c] *= share if present > 0 else 1.0
            if not used:
                break
    take_logs(job.weights, n * lanes, job.memos)
    for i in range(n):
        for c in range(lanes):
            job.absences[fold * lanes + c] += job.weights[i * lanes + c]


cdef inline void score_run(
    const Job* job, Py_ssize_t fold, Run run, uint64_t mask, vec* _width
) noexcept nogil:
    cdef Py_ssize_t n = job.lanes * sizeof(double) // sizeof(vec), i, v, column, size = 0
    cdef const vec* slope = <const vec*>(job.of_classes + fold * job.lanes)
    cdef uint64_t bits = mask, scored = job.scored[job.block]
    cdef vec* weights[BLOCK]
    cdef vec* own
    cdef vec* out
    cdef double x, sign = -1 if job.model == COMPLEMENT else 1
    while bits:
        column, bits = lowest_bit(bits), bits & (bits - 1)
        weights[column] = <vec*>(job.weights + size)
        smooth_column[vec](job, fold, column, weights[column])
        size += job.lanes
    take_logs(job.weights, size, job.memos)
    while mask and job.model != BERNOULLI:
        column, mask = lowest_bit(mask), mask & (mask - 1)
        own, x = weights[column], scored >> column & 1
        for v in range(n):
            own[v] = (own[v] * sign + slope[v]) * x
    for i in range(run.n):
        own, x = weights[run.entries[i].cell & 63], run.entries[i].x
        out = <vec*>(job.scores + run.entries[i].row * job.lanes)
        for v in range(n):
            out[v] = out[v] + own[v] * x


cdef inline void smooth_column(
    const Job* job, Py_ssize_t fold, Py_ssize_t column, vec* out
) noexcept nogil:
    """Write the numbers whose logarithms are its weights, and clear the fold's counts of it."""
    cdef Py_ssize_t n = job.lanes * sizeof(double) // sizeof(vec), v, c
    cdef const vec* counts = <const vec*>(job.counts + column * job.lanes)
    cdef vec* own = <vec*>(job.own_counts + column * job.lanes)
    cdef const double* class_weights = job.of_classes + fold * job.lanes
    cdef double* present = <double*>out
    cdef double total, alpha = job.alpha
    cdef vec totals
    vec_clear(&totals)
    for v in range(n):
        out[v] = counts[v] - own[v]
        totals = totals + out[v]
        vec_clear(&own[v])
    if job.model == MULTINOMIAL:
        for v in range(n):
            out[v] = out[v] + alpha
    elif job.model == COMPLEMENT:
        total = sum_of_lanes[vec](totals)
        for v in range(n):
            out[v] = (total - out[v]) + alpha
    else:
        for c in range(job.lanes):
            present[c] = (present[c] + alpha) / (absence(class_weights[c], present[c], 0) + alpha)
