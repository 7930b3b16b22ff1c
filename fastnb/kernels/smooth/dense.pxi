# Turns counts, stored class by class, into the log tables that `linear` scores with.
#
# In every function:
#
# counts : (n_classes, at least n_columns)
# alpha : (n_columns,), with a stride of zero where it is one number
# table : (n_columns, lanes), written; with `vetoes`, lane n_classes + c counts class c's log(0)

cdef enum:
    DENSE_AHEAD = 32
    DENSE_RUN = 128  # columns, whose rows of the table stay in L1

cdef struct Lanes:
    Py_ssize_t n_classes
    bint vetoes


cdef inline Py_ssize_t find_filled(
    const double* row, Py_ssize_t size, Py_ssize_t* filled
) noexcept nogil:
    """List the cells of a run that have a count, with no branch to mispredict."""
    cdef Py_ssize_t j, n = 0
    prefetch_bytes(row + DENSE_RUN, DENSE_RUN * sizeof(double))
    for j in range(size):
        filled[n] = j
        n += (<const int64_t*>row)[j] != 0
    return n


cdef inline void write_log(double* lane, Lanes lanes, double x, Memo* memos) noexcept nogil:
    lane[0] = finite_log(x, memos)
    if lanes.vetoes:
        lane[lanes.n_classes] = not x > 0


cdef inline void smooth_filled_presence(
    const double* row, Py_ssize_t size, double class_weight, double alpha, double* out,
    Py_ssize_t step, double* base, Memo* memos,
) noexcept nogil:
    """Give a class's run of columns the odds of no count, then redo those that have one."""
    cdef Py_ssize_t filled[DENSE_RUN]
    cdef Py_ssize_t j, n = find_filled(row, size, filled)
    cdef Presence cell = presence_of(0.0, 0.0, class_weight, alpha, memos)
    cdef double log_absent = (size - n) * cell.log_absent
    for j in range(size):
        out[j * step] = cell.log_odds
    for j in range(n):
        cell = presence_of(row[filled[j]], 0.0, class_weight, alpha, memos)
        out[filled[j] * step] = cell.log_odds
        log_absent += cell.log_absent
    base[0] += log_absent


def smooth_presence(
    const double[:, ::1] counts, const double[:] alpha, const double[::1] class_weights,
    Py_ssize_t missing_offset, const Py_ssize_t[::1] classes, bint vetoes, double[:, ::1] table,
    double[::1] base, Py_ssize_t start, Py_ssize_t stop,
):
    """Write log(p / (1 - p)) for some classes and a range of columns; add log(1 - p) to `base`.

    Column j's missing weight is `counts[:, missing_offset + j]`, unless that offset is 0.
    """
    cdef Py_ssize_t i, j, c, n = counts.shape[0]
    cdef Presence cell
    cdef bint is_plain = not (missing_offset or vetoes or alpha.strides[0])
    cdef Memos memos
    memset(memos, 0, sizeof(memos))
    with nogil:
        while is_plain and start < stop:
            for i in range(classes.shape[0]):
                c = classes[i]
                smooth_filled_presence(
                    &counts[c, start], min(stop - start, <Py_ssize_t>DENSE_RUN), class_weights[c],
                    alpha[0], &table[start, c], table.shape[1], &base[c], memos,
                )
            start += DENSE_RUN
        for j in range(start, stop):
            for i in range(classes.shape[0]):
                c = classes[i]
                prefetch(&counts[c, j] + DENSE_AHEAD)
                cell = presence_of(
                    counts[c, j], counts[c, missing_offset + j] if missing_offset else 0.0,
                    class_weights[c], alpha[j], memos,
                )
                table[j, c] = cell.log_odds
                base[c] += cell.log_absent
                if vetoes:
                    table[j, n + c] = cell.veto
                    base[n + c] += cell.veto < 0


def smooth_missing(
    const double[:, ::1] table, Py_ssize_t n_classes, bint vetoes, double[:, ::1] out
):
    """From `smooth_presence`'s table, what takes a column out of the base: -log(1 - p)."""
    cdef Py_ssize_t j, c
    cdef double odds, veto
    with nogil:
        for j in range(table.shape[0]):
            for c in range(n_classes):
                odds, veto = table[j, c], table[j, n_classes + c] if vetoes else 0.0
                out[j, c] = 0.0 if veto else max(odds, 0.0) + log1p(exp(-fabs(odds)))
                if vetoes:
                    out[j, n_classes + c] = min(veto, 0.0)


def smooth_categories(
    const double[:, ::1] counts, const int32_t[::1] count_slots, const int32_t[::1] counted,
    const int32_t[::1] table_slots, const int32_t[::1] widths, double alpha, bint smooth_unseen,
    const Py_ssize_t[::1] classes, bint vetoes, double[:, ::1] table, Py_ssize_t start,
    Py_ssize_t stop,
):
    """log((count + alpha) / (total + alpha * width)) for some classes and a range of columns.

    Column j has `counted[j]` counts from `count_slots[j]`, and gets `widths[j]` table rows from
    `table_slots[j]`, then one for the unseen.
    """
    cdef Py_ssize_t i, j, c, code
    cdef Lanes lanes = Lanes(counts.shape[0], vetoes)
    cdef Memos memos
    memset(memos, 0, sizeof(memos))
    cdef const double* column
    cdef double total, added
    with nogil:
        for j in range(start, stop):
            for i in range(classes.shape[0]):
                c = classes[i]
                column, total = &counts[c, count_slots[j]], 0
                for code in range(counted[j]):
                    total += column[code]
                added = alpha if total > 0 else 1.0  # with no counts, any alpha gives 1 / width
                total += added * widths[j]
                for code in range(widths[j] + smooth_unseen):
                    write_log(
                        &table[table_slots[j] + code, c], lanes,
                        ((column[code] if code < counted[j] else 0.0) + added) / total, memos,
                    )
