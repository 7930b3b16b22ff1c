# Estimates the scores of CSR rows in two classes, from the gap between each column's two weights.
# Two classes can't fill a vector, so here the lanes hold a row's entries.


cdef inline int sum_gaps(EstimateJob* job, vec* _width) noexcept nogil:
    """The gap's sum is the second class's, and the first's stays 0. Totals are as `sum_csr`'s."""
    cdef const Tile* tile = job.tile
    cdef const uint32_t* columns = <const uint32_t*>tile.columns
    cdef const float* table = <const float*>job.table.factors
    cdef const double* x = tile.values
    cdef Py_ssize_t row, i, k, stop, width = sizeof(vec) // sizeof(double)
    cdef uint32_t largest = 0
    cdef vec gaps, sums, totals, signs
    cdef double score, total
    for i in range(n_cells(tile)):
        largest = max(largest, columns[i])
    for row in range(tile.n_rows):
        job.totals[row], i, stop = INFINITY, tile.starts[row], tile.starts[row + 1]
        if largest >= job.table.n_rows:
            continue
        vec_clear(&gaps)
        sums = totals = signs = gaps
        while i + width <= stop:
            prefetch(tile.next_rows + i * tile.next_value_size)
            prefetch(tile.next_indices + i * tile.next_index_size)
            for k in range(width):
                (<double*>&gaps)[k] = table[columns[i + k]]
            sums = sums + gaps * (<const vec*>(x + i))[0]
            totals = totals + (<const vec*>(x + i))[0]
            add_signs(&signs, <const vec*>(x + i))
            i += width
        score, total = sum_of_lanes[vec](sums), sum_of_lanes[vec](totals)
        for k in range(i, stop):
            score, total = score + x[k] * table[columns[k]], total + x[k]
        if not has_negative(x, tile.starts[row] if has_sign[vec](signs) else i, stop):
            job.sums[2 * row + 1], job.totals[row] = <float>score, total
    return 0
