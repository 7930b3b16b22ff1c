from libc.stdint cimport int32_t

from fastnb.kernels.read.reader cimport TILE_ROWS, Tile

# A tile with, for each of its rows, the row of the statistics that it goes to and its weight.
cdef struct Batch:
    const Tile* tile
    int32_t targets[TILE_ROWS]
    double weights[TILE_ROWS]


cdef class Tally:
    cdef bint add(self, const Batch* batch) noexcept nogil
