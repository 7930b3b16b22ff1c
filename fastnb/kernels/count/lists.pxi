# Counts as a list of classes for each column, so that memory follows the cells that are filled.
#
# A list with a third of the classes holds them all, and is then indexed and summed as a dense row.

cdef enum:
    WHOLE_SHARE = 3
    HEADS_AHEAD = 16
    CELLS_BETWEEN_SIGNALS = 1 << 20


cdef class ClassLists:
    """It is counted twice, each column's classes in order: to size the lists, and to fill them.

    `allot` comes between the two. After that, `locate` makes room for any cell.
    """

    def __cinit__(self, Py_ssize_t n_classes, Py_ssize_t n_columns):
        self.n_classes, self.n_columns = n_classes, n_columns
        self.heads = np.zeros((n_columns, 2), np.int64)
        self.head = <Head*>cnp.PyArray_DATA(self.heads)

    cdef void allocate(self, Py_ssize_t size) except *:
        classes, amounts = np.zeros(size + 1, np.int32), np.zeros(size + 1)
        if self.class_at:
            memmove(cnp.PyArray_DATA(classes), self.class_at, self.end * sizeof(int32_t))
            memmove(cnp.PyArray_DATA(amounts), self.amount_at, self.end * sizeof(double))
        self.classes, self.class_at = classes, <int32_t*>cnp.PyArray_DATA(classes)
        self.amounts, self.amount_at = amounts, <double*>cnp.PyArray_DATA(amounts)

    cdef void make_whole(self, Head* head, Py_ssize_t start) noexcept nogil:
        """Spread the list over the empty entries from `start`."""
        cdef Py_ssize_t i
        for i in range(self.n_classes):
            self.class_at[start + i] = <int32_t>i
        for i in range(head.start, head.start + head.length):
            self.amount_at[start + self.class_at[i]] = self.amount_at[i]
        head[0] = Head(start, <int32_t>self.n_classes, <int32_t>self.n_classes)

    cdef inline void count(self, int32_t c, Py_ssize_t column, double amount) noexcept nogil:
        cdef Head* head = self.head + column
        cdef Py_ssize_t at = head.start + head.length
        cdef bint is_new
        if not self.class_at:  # `start` holds the last class, plus one
            is_new = head.start != c + 1 and head.capacity < self.n_classes
            head.start, head.capacity = c + 1, head.capacity + is_new
            self.n_stored += is_new
        elif head.length == self.n_classes:
            self.amount_at[head.start + c] += amount
        elif head.length and self.class_at[at - 1] == c:
            self.amount_at[at - 1] += amount
        elif head.length < head.capacity:
            self.class_at[at], self.amount_at[at] = c, amount
            head.length += 1

    def count_cells(
        self, const int32_t[::1] classes, const int32_t[::1] columns, const double[::1] amounts
    ):
        """Count cells that are in range."""
        cdef Py_ssize_t i
        with nogil:
            for i in range(classes.shape[0]):
                if i % CELLS_BETWEEN_SIGNALS == 0:
                    with gil:
                        PyErr_CheckSignals()
                prefetch(self.head + columns[min(i + HEADS_AHEAD, columns.shape[0] - 1)])
                self.count(classes[i], columns[i], amounts[i])

    def allot(self):
        cdef Py_ssize_t j, size = 0
        for j in range(self.n_columns):
            if WHOLE_SHARE * <Py_ssize_t>self.head[j].capacity > self.n_classes:
                self.head[j].capacity = <int32_t>self.n_classes
            self.head[j].start = size
            size += self.head[j].capacity
        self.allocate(size)
        self.end = self.n_stored = size
        for j in range(self.n_columns):
            if self.head[j].capacity == self.n_classes:
                self.make_whole(self.head + j, self.head[j].start)

    cdef bint insert(self, int32_t c, Head* head) noexcept nogil:
        """Give the list an entry for class c; False if it has no room."""
        cdef Py_ssize_t at = place_for(head, self.class_at, self.n_classes, c), n = head.length
        if holds(head, self.class_at, at, c):
            return True
        if n == head.capacity:
            return False
        n -= at - head.start
        memmove(self.class_at + at + 1, self.class_at + at, n * sizeof(int32_t))
        memmove(self.amount_at + at + 1, self.amount_at + at, n * sizeof(double))
        self.class_at[at], self.amount_at[at] = c, 0
        head.length += 1
        self.n_stored += 1
        return True

    def locate(self, const int32_t[::1] classes, const int32_t[::1] columns, Py_ssize_t[::1] out):
        """Find each cell's entry, which holds until the next call. A new cell gets an empty one.

        That changes no count, so it needs no undoing. Without new cells, nothing is allocated.
        """
        cdef Py_ssize_t i, room, n = classes.shape[0]
        cdef Head* head
        cdef Head old
        with nogil:
            for i in range(n):
                prefetch(self.head + columns[min(i + 2 * HEADS_AHEAD, n - 1)])
                prefetch(self.class_at + self.head[columns[min(i + HEADS_AHEAD, n - 1)]].start)
                head = self.head + columns[i]
                if self.insert(classes[i], head):
                    continue
                room = head.length + head.length // 2 + 2
                if WHOLE_SHARE * (head.length + <Py_ssize_t>1) > self.n_classes:
                    room = self.n_classes
                room = min(room, self.n_classes)
                with gil:
                    if self.end + room >= len(self.amounts):
                        self.allocate((self.end + room) * 3 // 2)
                old = head[0]
                if room == self.n_classes:
                    self.n_stored += room - head.length
                    self.make_whole(head, self.end)
                else:
                    memmove(self.class_at + self.end, self.class_at + head.start, 4 * head.length)
                    memmove(self.amount_at + self.end, self.amount_at + head.start, 8 * head.length)
                    head.start, head.capacity = self.end, <int32_t>room
                    self.insert(classes[i], head)
                memset(self.amount_at + old.start, 0, 8 * old.length)
                self.end += room
            for i in range(n):
                head = self.head + columns[i]
                out[i] = place_for(head, self.class_at, self.n_classes, classes[i])

    def cells(self, const Py_ssize_t[::1] columns, const unsigned char[::1] is_wanted):
        """The classes, positions in `columns` and amounts of these columns' filled cells.

        is_wanted : (n_classes,)
        """
        cdef Py_ssize_t i, at, size = 0
        cdef const Head* head
        cdef int32_t[::1] classes, positions
        cdef double[::1] amounts
        cdef int writes
        for writes in range(2):
            found = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size)
            classes, positions, amounts = found
            size = 0
            with nogil:
                for i in range(columns.shape[0]):
                    if not 0 <= columns[i] < self.n_columns:
                        continue
                    head = self.head + columns[i]
                    for at in range(head.start, head.start + head.length):
                        if self.amount_at[at] != 0 and is_wanted[self.class_at[at]]:
                            if writes:
                                classes[size], positions[size] = self.class_at[at], <int32_t>i
                                amounts[size] = self.amount_at[at]
                            size += 1
        return found
