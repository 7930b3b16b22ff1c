"""What the kernel of each form of term provides."""


cdef class TermKernel:
    """Scores one term of the weights. Any number of threads may use it at once."""

    def __cinit__(self):
        self.factor = 1

    cdef bint add_scores(self, const Tile* tile, Scores scores) noexcept nogil:
        """Add the tile's log likelihoods to its scores; False if a cell is wrong."""
        return False
