"""Weighted counts for each class and column: the statistics of every discrete distribution."""

from typing import Self

import numpy as np

from fastnb.engine.runtime.arrays import Array, Codes, Floats, Indices, arranged
from fastnb.engine.runtime.machine import require_dense, usable_memory
from fastnb.engine.statistics import forms
from fastnb.engine.statistics.forms import Counts, DenseCounts, Marks, SparseCounts, Triplets
from fastnb.engine.statistics.likelihood import Change, NotLearnt
from fastnb.engine.statistics.record import Record, narrowest
from fastnb.kernels.count import DEFICIT, add_cells, settle, subtract_cells

LARGEST_TOTAL = 1e300
CELLS_SHARE = 8  # a listed cell costs about as much as this many cells of a whole table


class CountTable:
    """The counts and each class's total. They take the form that suits their size and fill."""

    def __init__(self, form: Counts, totals: Floats, stays_dense: bool = False) -> None:
        self.form, self.totals, self.stays_dense = form, totals, stays_dense
        self.peaks = np.zeros(len(totals))  # the largest cell that a subtraction started from

    @classmethod
    def of(cls, counts: Array, stays_dense: bool = False) -> Self:
        """A copy of `counts[class, column]`."""
        form = DenseCounts.zeros(*counts.shape)
        form.counts[:] = counts
        return cls(form, form.counts.sum(axis=1), stays_dense)

    @property
    def n_columns(self) -> int:
        return self.form.n_columns

    @property
    def is_dense(self) -> bool:
        return isinstance(self.form, DenseCounts)

    @property
    def dense_form(self) -> DenseCounts:
        assert isinstance(self.form, DenseCounts)
        return self.form

    @property
    def counts(self) -> Floats:
        """Of a dense table."""
        return self.dense_form.counts

    def triplets(self, rows: Indices | None = None) -> Triplets:
        """The filled cells, of these classes or of all."""
        return Triplets(*self.form.entries(rows), self.totals, self.n_columns, self.peaks)

    def dense(self, n_columns: int | None = None) -> Floats:
        """A copy of the first columns, or of all."""
        shape = (len(self.totals), self.n_columns if n_columns is None else n_columns)
        require_dense(*shape)
        if isinstance(self.form, DenseCounts):
            return self.counts[:, : shape[1]].copy()
        classes, columns, amounts = self.form.entries_of_columns(np.arange(shape[1]))
        counts = np.zeros(shape)
        counts[classes, columns] = amounts
        return counts

    def column_totals(self) -> Floats:
        return self.form.column_totals()

    def _keeps_dense(self, n_classes: int, n_columns: int) -> bool:
        """Whether these counts, in a table of another shape, are dense before and after."""
        if not self.is_dense or self.stays_dense or not forms.is_large(n_classes, n_columns):
            return self.is_dense
        return not forms.suits_lists(n_classes, n_columns, self.form.n_filled())

    def selected(self, columns: Indices | Codes, n_columns: int) -> "CountTable":
        """A table of `n_columns`, of which the first are these and the others are empty."""
        n_classes, form = len(self.totals), self.form
        if isinstance(form, DenseCounts):
            keeps_dense = self._keeps_dense(n_classes, n_columns)
            form = DenseCounts.zeros(n_classes, n_columns if keeps_dense else len(columns))
            for row, counts in enumerate(self.counts):
                counts.take(columns, out=form.buffer[row, : len(columns)], mode="clip")
            totals = form.buffer.sum(axis=1)
            if not keeps_dense:
                form = forms.counts_of(form.entries(), n_classes, n_columns)
        else:
            entries = form.entries_of_columns(columns)
            totals = np.bincount(entries[0], entries[2], n_classes).astype(np.float64)
            form = forms.counts_of(entries, n_classes, n_columns)
        table = CountTable(form, totals, self.stays_dense)
        table.peaks = self.peaks
        return table

    def arranged(self, sources: Indices, factor: float = 1.0) -> "CountTable":
        """As `Likelihood.arranged`. The classes keep their order."""
        kept, form = np.flatnonzero(sources >= 0), self.form
        repeats = len(np.unique(sources[kept])) < len(kept)
        if repeats or self._keeps_dense(len(sources), self.n_columns):
            counts = self.counts if isinstance(form, DenseCounts) else self.dense()
            form = DenseCounts.zeros(len(sources), self.n_columns)
            for row in kept:
                np.multiply(counts[sources[row]], factor, out=form.counts[row])
        else:
            classes, columns, amounts = form.entries(sources[kept])
            new_classes = np.zeros(len(self.totals), np.int32)
            new_classes[sources[kept]] = kept
            amounts *= factor
            entries = (new_classes.take(classes), columns, amounts)
            form = forms.counts_of(entries, len(sources), self.n_columns)
        table = CountTable(form, arranged(self.totals, sources) * factor, self.stays_dense)
        table.peaks = arranged(self.peaks, sources) * factor
        return table

    def add(self, other: "CountTable | Triplets", change: Change) -> Marks | None:
        """Add or subtract; return the marks of the changed cells, or None for whole classes."""
        form, totals = self.form, self.totals.copy()
        totals[change.rows] += change.sign * other.totals
        if not totals.max() <= LARGEST_TOTAL:
            raise ValueError("The counts of a class would be too large for float64.")
        if other.n_columns > self.n_columns:
            wider = self.selected(np.arange(self.n_columns), other.n_columns)
            change.journal.set(self, form=wider.form)
        change.journal.set(self, peaks=self.peaks.copy())
        marks = None
        if isinstance(other, CountTable) and self.is_dense and other.is_dense:
            self._add_dense(other.counts, change)
        else:
            marks = self._add_cells(other.triplets(), change)
        if change.sign < 0:
            totals = settle(totals, self.totals, np.maximum(self.totals, self.peaks)).clip(0)
            self._clear_emptied(totals, change)
        elif other.peaks is not None:  # a merged model brings its rounding
            np.maximum.at(self.peaks, change.rows, other.peaks)
        change.journal.set(self, totals=totals, form=self._suited_form())
        return marks if self.form is form else None

    def _suited_form(self) -> Counts:
        # Whole lists hold up to three times their cells, and the form must not change each batch.
        form, shape = self.form, (len(self.totals), self.n_columns)
        if isinstance(form, DenseCounts) or forms.suits_lists(*shape, form.lists.n_stored // 4):
            return form
        return forms.counts_of(form.entries(), *shape)

    def _add_cells(self, cells: Triplets, change: Change) -> Marks:
        flat, places, before, marks = self.form.open(change.rows, *cells[:2], change.journal)
        if change.sign > 0:
            add_cells(flat, places, cells.amounts)
            return marks
        peaks = self.peaks[change.rows]
        if (short := subtract_cells(flat, places, before, cells, peaks)) is not None:
            raise _negative(change, change.rows[short])
        self.peaks[change.rows] = peaks
        return marks

    def _add_dense(self, other: Floats, change: Change) -> None:
        for row, amounts in zip(change.rows, other, strict=True):
            counts = self.counts[row, : len(amounts)]
            change.journal.remember(counts, ..., before := counts.copy())
            if change.sign > 0:
                counts += amounts
                continue
            self.peaks[row] = max(self.peaks[row], before.max())
            if settle(before - amounts, before, self.peaks[row], out=counts).min() < 0:
                raise _negative(change, row)

    def _clear_emptied(self, totals: Floats, change: Change) -> None:
        emptied = change.rows[change.class_weights[change.rows] == 0]
        if not len(emptied):
            return
        classes, columns, amounts = self.form.entries(emptied)
        left = classes[amounts > DEFICIT * self.peaks[classes]]
        if len(left):
            raise NotLearnt(f"{change.label(left[0])} would have counts left, but no rows")
        everyone = np.arange(len(totals))
        flat, places, _, _ = self.form.open(everyone, classes, columns, change.journal)
        flat[places] = totals[emptied] = 0

    def write(self, record: Record) -> None:
        record.put(n_columns=self.n_columns, totals=self.totals.copy(), peaks=self.peaks.copy())
        if 2 * self.form.n_filled() < len(self.totals) * self.n_columns:
            classes, columns, amounts = self.form.entries()
            order = np.argsort(columns, kind="stable") if self.is_dense else np.s_[:]
            record.put(sizes=narrowest(np.bincount(columns)))
            record.put(classes=narrowest(classes[order]), amounts=narrowest(amounts[order]))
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
        form: Counts
        if record.has_array("counts"):
            form = cls.of(record.floats("counts", n_classes, n_columns)).form
        else:
            amounts = record.floats("amounts", None)
            classes, columns = _read_places(record, n_classes, n_columns, len(amounts))
            record.require(amounts.max(initial=0) <= LARGEST_TOTAL, "amounts", "are too large")
            _, as_lists = forms.memory_when_loaded(n_classes, n_columns, len(amounts))
            make = SparseCounts.of if as_lists and not stays_dense else DenseCounts.of
            entries = classes, columns, amounts
            form = make(entries, n_classes, n_columns)
        table = cls(form, record.floats("totals", n_classes), stays_dense)
        table.peaks = record.floats("peaks", n_classes)
        return table


def _read_places(record: Record, n_classes: int, n_columns: int, n: int) -> tuple[Codes, Codes]:
    sizes, classes = record.indices("sizes", n + 1, None), record.array("classes", "u", n)
    record.require(sizes.sum() == n and len(sizes) <= n_columns, "sizes", "don't fit the table")
    record.require((classes < n_classes).all(), "classes", "are out of range")
    return classes.astype(np.int32), np.arange(len(sizes), dtype=np.int32).repeat(sizes)


def _negative(change: Change, row: int) -> NotLearnt:
    return NotLearnt(f"a count of {change.label(row)} would be negative")
