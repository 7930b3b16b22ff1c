"""Array types, and tables laid out for the kernels."""

import contextlib
import ctypes
import math
import mmap
import sys
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastnb.engine.runtime.machine import require_memory
from fastnb.kernels.read import cpu_level

Array = NDArray[Any]
Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Codes = NDArray[np.int32]

HUGE_PAGE = 1 << 21
LINE = 8  # doubles in a cache line
CACHE_BYTES = 1 << 21  # a table past this size is no longer served by a core's private cache
NEAREST_CACHE_BYTES = 1 << 15
MANY_LANES = 64
TRACE_DOMAIN = 0x666E62  # "fnb", to tracemalloc


def _aligned(make: Callable[[int], Floats], *shape: int) -> Floats:
    """An array that starts on a cache line, so that no vector load straddles two."""
    size = math.prod(shape)
    require_memory(8 * size, f"A table of shape {shape}")
    memory = make(size + LINE)
    skipped = -memory.ctypes.data // 8 % LINE
    return memory[skipped : skipped + size].reshape(shape)


aligned_zeros, aligned_empty = partial(_aligned, np.zeros), partial(_aligned, np.empty)


def huge_page_zeros(*shape: int) -> Floats:
    """On small pages, lookups all over a table miss the TLB: scoring took 1.5 times as long."""
    size = math.prod(shape)
    if sys.platform != "linux" or 16 * size < HUGE_PAGE:
        return aligned_zeros(*shape)
    require_memory(8 * size, f"A table of shape {shape}")
    try:
        memory = mmap.mmap(-1, 8 * size + 2 * HUGE_PAGE, flags=mmap.MAP_PRIVATE)
    except OSError as error:
        raise MemoryError(f"Could not allocate {8 * size:,} bytes for a table.") from error
    with contextlib.suppress(OSError):  # a kernel without huge pages
        memory.madvise(mmap.MADV_HUGEPAGE)
    whole = np.frombuffer(memory)
    address = whole.ctypes.data
    block = TRACE_DOMAIN, ctypes.c_size_t(address)  # so that profilers see it
    ctypes.pythonapi.PyTraceMalloc_Track(*block, ctypes.c_size_t(8 * size))
    weakref.finalize(whole, ctypes.pythonapi.PyTraceMalloc_Untrack, *block)
    return whole[-address % HUGE_PAGE // 8 :][:size].reshape(shape)


def row_capacity(n_columns: int) -> int:
    """Whole cache lines, and an odd number of them, so that rows fall in different cache sets."""
    return (-(-n_columns // LINE) | 1) * LINE


def padded_lanes(n_lanes: int, n_rows: int, most_bytes: int = CACHE_BYTES) -> int:
    """Classes rounded up to whole vectors: the widest, unless that swells a table past a size."""
    if n_lanes <= 2:
        return 2
    if n_lanes >= MANY_LANES:  # padding is then a small share, and keeps rows apart in the cache
        lanes = -(-n_lanes // LINE) * LINE
        return lanes if lanes % 128 else row_capacity(lanes)
    widest = n_lanes > 4 and cpu_level() == "avx512" and 8 * n_lanes * n_rows <= most_bytes
    width = 8 if widest else 4
    return -(-n_lanes // width) * width


def dense_shape(
    n_rows: int, n_classes: int, vetoes: bool, is_looked_up: bool = False
) -> tuple[int, int]:
    """Of a table of weights. Looked-up rows cost their bytes: padding them cost a fifth."""
    most_bytes = NEAREST_CACHE_BYTES if is_looked_up else CACHE_BYTES
    return n_rows, padded_lanes(n_classes * (2 if vetoes else 1), n_rows, most_bytes)


def arranged(array: Array, sources: Indices) -> Array:
    """Row i is `array[sources[i]]`, or zeros where that is -1."""
    result = np.zeros((len(sources), *array.shape[1:]), array.dtype)
    result[sources >= 0] = array[sources[sources >= 0]]
    return result


def log(values: Floats) -> Floats:
    """The logarithm, with log(0) = -inf and no warning."""
    with np.errstate(divide="ignore"):
        return np.log(values)
