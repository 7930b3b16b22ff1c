# Feeds a range of labelled rows to any kind of statistics.

cdef enum:
    ROWS_AHEAD = 8

# A tile with, for each of its rows, the row of the statistics that it goes to and its weight.
cdef struct LabelledTile:
    const Tile* tile
    int32_t targets[TILE_ROWS]
    double weights[TILE_ROWS]


cdef class Accumulator:
    """Statistics being counted. Threads may share one if they write to different rows."""

    cdef readonly bint takes_columns  # as `Reader` has it

    cdef bint add(self, const LabelledTile* batch) noexcept nogil:
        """Count the batch; False if a cell is wrong."""
        return False


def count_rows(
    Accumulator accumulator not None,
    Reader reader not None,
    const int32_t[::1] codes not None,
    const double[::1] weights,
    const int32_t[::1] targets not None,
    const int32_t[::1] order,
    Py_ssize_t start,
    Py_ssize_t stop,
):
    """Count some of the rows from `start` to `stop`; return where to go on, or -1 at a bad cell.

    codes : (n_rows,) each row's class
    weights : (n_rows,) or None
    targets : (n_classes,) the row of the statistics that each class goes to
    order : (n_rows,) or None; if given, `start` and `stop` are positions in it
    """
    cdef LabelledTile batch
    cdef Py_ssize_t i, first, later, work = 0
    cdef bint weighted = weights is not None, ordered = order is not None
    with nogil:
        while start < stop and work < WORK_PER_CALL:
            if ordered:
                first = order[start]
                batch.tile = reader.read(first, first + 1)
                later = order[min(start + 2 * ROWS_AHEAD, stop - 1)]
                reader.expect(order[min(start + ROWS_AHEAD, stop - 1)], later)
                prefetch(&codes[later])
            else:
                first = start
                batch.tile = reader.read(first, stop)
            if batch.tile:
                for i in range(batch.tile.n_rows):
                    batch.targets[i] = targets[codes[first + i]]
                    batch.weights[i] = weights[first + i] if weighted else 1.0
            if not batch.tile or not accumulator.add(&batch):
                start = -1
                break
            start += batch.tile.n_rows
            work += batch.tile.n_rows + n_cells(batch.tile)
    return start
