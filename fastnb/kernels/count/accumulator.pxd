from libc.stdint cimport int32_t

from fastnb.kernels.read.reader cimport TILE_ROWS, Tile

# A tile with, for each of its rows, the row of the statistics that it goes to and its weight.
cdef struct LabelledTile:
    const Tile* tile
    int32_t targets[TILE_ROWS]
    double weights[TILE_ROWS]


cdef class Accumulator:
    cdef readonly bint takes_columns  # as `Reader` has it

    cdef bint add(self, const LabelledTile* batch) noexcept nogil
