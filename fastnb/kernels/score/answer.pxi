# Turns a block of scores, still in cache, into labels or probabilities.

cdef extern from "numpy/arrayobject.h":
    object PyArray_Empty(int ndim, cnp.npy_intp* shape, cnp.dtype stolen, int fortran)

cpdef enum Output:
    LABELS
    JOINT
    PROBABILITIES
    LOG_PROBABILITIES
    TOP
    LINEAGE  # labels, and the probability under each


@cython.final
cdef class Classes:
    """What every answer of one model needs. Each vector has an entry for each class.

    labels : of fixed size, so that they can be copied without the GIL
    start : the scores before any column
    log_prior : decides between classes whose scores are equally infinite
    leanings : added to the scores to choose a label; finite, and none above 0
    least : if above 0, one more label follows, for a row whose class is less likely than this
    blank : the scores of a row that no term has changed, if those are not `start`
    paths : (depth, n_classes), as in `Tree`, if the labels are its nodes and then any fallback
    """

    cdef cnp.ndarray labels
    cdef const double[::1] start, log_prior, leaning_array, blank_array
    cdef const double* leanings  # or NULL
    cdef const double* blank  # likewise
    cdef const int32_t[:, ::1] paths
    cdef Py_ssize_t n_classes, depth
    cdef int32_t fallback
    cdef double coldness, least

    def __cinit__(
        self, cnp.ndarray labels not None, const double[::1] start not None,
        const double[::1] log_prior not None, double temperature,
        const double[::1] leanings=None, double least=0, const double[::1] blank=None,
        const int32_t[:, ::1] paths=None,
    ):
        cdef Py_ssize_t n = start.shape[0]
        if labels.dtype.hasobject or not cnp.PyArray_ISCARRAY_RO(labels):
            raise TypeError("The labels must be contiguous and of fixed size.")
        self.paths, self.depth, self.fallback = paths, 0, len(labels) - 1
        if paths is not None:
            self.depth = paths.shape[0]
            if paths.shape[1] != n or np.max(paths) >= len(labels):
                raise ValueError("There must be a path of labels for each class.")
        if len(labels) < n + (least > 0) or (leanings is not None and leanings.shape[0] != n):
            raise ValueError("There must be a label and a leaning for each class.")
        self.labels, self.start, self.log_prior = labels, start, log_prior
        self.n_classes, self.coldness, self.least = n, 1 / temperature, least
        if blank is not None:
            if blank.shape[0] != n:
                raise ValueError("A blank row must have a score for each class.")
            self.blank_array, self.blank = blank, &blank[0]
        if leanings is not None:
            self.leaning_array, self.leanings = leanings, &leanings[0]

    cdef bint mend_if_blank(self, double* scores) noexcept nogil:
        """If the terms gave every class the same, to within `evidence.SILENT`.

        It returns whether that was nothing at all.
        """
        cdef Py_ssize_t c
        cdef double added, low = INFINITY, high = -INFINITY
        for c in range(self.n_classes):
            if self.start[c] > -INFINITY:
                added = scores[c] - self.start[c]
                low, high = min(low, added), max(high, added)
                if not high - low <= 1e-12:
                    return False
        for c in range(self.n_classes):
            scores[c] = self.blank[c] + low
        return fabs(low) <= 1e-12

    cdef int32_t deepest(self, const double* shares, Py_ssize_t best, double* mass) noexcept nogil:
        """The label of its deepest ancestor that is likely enough, and what lies under that."""
        cdef Py_ssize_t c, depth
        cdef const int32_t* nodes
        cdef double under
        for depth in range(self.depth - 1, -1, -1):
            nodes, under = &self.paths[depth, 0], 0
            if nodes[best] >= 0:
                for c in range(self.n_classes):
                    if nodes[c] == nodes[best]:
                        under += shares[c]
                mass[0] = min(under, 1.0)
                if under >= self.least - 1e-12:  # the whole tree's shares may add up to under 1
                    return nodes[best]
        return self.fallback


