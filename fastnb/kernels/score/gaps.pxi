# Estimates the scores of CSR rows in two classes, from the gap between each column's two weights.
# Two classes can't fill a vector, so here the lanes hold a row's entries.


cdef inline int sum_gaps(EstimateJob* job, vec* _width) noexcept nogil:
    """The gap's sum is the second class's, and the first's stays 0."""
    cdef Py_ssize_t row
    for row in range(job.tile.n_rows):
        job.totals[row] = sum_gap[vec](job.tile, &job.table, row, job.sums + 2 * row + 1, NULL)
    return 0


cdef inline double sum_gap(
    const Tile* tile, const Table* table, Py_ssize_t row, float* out, vec* _width
) noexcept nogil:
    """It returns the row's total, as `sum_entries` does."""
    cdef const uint32_t* columns = <const uint32_t*>tile.columns
    cdef const double* x = tile.values
    cdef Py_ssize_t k, _, width = sizeof(vec) // sizeof(double)
    cdef Py_ssize_t i = tile.starts[row], stop = tile.starts[row + 1]
    cdef const char* next_value = tile.next_rows + i * tile.next_value_size
    cdef const char* next_index = tile.next_indices + i * tile.next_index_size
    cdef vec gaps, sums, totals, signs
    vec_clear(&gaps)
    sums = totals = signs = gaps
    while i + 2 * width <= stop:
        prefetch(next_value)
        prefetch(next_index)
        next_value += 2 * width * tile.next_value_size
        next_index += 2 * width * tile.next_index_size
        for _ in range(2):
            for k in range(width):
                if columns[i + k] >= table.n_rows:  # cheaper here than in a pass before
                    return INFINITY
                (<double*>&gaps)[k] = (<const float*>table.factors)[columns[i + k]]
            sums = sums + gaps * (<const vec*>(x + i))[0]
            totals = totals + (<const vec*>(x + i))[0]
            add_signs(&signs, <const vec*>(x + i))
            i += width
    prefetch(next_value)
    cdef double score = sum_of_lanes[vec](sums), total = sum_of_lanes[vec](totals)
    for k in range(i, stop):
        if columns[k] >= table.n_rows or x[k] < 0:
            return INFINITY
        score, total = score + x[k] * (<const float*>table.factors)[columns[k]], total + x[k]
    out[0] = <float>score
    return INFINITY if has_sign[vec](signs) and has_negative(x, tile.starts[row], i) else total
