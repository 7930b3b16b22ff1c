# Finds how many categories each column has.


cdef class LargestCodes(Accumulator):
    """Raises `largest[target, column]` to each code, read as REALS. Weights play no part."""

    cdef int32_t[:, ::1] largest

    def __cinit__(self, int32_t[:, ::1] largest not None):
        self.largest = largest

    cdef bint add(self, const LabelledTile* batch) noexcept nogil:
        cdef const Tile* tile = batch.tile
        cdef Py_ssize_t row, i
        cdef int32_t code, lowest = 0
        cdef int32_t* largest
        cdef const double* x
        for row in range(tile.n_rows):
            expect_next(tile, row)
            largest = &self.largest[batch.targets[row], 0]
            if tile.columns:
                for i in range(tile.starts[row], tile.starts[row + 1]):
                    code = code_of(tile.values[i])
                    largest[tile.columns[i]] = max(largest[tile.columns[i]], code)
                    lowest = min(lowest, code)
            else:
                x = tile.values + row * tile.step
                for i in range(tile.n_columns):
                    code = code_of(x[i])
                    largest[i] = max(largest[i], code)
                    lowest = min(lowest, code)
        return lowest != BAD_CODE
