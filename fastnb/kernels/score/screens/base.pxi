# Settles each row whose best estimate leads by more than twice the error, and redoes the others.
#
# The error bounds the estimate's distance from the exact kernel's score, whose own rounding it
# includes. So a settled row's label is the exact one, and a tie is never settled.

cdef enum:
    MOST_ROWS = 64  # of a block

# One thread's block of rows. Row r's score for class c is offsets[c] + unit * its sum, to within
# errors[r] and a part that all classes share. An error may be infinite or NaN.
cdef struct Estimates:
    Py_ssize_t n_rows, lanes
    Py_ssize_t row_step, class_step  # of `sums`: lanes and 1, or 1 and MOST_ROWS
    float* sums
    double unit
    double errors[MOST_ROWS]

# What 16-bit weights leave in doubt: for one count, and what each entry of its row adds to that.
cdef struct Rounding:
    double error, each

cdef extern from "largest.h" nogil:
    """
    FASTNB_VARIANTS(find_leaders)
    """
    void leaders_avx2(
        const double* offsets, double unit, const float* sums, Py_ssize_t step,
        Py_ssize_t class_step, Py_ssize_t n, Py_ssize_t n_rows, int32_t* classes, double* leads,
    )

cdef enum:
    LONGEST_PAUSE = 128 * MOST_ROWS

# Each row's best class by the estimates, or UNTOLD if that is in doubt, and its lead over the next.
cdef struct Leaders:
    const Estimates* estimates
    const double* offsets
    Py_ssize_t n_classes
    double least_error
    int32_t classes[MOST_ROWS]
    double leads[MOST_ROWS]


cdef inline double error_of_row(Rounding rounding, double total, Py_ssize_t size) noexcept nogil:
    """Past 1e25, float32 sums may overflow."""
    return (total if total < 1e25 else INFINITY) * (rounding.error + rounding.each * size)


