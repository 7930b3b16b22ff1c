# Answers from scores that have been worked out already.

cdef enum:
    FINISHED_SCORES = 1 << 12
    ROWS_AHEAD = 8


def answer_scores(
    Answer answer not None, const double[:, ::1] given not None, Py_ssize_t start, Py_ssize_t stop
):
    """Answer the rows from `start` to `stop` of `given`, which is (n_rows, n_classes)."""
    cdef Py_ssize_t n_rows, n = answer.n_classes
    cdef Py_ssize_t block_rows = min(1 + FINISHED_SCORES // n, <Py_ssize_t>TILE_ROWS)
    cdef Scratch scratch = Scratch()
    cdef Scores scores
    if given.shape[1] != n or not 0 <= start <= stop <= min(answer.n_rows, given.shape[0]):
        raise ValueError("The scores and the answer differ in shape.")
    memset(&scores, 0, sizeof(Scores))
    scores.values, scores.step = <double*>scratch.take(block_rows * n, sizeof(double)), n
    scores.shared = <double*>scratch.take(block_rows, sizeof(double), True)
    scores.work = <double*>scratch.take((block_rows + 4) * n, sizeof(double))
    with nogil:
        while start < stop:
            n_rows = min(block_rows, stop - start)
            memcpy(scores.values, &given[start, 0], n_rows * n * sizeof(double))
            answer.write(scores, start, n_rows)
            start += n_rows


def place_answers(
    const double[:, ::1] own not None, const Py_ssize_t[::1] rows not None,
    double[:, ::1] probabilities not None, Py_ssize_t[::1] likeliest not None,
    Py_ssize_t start, Py_ssize_t stop,
):
    """probabilities[rows] = own and likeliest[rows] = own.argmax(axis=1), for a range of `rows`."""
    cdef Py_ssize_t i, c, best, later, n = own.shape[1]
    cdef const double* source
    cdef double* out
    cdef double largest
    if own.shape[0] != rows.shape[0] or probabilities.shape[1] != n:
        raise ValueError("The probabilities must have a row for each row, and a column a class.")
    with nogil:
        for i in range(start, stop):
            later = rows[min(i + ROWS_AHEAD, stop - 1)]
            prefetch_bytes(&probabilities[later, 0], (n + 7) * sizeof(double))
            prefetch(&likeliest[later])
            source, out = &own[i, 0], &probabilities[rows[i], 0]
            best, largest = 0, source[0]
            for c in range(n):
                out[c] = source[c]
                best += (c - best) & -<Py_ssize_t>(source[c] > largest)  # a branch would mispredict
                largest = source[c] if source[c] > largest else largest
            likeliest[rows[i]] = best
