# Finds each row's best class, and how far behind the next one is.

# Row r's score for class c is offsets[c] + unit * sums[r * step + c].
cdef struct ScaledSums:
    const void* sums
    bint is_narrow  # float32, not float64
    Py_ssize_t step, n_rows, n_classes
    const double* offsets  # NULL for zeros
    double unit

# The first of equal classes leads. A NaN is passed over.
cdef struct Leaders:
    ScaledSums scores
    int32_t classes[TILE_ROWS]
    double firsts[TILE_ROWS]
    double seconds[TILE_ROWS]


cdef void find_leaders(ScaledSums scores, Leaders* out) noexcept nogil:
    out.scores = scores
    lead_at(level_in_use(), out)


cdef int lead "lead"(void* given, int level) noexcept nogil:
    if level == BASELINE:
        return lead_rows[vec2](<Leaders*>given, NULL)
    return lead_rows[vec4](<Leaders*>given, NULL)


cdef inline int lead_rows(Leaders* out, vec* _width) noexcept nogil:
    """A row in each lane, since a branch on a row's scores would mispredict."""
    cdef ScaledSums scores = out.scores
    cdef Py_ssize_t r, c, at, row = 0, width = sizeof(vec) // sizeof(double)
    cdef vec sums, score, loser, first, second, best, place
    while row < scores.n_rows:
        vec_clear(&best)
        place = best
        first = best - <double>INFINITY
        second = first
        for c in range(scores.n_classes):
            vec_clear(&sums)  # or filling its lanes would wait for the last class
            for r in range(width):
                at = min(row + r, scores.n_rows - 1) * scores.step + c
                (<double*>&sums)[r] = (
                    (<const float*>scores.sums)[at] if scores.is_narrow
                    else (<const double*>scores.sums)[at]
                )
            score = sums * scores.unit + (scores.offsets[c] if scores.offsets else 0.0)
            loser = score
            set_where_above(&loser, &score, &first, &first)
            set_where_above(&second, &loser, &second, &loser)
            set_where_above(&best, &score, &first, &place)
            set_where_above(&first, &score, &first, &score)
            place = place + 1.0
        for r in range(width):
            out.classes[row + r] = <int32_t>(<double*>&best)[r]
        (<vec*>&out.firsts[row])[0], (<vec*>&out.seconds[row])[0] = first, second
        row += width
    return 0
