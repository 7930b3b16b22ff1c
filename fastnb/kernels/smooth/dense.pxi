# Turns counts, stored class by class, into the log tables that `linear` scores with.
#
# In every function:
#
# counts : (n_classes, at least n_columns)
# alpha : (n_columns,), with a stride of zero where it is one number
# table : (n_columns, lanes), written; with `vetoes`, lane n_classes + c counts class c's log(0)

cdef enum:
    RUN = 128  # columns, whose rows of the table stay in L1
    MEMO_BITS = 10

cdef struct Presence:
    double log_odds, log_absent
    int veto  # 1 if the column can't be present, -1 if it can't be absent

# Most counts are small whole numbers, so a few logarithms serve nearly every cell.
cdef struct Memo:
    double present, absent, log_odds, log_absent

ctypedef Memo Memos[1 << MEMO_BITS]  # it starts as zeros


cdef inline double finite_log(double x) noexcept nogil:
    return log(x) if x > 0 else 0.0


cdef inline Presence presence_of(
    double count, double missing, double class_weight, double alpha, Memo* memos
) noexcept nogil:
    cdef double rest = (class_weight - missing) - count
    # Sums of fractional weights leave a residue where nothing is absent.
    cdef double absent = (rest if rest > 1e-13 * class_weight else 0.0) + alpha
    cdef double present = count + alpha, key = absent + present * 0.37
    cdef uint64_t bits
    if not (present > 0 and absent > 0):
        return Presence(
            0.0, 0.0 if present + absent > 0 else log(0.5), <int>(present == 0) - <int>(absent == 0)
        )
    memcpy(&bits, &key, 8)
    cdef Memo* memo = memos + (((bits ^ (bits >> 32)) * 0x9E3779B97F4A7C15ULL) >> (64 - MEMO_BITS))
    if memo.present != present or memo.absent != absent:
        memo[0] = Memo(present, absent, log(present / absent), log(absent / (present + absent)))
    return Presence(memo.log_odds, memo.log_absent, 0)


cdef inline Py_ssize_t find_filled(
    const double* row, Py_ssize_t size, bint takes_all, Py_ssize_t* filled
) noexcept nogil:
    """List the cells of a run that have a count, with no branch to mispredict."""
    cdef Py_ssize_t j, n = 0
    prefetch_bytes(row + RUN, RUN * sizeof(double))
    for j in range(size):
        filled[n] = j
        n += takes_all | ((<const int64_t*>row)[j] != 0)
    return n


def smooth_presence(
    const double[:, ::1] counts, const double[:] alpha, const double[::1] class_weights,
    Py_ssize_t missing_offset, const Py_ssize_t[::1] classes, bint vetoes, double[:, ::1] table,
    Py_ssize_t start, Py_ssize_t stop,
):
    """Write log(p / (1 - p)) for some classes and a range of columns; give the sums of log(1 - p).

    Column j's missing weight is `counts[:, missing_offset + j]`, unless that offset is 0.
    """
    cdef Py_ssize_t i, j, k, c, size, n_filled, n = counts.shape[0], lanes = table.shape[1]
    cdef Py_ssize_t filled[RUN]
    cdef Presence cell
    cdef double log_absent
    cdef double* out
    cdef bint empty_cells_differ = missing_offset or vetoes or alpha.strides[0]
    cdef double[::1] base = np.zeros(2 * n if vetoes else n)
    cdef Memos memos
    memset(memos, 0, sizeof(memos))
    with nogil:
        while start < stop:
            size = min(stop - start, <Py_ssize_t>RUN)
            for i in range(classes.shape[0]):  # the odds of no count, and then the filled cells'
                c = classes[i]
                n_filled = find_filled(&counts[c, start], size, empty_cells_differ, filled)
                cell = presence_of(0.0, 0.0, class_weights[c], alpha[start], memos)
                out, log_absent = &table[start, c], (size - n_filled) * cell.log_absent
                for j in range(size):
                    out[j * lanes] = cell.log_odds
                for k in range(n_filled):
                    j = start + filled[k]
                    cell = presence_of(
                        counts[c, j], counts[c, missing_offset + j] if missing_offset else 0.0,
                        class_weights[c], alpha[j], memos,
                    )
                    table[j, c] = cell.log_odds
                    log_absent += cell.log_absent
                    if vetoes:
                        table[j, n + c] = cell.veto
                        base[n + c] += cell.veto < 0
                base[c] += log_absent
            start += size
    return base.base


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
    cdef const double* column
    cdef double total, added, share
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
                    share = ((column[code] if code < counted[j] else 0.0) + added) / total
                    table[table_slots[j] + code, c] = finite_log(share)
                    if vetoes:
                        table[table_slots[j] + code, counts.shape[0] + c] = not share > 0
