"""Counts a matrix: shares its rows among threads, and hands each share to a kernel.

Each function gives None if a cell is wrong or a sum overflows. Its caller then words the error.
"""

from functools import partial
from itertools import pairwise

import numpy as np

from fastnb.engine.inputs.batch import Batch
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime import arrays, pool
from fastnb.engine.runtime.arrays import CACHE_BYTES, LINE, Array, Codes, Floats, Indices
from fastnb.engine.statistics import forms
from fastnb.engine.statistics.forms import DenseCounts, SparseCounts, Triplets
from fastnb.engine.statistics.moments import Moments
from fastnb.engine.statistics.table import CELLS_SHARE, LARGEST_TOTAL, CountTable
from fastnb.kernels import count as kernels
from fastnb.kernels.count import Accumulator
from fastnb.kernels.read import Coding, Matrix, Meaning, Reader

SPARE_SHARE = 50  # the threads' copies of the statistics may take 1/50 of the input,
SPARE_BYTES = 1 << 17  # or this much, or twice that share less what the labels' codes take
APART_BYTES = 1 << 14  # between threads' statistics, or each core prefetches the other's lines
ROW_WORK = 8  # in dense cells, of finding a row and its class
GROUPED_ROW_BYTES = 128  # shorter rows, read out of order, waste most of each cache line
PART_CELLS = 1 << 18
REALS = Coding(Meaning.REALS)


def count(batch: Batch[Matrix], coding: Coding, n_columns: int) -> CountTable | Triplets | None:
    """In the form that suits the batch, for a coding that keeps a CSR row's entries as they are."""
    if batch.rows.is_sparse and is_small_increment(batch, n_columns):
        return count_triplets(batch, coding, n_columns)
    if batch.rows.is_sparse and forms.is_large(batch.n_classes, n_columns):
        return count_lists(batch, coding, n_columns)
    return count_table(batch, coding, n_columns, stays_dense=False)


def is_small_increment(batch: Batch[Matrix], n_columns: int) -> bool:
    """Whether a table would cost more than the batch does, and triplets will do."""
    return batch.is_increment and CELLS_SHARE * batch.rows.n_stored < batch.n_classes * n_columns


@np.errstate(over="ignore", invalid="ignore")
def count_table(
    batch: Batch[Matrix], coding: Coding, n_columns: int, stays_dense: bool
) -> CountTable | None:
    """Into a dense table."""
    capacity = arrays.row_capacity(n_columns + 1)
    plan = Plan(batch, 8 * capacity)
    buffer = arrays.aligned_empty(plan.n_targets, capacity)
    is_cleared = np.zeros(plan.n_targets, np.uint8)
    if not plan.run(kernels.Sums(buffer, is_cleared, n_columns), coding):
        return None
    buffer[is_cleared == 0] = 0
    for classes, spares in plan.spares:
        for row, spare in zip(classes, spares, strict=True):
            buffer[row] += buffer[spare]
    buffer = buffer[: batch.n_classes]
    totals = buffer[:, n_columns].copy() if batch.rows.is_sparse else buffer.sum(axis=1)
    buffer[:, n_columns] = 0
    table = CountTable(DenseCounts(buffer, n_columns), totals, stays_dense)
    if plan.n_targets > 2 * batch.n_classes:  # too many spares to keep alive for good
        table = table.arranged(np.arange(batch.n_classes))
    return table if table.totals.max() <= LARGEST_TOTAL else None