@cython.final
cdef class Answer:
    """The result of one call, which threads fill a block of rows at a time."""

    cdef Classes classes
    cdef Output output
    cdef readonly Py_ssize_t n_rows, n_classes
    cdef Py_ssize_t k
    cdef readonly Py_ssize_t ruled_out  # a row that no class was left for, or -1
    cdef readonly cnp.ndarray labels, values

    def __cinit__(self, Classes classes not None, Output output, Py_ssize_t n_rows, Py_ssize_t k):
        self.classes, self.output, self.ruled_out = classes, output, -1
        self.n_rows, self.n_classes = n_rows, classes.n_classes
        self.k = max(1, min(k, self.n_classes))
        cdef cnp.npy_intp shape[2]
        shape[0], shape[1] = n_rows, self.k if output == TOP else self.n_classes
        if output in (LABELS, TOP, LINEAGE):
            dtype = classes.labels.dtype
            Py_INCREF(dtype)
            self.labels = PyArray_Empty(2 if output == TOP else 1, shape, dtype, False)
        if output != LABELS:
            n_axes = 1 if output == LINEAGE else 2
            self.values = cnp.PyArray_EMPTY(n_axes, shape, cnp.NPY_DOUBLE, False)

    cdef void begin(self, Scores scores, Py_ssize_t n_rows) noexcept nogil:
        cdef Py_ssize_t size, filled = self.n_classes
        memcpy(scores.values, &self.classes.start[0], filled * sizeof(double))
        while filled < n_rows * self.n_classes:
            size = min(filled, n_rows * self.n_classes - filled)
            memcpy(scores.values + filled, scores.values, size * sizeof(double))
            filled += size
        memset(scores.shared, 0, n_rows * sizeof(double))

    cdef void write(self, Scores scores, Py_ssize_t first_row, Py_ssize_t n_rows) noexcept nogil:
        cdef Py_ssize_t row, c, n = self.n_classes
        cdef double totals[TILE_ROWS]
        cdef double value
        cdef bint are_blank[TILE_ROWS]
        for row in range(n_rows if self.classes.blank else 0):
            are_blank[row] = self.classes.mend_if_blank(scores.values + row * n)
            are_blank[row] &= scores.shared[row] == 0
        if self.output in (LABELS, LINEAGE):
            self.decide(scores, first_row, n_rows, are_blank if self.classes.blank else NULL)
            return
        cdef double* out = <double*>cnp.PyArray_DATA(self.values) + first_row * (
            self.k if self.output == TOP else n
        )
        cdef double* probabilities = out if self.output == PROBABILITIES else scores.work
        if self.output != JOINT:
            self.take_softmax(scores, first_row, n_rows, probabilities, totals)
        for row in range(0 if self.output == PROBABILITIES else n_rows):
            if self.output == TOP:
                self.write_top(first_row + row, scores.values + row * n, probabilities + row * n)
                continue
            value = scores.shared[row] if self.output == JOINT else -log(totals[row])
            for c in range(row * n, row * n + n):
                out[c] = scores.values[c] + value

    cdef void decide(
        self, Scores scores, Py_ssize_t first_row, Py_ssize_t n_rows, const bint* are_blank
    ) noexcept nogil:
        """In a tree the prior alone would name the root, so a blank row gets the fallback."""
        cdef Py_ssize_t row, n = self.n_classes
        cdef double mass, least = self.classes.least
        cdef double totals[TILE_ROWS]
        cdef Leaders chosen
        self.find_best(scores, first_row, n_rows, self.classes.leanings, &chosen)
        if least or self.output == LINEAGE:
            self.take_softmax(scores, first_row, n_rows, scores.work, totals)
            for row in range(n_rows):
                mass = scores.work[row * n + chosen.classes[row]]
                if not self.classes.depth:
                    if mass < least:
                        chosen.classes[row] = self.classes.fallback
                elif least and are_blank and are_blank[row]:
                    chosen.classes[row], mass = self.classes.fallback, 0
                else:
                    chosen.classes[row] = self.classes.deepest(
                        scores.work + row * n, chosen.classes[row], &mass
                    )
                if self.output == LINEAGE:
                    (<double*>cnp.PyArray_DATA(self.values))[first_row + row] = mass
        self.write_labels(first_row, chosen.classes, n_rows)

    cdef void take_softmax(
        self, Scores scores, Py_ssize_t first_row, Py_ssize_t n_rows, double* out, double* totals
    ) noexcept nogil:
        cdef Leaders likeliest
        self.find_best(scores, first_row, n_rows, NULL, &likeliest)
        cdef Softmax job = Softmax(
            scores.values, n_rows, self.n_classes, &likeliest.firsts[0], self.classes.coldness,
            out, totals,
        )
        softmax_at(level_in_use(), &job)

    cdef void find_best(
        self, Scores scores, Py_ssize_t first_row, Py_ssize_t n_rows, const double* leanings,
        Leaders* out,
    ) noexcept nogil:
        """As `find_leaders`, but this makes each row's top score finite."""
        cdef Py_ssize_t row, n = self.n_classes, n_infinite = 0
        find_leaders(ScaledSums(scores.values, False, n, n_rows, n, leanings, 1), out)
        for row in range(n_rows):
            n_infinite += fabs(out.firsts[row]) == INFINITY
        if not n_infinite:
            return
        for row in range(n_rows):
            if fabs(out.firsts[row]) == INFINITY:
                self.split_tie(scores.values + row * n, out.firsts[row], first_row + row)
        find_leaders(out.scores, out)

    cdef void split_tie(self, double* scores, double largest, Py_ssize_t row) noexcept nogil:
        """The prior decides among the classes whose score is the infinite `largest`."""
        cdef Py_ssize_t c, n = self.n_classes
        cdef bint is_undecided = n > 1, has_prior = False
        for c in range(n):
            is_undecided &= scores[c] == largest or self.classes.start[c] == -INFINITY
            scores[c] = self.classes.log_prior[c] if scores[c] == largest else -INFINITY
            has_prior |= scores[c] > -INFINITY
        if is_undecided:
            self.ruled_out = row  # threads may race, and any of their rows will do
        if not has_prior:
            memcpy(scores, &self.classes.log_prior[0], n * sizeof(double))

    cdef void write_top(
        self, Py_ssize_t row, const double* scores, const double* probabilities
    ) noexcept nogil:
        """Keep the k best in order by insertion; the first of equal classes comes first."""
        cdef Py_ssize_t at, c = 0, k = self.k, n = self.n_classes
        cdef double* out = <double*>cnp.PyArray_DATA(self.values) + row * k
        cdef int32_t* top = <int32_t*>out  # the classes wait where their probabilities go
        cdef double bar
        while c < n:
            at = min(c, k - 1)
            while at > 0 and scores[c] > scores[top[at - 1]]:
                top[at] = top[at - 1]
                at -= 1
            top[at], c = <int32_t>c, c + 1
            if c >= k:
                bar = scores[top[k - 1]]
                while c < n and not scores[c] > bar:
                    c += 1
        self.write_labels(row * k, top, k)
        for at in range(k - 1, -1, -1):
            out[at] = probabilities[top[at]]

    cdef void write_labels(self, Py_ssize_t at, const int32_t* codes, Py_ssize_t n) noexcept nogil:
        cdef Py_ssize_t i, size = cnp.PyArray_ITEMSIZE(self.labels)
        cdef const char* labels = cnp.PyArray_BYTES(self.classes.labels)
        cdef char* out = cnp.PyArray_BYTES(self.labels) + at * size
        for i in range(n):
            copy_label(labels + codes[i] * size, size, out + i * size)


cdef inline void copy_label(const char* label, Py_ssize_t size, char* out) noexcept nogil:
    if size == 8:  # a constant size needs no call
        memcpy(out, label, 8)
    elif size == 4:
        memcpy(out, label, 4)
    elif 16 <= size <= 32:  # two halves, which may overlap
        memcpy(out, label, 16)
        memcpy(out + size - 16, label + size - 16, 16)
    else:
        memcpy(out, label, size)
