# Counts each document's terms into a row of a CSR matrix.

cdef enum:
    NEAR_TERMS = 1 << 17  # more of them leave the cache
    TERMS_AHEAD = 24  # tokens

cpdef enum Weighting:
    COUNT
    BINARY
    LOG_L2


def count_terms(
    Tokens tokens not None, const double[::1] amounts, const int32_t[::1] terms_of,
    const int32_t[::1] columns_of, Weighting weighting, int32_t[::1] counts not None,
    int64_t[:, ::1] frequencies, int32_t[::1] columns not None, double[::1] values not None,
    int64_t[::1] indptr not None, Py_ssize_t start, Py_ssize_t stop,
):
    """Write the rows of some documents from `start` to `stop`; return where to go on.

    amounts : the occurrences that each token stands for; None for one
    terms_of : each word's term, or 0 to leave it out; None for itself
    columns_of : each term's column, or -1 to drop it once the row is weighted; None for itself
    counts : (n_terms,), working memory
    frequencies : (n_terms, 2) or None; gets each term's documents and occurrences added
    columns, values : written, with room for every token and one more
    indptr : (n_documents + 1,), written from its second entry
    """
    cdef Py_ssize_t i, first, end, kept, shift, limit = start_of(tokens, start) + TOKENS_PER_CALL
    cdef const int32_t* numbers = numbers_of(tokens)
    cdef int32_t term, count, column
    cdef double value, squares
    cdef bint renumbers = columns_of is not None, tallies = frequencies is not None
    cdef bint translates = terms_of is not None, has_amounts = amounts is not None
    cdef bint is_far = (terms_of.shape[0] if translates else counts.shape[0]) > NEAR_TERMS
    with nogil:
        if not start:  # fresh pages of zeros would fault twice, when read and when written
            memset(&counts[0], 0, counts.shape[0] * sizeof(int32_t))
        while start < stop and start_of(tokens, start) < limit:
            first = end = kept = indptr[start]
            shift = first - start_of(tokens, start)
            for i in range(start_of(tokens, start), start_of(tokens, start + 1)):
                if is_far and i + TERMS_AHEAD < tokens.size:
                    term = numbers[i + TERMS_AHEAD]
                    term = terms_of[term] if translates else term
                    prefetch(&counts[term])
                    prefetch(&frequencies[term, 0] if tallies else NULL)
                    prefetch(&columns_of[term] if renumbers else NULL)
                term = terms_of[numbers[i]] if translates else numbers[i]
                count = counts[term]
                columns[i + shift], counts[term] = term & -<int32_t>(count == 0), count + 1
            # Apart, since a store whose place waits on a cache miss holds up later loads.
            for i in range(first, start_of(tokens, start + 1) + shift):
                columns[end] = term = columns[i]
                end += term != 0
            if has_amounts:  # sum them in `values`, with `counts` as each term's place there
                for i in range(first, end):
                    counts[columns[i]], values[i] = <int32_t>(i - first), 0
                for i in range(start_of(tokens, start), start_of(tokens, start + 1)):
                    term = terms_of[numbers[i]] if translates else numbers[i]
                    if term:
                        values[first + counts[term]] += amounts[i]
            counts[0], squares = 0, 0
            for i in range(first, end):
                term = columns[i]
                count, counts[term] = counts[term], 0
                value = values[i] if has_amounts else count
                if has_amounts and not value:
                    continue
                if tallies:
                    frequencies[term, 0] += 1
                    frequencies[term, 1] += <int64_t>ceil(value) if has_amounts else count
                if weighting == BINARY:
                    value = 1
                elif weighting == LOG_L2:
                    value = 0.6931471805599453 if value == 1 else log1p(value)
                    squares += value * value
                column = columns_of[term] if renumbers else term
                columns[kept], values[kept] = column, value
                kept += column >= 0
            if squares:
                value = 1 / sqrt(squares)
                for i in range(first, kept):
                    values[i] *= value
            start += 1
            indptr[start] = kept
    return start
