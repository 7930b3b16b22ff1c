"""Lays the categories of several columns side by side, as the slots of one table."""

import numpy as np

from fastnb.engine.runtime.arrays import Array, Codes
from fastnb.kernels.read import Coding, Meaning


class CodeLayout:
    """Column j takes `widths[j] + 2` slots: for missing, for each code, and for the unseen."""

    def __init__(self, widths: Array) -> None:
        ends = np.cumsum(widths.astype(np.int64) + 2)
        self.size = int(ends[-1])
        self.widths: Codes = widths.astype(np.int32)
        self.zeros: Codes = (ends - widths - 1).astype(np.int32)  # each column's slot for code 0

    def coding(self, refuse_unseen: bool) -> Coding:
        return Coding(Meaning.CODES, 0.0, self.zeros, self.widths, refuse_unseen)

    def split(self, slots: Array) -> tuple[Array, Array]:
        """Each slot's column and code, which is -1 for missing."""
        columns = self.zeros.searchsorted(slots + 1, side="right") - 1
        return columns, slots - self.zeros[columns]

    def of_column(self, column: int, width: int) -> slice:
        """The slots of a column's first codes."""
        return slice(self.zeros[column], self.zeros[column] + min(width, self.widths[column]))
