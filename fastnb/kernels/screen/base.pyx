"""Settles each row whose best estimate leads by more than twice the error, and redoes the others.

The error bounds the estimate's distance from the exact kernel's score, whose own rounding it
includes. So a settled row's label is the exact one, and a tie is never settled.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from fastnb.kernels.read.reader cimport WORK_PER_CALL
from fastnb.kernels.score.answer cimport Answer, Request, write_label
from fastnb.kernels.score.choice cimport UNTOLD, by_lead, by_odds, rough_exp
from fastnb.kernels.system.cpu cimport dispatch


cdef extern from "largest.h" nogil:
    """
    FASTNB_VARIANTS(find_leaders)
    """
    const bint HAS_AVX2
    void leaders_avx2(
        const double* offsets, double unit, const float* sums, Py_ssize_t step, Py_ssize_t n,
        Py_ssize_t n_rows, int32_t* classes, double* leads,
    )

# Each row's best class by the estimates, and its lead over the next.
cdef struct Leaders:
    const Estimates* estimates
    const double* offsets
    Py_ssize_t n_classes
    int32_t classes[MOST_ROWS]
    double leads[MOST_ROWS]


cdef class Screening(Scratch):
    """One thread's share of a call for labels. `exact` answers the same matrix in float64.

    offsets : (n_classes,) the scores of an empty row
    least_error : what rounding may add to any row's score
    """

    def __cinit__(
        self, Scoring exact not None, Matrix matrix not None, const double[::1] offsets not None,
        double least_error, *_,
    ):
        cdef Answer answer = exact.answer
        if answer.values is not None or (answer.n_rows, answer.n_classes) != (
            matrix.n_rows, offsets.shape[0]
        ):
            raise ValueError("The answer must be one label for each row of the matrix.")
        self.exact, self.matrix, self.plain_offsets = exact, matrix, offsets
        self.least_error = least_error - 1e-14 * answer.request.choice.lowest
        cdef Py_ssize_t c
        cdef const double* leanings = answer.request.choice.leanings
        self.offsets = <double*>self.take(answer.n_classes, sizeof(double))
        for c in range(answer.n_classes):
            self.offsets[c] = offsets[c] + (leanings[c] if leanings else 0)

    def run(self, Py_ssize_t start, Py_ssize_t stop):
        """As `Scoring.run`."""
        cdef Py_ssize_t cells, work = 0
        with nogil:
            while 0 <= start < stop and work < WORK_PER_CALL:
                cells = self.estimate(start, stop)
                start = start + self.estimates.n_rows if cells >= 0 and self.settle(start) else -1
                work += (cells + self.estimates.n_rows) * (1 + self.estimates.lanes // 16)
        return start

    cdef Py_ssize_t estimate(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        """Fill `estimates` for some rows from `start`; return their cells, or -1 at a bad one."""
        return -1

    cdef bint settle(self, Py_ssize_t start) noexcept nogil:
        cdef Py_ssize_t row, best, told
        cdef const float* sums
        cdef double lead, slack
        cdef const Request* request = &self.exact.answer.request
        cdef Leaders leaders
        leaders.estimates, leaders.offsets = &self.estimates, self.offsets
        leaders.n_classes = request.n_classes
        dispatch(find_baseline, find_avx2, find_avx2, &leaders)
        for row in range(self.estimates.n_rows):
            sums = self.estimates.sums + row * self.estimates.lanes
            best, lead = leaders.classes[row], leaders.leads[row]
            slack = 2 * (self.estimates.errors[row] + self.least_error)
            if not lead > slack:
                best = UNTOLD
            elif request.choice.least:
                told = by_lead(&request.choice, best, lead, slack)
                best = self.by_estimates(sums, best, slack) if told == UNTOLD else told
            if best != UNTOLD:
                write_label(request, start + row, best)
            elif self.exact.score_rows(start + row, start + row + 1) < 0:
                return False
        return True

    cdef Py_ssize_t by_estimates(
        self, const float* sums, Py_ssize_t best, double slack
    ) noexcept nogil:
        cdef const Request* request = &self.exact.answer.request
        cdef const double* offsets = &self.plain_offsets[0]
        cdef Py_ssize_t c
        cdef double odds = 0, unit = self.estimates.unit, own = offsets[best] + unit * sums[best]
        for c in range(request.n_classes):
            odds += rough_exp((offsets[c] + unit * sums[c] - own) * request.coldness) * (c != best)
        return by_odds(&request.choice, best, odds, rough_exp(slack * request.coldness + 1e-9))


cdef int find_baseline "find_leaders_baseline"(void* leaders) noexcept nogil:
    return find_leaders(<Leaders*>leaders, False)


cdef int find_avx2 "find_leaders_avx2"(void* leaders) noexcept nogil:
    return find_leaders(<Leaders*>leaders, HAS_AVX2)


cdef inline int find_leaders(Leaders* out, bint has_avx2) noexcept nogil:
    cdef Py_ssize_t row, c, best, n = out.n_classes
    cdef const float* sums
    cdef double score, first, second, unit = out.estimates.unit
    if has_avx2:
        leaders_avx2(
            out.offsets, unit, out.estimates.sums, out.estimates.lanes, n, out.estimates.n_rows,
            out.classes, out.leads,
        )
        return 0
    for row in range(out.estimates.n_rows):
        sums = out.estimates.sums + row * out.estimates.lanes
        first, second, best = -INFINITY, -INFINITY, 0
        for c in range(n):
            score = out.offsets[c] + unit * sums[c]
            best += (c - best) & -<Py_ssize_t>(score > first)  # a branch would mispredict
            second = max(second, min(first, score))
            first = max(first, score)
        out.classes[row], out.leads[row] = <int32_t>best, first - second
    return 0
