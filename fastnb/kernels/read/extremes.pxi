# The least positive cell of a matrix of counts, and the largest.


def find_extremes(Reader reader not None, double[::1] found, Py_ssize_t start, Py_ssize_t stop):
    """Widen the pair `found` by some of the rows; return where to go on, or -1 at a bad cell."""
    cdef Py_ssize_t row, i, first, n, work = 0
    cdef const Tile* tile
    cdef const uint64_t* cells  # positive numbers are in the order of their bits
    cdef uint64_t below_least = UINT64_MAX, largest = 0
    cdef Bits number
    with nogil:
        while start < stop and work < WORK_PER_CALL:
            tile = reader.read(start, stop)
            if not tile:
                with gil:
                    return -1
            cells = <const uint64_t*>tile.values
            for row in range(tile.n_rows):
                expect_next(tile, row)
                first = tile.starts[row] if tile.columns else row * tile.step
                n = tile.starts[row + 1] - first if tile.columns else tile.n_columns
                for i in range(first, first + n):  # doubling drops the sign of -0
                    below_least = min(below_least, 2 * cells[i] - 1)
                    largest = max(largest, 2 * cells[i])
            start, work = start + tile.n_rows, work + tile.n_rows + n_cells(tile)
    if largest:
        number.bits = (below_least + 1) // 2
        found[0] = min(found[0], number.value)
        number.bits = largest // 2
        found[1] = max(found[1], number.value)
    return start
