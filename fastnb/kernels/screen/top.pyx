"""Gives a row's best classes and their probabilities by finishing only a few classes in float64.

Those are the ones that may be among the best, or that have a share of the probability to speak of.
The others' estimates must settle their sum to within the rounding of a float64 sum of them all.
"""

from libc.math cimport INFINITY, exp, expm1, log
from libc.stdint cimport int32_t, int64_t

from fastnb.kernels.count.lists cimport Head
from fastnb.kernels.read.reader cimport Tile
from fastnb.kernels.score.answer cimport Request, write_label
from fastnb.kernels.screen.base cimport Rounding, error_of_row
from fastnb.kernels.screen.finishing cimport MOST_FINISHED, Finalists, Lists, add_entries
from fastnb.kernels.screen.listed cimport ListScreening
from fastnb.kernels.system.cpu cimport dispatch
from fastnb.kernels.system.simd cimport prefetch


cdef extern from *:
    """
    #include "simd.h"
    FASTNB_VARIANTS(answer_top)
    """

cpdef enum:
    MOST_WANTED = 24

cdef enum:
    LANES = 64  # the estimates have a multiple of this many

cdef double LARGEST_DOUBT = 1e-14  # of a row's sum of powers, in which the best class has 1

cdef union Float:
    float value
    int32_t bits

cdef struct Row:
    Lists lists
    const double* offsets
    const double* slope
    const Request* request
    Py_ssize_t row, lanes
    float* estimates
    double error  # of an estimate
    Rounding rounding  # these two make a float64 score's
    double least_error
    Finalists finalists
    double total


cdef class TopScreening(ListScreening):
    """After the arguments of `ListScreening` comes a tuple of what gives float64 scores.

    It has the lists' heads, classes and values, the vectors, and the two parts of the error.
    """

    cdef tuple weights
    cdef Row row

    def __cinit__(self, *arguments):
        cdef const int64_t[:, ::1] heads
        cdef const int32_t[::1] classes
        cdef const double[::1] values
        cdef const double[:, ::1] vectors
        self.weights = arguments[len(arguments) - 1]
        heads, classes, values, vectors, self.row.rounding, self.row.least_error = self.weights
        self.row.lists = Lists(
            <const Head*>&heads[0, 0], &classes[0], &values[0], self.exact.answer.n_classes,
            &self.job,
        )
        self.row.offsets, self.row.slope = &vectors[0, 0], &vectors[1, 0]
        self.row.request, self.row.lanes = &self.exact.answer.request, self.estimates.lanes
        if self.row.request.k > MOST_WANTED:
            raise ValueError("Too many classes are wanted.")

    cdef Py_ssize_t settle(self, Py_ssize_t start) noexcept nogil:
        cdef Py_ssize_t row, n_redone = 0
        cdef Row* own = &self.row
        for row in range(self.estimates.n_rows):
            own.row, own.estimates = row, self.estimates.sums + row * own.lanes
            own.error = self.estimates.errors[row] + self.least_error
            if own.error < INFINITY and dispatch(top_baseline, top_avx2, top_avx512, own):
                write_best(own, start + row)
            elif self.exact.score_rows(start + row, start + row + 1) < 0:
                return -1
            else:
                n_redone += 1
        return n_redone


cdef int top_baseline "answer_top_baseline"(void* row) noexcept nogil:
    return answer_top(<Row*>row)


cdef int top_avx2 "answer_top_avx2"(void* row) noexcept nogil:
    return answer_top(<Row*>row)


cdef int top_avx512 "answer_top_avx512"(void* row) noexcept nogil:
    return answer_top(<Row*>row)


cdef inline bint answer_top(Row* row) noexcept nogil:
    """Leave the finalists in order, with their powers and the sum of all; False to redo the row."""
    cdef Py_ssize_t i, k = row.request.k
    cdef double coldness = row.request.coldness
    # Of a power, from its estimate, and from `rough_powers` with its float32 sums.
    cdef double doubt = expm1(row.error * coldness + 1e-3 + 1e-9 * row.lanes)
    cdef float peaks[LANES]
    cdef Finalists* own = &row.finalists
    cdef const Tile* tile = row.lists.narrow.tile
    for i in range(tile.starts[row.row], tile.starts[row.row + 1]):
        prefetch(row.lists.heads + tile.columns[i])
    find_peaks(row.estimates, row.lanes, k, peaks)
    # Classes past this gap leave the doubt small even if a few of them lie just there.
    cdef double gap = log(8 * doubt / LARGEST_DOUBT) / coldness
    if not take_above(row, min(peaks[k - 1] - 2 * row.error, peaks[0] - gap)):
        return False
    row.total = rough_powers(row.estimates, row.lanes, peaks[0], <float>coldness)
    if not row.total * doubt * (1 + doubt) <= LARGEST_DOUBT:
        return False
    cdef double error = finish(row)
    sort(own)
    for i in range(min(k, own.size - 1)):
        if not own.scores[i] - own.scores[i + 1] > 2 * error:
            return False
    row.total *= exp((peaks[0] - own.scores[0]) * coldness)
    for i in range(own.size - 1, -1, -1):
        own.scores[i] = exp((own.scores[i] - own.scores[0]) * coldness)
        row.total += own.scores[i]
    return True


