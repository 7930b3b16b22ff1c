"""Shares a batch's rows among threads so that each cell has one writer."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import CACHE_BYTES, Codes, Indices
from fastnb.kernels.count import Accumulator, count_rows
from fastnb.kernels.read import Matrix, Reader, Rule, group_rows

SPARE_SHARE = 50  # the threads' own copies of the statistics may take 1/50 of the input,
SPARE_BYTES = 1 << 17  # or this much, or twice that share less what the labels' codes take
APART_BYTES = 1 << 14  # between threads' statistics, or each core prefetches the other's lines
ROW_WORK = 8  # in dense cells, of finding a row and its class
GROUPED_ROW_BYTES = 128  # shorter rows, read out of order, waste most of each cache line


class Batch(NamedTuple):
    """Labelled rows to count."""

    matrix: Matrix
    labels: Labels
    owner: str  # the model's name, for messages
    n_jobs: int | None
    is_increment: bool  # it will be added to a model, so it needn't be a whole table
    names: tuple[str, ...] | None = None  # of the columns, for messages

    @property
    def n_classes(self) -> int:
        return len(self.labels.classes)

    def as_one_class(self) -> "Batch":
        """The same rows without their classes, and with a weight of 1 if they have any."""
        n_rows, weights = self.matrix.n_rows, self.labels.weights
        weights = None if weights is None or weights.all() else np.sign(weights)
        total = np.array([float(n_rows if weights is None else weights.sum())])
        whole = Labels(np.zeros(1), np.zeros(n_rows, np.int32), weights, total)
        return self._replace(labels=whole)

    def without_weightless_rows(self) -> "Batch":
        """With the same classes. If no row has weight, one of zeros stands in."""
        classes, codes, weights, class_weights = self.labels
        if weights is None or weights.all():
            return self
        rows = np.flatnonzero(weights)
        if len(rows):
            matrix = self.matrix.take(rows)
        else:
            rows, matrix = np.zeros(1, np.intp), Matrix(np.zeros((1, self.matrix.n_columns)))
        labels = Labels(classes, codes[rows], weights[rows], class_weights)
        return self._replace(matrix=matrix, labels=labels)


class Plan:
    """Which thread counts which rows, and into which rows of the statistics: its targets.

    The first targets are the classes. Where threads would share a class, all but one get a spare
    target, which the caller adds in afterwards, in the order of `spares`.

    For a small table each thread takes a range of rows and has a spare for every class. For a
    large one the rows are visited class by class, which keeps one class's cells in cache and
    leaves a thread at most one spare.
    """

    def __init__(self, batch: Batch, bytes_per_class: int) -> None:
        matrix, n_classes = batch.matrix, batch.n_classes
        self.batch = batch
        self.n_targets = n_classes
        self.spares: list[tuple[Indices, Indices]] = []  # (classes, their spare targets)
        self.order: Codes | None = None
        self.ends: Indices | None = None  # of each class in the order

        work = matrix.n_stored * (pool.SCATTERED_WORK if matrix.is_sparse else 1)
        n_threads = pool.count_threads(batch.n_jobs, work + ROW_WORK * matrix.n_rows)
        share = matrix.nbytes // SPARE_SHARE
        n_spares = max(SPARE_BYTES, share, 2 * share - batch.labels.codes.nbytes) // bytes_per_class
        is_large = n_classes * bytes_per_class > 2 * CACHE_BYTES  # the two ways tie near 4 MB
        grouped = (
            (is_large or (n_threads - 1) * n_classes > n_spares)
            and matrix.is_row_major
            and matrix.nbytes >= GROUPED_ROW_BYTES * matrix.n_rows
            and matrix.n_rows < 1 << 31
        )
        if grouped:
            self.order = np.empty(matrix.n_rows, np.int32)
            self.ends = ends = np.zeros(n_classes, np.intp)
            group_rows(batch.labels.codes, ends, self.order)
            self._share_classes(ends, n_threads, n_spares)
        else:
            ranges = pool.split(matrix.n_rows, min(n_threads, 1 + n_spares // n_classes))
            self.shares = []
            for start, stop in ranges:
                self.n_targets += APART_BYTES // bytes_per_class if start else 0
                targets = self._targets(np.arange(n_classes if start else 0))
                self.shares.append((targets, start, stop))

    def _share_classes(self, ends: Indices, n_threads: int, n_spares: int) -> None:
        bounds = np.append(0, ends)
        cuts = np.array([start for start, _ in pool.split(int(ends[-1]), n_threads)])
        if len(cuts) - 1 > n_spares:  # no room to share a class: cut between classes
            cuts = bounds[abs(bounds[:, None] - cuts).argmin(axis=0)]
        cuts = np.unique(np.append(cuts, ends[-1]))
        self.shares = []
        for start, stop in zip(cuts[:-1].tolist(), cuts[1:].tolist(), strict=True):
            shared = np.flatnonzero((bounds[:-1] < start) & (start < ends))
            self.shares.append((self._targets(shared), start, stop))

    def _targets(self, shared: Indices) -> Codes:
        targets = np.arange(self.batch.n_classes, dtype=np.int32)
        if len(shared):
            spare = np.arange(self.n_targets, self.n_targets + len(shared))
            targets[shared] = spare
            self.n_targets += len(shared)
            self.spares.append((shared, spare))
        return targets

    def count(self, accumulator: Accumulator, rule: Rule) -> bool:
        """Count every row; False if a cell was wrong."""
        tasks = [
            (partial(counter, self.batch, accumulator, rule, targets, self.order), start, stop)
            for targets, start, stop in self.shares
        ]
        return pool.run(tasks, len(tasks))

    def pieces(self) -> list[tuple[int, Codes, int, int]]:
        """Grouped shares cut where classes end, each after its one target. The longest is first."""
        assert self.ends is not None
        bounds = list(enumerate(pairwise([0, *self.ends.tolist()])))
        pieces = [
            (int(targets[c]), targets, max(start, first), min(stop, end))
            for targets, start, stop in self.shares
            for c, (first, end) in bounds
            if max(start, first) < min(stop, end)
        ]
        return sorted(pieces, key=lambda piece: piece[2] - piece[3])


def counter(
    batch: Batch, accumulator: Accumulator, rule: Rule, targets: Codes, order: Codes | None
) -> Callable[[int, int], int]:
    """One thread's step."""
    labels, reader = batch.labels, Reader(batch.matrix, rule, 0, accumulator.takes_columns)
    return partial(count_rows, accumulator, reader, labels.codes, labels.weights, targets, order)
