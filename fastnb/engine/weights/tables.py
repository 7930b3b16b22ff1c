"""The table of a linear term: dense, or a list of classes for each column."""

from typing import NamedTuple, Self

import numpy as np

from fastnb.engine.runtime.arrays import Array, Codes, Floats, Indices, dense_shape, huge_page_zeros
from fastnb.kernels.score import look_up, sum_by_class


class DenseWeights(NamedTuple):
    """`table[column, lane]`. Lane n_classes + c, if there are vetoes, counts those of class c."""

    table: Floats
    n_classes: int
    has_vetoes: bool

    @classmethod
    def of(cls, logs: Floats) -> "DenseWeights":
        """From `logs[class, column]`, in which an infinity is a veto."""
        vetoes, (n_classes, n_columns) = np.isinf(logs), logs.shape
        has_vetoes = bool(vetoes.any())
        table = huge_page_zeros(*dense_shape(n_columns, n_classes, has_vetoes))
        np.copyto(table[:, :n_classes], logs.T, where=~vetoes.T)
        if has_vetoes:
            table[:, n_classes : 2 * n_classes] = vetoes.T
        return cls(table, n_classes, has_vetoes)

    @property
    def n_columns(self) -> int:
        return len(self.table)

    def at(self, columns: Array, classes: Indices) -> Floats:
        """(columns, classes), with -inf for a veto and inf where one is taken back."""
        logs = self.table[np.ix_(columns, classes)]
        if self.has_vetoes:
            vetoes = self.table[np.ix_(columns, self.n_classes + classes)]
            logs[vetoes > 0], logs[vetoes < 0] = -np.inf, np.inf
        return logs


class SparseWeights(NamedTuple):
    """The weight of cell (j, c) is (shared[j] + slope[c] + its entry's value, if any) * scale[c].

    Column j's entries start at `heads[j, 0]`, and the low half of `heads[j, 1]` is their number.
    -inf in `shared` vetoes each class without an entry, but for those `never_vetoed`.
    """

    heads: Array
    classes: Codes
    values: Floats
    shared: Floats
    slope: Floats
    scale: Floats | None = None
    never_vetoed: Indices | None = None

    @staticmethod
    def arena_size(n_columns: int, n_entries: int) -> int:
        return 3 * n_columns + n_entries + (n_entries + 1) // 2

    @classmethod
    def within(cls, arena: Floats, n_columns: int, n_entries: int, slope: Floats) -> Self:
        """One array holds the first four, so that it can be lent or copied as a dense table is."""
        ends = np.cumsum([2 * n_columns, n_columns, n_entries])
        heads, shared, values, rest = np.split(arena, ends)
        classes = rest.view(np.int32)[:n_entries]
        return cls(heads.view(np.int64).reshape(-1, 2), classes, values, shared, slope)

    @property
    def arrays(self) -> tuple[Array, Codes, Floats, Floats]:
        return self.heads, self.classes, self.values, self.shared

    @property
    def n_classes(self) -> int:
        return len(self.slope)

    @property
    def n_columns(self) -> int:
        return len(self.heads)

    def at(self, columns: Array, classes: Indices) -> Floats:
        logs, wanted = np.empty((len(columns), len(classes))), np.ascontiguousarray(classes)
        look_up(*self.arrays, self.n_classes, columns.astype(np.intp), wanted, logs)
        if self.never_vetoed is not None:
            logs[:, np.isin(classes, self.never_vetoed)] = 0
        logs += self.slope[classes]
        if self.scale is not None:
            logs *= self.scale[classes]
        return logs

    def replace_first_column(self, logs: Floats) -> None:
        """Its list takes the last entries, which must be spare."""
        n = self.n_classes
        self.heads[0, 0], self.heads.view(np.int32)[0, 2:] = len(self.values) - n, n
        self.classes[-n:], self.values[-n:] = np.arange(n), logs - self.slope

    def class_sums(self) -> Floats:
        """Over all columns, without vetoes."""
        sums = self.shared.sum() + self.n_columns * self.slope
        sum_by_class(self.heads, self.classes, self.values, sums)
        return sums


WeightTable = DenseWeights | SparseWeights
