"""The term of two columns that depend on each other: log P(a, b) / (P(a) P(b)) in a class."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats, Indices, dense_shape, huge_page_zeros
from fastnb.engine.statistics.calibration import View
from fastnb.engine.statistics.likelihood import Judged
from fastnb.engine.weights.codes import CodeLayout
from fastnb.engine.weights.terms import Lookup
from fastnb.kernels.read import Matrix
from fastnb.mixed.axis import Axis, CellCounts, fewest_bits, rounded_down
from fastnb.mixed.columns.base import Lines, lines_of
from fastnb.mixed.columns.encoders import ColumnEncoder, bins_of
from fastnb.mixed.frames.column import Column

MOST_CELLS = 1 << 24  # classes by values by values
INDEPENDENT_ROWS = 10  # made-up rows, in which the two columns are independent
# The user's pairs are counted more finely than they are scored, since `forget` can't refine their
# cells. A fit chooses dozens, which would then cost too much.
COUNTED_CELLS, SCORED_CELLS = 256, 64
MOST_BINS, ROWS_A_CELL = 10, 10
CHOSEN_VIEW = View(0.0, precision=8.0)


def binned(axis: Axis, weights: Array, n_classes: int) -> tuple[Indices, Array]:
    """Each bin's first cell, and its least value or its key. Bins are about equally heavy."""
    if axis.bits is None or not len(axis.cells):
        return np.arange(len(axis.cells)), axis.cells
    coarse = rounded_down(axis.cells, fewest_bits(axis.cells, axis.bits, SCORED_CELLS))
    starts = np.flatnonzero(np.diff(coarse, prepend=-np.inf))
    sums = np.add.reduceat(weights, starts)
    across = np.sqrt(sums.sum() / (ROWS_A_CELL * n_classes))
    n_bins = 2 * int(np.clip(across / 2 + 0.5 + 1e-9, 1, MOST_BINS / 2))  # with a median cut
    if len(starts) > n_bins:
        bins = np.floor(n_bins * (sums.cumsum() - sums / 2) / sums.sum() + 1e-9)
        starts = starts[np.diff(bins, prepend=-1) > 0]
    return starts, coarse[starts]


def _bins_of(column: Column, firsts: Array) -> Array:
    """Each row's bin, given what `binned` gave; -1 for a missing or unseen value."""
    if (key := tuple(firsts.tolist())) not in column.memo:
        if not key:
            bins = np.full(column.size, -1)
        elif firsts.dtype.hasobject:
            codes, keys = column.categories[0], np.array(column.keys, object)
            places = firsts.searchsorted(keys)
            bins = np.where(firsts.take(places, mode="clip") == keys, places, -1).take(codes)
        else:
            bins = bins_of(column.numbers(), np.nextafter(firsts[1:], -np.inf))
        column.memo[key] = bins.astype(np.min_scalar_type(-len(key) - 1))
    return column.memo[key]


def log_lifts(joint: Array, first: Array, second: Array, whole: Array) -> Floats:
    """From a class's weight in a cell, in its row, in its column and in all."""
    total = np.maximum(whole, 1e-300)
    by_chance = (first / total) * (second / total)
    is_known = by_chance > 1e-24
    ratio = np.divide(joint, by_chance, out=np.zeros(is_known.shape), where=is_known)
    return np.log((ratio + INDEPENDENT_ROWS) / (whole + INDEPENDENT_ROWS)) * is_known


def margins(counts: Array) -> tuple[Floats, Floats, Floats, Floats]:
    """What `log_lifts` takes, of `counts[class, a, b]`."""
    first, second = counts.sum(axis=2, keepdims=True), counts.sum(axis=1, keepdims=True)
    return counts, first, second, first.sum(axis=1, keepdims=True)


def lifts_of_rows(counts: Array, a: Array, b: Array, judged: Judged) -> Array:
    """Classes by rows, for rows in these bins. Leaving a row out changes only its own class's."""
    sums, (n_classes, _, n_b), truth = margins(counts), counts.shape, judged.batch.labels.codes
    table = np.pad(log_lifts(*sums).reshape(n_classes, -1), ((0, 0), (0, 1))).astype(np.float32)
    cells = np.where((a < 0) | (b < 0), -1, a.astype(np.intp) * n_b + b)
    scores, rows = table.take(cells, axis=1), np.flatnonzero(cells >= 0)
    own = truth[rows] * counts[0].size + cells[rows]
    if np.ptp(judged.taken):
        each = (np.broadcast_to(part, counts.shape).take(own) - judged.taken[rows] for part in sums)
        scores[truth[rows], rows] = log_lifts(*(part.clip(0) for part in each))
    else:
        left_out = log_lifts(*((part - judged.taken[0]).clip(0) for part in sums))
        scores[truth[rows], rows] = left_out.take(own)
    return scores


