# Finds each row's best class, and how far behind the next one is.

cdef extern from "leaders.h" nogil:
    void leaders_of_fours(
        const void* sums, bint is_narrow, Py_ssize_t step, Py_ssize_t n_rows, Py_ssize_t n_classes,
        const double* offsets, double unit, int32_t* classes, double* firsts, double* seconds,
    )

# Row r's score for class c is offsets[c] + unit * sums[r * step + c].
cdef struct ScaledSums:
    const void* sums
    bint is_narrow  # float32, not float64
    Py_ssize_t step, n_rows, n_classes
    const double* offsets  # NULL for zeros
    double unit

# The first of equal classes leads. A NaN never does, but it may spoil `seconds`.
cdef struct Leaders:
    ScaledSums scores
    int32_t classes[TILE_ROWS]
    double firsts[TILE_ROWS]
    double seconds[TILE_ROWS]


cdef void find_leaders(ScaledSums scores, Leaders* out) noexcept nogil:
    out.scores = scores
    lead_at(level_in_use(), out)


cdef int lead "lead"(void* given, int level) noexcept nogil:
    cdef Leaders* out = <Leaders*>given
    cdef ScaledSums scores = out.scores
    cdef Py_ssize_t row, c, at, best
    cdef double score, first, second
    if level != BASELINE:
        leaders_of_fours(
            scores.sums, scores.is_narrow, scores.step, scores.n_rows, scores.n_classes,
            scores.offsets, scores.unit, out.classes, out.firsts, out.seconds,
        )
        return 0
    for row in range(scores.n_rows):
        first, second, best = -INFINITY, -INFINITY, 0
        for c in range(scores.n_classes):
            at = row * scores.step + c
            score = (scores.offsets[c] if scores.offsets else 0.0) + scores.unit * (
                (<const float*>scores.sums)[at] if scores.is_narrow
                else (<const double*>scores.sums)[at]
            )
            best += (c - best) & -<Py_ssize_t>(score > first)  # a branch would mispredict
            second = max(second, lesser(first, score))
            first = max(first, score)
        out.classes[row], out.firsts[row], out.seconds[row] = <int32_t>best, first, second
    return 0
