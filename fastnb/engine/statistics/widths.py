"""How many categories each column has, and how many memory holds."""

import numpy as np

from fastnb.engine.runtime.arrays import Array
from fastnb.engine.runtime.machine import usable_memory
from fastnb.engine.statistics.sharing import Batch, Plan
from fastnb.kernels.count import LargestCodes
from fastnb.kernels.read import Meaning, Rule


def most_slots(n_classes: int) -> int:
    """Counts, weights and the copies that an update makes must all fit in memory."""
    return min((1 << 31) - 16, usable_memory() // (32 * max(2, n_classes)))


def fits(widths: Array, n_classes: int) -> bool:
    return bool(widths.sum(dtype=np.float64) + 2 * len(widths) <= most_slots(n_classes))


def with_room(widths: Array, n_classes: int) -> Array:
    """Widths that leave room for more codes, so that a table is seldom laid out anew."""
    roomy = widths + widths // 4 + 3
    return roomy if fits(roomy, n_classes) else widths


def find_widths(batch: Batch) -> Array | None:
    """Each column's largest code plus one, and at least 1; None if a cell is no code."""
    batch = batch.as_one_class()
    n_columns = batch.matrix.n_columns
    plan = Plan(batch, 4 * n_columns)
    largest = np.zeros((plan.n_targets, n_columns + 16), np.int32)  # a cache line between threads
    if not plan.count(LargestCodes(largest), Rule(Meaning.REALS)):
        return None
    return largest[:, :n_columns].max(axis=0).astype(np.int64) + 1
