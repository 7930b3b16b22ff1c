"""Lays the categories of several columns side by side, as the columns of one table."""

import numpy as np

from fastnb.engine.runtime.arrays import Array, Codes
from fastnb.engine.runtime.machine import usable_memory
from fastnb.engine.statistics.sharing import Batch, Plan
from fastnb.kernels.count.widths import LargestCodes
from fastnb.kernels.read.reader import Meaning, Rule


class Slots:
    """Column j takes `widths[j] + 2` slots: for missing, for each code, and for the unseen."""

    def __init__(self, widths: Array) -> None:
        ends = np.cumsum(widths.astype(np.int64) + 2)
        self.size = int(ends[-1])
        self.widths: Codes = widths.astype(np.int32)
        self.zeros: Codes = (ends - widths - 1).astype(np.int32)  # each column's slot for code 0

    def rule(self, refuse_unseen: bool) -> Rule:
        return Rule(Meaning.CODES, 0.0, self.zeros, self.widths, refuse_unseen)

    def split(self, slots: Array) -> tuple[Array, Array]:
        """Each slot's column and code, which is -1 for missing."""
        columns = self.zeros.searchsorted(slots + 1, side="right") - 1
        return columns, slots - self.zeros[columns]

    def of_column(self, column: int, width: int) -> slice:
        """The slots of a column's first codes."""
        return slice(self.zeros[column], self.zeros[column] + min(width, self.widths[column]))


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