cdef class Screening(Scratch):
    """One thread's share of a call for labels. `exact` answers the same matrix in float64.

    offsets : (n_classes,) the scores of an empty row
    least_error : what rounding may add to any row's score
    most_redone : the share of the rows past which the next rows go straight to `exact`
    """

    cdef Scoring exact
    cdef Matrix matrix
    cdef const double[::1] plain_offsets
    cdef double* offsets  # with the leanings
    cdef double least_error, most_redone
    cdef Py_ssize_t n_screened, n_redone  # since the screen was last judged
    cdef Py_ssize_t n_unscreened, pause  # rows: still to pass by, and at the next setback
    cdef Estimates estimates

    def __cinit__(
        self, Scoring exact not None, Matrix matrix not None, const double[::1] offsets not None,
        double least_error, double most_redone, *_,
    ):
        cdef Answer answer = exact.answer
        if answer.labels is None or (answer.n_rows, answer.n_classes) != (
            matrix.n_rows, offsets.shape[0]
        ):
            raise ValueError("The answer must be labels for each row of the matrix.")
        self.exact, self.matrix, self.plain_offsets = exact, matrix, offsets
        self.least_error = least_error - 1e-14 * answer.request.choice.lowest
        self.most_redone = most_redone
        cdef Py_ssize_t c
        cdef const double* leanings = answer.request.choice.leanings
        self.offsets = <double*>self.take(answer.n_classes, sizeof(double))
        for c in range(answer.n_classes):
            self.offsets[c] = offsets[c] + (leanings[c] if leanings else 0)

    cdef void make_room(self, Py_ssize_t n_rows, Py_ssize_t lanes, double unit) except *:
        cdef Estimates* own = &self.estimates
        own.lanes, own.row_step, own.class_step, own.unit = lanes, lanes, 1, unit
        own.sums = <float*>self.take(n_rows * lanes, sizeof(float), True)

    def run(self, Py_ssize_t start, Py_ssize_t stop):
        """As `Scoring.run`."""
        cdef Py_ssize_t cells, n_redone, work = 0
        with nogil:
            if self.n_unscreened:
                stop, self.n_unscreened = min(stop, start + self.n_unscreened), 0
                start = stop = self.exact.score_rows(start, stop)
            while 0 <= start < stop and work < WORK_PER_CALL and not self.n_unscreened:
                cells = self.estimate(start, stop)
                n_redone = self.settle(start) if cells >= 0 else -1
                start = start + self.estimates.n_rows if n_redone >= 0 else -1
                self.judge(n_redone)
                work += (cells + self.estimates.n_rows) * (1 + self.estimates.lanes // 16)
        return start

    cdef Py_ssize_t estimate(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        """Fill `estimates` for some rows from `start`; return their cells, or -1 at a bad one."""
        return -1

    cdef Py_ssize_t settle(self, Py_ssize_t start) noexcept nogil:
        """Answer the block; return how many rows were redone, or -1 at a bad cell."""
        cdef Py_ssize_t row, n_redone = 0, n_rows = self.estimates.n_rows
        cdef Request request = self.exact.answer.request  # a copy, which no label can overwrite
        cdef Leaders leaders
        leaders.estimates, leaders.offsets = &self.estimates, self.offsets
        leaders.n_classes, leaders.least_error = request.n_classes, self.least_error
        dispatch(find_baseline, find_avx2, find_avx2, &leaders)
        for row in range(n_rows if request.choice.least else 0):
            if leaders.classes[row] != UNTOLD:
                leaders.classes[row] = <int32_t>self.if_likely(
                    row, leaders.classes[row], leaders.leads[row]
                )
        for row in range(n_rows):
            if leaders.classes[row] != UNTOLD:
                write_label(&request, start + row, leaders.classes[row])
            elif self.exact.score_rows(start + row, start + row + 1) < 0:
                return -1
            else:
                n_redone += 1
        return n_redone

    cdef void judge(self, Py_ssize_t n_redone) noexcept nogil:
        self.n_screened += self.estimates.n_rows
        self.n_redone += n_redone
        if self.n_screened < MOST_ROWS // 2:
            return
        if self.n_redone > self.most_redone * self.n_screened:
            self.n_unscreened = self.pause
            self.pause = min(4 * self.pause + MOST_ROWS, <Py_ssize_t>LONGEST_PAUSE)
        else:
            self.pause //= 2
        self.n_screened = self.n_redone = 0

    cdef Py_ssize_t if_likely(self, Py_ssize_t row, Py_ssize_t best, double lead) noexcept nogil:
        """As the tests of `choice` tell."""
        cdef const Request* request = &self.exact.answer.request
        cdef double slack = 2 * (self.estimates.errors[row] + self.least_error)
        cdef Py_ssize_t told = by_lead(&request.choice, best, lead, slack)
        if told != UNTOLD:
            return told
        cdef const float* sums = self.estimates.sums + row * self.estimates.row_step
        cdef const double* offsets = &self.plain_offsets[0]
        cdef Py_ssize_t c, step = self.estimates.class_step
        cdef double score, odds = 0, unit = self.estimates.unit
        cdef double own = offsets[best] + unit * sums[best * step]
        for c in range(request.n_classes):
            score = offsets[c] + unit * sums[c * step]
            odds += rough_exp((score - own) * request.coldness) * (c != best)
        return by_odds(&request.choice, best, odds, rough_exp(slack * request.coldness + 1e-9))


cdef int find_baseline "find_leaders_baseline"(void* leaders) noexcept nogil:
    return find_leaders(<Leaders*>leaders, False)


cdef int find_avx2 "find_leaders_avx2"(void* leaders) noexcept nogil:
    return find_leaders(<Leaders*>leaders, HAS_AVX2)


cdef inline int find_leaders(Leaders* out, bint has_avx2) noexcept nogil:
    cdef const Estimates* own = out.estimates
    cdef Py_ssize_t row
    cdef double least_error = out.least_error
    if has_avx2:
        leaders_avx2(
            out.offsets, own.unit, own.sums, own.row_step, own.class_step, out.n_classes,
            own.n_rows, out.classes, out.leads,
        )
    else:
        find_plainly(out)
    for row in range(own.n_rows):
        out.classes[row] = (
            out.classes[row] if out.leads[row] > 2 * (own.errors[row] + least_error) else UNTOLD
        )
    return 0


cdef inline void find_plainly(Leaders* out) noexcept nogil:
    cdef Py_ssize_t row, c, best, n = out.n_classes, step = out.estimates.class_step
    cdef const float* sums
    cdef double score, first, second, unit = out.estimates.unit
    for row in range(out.estimates.n_rows):
        sums = out.estimates.sums + row * out.estimates.row_step
        first, second, best = -INFINITY, -INFINITY, 0
        for c in range(n):
            score = out.offsets[c] + unit * sums[c * step]
            best += (c - best) & -<Py_ssize_t>(score > first)  # a branch would mispredict
            second = max(second, min(first, score))
            first = max(first, score)
        out.classes[row], out.leads[row] = <int32_t>best, first - second
