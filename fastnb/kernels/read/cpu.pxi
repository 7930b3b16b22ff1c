# Chooses the instruction set that the kernels run on.

cdef int current_level = fastnb_best_level()
cdef tuple usable_levels = ("baseline", "avx2", "avx512")[:current_level + 1]


def cpu_levels():
    """The levels that this machine can run, narrowest first."""
    return usable_levels


def cpu_level():
    """The level in use."""
    return usable_levels[current_level]


def set_cpu_level(str name):
    """Force a level, for tests and benchmarks."""
    global current_level
    if name not in usable_levels:
        raise ValueError(f"This machine runs the CPU levels {usable_levels}, not {name!r}.")
    current_level = usable_levels.index(name)


cdef int level_in_use() noexcept nogil:
    return current_level
