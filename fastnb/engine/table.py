"""Weighted counts for each class and column: the statistics of every discrete distribution."""

from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse

from fastnb.engine import pool
from fastnb.engine.arrays import Codes, Floats, Indices, aligned_zeros, arranged, row_capacity
from fastnb.engine.block import Change
from fastnb.engine.counting import Batch, Plan, counter
from fastnb.engine.journal import Journal
from fastnb.engine.machine import usable_memory
from fastnb.engine.record import Record
from fastnb.engine.rounding import DEFICIT, NotLearnt, settle
from fastnb.kernels.count import CellList, Sums, add_cells, locate_cells
from fastnb.kernels.reader import Rule

LARGEST_TOTAL = 1e300
CELLS_SHARE = 8  # a listed cell costs about as much as this many cells of a whole table


class Cells(NamedTuple):
    """A batch's counts as a list, in which a cell may come more than once."""

    classes: Codes
    columns: Codes
    amounts: Floats
    totals: Floats
    n_columns: int
    peaks: Floats | None = None

    def cells(self) -> "Cells":
        return self

    def by_class(self) -> Any:
        """As a CSR array."""
        shape = (len(self.totals), self.n_columns)
        return scipy.sparse.csr_array((self.amounts, (self.classes, self.columns)), shape)


class CountTable:
    """`counts[class, column]`, with each class's total. `buffer` pads its rows with zeros."""

    def __init__(self, buffer: Floats, n_columns: int, totals: Floats) -> None:
        self.buffer, self.n_columns, self.totals = buffer, n_columns, totals
        self.peaks = np.zeros(len(buffer))  # the largest cell that a subtraction started from

    @classmethod
    def zeros(cls, n_classes: int, n_columns: int) -> Self:
        buffer = aligned_zeros(n_classes, row_capacity(n_columns))
        return cls(buffer, n_columns, np.zeros(n_classes))

    @property
    def counts(self) -> Floats:
        return self.buffer[:, : self.n_columns]

    def cells(self) -> Cells:
        places = np.flatnonzero(self.buffer)
        classes, columns = np.divmod(places, self.buffer.shape[1])
        amounts = self.buffer.reshape(-1)[places]
        return Cells(
            classes.astype(np.int32),
            columns.astype(np.int32),
            amounts,
            self.totals,
            self.n_columns,
            self.peaks,
        )

    def dense(self) -> Floats:
        return self.counts.copy()

    def column_totals(self) -> Floats:
        return self.counts.sum(axis=0)

    def selected(self, columns: Indices | Codes, n_columns: int) -> "CountTable":
        """A table of `n_columns`, of which the first are these and the others are empty."""
        table = CountTable.zeros(len(self.totals), n_columns)
        for row, counts in enumerate(self.buffer):
            counts.take(columns, out=table.buffer[row, : len(columns)], mode="clip")
        table.totals, table.peaks = table.buffer.sum(axis=1), self.peaks
        return table

    def _widen(self, n_columns: int, journal: Journal) -> None:
        if n_columns > self.buffer.shape[1]:
            buffer = aligned_zeros(len(self.buffer), row_capacity(n_columns))
            buffer[:, : self.n_columns] = self.counts
            journal.set(self, buffer=buffer)
        if n_columns > self.n_columns:
            journal.set(self, n_columns=n_columns)

    def add(self, other: "CountTable | Cells", change: Change) -> Indices | None:
        """Add or subtract; return the flat positions that changed, or None for whole classes."""
        self._widen(other.n_columns, change.journal)
        totals = self.totals.copy()
        totals[change.rows] += change.sign * other.totals
        if not totals.max() <= LARGEST_TOTAL:
            raise ValueError("The counts of a class would be too large for float64.")
        places = None
        if isinstance(other, Cells):
            places = self._add_cells(other, change)
        else:
            self._add_table(other, change)
        if change.sign < 0:
            totals = settle(totals, self.totals, np.maximum(self.totals, self.peaks)).clip(0)
            self._clear_emptied(totals, change)
        elif other.peaks is not None and other.peaks.any():  # a merged model brings its rounding
            peaks = self.peaks.copy()
            peaks[change.rows] = np.maximum(peaks[change.rows], other.peaks)
            change.journal.set(self, peaks=peaks)
        change.journal.set(self, totals=totals)
        return places

    def _add_cells(self, cells: Cells, change: Change) -> Indices:
        places, before = np.empty(len(cells.amounts), np.intp), np.empty(len(cells.amounts))
        locate_cells(self.buffer, change.rows, cells.classes, cells.columns, places, before)
        flat = self.buffer.reshape(-1)
        change.journal.remember(flat, places, before)
        add_cells(flat, places, cells.amounts, change.sign)
        if change.sign < 0:
            self._settle(places, before, change)
        return places

    def _add_table(self, other: "CountTable", change: Change) -> None:
        peaks = self.peaks.copy()
        for row, amounts in zip(change.rows, other.counts, strict=True):
            counts = self.buffer[row, : other.n_columns]
            change.journal.remember(counts, ..., before := counts.copy())
            if change.sign > 0:
                counts += amounts
                continue
            peaks[row] = max(peaks[row], before.max())
            counts -= amounts
            if settle(counts, before, peaks[row], out=counts).min() < 0:
                raise NotLearnt(f"a count of {change.label(row)} would be negative")
        change.journal.set(self, peaks=peaks)

    def _settle(self, places: Indices, before: Floats, change: Change) -> None:
        flat, rows, peaks = (
            self.buffer.reshape(-1),
            places // self.buffer.shape[1],
            self.peaks.copy(),
        )
        np.maximum.at(peaks, rows, before)
        flat[places] = after = settle(flat[places], before, peaks[rows])
        if (after < 0).any():
            raise NotLearnt(f"a count of {change.label(rows[after.argmin()])} would be negative")
        change.journal.set(self, peaks=peaks)

    def _clear_emptied(self, totals: Floats, change: Change) -> None:
        for row in change.rows[change.class_weights[change.rows] == 0]:
            if self.buffer[row].max() > DEFICIT * self.peaks[row]:
                raise NotLearnt(f"{change.label(row)} would have counts left, but no rows")
            change.journal.remember(self.buffer, row, self.buffer[row].copy())
            self.buffer[row] = totals[row] = 0

    def arranged(self, sources: Indices, factor: float = 1.0) -> "CountTable":
        """As `Block.arranged`."""
        table = CountTable.zeros(len(sources), self.n_columns)
        for row in np.flatnonzero(sources >= 0):
            np.multiply(self.counts[sources[row]], factor, out=table.counts[row])
        table.totals = arranged(self.totals, sources) * factor
        table.peaks = arranged(self.peaks, sources) * factor
        return table

    def write(self, record: Record) -> None:
        record.put(n_columns=self.n_columns, totals=self.totals.copy(), peaks=self.peaks.copy())
        if 2 * np.count_nonzero(self.buffer) < self.counts.size:
            cells = self.cells()
            record.put(classes=cells.classes, columns=cells.columns, amounts=cells.amounts)
        else:
            record.put(counts=self.counts.copy())

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        most = min((1 << 31) - 1, usable_memory() // (8 * max(1, n_classes)) - 16)
        n_columns = record.size("n_columns", most)
        table = cls.zeros(n_classes, n_columns)
        if record.has_array("counts"):
            table.counts[:] = record.floats("counts", n_classes, n_columns)
        else:
            amounts = record.floats("amounts", None)
            classes = record.indices("classes", n_classes, len(amounts))
            table.counts[classes, record.indices("columns", n_columns, len(amounts))] = amounts
        table.totals = record.floats("totals", n_classes)
        table.peaks = record.floats("peaks", n_classes)
        return table


def count_table(batch: Batch, rule: Rule, n_columns: int) -> CountTable | None:
    """Count the batch into a new table; None if a cell is wrong or the sums overflow."""
    capacity = row_capacity(n_columns)
    plan = Plan(batch, 8 * capacity)
    buffer = aligned_zeros(plan.n_targets, capacity)
    if not plan.count(Sums(buffer, n_columns), rule):
        return None
    with np.errstate(over="ignore", invalid="ignore"):
        for classes, spares in plan.spares:
            for row, spare in zip(classes, spares, strict=True):
                buffer[row] += buffer[spare]
        table = CountTable(buffer[: batch.n_classes], n_columns, buffer[: batch.n_classes].sum(1))
    if plan.n_targets > 2 * batch.n_classes:  # too many spares to keep alive for good
        table = table.arranged(np.arange(batch.n_classes))
    return table if table.totals.max() <= LARGEST_TOTAL else None


def count_cells(batch: Batch, rule: Rule, n_columns: int) -> Cells | None:
    """As `count_table`, into a list. The rule must give one entry for each stored cell."""
    size = batch.matrix.n_stored
    classes, columns, amounts = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size)
    totals = np.zeros(batch.n_classes)
    tally = CellList(classes, columns, amounts, totals, n_columns)
    targets = np.arange(batch.n_classes, dtype=np.int32)
    if not pool.run(
        [(partial(counter, batch, tally, rule, targets, None), 0, batch.matrix.n_rows)], 1
    ):
        return None
    size = tally.size
    return Cells(classes[:size], columns[:size], amounts[:size], totals, n_columns)


def count(batch: Batch, rule: Rule, n_columns: int, listable: bool) -> CountTable | Cells | None:
    """Count into a list where a table would cost more than the batch does."""
    is_small = CELLS_SHARE * batch.matrix.n_stored < batch.n_classes * n_columns
    if batch.is_increment and listable and is_small:
        return count_cells(batch, rule, n_columns)
    return count_table(batch, rule, n_columns)