@np.errstate(over="ignore")
def count_lists(batch: Batch[Matrix], coding: Coding, n_columns: int) -> CountTable | None:
    """A CSR batch, into lists unless they turn out too full."""
    n_classes, matrix = batch.n_classes, batch.rows
    lists = forms.new_lists(n_classes, n_columns)
    order, _ = forms.group_by_class(batch.labels.codes, n_classes)
    # Triplets take more memory than the rows do, so only one part has them at a time.
    parts = np.array_split(order, min(matrix.n_rows, 1 + matrix.n_stored // PART_CELLS))

    def count_parts() -> Floats:
        """Each class's total, which is infinite if a cell is wrong."""
        totals = np.zeros(n_classes)
        for rows in parts:
            if (cells := count_triplets(rows_of(batch, rows), coding, n_columns)) is None:
                return totals + np.inf
            kept = cells.amounts > 0
            lists.count_cells(cells.classes[kept], cells.columns[kept], cells.amounts[kept])
            totals += cells.totals
        return totals

    if not count_parts().max() <= LARGEST_TOTAL:
        return None
    if not forms.suits_lists(n_classes, n_columns, lists.n_stored):
        return count_table(batch, coding, n_columns, stays_dense=False)
    lists.allot()
    return CountTable(SparseCounts(lists), count_parts())


def count_triplets(batch: Batch[Matrix], coding: Coding, n_columns: int) -> Triplets | None:
    """Into triplets. The coding must give at most one entry for each stored cell."""
    accumulator = kernels.TripletList(batch.rows.n_stored, batch.n_classes, n_columns)
    targets = np.arange(batch.n_classes, dtype=np.int32)
    task = partial(_step, batch, accumulator, coding, None, targets), 0, batch.rows.n_rows
    return Triplets(*accumulator.counted(), n_columns) if pool.run([task], 1) else None


def count_moments(batch: Batch[Matrix]) -> Moments | None:
    """Each class's moments."""
    n_columns = batch.rows.n_columns
    capacity = arrays.row_capacity(n_columns + 2)
    plan = Plan(batch, 4 * 8 * capacity)
    planes = arrays.aligned_zeros(5, plan.n_targets, capacity)
    accumulator = kernels.RunningMoments(planes, n_columns)
    if not plan.run(accumulator, REALS):
        return None
    accumulator.finish(batch.rows.is_sparse)
    moments = Moments(*planes[1:4, :, :n_columns])
    for classes, spares in plan.spares:
        moments.set_rows(classes, moments.rows(classes).plus(moments.rows(spares)))
    moments = moments.rows(np.s_[: batch.n_classes])
    return moments if moments.is_finite() else None


def count_categories(batch: Batch[Matrix]) -> Array | None:
    """Each column's largest code plus one, and at least 1."""
    batch, n_columns = as_one_class(batch), batch.rows.n_columns
    plan = Plan(batch, 4 * n_columns)
    largest = np.zeros((plan.n_targets, n_columns + 2 * LINE), np.int32)  # a line between threads
    if not plan.run(kernels.LargestCodes(largest), REALS):
        return None
    return largest[:, :n_columns].max(axis=0).astype(np.int64) + 1


def rows_of(batch: Batch[Matrix], rows: Array) -> Batch[Matrix]:
    """Some of the rows. The classes and their weights stay the whole batch's."""
    rows = rows.astype(np.intp)  # NumPy crashes if memory runs out as it converts an index
    weights = None if batch.labels.weights is None else batch.labels.weights[rows]
    labels = batch.labels._replace(codes=batch.labels.codes[rows], weights=weights)
    return batch._replace(rows=batch.rows.take(rows), labels=labels)


def as_one_class(batch: Batch[Matrix]) -> Batch[Matrix]:
    """The same rows without their classes, and with a weight of 1 if they have any."""
    n_rows, weights = batch.rows.n_rows, batch.labels.weights
    weights = None if weights is None or weights.all() else np.sign(weights)
    total = np.array([float(n_rows if weights is None else weights.sum())])
    return batch._replace(labels=Labels(np.zeros(1), np.zeros(n_rows, np.int32), weights, total))


def _step(
    batch: Batch[Matrix], into: Accumulator, coding: Coding, order: Codes | None, targets: Codes
) -> pool.Step:
    """What counts a range of the rows, or of positions in `order` if there is one."""
    _, codes, weights, _ = batch.labels
    reader = Reader(batch.rows, coding, 0, into.takes_columns)
    return partial(kernels.count_rows, into, reader, codes, weights, targets, order)


class Plan:
    """Which thread counts which rows into which targets, so that each cell has one writer.

    The first targets are the classes. Where threads would share a class, all but one get a spare
    target, which the caller adds in afterwards, in the order of `spares`.

    For a small table each thread takes a range of rows and has a spare for every class. For a
    large one the rows are visited class by class, which keeps one class's cells in cache and
    leaves a thread at most one spare.
    """

    def __init__(self, batch: Batch[Matrix], bytes_per_class: int) -> None:
        matrix, n_classes = batch.rows, batch.n_classes
        self.batch, self.n_targets = batch, n_classes
        self.shares: list[tuple[Codes, int, int]] = []  # each class's target, and a range of rows
        self.spares: list[tuple[Indices, Indices]] = []  # (classes, their spare targets)
        self.order: Codes | None = None

        work = matrix.n_stored * (pool.SCATTERED_WORK if matrix.is_sparse else 1)
        n_threads = pool.count_threads(batch.n_jobs, work + ROW_WORK * matrix.n_rows)
        room = matrix.nbytes // SPARE_SHARE
        n_spares = max(SPARE_BYTES, room, 2 * room - batch.labels.codes.nbytes) // bytes_per_class
        is_large = n_classes * bytes_per_class > 2 * CACHE_BYTES  # the two ways tie near 4 MB
        if (
            (is_large or (n_threads - 1) * n_classes > n_spares)
            and matrix.is_row_major
            and matrix.nbytes >= GROUPED_ROW_BYTES * matrix.n_rows
            and matrix.n_rows < 1 << 31
        ):
            self.order, ends = forms.group_by_class(batch.labels.codes, n_classes)
            self._share_classes(ends, n_threads, n_spares)
            return
        for start, stop in pool.split(matrix.n_rows, min(n_threads, 1 + n_spares // n_classes)):
            self.n_targets += APART_BYTES // bytes_per_class if start else 0
            self._share(start, stop, np.arange(n_classes if start else 0))

    def run(self, into: Accumulator, coding: Coding) -> bool:
        """Count each share on a thread."""
        step = partial(_step, self.batch, into, coding, self.order)
        tasks = [(partial(step, targets), start, stop) for targets, start, stop in self.shares]
        return pool.run(tasks, len(tasks))

    def _share_classes(self, ends: Indices, n_threads: int, n_spares: int) -> None:
        bounds = np.append(0, ends)
        cuts = np.array([start for start, _ in pool.split(int(ends[-1]), n_threads)])
        if len(cuts) - 1 > n_spares:  # no room to share a class: cut between classes
            cuts = bounds[abs(bounds[:, None] - cuts).argmin(axis=0)]
        for start, stop in pairwise(np.unique(np.append(cuts, ends[-1])).tolist()):
            self._share(start, stop, np.flatnonzero((bounds[:-1] < start) & (start < ends)))

    def _share(self, start: int, stop: int, shared: Indices) -> None:
        """Give a thread these rows, and spares for the classes that an earlier thread has."""
        targets = np.arange(self.batch.n_classes, dtype=np.int32)
        if len(shared):
            targets[shared] = spares = np.arange(self.n_targets, self.n_targets + len(shared))
            self.n_targets += len(shared)
            self.spares.append((shared, spares))
        self.shares.append((targets, start, stop))
