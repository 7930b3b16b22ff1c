"""The logarithms that a linear model scores with, in the two forms of its counts."""

from typing import Any, NamedTuple

import numpy as np

from fastnb.engine.runtime.arrays import (
    CACHE_BYTES,
    NEAREST_CACHE_BYTES,
    Array,
    Codes,
    Floats,
    Indices,
    aligned_zeros,
    huge_page_zeros,
    padded_lanes,
)
from fastnb.engine.runtime.machine import require_dense
from fastnb.kernels.read.reader import Rule
from fastnb.kernels.score.driver import Weights
from fastnb.kernels.score.linear import LinearWeights
from fastnb.kernels.score.sparse import ListedWeights, look_up, sum_by_class
from fastnb.kernels.smooth.dense import smooth_missing


def dense_shape(
    n_rows: int, n_classes: int, vetoes: bool, is_looked_up: bool = False
) -> tuple[int, int]:
    """Rows that are looked up, not multiplied, cost their bytes: padding them cost a fifth."""
    most_bytes = NEAREST_CACHE_BYTES if is_looked_up else CACHE_BYTES
    return n_rows, padded_lanes(n_classes * (2 if vetoes else 1), n_rows, most_bytes)


class DenseLogs(NamedTuple):
    """`table[column, lane]`, as `kernels.linear` describes it."""

    table: Floats
    n_classes: int
    has_vetoes: bool

    @classmethod
    def of(cls, logs: Floats) -> "DenseLogs":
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

    def weights(self, rule: Rule, base: Floats, slope: Floats | None, veto: float) -> Weights:
        return LinearWeights(rule, self.n_columns, self.table, base, base, slope, veto)

    def weights_with_missing(self, rule: Rule, base: Floats, veto: float) -> Weights:
        """Of log odds: column n_columns + j takes column j out of the base."""
        table = aligned_zeros(2 * self.n_columns, self.table.shape[1])
        table[: self.n_columns] = self.table
        smooth_missing(self.table, self.n_classes, self.has_vetoes, table[self.n_columns :])
        return LinearWeights(rule, self.n_columns, table, base, base, None, veto)

    def at(self, columns: Array, classes: Indices) -> Floats:
        """(columns, classes), with -inf for a veto and inf where one is taken back."""
        logs = self.table[np.ix_(columns, classes)]
        if self.has_vetoes:
            vetoes = self.table[np.ix_(columns, self.n_classes + classes)]
            logs[vetoes > 0], logs[vetoes < 0] = -np.inf, np.inf
        return logs


class ListedLogs(NamedTuple):
    """As `kernels.listed` describes them. The first four are views of `arena`."""

    heads: Array
    classes: Codes
    values: Floats
    shared: Floats
    slope: Floats
    arena: Floats
    scale: Floats | None = None
    never_vetoed: Indices | None = None

    @staticmethod
    def arena_size(n_columns: int, n_entries: int) -> int:
        return 3 * n_columns + n_entries + (n_entries + 1) // 2

    @classmethod
    def within(cls, arena: Floats, n_columns: int, n_entries: int, slope: Floats) -> "ListedLogs":
        """One array holds them all, so that it can be lent or copied as a dense table is."""
        ends = np.cumsum([2 * n_columns, n_columns, n_entries])
        heads, shared, values, rest = np.split(arena, ends)
        classes = rest.view(np.int32)[:n_entries]
        return cls(heads.view(np.int64).reshape(-1, 2), classes, values, shared, slope, arena)

    @property
    def arrays(self) -> tuple[Array, Codes, Floats, Floats]:
        return self.heads, self.classes, self.values, self.shared

    @property
    def n_classes(self) -> int:
        return len(self.slope)

    @property
    def n_columns(self) -> int:
        return len(self.heads)

    def weights(self, rule: Rule, base: Floats, slope: Floats | None, veto: float) -> Weights:
        slopes = np.zeros((2, self.n_classes))
        slopes[0] = self.slope if slope is None else self.slope + slope
        return ListedWeights(rule, self.n_columns, *self.arrays, base, slopes, self.scale, veto)

    def weights_with_missing(self, rule: Rule, base: Floats, veto: float) -> Weights:
        """As `DenseLogs.weights_with_missing`."""
        slopes = np.array([self.slope, np.logaddexp(0, self.slope)])
        if veto:  # a cell without a count can't be present, so its absence costs nothing
            slopes[1] = np.where(np.isinf(base[self.n_classes :]), slopes[1], 0.0)
        odds = self.values + self.slope[self.classes]
        taken = np.logaddexp(0, odds) - slopes[1][self.classes]
        return ListedWeights(
            rule,
            self.n_columns,
            np.concatenate([self.heads, self.heads + np.array([len(self.values), 0])]),
            np.tile(self.classes, 2),
            np.concatenate([self.values, taken]),
            np.concatenate([self.shared, np.zeros(self.n_columns)]),
            base,
            slopes,
            None,
            veto,
        )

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


Logs = DenseLogs | ListedLogs


def every_cell(logs: Logs, values_at: Any) -> Floats:
    """(n_classes, n_columns) of `values_at(columns, classes)`, with no other array as large."""
    require_dense(logs.n_classes, logs.n_columns)
    result, classes = np.empty((logs.n_columns, logs.n_classes)), np.arange(logs.n_classes)
    step = 1 + (1 << 17) // logs.n_classes
    for start in range(0, logs.n_columns, step):
        columns = np.arange(start, min(start + step, logs.n_columns))
        result[start : start + step] = values_at(columns, classes)
    return result.T
