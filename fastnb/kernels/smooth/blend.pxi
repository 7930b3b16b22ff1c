# Two views of one table of counts, as one table of weights, and apart for calibration.
#
# With t a column's total over the classes, a cell's weight is
#
#     factor * log(count + alpha) - rest_factor * log(t - count + rest_alpha)
#
# and both alphas are normal numbers. A range is of `columns`, or of all columns if that is None.

cdef struct Blend:
    double alpha, rest_alpha, factor, rest_factor


cdef inline double gain_of(const Blend* blend, double count, double total) noexcept nogil:
    """What a count adds to the weight of an empty cell."""
    cdef double rest = max(total - count, 0.0) + blend.rest_alpha
    return (
        blend.factor * (log(count + blend.alpha) - log(blend.alpha))
        - blend.rest_factor * log(rest / (total + blend.rest_alpha))
    )


cdef inline double empty_weight(const Blend* blend, double total) noexcept nogil:
    return blend.factor * log(blend.alpha) - blend.rest_factor * log(total + blend.rest_alpha)


def blend_counts(
    const double[:, ::1] counts, Blend blend, double[:, ::1] table, const int32_t[::1] columns,
    Py_ssize_t start, Py_ssize_t stop,
):
    """The arrays are as in `dense`."""
    cdef Py_ssize_t i, j, c, n_classes = counts.shape[0]
    cdef double total, empty
    cdef bint chosen = columns is not None
    with nogil:
        for i in range(start, stop):
            j, total = columns[i] if chosen else i, 0
            for c in range(n_classes):
                total += counts[c, j]
            empty = empty_weight(&blend, total)
            for c in range(n_classes):
                table[j, c] = empty + (gain_of(&blend, counts[c, j], total) if counts[c, j] else 0)


def blend_listed_counts(
    ClassLists counts not None, Blend blend, int64_t[:, ::1] heads, int32_t[::1] classes,
    double[::1] values, double[::1] shared, const int32_t[::1] columns, Py_ssize_t start,
    Py_ssize_t stop,
):
    """The arrays are as in `sparse`."""
    cdef Py_ssize_t i, j, at
    cdef Head head
    cdef double total
    cdef bint chosen = columns is not None
    with nogil:
        for i in range(start, stop):
            j = columns[i] if chosen else i
            head, total = counts.head[j], 0
            (<Head*>&heads[j, 0])[0] = head
            for at in range(head.start, head.start + head.length):
                total += counts.amount_at[at]
            shared[j] = empty_weight(&blend, total)
            for at in range(head.start, head.start + head.length):
                classes[at] = counts.class_at[at]
                values[at] = gain_of(&blend, counts.amount_at[at], total)


def score_views(
    ClassLists counts not None, double alpha, double rest_alpha, bint skips_unseen,
    const double[::1] x, const int32_t[::1] columns, const int64_t[::1] starts,
    const int32_t[::1] truth, const double[::1] taken, double[:, :, ::1] views,
    double[::1] lengths, Py_ssize_t start, Py_ssize_t stop,
):
    """Each view's sum of x times a cell's gain, once the row has been taken out of the counts.

    x, columns, starts : the rows, as CSR
    truth, taken : each row's class, and the weight with which it was counted
    views : (n_rows, 2, n_classes), added to
    lengths : the sum of x, without the columns that are left empty if `skips_unseen`; added to
    """
    cdef Py_ssize_t row, i, at, c
    cdef Head head
    cdef double whole, total, share, count, log_alpha = log(alpha)
    with nogil:
        for row in range(start, stop):
            for i in range(starts[row], starts[row + 1]):
                head, whole, share = counts.head[columns[i]], 0, taken[row] * x[i]
                for at in range(head.start, head.start + head.length):
                    whole += counts.amount_at[at]
                total = whole - share
                if not total > 1e-9 * whole:  # only rounding is left
                    lengths[row] += 0 if skips_unseen else x[i]
                    continue
                lengths[row] += x[i]
                for at in range(head.start, head.start + head.length):
                    c, count = counts.class_at[at], counts.amount_at[at]
                    count = min(max(count - share, 0.0) if c == truth[row] else count, total)
                    views[row, 0, c] += x[i] * (log(count + alpha) - log_alpha)
                    views[row, 1, c] -= x[i] * log(
                        (total - count + rest_alpha) / (total + rest_alpha)
                    )
