# Tells tracemalloc about memory that was mapped directly, so that profilers see it.

cdef extern from *:
    """
    #define FASTNB_TRACE_DOMAIN 0x666e62
    """
    const unsigned int FASTNB_TRACE_DOMAIN
    int PyTraceMalloc_Track(unsigned int domain, uintptr_t address, size_t size)
    int PyTraceMalloc_Untrack(unsigned int domain, uintptr_t address)


def track_pages(uintptr_t address, size_t size):
    PyTraceMalloc_Track(FASTNB_TRACE_DOMAIN, address, size)


def untrack_pages(uintptr_t address):
    PyTraceMalloc_Untrack(FASTNB_TRACE_DOMAIN, address)
