# The scores of `linear`, from a list of classes for each column.
#
# The log of cell (j, c) is shared[j] + slope[c], plus its entry's value if it has an entry.
#
# Without smoothing, -inf in `shared` vetoes every class that has no entry, and -inf in an entry
# vetoes its class. An entry of +inf takes back one of the vetoes that its class starts with.

cdef struct ListJob:
    const Head* heads
    const int32_t* classes
    const double* values
    const double* shared
    Py_ssize_t n_lists, n_columns, n_classes
    const double* base
    const double* slopes
    const double* scale
    double veto
    const Tile* tile
    Scores scores

# What a row has gathered so far.
cdef struct Sums:
    double* by_class
    double* vetoes
    double shared, shared_vetoes
    double totals[2]


cdef class ListsKernel(TermKernel):
    """
    heads, shared : for each column; twice as many where lists for missing cells follow
    base : (n_classes,), or twice that with vetoes
    slopes : (2, n_classes), for the two runs of lists
    scale : (n_classes,) or None; it multiplies the scores
    veto : as in `LinearKernel`
    """

    cdef ListJob job
    cdef tuple arrays

    def __cinit__(
        self, Coding coding not None, Py_ssize_t n_columns, const int64_t[:, ::1] heads not None,
        const int32_t[::1] classes not None, const double[::1] values not None,
        const double[::1] shared not None, const double[::1] base not None,
        const double[:, ::1] slopes not None, const double[::1] scale, double veto,
    ):
        self.arrays = (heads, classes, values, shared, base, slopes, scale)
        self.coding, self.n_columns = coding, n_columns
        self.n_classes = self.lanes = slopes.shape[1]
        self.job.heads, self.job.n_lists = <const Head*>&heads[0, 0], heads.shape[0]
        self.job.classes, self.job.values, self.job.shared = &classes[0], &values[0], &shared[0]
        self.job.n_columns, self.job.n_classes, self.job.veto = n_columns, self.n_classes, veto
        self.job.base, self.job.slopes = &base[0], &slopes[0, 0]
        if scale is not None:
            if veto:
                raise ValueError("Scaled weights can't have vetoes.")
            self.job.scale = &scale[0]

    cdef bint add_scores(self, const Tile* tile, Scores scores) noexcept nogil:
        cdef ListJob job = self.job
        job.tile, job.scores = tile, scores
        return listed_tile_at(level_in_use(), &job)


cdef int listed_tile "listed_tile"(void* given, int level) noexcept nogil:
    cdef const ListJob* job = <ListJob*>given
    cdef Py_ssize_t row
    cdef Sums sums
    if not job.tile.columns and job.tile.n_columns > job.n_lists:
        return False
    for row in range(job.tile.n_rows):
        if not add_lists(job, &sums, row):
            return False
        finish(job, &sums, row)
    return True


cdef inline bint add_lists(const ListJob* job, Sums* sums, Py_ssize_t row) noexcept nogil:
    """False at a wrong cell."""
    cdef const Tile* tile = job.tile
    cdef Py_ssize_t i, start, stop, n = job.n_classes
    expect_next(tile, row)
    sums.shared = sums.shared_vetoes = sums.totals[0] = sums.totals[1] = 0
    sums.vetoes = job.scores.work + row * n  # a term with a scale has no vetoes
    sums.by_class = sums.vetoes if job.scale else job.scores.values + row * n
    if job.scale or job.veto:
        memset(sums.vetoes, 0, n * sizeof(double))
    if tile.columns:
        start, stop = tile.starts[row], tile.starts[row + 1]
        for i in range(start, stop):
            if <uint32_t>tile.columns[i] >= job.n_lists or tile.values[i] < 0:
                return False
            prefetch(job.heads + tile.columns[i])
            prefetch(job.shared + tile.columns[i])
        for i in range(start, stop):
            prefetch(job.classes + job.heads[tile.columns[i]].start)
            prefetch(job.values + job.heads[tile.columns[i]].start)
        for i in range(start, stop):
            add_cell(job, sums, tile.columns[i], tile.values[i])
    else:
        for i in range(tile.n_columns):
            add_cell(job, sums, i, tile.values[row * tile.step + i])
    add_to_all(sums.by_class, job.slopes, sums.totals[0], n)
    add_to_all(sums.by_class, job.base, 1, n)
    if sums.totals[1]:
        add_to_all(sums.by_class, job.slopes + n, sums.totals[1], n)
    return is_plausible_total(sums.totals[0])


