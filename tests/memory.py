import tracemalloc


def peak_of(call, *arguments):
    """The most bytes that Python and NumPy held for the call at one time."""
    tracemalloc.start()
    try:
        call(*arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
