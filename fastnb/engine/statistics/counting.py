"""Counts a batch into the form that suits it: a dense table, lists, or triplets."""

from functools import partial

import numpy as np

from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Codes, Floats, aligned_empty, aligned_zeros, row_capacity
from fastnb.engine.statistics.forms import (
    DenseCounts,
    SparseCounts,
    class_order,
    is_large,
    new_lists,
    suits_lists,
)
from fastnb.engine.statistics.sharing import Batch, Plan, counter
from fastnb.engine.statistics.table import CELLS_SHARE, LARGEST_TOTAL, CountTable
from fastnb.engine.statistics.triplets import Triplets
from fastnb.kernels.count import Sums, TripletList
from fastnb.kernels.read import Rule

LONG_ROW = 1 << 15  # cells, whose clearing and summing take longer than Python does to start them


def count_table(batch: Batch, rule: Rule, n_columns: int, stays_dense: bool) -> CountTable | None:
    """Count the batch into a dense table; None if a cell is wrong or the sums overflow."""
    capacity = row_capacity(n_columns)
    plan = Plan(batch, 8 * capacity)
    totals = None
    if plan.order is not None and capacity >= LONG_ROW:
        buffer = aligned_empty(plan.n_targets, capacity)
        totals = np.full(plan.n_targets, np.nan)  # until they are known
        is_right = _count_in_turn(plan, Sums(buffer, n_columns), rule, buffer, totals)
    else:
        buffer = aligned_zeros(plan.n_targets, capacity)
        is_right = plan.count(Sums(buffer, n_columns), rule)
    if not is_right:
        return None
    with np.errstate(over="ignore", invalid="ignore"):
        for classes, spares in plan.spares:
            for row, spare in zip(classes, spares, strict=True):
                buffer[row] += buffer[spare]
        buffer = buffer[: batch.n_classes]
        if totals is None:
            totals = buffer.sum(axis=1)
        else:
            for classes, _ in plan.spares:
                totals[classes] = np.nan
            totals = totals[: batch.n_classes]
            for row in np.flatnonzero(np.isnan(totals)):
                totals[row] = buffer[row].sum()
    table = CountTable(DenseCounts(buffer, n_columns), totals, stays_dense)
    if plan.n_targets > 2 * batch.n_classes:  # too many spares to keep alive for good
        table = table.arranged(np.arange(batch.n_classes))
    return table if table.totals.max() <= LARGEST_TOTAL else None


def _count_in_turn(plan: Plan, sums: Sums, rule: Rule, buffer: Floats, totals: Floats) -> bool:
    """A thread clears a target's row, counts into it and sums it, all while it is in cache."""

    def begin(target: int, targets: Codes) -> pool.Step:
        buffer[target] = 0
        count = counter(plan.batch, sums, rule, targets, plan.order)

        def step(start: int, stop: int) -> int:
            if (start := count(start, stop)) == stop:
                with np.errstate(over="ignore", invalid="ignore"):
                    totals[target] = buffer[target].sum()
            return start

        return step

    pieces = plan.pieces()
    buffer[np.setdiff1d(np.arange(len(buffer)), [piece[0] for piece in pieces])] = 0
    tasks = [(partial(begin, *piece[:2]), *piece[2:]) for piece in pieces]
    return pool.run(tasks, len(plan.shares))


def count_lists(batch: Batch, rule: Rule, n_columns: int) -> CountTable | None:
    """As `count_table`, for a CSR batch, into lists unless they turn out too full."""
    n_classes, n_rows = batch.n_classes, batch.matrix.n_rows
    lists, order = new_lists(n_classes, n_columns), class_order(batch.labels.codes, n_classes)
    targets = np.arange(n_classes, dtype=np.int32)
    # Nearly every cell misses the cache, so Ctrl-C needs shorter steps than it does in a table.
    ranges = pool.split(n_rows, batch.matrix.n_stored // pool.WORK_PER_THREAD)
    tasks = [(partial(counter, batch, lists, rule, targets, order), *rows) for rows in ranges]
    if not pool.run(tasks, 1):
        return None
    if not suits_lists(n_classes, n_columns, lists.n_stored):
        return count_table(batch, rule, n_columns, stays_dense=False)
    lists.allot()
    if not pool.run(tasks, 1):
        return None
    table = CountTable(SparseCounts(lists), lists.class_totals())
    return table if table.totals.max() <= LARGEST_TOTAL else None


def count_triplets(batch: Batch, rule: Rule, n_columns: int) -> Triplets | None:
    """As `count_table`, into triplets. The rule must give one entry for each stored cell."""
    size = batch.matrix.n_stored
    classes, columns, amounts = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size)
    totals = np.zeros(batch.n_classes)
    accumulator = TripletList(classes, columns, amounts, totals, n_columns)
    targets = np.arange(batch.n_classes, dtype=np.int32)
    if not pool.run(
        [(partial(counter, batch, accumulator, rule, targets, None), 0, batch.matrix.n_rows)], 1
    ):
        return None
    size = accumulator.size
    return Triplets(classes[:size], columns[:size], amounts[:size], totals, n_columns)


def is_small_increment(batch: Batch, n_columns: int) -> bool:
    """Whether a table would cost more than the batch does, and triplets will do."""
    return batch.is_increment and CELLS_SHARE * batch.matrix.n_stored < batch.n_classes * n_columns


def count(batch: Batch, rule: Rule, n_columns: int) -> CountTable | Triplets | None:
    """For a rule that keeps a CSR row's entries as they are."""
    if batch.matrix.is_sparse and is_small_increment(batch, n_columns):
        return count_triplets(batch, rule, n_columns)
    if batch.matrix.is_sparse and is_large(batch.n_classes, n_columns):
        return count_lists(batch, rule, n_columns)
    return count_table(batch, rule, n_columns, stays_dense=False)
