# The scores of `linear`, from a list of classes for each column.
#
# The log of cell (j, c) is shared[j] + slope[c], plus its entry's value if it has an entry.
#
# Without smoothing, -inf in `shared` vetoes every class that has no entry, and -inf in an entry
# vetoes its class. An entry of +inf takes back one of the vetoes that its class starts with.

cdef extern from *:
    """
    FASTNB_VARIANTS(listed_tile)
    """

cdef enum:
    # A common column's list has every class. Such lists wait, and are added to several rows for a
    # run of classes at a time, so that each is fetched from beyond the core's cache once for all.
    MOST_WAITING = 48
    ROWS = 16
    RUN = 512
    FUSED = 4  # lists summed in one sweep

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
    const double* waiting[MOST_WAITING + FUSED]
    double factors[MOST_WAITING + FUSED]
    Py_ssize_t n_waiting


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
        return dispatch(listed_baseline, listed_avx2, listed_avx512, &job)


cdef int listed_baseline "listed_tile_baseline"(void* job) noexcept nogil:
    return listed_tile(<ListJob*>job)


cdef int listed_avx2 "listed_tile_avx2"(void* job) noexcept nogil:
    return listed_tile(<ListJob*>job)


cdef int listed_avx512 "listed_tile_avx512"(void* job) noexcept nogil:
    return listed_tile(<ListJob*>job)


cdef inline bint listed_tile(const ListJob* job) noexcept nogil:
    cdef Py_ssize_t i, start, n_rows, first = 0
    cdef Sums sums[ROWS]
    if not job.tile.columns and job.tile.n_columns > job.n_lists:
        return False
    while first < job.tile.n_rows:
        n_rows, start = min(<Py_ssize_t>ROWS, job.tile.n_rows - first), 0
        for i in range(n_rows):
            if not gather_lists(job, sums + i, first + i):
                return False
        while start < job.n_classes:
            for i in range(n_rows):
                add_waiting(sums + i, start, min(start + RUN, job.n_classes))
            start += RUN
        for i in range(n_rows):
            finish(job, sums + i, first + i)
        first += n_rows
    return True


cdef inline bint gather_lists(const ListJob* job, Sums* sums, Py_ssize_t row) noexcept nogil:
    """Add the row's short lists, and make the others wait. False at a wrong cell."""
    cdef const Tile* tile = job.tile
    cdef Py_ssize_t i, start, stop, n = job.n_classes
    expect_next(tile, row)
    sums.shared = sums.shared_vetoes = sums.totals[0] = sums.totals[1] = sums.n_waiting = 0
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
    wait(sums, job.slopes, sums.totals[0])
    wait(sums, job.base, 1)
    if sums.totals[1]:
        wait(sums, job.slopes + n, sums.totals[1])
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
        wait(sums, values, x)
        if sums.n_waiting == MOST_WAITING:
            add_waiting(sums, 0, n)
            sums.n_waiting = 0


cdef inline void wait(Sums* sums, const double* values, double factor) noexcept nogil:
    sums.waiting[sums.n_waiting], sums.factors[sums.n_waiting] = values, factor
    sums.n_waiting += 1


cdef inline void add_waiting(const Sums* sums, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef Py_ssize_t i, c, first = 0
    cdef const double* lists[FUSED]
    cdef double factors[FUSED]
    cdef double* by_class = sums.by_class
    cdef double total
    while first < sums.n_waiting:
        for i in range(FUSED):
            lists[i] = sums.waiting[min(first + i, sums.n_waiting - 1)]
            factors[i] = sums.factors[first + i] if first + i < sums.n_waiting else 0.0
        for c in range(start, stop):
            total = by_class[c]
            for i in range(FUSED):
                total += factors[i] * lists[i][c]
            by_class[c] = total
        first += FUSED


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
