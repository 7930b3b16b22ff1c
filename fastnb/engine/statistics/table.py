"""Weighted counts for each class and column: the statistics of every discrete distribution."""

from typing import Self

import numpy as np

from fastnb.engine.runtime.arrays import Codes, Floats, Indices, arranged
from fastnb.engine.runtime.machine import require_dense, usable_memory
from fastnb.engine.statistics import forms
from fastnb.engine.statistics.forms import DenseStore, SparseStore, Store, store_of
from fastnb.engine.statistics.journal import Journal
from fastnb.engine.statistics.likelihood import Change
from fastnb.engine.statistics.record import Record
from fastnb.engine.statistics.rounding import DEFICIT, NotLearnt, settle, subtract
from fastnb.engine.statistics.triplets import Cells
from fastnb.kernels.count.sums import add_cells

LARGEST_TOTAL = 1e300
CELLS_SHARE = 8  # a listed cell costs about as much as this many cells of a whole table

Marks = Indices | Codes  # of the cells that an update changed, in the store's own terms


class CountTable:
    """The counts and each class's total. The store takes the form that suits its size and fill."""

    def __init__(self, store: Store, totals: Floats, stays_dense: bool = False) -> None:
        self.store, self.totals, self.stays_dense = store, totals, stays_dense
        self.peaks = np.zeros(len(totals))  # the largest cell that a subtraction started from

    @classmethod
    def zeros(cls, n_classes: int, n_columns: int) -> Self:
        """A table that stays dense, so that `counts` can be written."""
        return cls(DenseStore.zeros(n_classes, n_columns), np.zeros(n_classes), stays_dense=True)

    @property
    def n_columns(self) -> int:
        return self.store.n_columns

    @property
    def buffer(self) -> Floats:
        """Of a dense table."""
        assert isinstance(self.store, DenseStore)
        return self.store.buffer

    @property
    def counts(self) -> Floats:
        """Of a dense table."""
        return self.buffer[:, : self.n_columns]

    def cells(self, rows: Indices | None = None) -> Cells:
        """The filled cells, of these classes or of all."""
        return Cells(*self.store.entries(rows), self.totals, self.n_columns, self.peaks)

    def dense(self, n_columns: int | None = None) -> Floats:
        """A copy of the first columns, or of all."""
        shape = (len(self.totals), self.n_columns if n_columns is None else n_columns)
        require_dense(*shape)
        if isinstance(self.store, DenseStore):
            return self.counts[:, : shape[1]].copy()
        classes, columns, amounts = self.store.entries_of_columns(np.arange(shape[1]))
        counts = np.zeros(shape)
        counts[classes, columns] = amounts
        return counts

    def column_totals(self) -> Floats:
        return self.store.column_totals()

    def _keeps_dense(self, n_classes: int, n_columns: int) -> bool:
        """Whether these counts, in a table of another shape, are dense before and after."""
        if isinstance(self.store, SparseStore):
            return False
        if self.stays_dense or not forms.is_large(n_classes, n_columns):
            return True
        return not forms.suits_lists(n_classes, n_columns, self.store.n_filled())

    def selected(self, columns: Indices | Codes, n_columns: int) -> "CountTable":
        """A table of `n_columns`, of which the first are these and the others are empty."""
        n_classes, store = len(self.totals), self.store
        if isinstance(store, DenseStore):
            keeps_dense = self._keeps_dense(n_classes, n_columns)
            store = DenseStore.zeros(n_classes, n_columns if keeps_dense else len(columns))
            for row, counts in enumerate(self.buffer):
                counts.take(columns, out=store.buffer[row, : len(columns)], mode="clip")
            totals = store.buffer.sum(axis=1)
            if not keeps_dense:
                store = store_of(store.entries(), n_classes, n_columns)
        else:
            entries = store.entries_of_columns(columns)
            totals = np.bincount(entries[0], entries[2], n_classes).astype(np.float64)
            store = store_of(entries, n_classes, n_columns)
        table = CountTable(store, totals, self.stays_dense)
        table.peaks = self.peaks
        return table

    def arranged(self, sources: Indices, factor: float = 1.0) -> "CountTable":
        """As `Block.arranged`. The classes keep their order."""
        kept, store = np.flatnonzero(sources >= 0), self.store
        if self._keeps_dense(len(sources), self.n_columns):
            store = DenseStore.zeros(len(sources), self.n_columns)
            for row in kept:
                np.multiply(self.counts[sources[row]], factor, out=store.counts[row])
        else:
            classes, columns, amounts = store.entries(sources[kept])
            new_classes = np.zeros(len(self.totals), np.int32)
            new_classes[sources[kept]] = kept
            amounts *= factor
            entries = (new_classes.take(classes), columns, amounts)
            store = store_of(entries, len(sources), self.n_columns)
        table = CountTable(store, arranged(self.totals, sources) * factor, self.stays_dense)
        table.peaks = arranged(self.peaks, sources) * factor
        return table

    def add(self, other: "CountTable | Cells", change: Change) -> Marks | None:
        """Add or subtract; return the marks of the changed cells, or None for whole classes."""
        store, totals = self.store, self.totals.copy()
        totals[change.rows] += change.sign * other.totals
        if not totals.max() <= LARGEST_TOTAL:
            raise ValueError("The counts of a class would be too large for float64.")
        if other.n_columns > self.n_columns:
            wider = self.selected(np.arange(self.n_columns), other.n_columns)
            change.journal.set(self, store=wider.store)
        marks = None
        if isinstance(self.store, DenseStore) and isinstance(
            getattr(other, "store", 0), DenseStore
        ):
            self._add_dense(other.counts, change)  # type: ignore[union-attr]
        else:
            marks = self._add_cells(other.cells(), change)
        if change.sign < 0:
            totals = settle(totals, self.totals, np.maximum(self.totals, self.peaks)).clip(0)
            self._clear_emptied(totals, change)
        elif other.peaks is not None and other.peaks.any():  # a merged model brings its rounding
            peaks = self.peaks.copy()
            peaks[change.rows] = np.maximum(peaks[change.rows], other.peaks)
            change.journal.set(self, peaks=peaks)
        change.journal.set(self, totals=totals)
        self._outgrow_lists(change.journal)
        return marks if self.store is store else None

    def _outgrow_lists(self, journal: Journal) -> None:
        # Whole lists hold up to three times their cells, and a store must not change at each batch.
        store, shape = self.store, (len(self.totals), self.n_columns)
        if isinstance(store, SparseStore) and not forms.suits_lists(
            *shape, store.lists.n_stored // 4
        ):
            journal.set(self, store=store_of(store.entries(), *shape))

    def _add_cells(self, cells: Cells, change: Change) -> Marks | None:
        store = self.store
        if isinstance(store, SparseStore) and change.sign > 0 and store.is_outnumbered(cells):
            change.journal.set(self, store=store.joined(change.rows, cells))
            return None
        flat, places, before, marks = store.open(change.rows, *cells[:2], change.journal)
        add_cells(flat, places, cells.amounts, change.sign)
        if change.sign < 0:
            rows, peaks = change.rows.take(cells.classes), self.peaks.copy()
            np.maximum.at(peaks, rows, before)
            flat[places] = after = settle(flat[places], before, peaks[rows])
            if (after < 0).any():
                raise _negative(change, rows[after.argmin()])
            change.journal.set(self, peaks=peaks)
        return marks

    def _add_dense(self, other: Floats, change: Change) -> None:
        peaks = self.peaks.copy()
        for row, amounts in zip(change.rows, other, strict=True):
            counts = self.buffer[row, : len(amounts)]
            change.journal.remember(counts, ..., before := counts.copy())
            if change.sign > 0:
                counts += amounts
                continue
            peaks[row] = max(peaks[row], before.max())
            if not subtract(counts, amounts, before, peaks[row]):
                raise _negative(change, row)
        change.journal.set(self, peaks=peaks)

    def _clear_emptied(self, totals: Floats, change: Change) -> None:
        emptied = change.rows[change.class_weights[change.rows] == 0]
        if not len(emptied):
            return
        classes, columns, amounts = self.store.entries(emptied)
        left = classes[amounts > DEFICIT * self.peaks[classes]]
        if len(left):
            raise NotLearnt(f"{change.label(left[0])} would have counts left, but no rows")
        everyone = np.arange(len(totals))
        flat, places, _, _ = self.store.open(everyone, classes, columns, change.journal)
        flat[places] = totals[emptied] = 0

    def write(self, record: Record) -> None:
        record.put(n_columns=self.n_columns, totals=self.totals.copy(), peaks=self.peaks.copy())
        if 2 * self.store.n_filled() < len(self.totals) * self.n_columns:
            classes, columns, amounts = self.store.entries()
            record.put(classes=classes, columns=columns, amounts=amounts)
        else:
            record.put(counts=self.dense())

    @classmethod
    def read(
        cls, record: Record, n_classes: int, widths: tuple[int, ...] = (), stays_dense: bool = False
    ) -> Self:
        """`widths` are those that the rest of the model allows, checked before memory is taken."""
        column_bytes = 8 * max(1, n_classes) if stays_dense else 4 * forms.HEAD_BYTES
        n_columns = record.size("n_columns", min((1 << 31) - 1, usable_memory() // column_bytes))
        record.require(not widths or n_columns in widths, "n_columns", "doesn't match the model")
        store: Store
        if record.has_array("counts"):
            counts = record.floats("counts", n_classes, n_columns)
            store = DenseStore.zeros(n_classes, n_columns)
            store.counts[:] = counts
        else:
            amounts = record.floats("amounts", None)
            classes = record.indices("classes", n_classes, len(amounts)).astype(np.int32)
            columns = record.indices("columns", n_columns, len(amounts)).astype(np.int32)
            record.require(amounts.max(initial=0) <= LARGEST_TOTAL, "amounts", "are too large")
            _, as_lists = forms.memory_when_loaded(n_classes, n_columns, len(amounts))
            make = SparseStore.of if as_lists and not stays_dense else DenseStore.of
            store = make((classes, columns, amounts), n_classes, n_columns)
        table = cls(store, record.floats("totals", n_classes), stays_dense)
        table.peaks = record.floats("peaks", n_classes)
        return table


def _negative(change: Change, row: int) -> NotLearnt:
    return NotLearnt(f"a count of {change.label(row)} would be negative")