@dataclass
class Cells(ColumnEncoder):
    """Reads two columns. Bins a and b have the code a * len(firsts[1]) + b."""

    firsts: tuple[Array, Array]  # as `binned` gives them

    def encode(self, source: Any) -> Matrix:
        (a, b), (n_a, n_b) = map(_bins_of, source, self.firsts), map(len, self.firsts)
        dtype = np.min_scalar_type(unseen := max(1, n_a * n_b))
        codes = a.astype(dtype) * dtype.type(n_b * bool(n_a)) + b.astype(dtype)
        codes[(a | b) < 0] = unseen
        return Matrix(codes[:, None])

    def cell(self, source: Any, row: int) -> Any:
        return tuple(
            column.cell(row) if firsts.dtype.hasobject else column.numbers()[row].item()
            for column, firsts in zip(source, self.firsts, strict=True)
        )


class PairCounts(CellCounts):
    def n_weights(self) -> int:
        """Its term has one for every class and cell."""
        return self.n_classes * len(self.axes[0].cells) * len(self.axes[1].cells)

    def require_small(self) -> Self:
        if self.n_weights() > MOST_CELLS:
            a, b = (len(axis.cells) for axis in self.axes)
            raise ValueError(
                f"{self.n_classes:,} classes by {a:,} by {b:,} values are past a pair's limit of "
                f"{MOST_CELLS:,} cells. Pair columns that have fewer values."
            )
        return self

    def turned(self) -> Self:
        classes, a, b = self.indices
        return self.of(self.n_classes, self.axes[::-1], (classes, b, a), self.amounts)

    def _binned(self) -> tuple[Floats, tuple[Array, Array]]:
        counts, firsts = self.dense(), []
        n_classes = int(np.count_nonzero(self.totals(0))) or 1
        for side, axis in enumerate(self.axes, 1):
            starts, first = binned(axis, self.totals(side), n_classes)
            counts = np.add.reduceat(counts, starts, axis=side) if counts.size else counts
            firsts.append(first)
        return counts, (firsts[0], firsts[1])

    def term(self) -> Lookup:
        counts, firsts = self._binned()
        n_classes, n_cells = len(counts), counts[0].size
        layout = CodeLayout(np.array([max(1, n_cells)]))
        table = huge_page_zeros(*dense_shape(layout.size, n_classes, False))
        table[1 : 1 + n_cells, :n_classes] = log_lifts(*margins(counts)).reshape(n_classes, -1).T
        return Lookup(table, layout, np.zeros(n_classes), encoder=Cells(firsts))

    def scores(self, columns: Sequence[Column], judged: Judged) -> Array:
        counts, firsts = self._binned()
        a, b = map(_bins_of, columns, firsts)
        return lifts_of_rows(counts, a, b, judged) if counts.size else judged.own(0 * judged.taken)

    def evidence(self, class_weights: Floats) -> float:
        """What it adds to the log odds of a row's class against the others, on average."""
        counts = self._binned()[0][class_weights > 0]
        logs = log_lifts(*margins(counts))
        gains = (counts * (logs - logs.mean(axis=0))).sum(axis=(1, 2))
        return float((gains / class_weights[class_weights > 0]).sum()) / max(1, len(counts) - 1)

    def lines(self, values_of: Sequence[Callable[[str], Any]]) -> tuple[Lines, Lines]:
        """The joint counts, and P(a, b) / (P(a) P(b)), for the cells that any class has had."""
        counts, firsts = self._binned()
        names = [
            list(map(value_of, side)) if side.dtype.hasobject else _ranges(side)
            for side, value_of in zip(firsts, values_of, strict=True)
        ]
        a, b = np.nonzero(counts.any(axis=0))
        cells = [(names[0][i], names[1][j]) for i, j in zip(a, b, strict=True)]
        return lines_of(cells, counts[:, a, b], np.exp(log_lifts(*margins(counts)))[:, a, b])


def _ranges(firsts: Floats) -> list[str]:
    return [f"[{low:.15g}, {high:.15g})" for low, high in pairwise([-np.inf, *firsts[1:], np.inf])]