cdef inline void add_cell(
    const ListJob* job, Sums* sums, Py_ssize_t column, double x
) noexcept nogil:
    if x == 0:
        return
    cdef Py_ssize_t i, n = job.heads[column].length
    cdef const int32_t* classes = job.classes + job.heads[column].start
    cdef const double* values = job.values + job.heads[column].start
    cdef double* by_class = sums.by_class
    cdef bint vetoes_all = job.shared[column] == -INFINITY
    sums.totals[column >= job.n_columns] += x
    sums.shared += 0.0 if vetoes_all else x * job.shared[column]
    sums.shared_vetoes += vetoes_all
    if job.veto:
        for i in range(n):
            if fabs(values[i]) < INFINITY:
                by_class[classes[i]] += x * values[i]
            sums.vetoes[classes[i]] += <int>(values[i] == -INFINITY) - <int>vetoes_all
            sums.vetoes[classes[i]] -= x if values[i] == INFINITY else 0.0
    elif n < job.n_classes:
        for i in range(n):
            by_class[classes[i]] += x * values[i]
    else:
        add_to_all(by_class, values, x, n)


cdef inline void add_to_all(
    double* by_class, const double* values, double factor, Py_ssize_t n_classes
) noexcept nogil:
    cdef Py_ssize_t c
    for c in range(n_classes):
        by_class[c] += factor * values[c]


cdef inline void finish(const ListJob* job, const Sums* sums, Py_ssize_t row) noexcept nogil:
    cdef Py_ssize_t c, n = job.n_classes
    cdef double* scores = job.scores.values + row * n
    if job.scale:
        for c in range(n):
            scores[c] += (sums.by_class[c] + sums.shared) * job.scale[c]
    else:
        job.scores.shared[row] += sums.shared
    if job.veto:
        for c in range(n):
            if sums.vetoes[c] + sums.shared_vetoes + job.base[n + c] > 0:
                scores[c] = job.veto


def look_up(
    const int64_t[:, ::1] heads, const int32_t[::1] classes, const double[::1] values,
    const double[::1] shared, Py_ssize_t n_classes, const Py_ssize_t[::1] columns,
    const Py_ssize_t[::1] wanted, double[:, ::1] out,
):
    """out[i, k] = the log of cell (columns[i], wanted[k]) less its slope, or a veto's infinity."""
    cdef Py_ssize_t i, k, at
    cdef const Head* head
    cdef double common
    with nogil:
        for i in range(columns.shape[0]):
            head, common = <const Head*>&heads[columns[i], 0], shared[columns[i]]
            for k in range(wanted.shape[0]):
                at = place_for(head, &classes[0], n_classes, <int32_t>wanted[k])
                if holds(head, &classes[0], at, <int32_t>wanted[k]):
                    out[i, k] = values[at] + (0.0 if common == -INFINITY else common)
                else:
                    out[i, k] = common


def sum_by_class(
    const int64_t[:, ::1] heads, const int32_t[::1] classes, const double[::1] values,
    double[::1] sums,
):
    """Add every entry's value to its class's sum."""
    cdef Py_ssize_t j, at
    cdef const Head* head
    with nogil:
        for j in range(heads.shape[0]):
            head = <const Head*>&heads[j, 0]
            for at in range(head.start, head.start + head.length):
                sums[classes[at]] += values[at]
