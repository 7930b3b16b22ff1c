# The scores of `Matches` (engine/weights/matches.py), which says what the arrays hold.
#
# A common word's gains are a row of bytes, so most of a read is a few vector adds a word.

cdef enum:
    WORDS_A_SUM = 256  # whose bytes fit in 16 bits

cdef struct MatchJob:
    const int32_t* rows
    const uint8_t* dense
    const int64_t* starts
    const uint32_t* listed
    const double* slope
    Py_ssize_t n_classes
    int k
    double step
    const int32_t* words
    Py_ssize_t n_words
    bint is_reverse
    uint16_t* sums
    double* raw
    Py_ssize_t best, misses


@cython.final
cdef class MatchesKernel(TermKernel):
    cdef MatchJob job
    cdef object term
    cdef const double[::1] commonness, chance, by_length, by_misses
    cdef int strands
    cdef Py_ssize_t least_words
    cdef double least_match

    def __cinit__(self, Coding coding not None, term):
        table = term.table
        cdef const int32_t[::1] rows = table.rows
        cdef const uint8_t[:, ::1] dense = table.dense
        cdef const int64_t[::1] starts = table.starts
        cdef const uint32_t[::1] listed = table.listed
        cdef const double[::1] slope = table.slope
        self.term, self.coding, self.n_columns = term, coding, rows.shape[0]
        self.n_classes, self.lanes = slope.shape[0], 2 * slope.shape[0]
        self.commonness, self.chance = table.commonness, table.chance
        self.by_length, self.by_misses, self.strands = term.by_length, term.by_misses, term.strands
        self.least_words, self.least_match = term.least_words, term.least_match
        self.job.rows, self.job.dense, self.job.slope = &rows[0], &dense[0, 0], &slope[0]
        self.job.starts, self.job.listed, self.job.step = &starts[0], &listed[0], table.step
        self.job.n_classes, self.job.k = self.n_classes, int(self.n_columns).bit_length() // 2

    cdef double match(self, MatchJob* job) noexcept nogil:
        """Fill in the job from the better strand. Return its scores' factor, or 0 for no match."""
        cdef Py_ssize_t i, misses, n = job.n_words
        cdef double lead = 0, chance
        if n <= self.least_words:
            return 0
        for i in range(n if self.strands == 3 else 0):
            lead += self.commonness[job.words[i]] - self.commonness[reverse_of(job.words[i], job.k)]
        job.is_reverse = lead < 0 or self.strands == 2
        match_read_at(level_in_use(), job)
        if self.strands == 3 and 2 * job.misses > n:  # how common its words are may mislead
            misses, job.is_reverse = job.misses, not job.is_reverse
            match_read_at(level_in_use(), job)
            if job.misses > misses:
                job.is_reverse = not job.is_reverse
                match_read_at(level_in_use(), job)
        chance = self.chance[job.best]
        if n - job.misses <= n * chance + (1 - chance) * (self.least_match * n + self.least_words):
            return 0
        return (
            self.by_length[min(n, self.by_length.shape[0] - 1)] / n
            * self.by_misses[(self.by_misses.shape[0] - 1) * job.misses // n]
        )

    cdef bint add_scores(self, const Tile* tile, Scores scores) noexcept nogil:
        cdef MatchJob job = self.job
        cdef Py_ssize_t row, i, n = self.n_classes
        cdef double scale, top
        job.raw, job.sums = scores.work, <uint16_t*>(scores.work + n)
        for row in range(tile.n_rows if tile.columns else 0):
            job.words = tile.columns + tile.starts[row]
            job.n_words = tile.starts[row + 1] - tile.starts[row]
            for i in range(job.n_words):
                if <uint32_t>job.words[i] >= self.n_columns:
                    return False
            if scale := self.match(&job):
                top = job.raw[job.best]
                scores.shared[row] += scale * top
                for i in range(n):
                    scores.values[row * n + i] += scale * (job.raw[i] - top)
        return True

    def matched(self, const int32_t[::1] words not None):
        """A read's words on the strand that is scored, its raw scores, and their factor."""
        cdef MatchJob job = self.job
        cdef Py_ssize_t i
        cdef double[::1] raw = np.zeros(2 * self.n_classes)
        cdef int32_t[::1] turned = np.empty(words.shape[0], np.int32)
        job.words, job.n_words, job.is_reverse = &words[0], words.shape[0], False
        job.raw, job.sums = &raw[0], <uint16_t*>&raw[self.n_classes]
        cdef double scale = self.match(&job)
        for i in range(job.n_words):
            turned[i] = word_of(&job, i)
        return turned.base, raw.base[: self.n_classes], scale

    def gains(self, const int32_t[::1] words not None, const Py_ssize_t[::1] classes not None):
        """Words by classes, in steps."""
        cdef Py_ssize_t i, at
        cdef uint8_t[:, ::1] found = np.empty((words.shape[0], classes.shape[0]), np.uint8)
        for i in range(words.shape[0]):
            for at in range(classes.shape[0]):
                found[i, at] = gain_of(&self.job, words[i], classes[at])
        return found.base


cdef inline int32_t reverse_of(int32_t word, int k) noexcept nogil:
    """Its complement, read backwards."""
    cdef uint32_t bits = ~<uint32_t>word
    bits = (bits >> 2 & 0x33333333u) | (bits & 0x33333333u) << 2
    bits = (bits >> 4 & 0x0F0F0F0Fu) | (bits & 0x0F0F0F0Fu) << 4
    bits = (bits >> 8 & 0x00FF00FFu) | (bits & 0x00FF00FFu) << 8
    return <int32_t>((bits >> 16 | bits << 16) >> (32 - 2 * k))


cdef inline int32_t word_of(const MatchJob* job, Py_ssize_t i) noexcept nogil:
    return reverse_of(job.words[i], job.k) if job.is_reverse else job.words[i]


cdef inline uint8_t gain_of(const MatchJob* job, int32_t word, Py_ssize_t c) noexcept nogil:
    if job.rows[word] >= 0:
        return job.dense[job.rows[word] * job.n_classes + c]
    cdef int64_t half, at = job.starts[word], size = job.starts[word + 1] - at
    while size > 1:
        half = size // 2
        at, size = at + half * (job.listed[at + half] >> 8 <= c), size - half
    return job.listed[at] & 255 if size and job.listed[at] >> 8 == c else 0


cdef int match_read "match_read"(void* given, int level) noexcept nogil:
    cdef MatchJob* job = <MatchJob*>given
    cdef Py_ssize_t i, c, start = 0, n = job.n_classes
    cdef double* raw = job.raw
    cdef const double* slope = job.slope
    cdef const uint16_t* sums = job.sums
    cdef double step = job.step, n_words = job.n_words
    cdef Leaders leaders
    for c in range(n):
        raw[c] = n_words * slope[c]
    while start < job.n_words:
        sum_gains(job, start, min(start + WORDS_A_SUM, job.n_words))
        start += WORDS_A_SUM
        for c in range(n):
            raw[c] += step * <int32_t>sums[c]
    find_leaders(ScaledSums(raw, False, n, 1, n, NULL, 1), &leaders)
    job.best, job.misses = leaders.classes[0], 0
    for i in range(job.n_words):
        job.misses += gain_of(job, word_of(job, i), job.best) == 0
    return 0


cdef inline void sum_gains(const MatchJob* job, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef Py_ssize_t i, c, n_rows = 0, n = job.n_classes
    cdef const uint8_t* rows[WORDS_A_SUM]
    cdef const uint8_t* last
    cdef const uint32_t* listed = job.listed
    cdef uint16_t* sums = job.sums
    cdef uint32_t entry
    cdef int32_t word
    memset(sums, 0, n * sizeof(uint16_t))
    for i in range(start, stop):
        prefetch(job.listed + job.starts[word_of(job, i)])
    for i in range(start, stop):
        word = word_of(job, i)
        if job.rows[word] >= 0:
            rows[n_rows] = job.dense + job.rows[word] * n
            n_rows += 1
        for c in range(job.starts[word], job.starts[word + 1]):
            entry = listed[c]
            sums[entry >> 8] += entry & 255
    for i in range(n_rows // 4):  # four at a time, so that the sums are written less often
        add_four(sums, rows[4 * i], rows[4 * i + 1], rows[4 * i + 2], rows[4 * i + 3], n)
    for i in range(n_rows - n_rows % 4, n_rows):
        last = rows[i]
        for c in range(n):
            sums[c] += last[c]


cdef inline void add_four(
    uint16_t* sums, const uint8_t* a, const uint8_t* b, const uint8_t* c, const uint8_t* d,
    Py_ssize_t n,
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        sums[i] += a[i] + b[i] + c[i] + d[i]
