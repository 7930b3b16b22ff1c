# Turns lists of counts into the lists of logs that `score/lists.pxi` scores with.
#
# Each function writes `heads`, `classes`, `values` and `shared`. Entries lie as in `counts`.


def smooth_listed_counts(
    ClassLists counts not None, const double[:] alpha, bint complement, int64_t[:, ::1] heads,
    int32_t[::1] classes, double[::1] values, double[::1] shared, const int32_t[::1] columns,
    Py_ssize_t start, Py_ssize_t stop,
):
    """As `smooth_counts`, for a range of `columns`, or of all columns if that is None."""
    cdef Py_ssize_t i, j, at
    cdef Head head
    cdef double x, total, common, sign = -1 if complement else 1
    cdef bint chosen = columns is not None
    with nogil:
        for i in range(start, stop):
            j = columns[i] if chosen else i
            head, total = counts.head[j], 0
            (<Head*>&heads[j, 0])[0] = head
            for at in range(head.start, head.start + (head.length if complement else 0)):
                total += counts.amount_at[at]
            common = sign * finite_log(total + alpha[j])
            shared[j] = common if total + alpha[j] > 0 else -INFINITY
            for at in range(head.start, head.start + head.length):
                x = (total + sign * counts.amount_at[at]) + alpha[j]
                classes[at] = counts.class_at[at]
                values[at] = sign * finite_log(x) - common if x > 0 else -INFINITY


def smooth_listed_presence(
    ClassLists counts not None, const double[::1] missing, double alpha,
    const double[::1] class_weights, int64_t[:, ::1] heads, int32_t[::1] classes,
    double[::1] values, double[::1] shared, double[::1] slope, double[::1] base,
):
    """As `smooth_presence`, for everything. `slope` gets the log odds of a cell with no count.

    missing : each entry's missing weight, or None
    """
    cdef Py_ssize_t j, at, c, n = counts.n_classes
    cdef Head head
    cdef Presence cell, empty
    cdef bint has_missing = missing is not None
    cdef Memos memos
    memset(memos, 0, sizeof(memos))
    with nogil:
        for c in range(n):
            empty = presence_of(0, 0, class_weights[c], alpha, memos)
            slope[c], base[c] = empty.log_odds, counts.n_columns * empty.log_absent
            if not alpha:  # a class without rows is never vetoed
                base[n + c] = 0.0 if empty.veto else -INFINITY
        for j in range(counts.n_columns):
            head = counts.head[j]
            (<Head*>&heads[j, 0])[0] = head
            shared[j] = 0.0 if alpha else -INFINITY
            for at in range(head.start, head.start + head.length):
                c = classes[at] = counts.class_at[at]
                empty = presence_of(0, 0, class_weights[c], alpha, memos)
                cell = presence_of(
                    counts.amount_at[at], missing[at] if has_missing else 0.0, class_weights[c],
                    alpha, memos,
                )
                values[at] = -cell.veto * INFINITY if cell.veto else cell.log_odds - empty.log_odds
                base[c] += cell.log_absent - empty.log_absent
                if cell.veto < 0:
                    base[n + c] += 1