cdef inline void find_peaks(
    const float* estimates, Py_ssize_t n, Py_ssize_t k, float* peaks
) noexcept nogil:
    """Each lane's largest estimate, the k best first. So k classes are at or above the k-th."""
    cdef Py_ssize_t run, i, c, best
    for c in range(LANES):
        peaks[c] = -INFINITY
    for run in range(n // LANES):
        for c in range(LANES):
            peaks[c] = max(peaks[c], estimates[run * LANES + c])
    for i in range(k):
        best = i
        for c in range(i, LANES):
            best = c if peaks[c] > peaks[best] else best
        peaks[i], peaks[best] = peaks[best], peaks[i]


cdef inline bint take_above(Row* row, double bar) noexcept nogil:
    """Move the classes at or above the bar out of the estimates; False if they are too many."""
    cdef Py_ssize_t run, c
    cdef int32_t n_above
    cdef float* estimates
    cdef float narrow = <float>(bar - 1e-6 * abs(bar))
    cdef Finalists* own = &row.finalists
    own.size = 0
    for run in range(row.lanes // LANES):
        estimates, n_above = row.estimates + run * LANES, 0
        for c in range(LANES):
            n_above += estimates[c] >= narrow
        if own.size + n_above > MOST_FINISHED:
            return False
        for c in range(LANES if n_above else 0):
            if estimates[c] >= narrow:
                own.classes[own.size], estimates[c] = <int32_t>(run * LANES + c), -INFINITY
                own.size += 1
    return True


cdef inline double rough_powers(
    const float* estimates, Py_ssize_t n, float largest, float coldness
) noexcept nogil:
    """The sum of exp((estimate - largest) * coldness), each right to 3e-4 or else under 1e-30."""
    cdef Py_ssize_t run, c
    cdef float sums[LANES]
    cdef float x[LANES]
    cdef float rest, scale = coldness * <float>1.442695
    cdef Float power
    cdef double total = 0
    for c in range(LANES):
        sums[c] = 0
    for run in range(n // LANES):
        for c in range(LANES):  # apart, or GCC makes a branch of the clamp
            x[c] = max((estimates[run * LANES + c] - largest) * scale + <float>127, <float>20)
        for c in range(LANES):
            power.bits = <int32_t>x[c]
            rest = x[c] - <float>power.bits
            power.bits <<= 23
            rest *= <float>0.6951 + rest * (<float>0.2276 + rest * <float>0.0771)
            sums[c] += power.value + power.value * rest
    for c in range(LANES):
        total += sums[c]
    return total


cdef inline double finish(Row* row) noexcept nogil:
    """The float64 scores, less what every class shares. It returns their error."""
    cdef const Tile* tile = row.lists.narrow.tile
    cdef Py_ssize_t i, start = tile.starts[row.row], size = tile.starts[row.row + 1] - start
    cdef Finalists* own = &row.finalists
    cdef double total = 0
    for i in range(size):
        total += tile.values[start + i]
    for i in range(own.size):
        own.scores[i] = 0
    add_entries(&row.lists, tile.columns + start, tile.values + start, size, own)
    for i in range(own.size):  # last, so that a large offset is rounded only once
        own.scores[i] += row.offsets[own.classes[i]] + total * row.slope[own.classes[i]]
    return error_of_row(row.rounding, total, size) + row.least_error


cdef inline void sort(Finalists* own) noexcept nogil:
    cdef Py_ssize_t i, at
    for i in range(1, own.size):
        at = i
        while at and own.scores[at] > own.scores[at - 1]:
            own.scores[at], own.scores[at - 1] = own.scores[at - 1], own.scores[at]
            own.classes[at], own.classes[at - 1] = own.classes[at - 1], own.classes[at]
            at -= 1


cdef void write_best(const Row* row, Py_ssize_t place) noexcept nogil:
    cdef Py_ssize_t i, k = row.request.k
    for i in range(k):
        write_label(row.request, place * k + i, row.finalists.classes[i])
        row.request.out_values[place * k + i] = row.finalists.scores[i] / row.total
