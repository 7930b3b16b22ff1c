"""One read of the input on every core: what no fit or prediction can beat."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.workloads import buffers
from fastnb.engine.runtime.machine import usable_cores

READ = "one read"

_pool = ThreadPoolExecutor(usable_cores())


def read_once(X):
    as_bytes = [buffer.ravel(order="K").view(np.uint8) for buffer in buffers(X)]
    parts = [part for whole in as_bytes for part in np.array_split(whole, usable_cores())]
    return lambda: list(_pool.map(np.max, parts))  # NumPy's byte maximum runs at memory speed
