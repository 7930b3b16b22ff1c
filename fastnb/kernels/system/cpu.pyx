"""Chooses the instruction set that the kernels run on."""

from fastnb.kernels.system.simd cimport fastnb_best_level

cdef int current = fastnb_best_level()
cdef tuple usable = ("baseline", "avx2", "avx512")[:current + 1]


def levels():
    """The levels that this machine can run, narrowest first."""
    return usable


def level():
    """The level in use."""
    return usable[current]


def set_level(str name):
    """Force a level, for tests and benchmarks."""
    global current
    if name not in usable:
        raise ValueError(f"This machine runs the CPU levels {usable}, not {name!r}.")
    current = usable.index(name)


cdef int dispatch(Variant baseline, Variant avx2, Variant avx512, void* job) noexcept nogil:
    if current == 2:
        return avx512(job)
    return avx2(job) if current == 1 else baseline(job)
