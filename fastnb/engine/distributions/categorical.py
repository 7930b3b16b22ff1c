"""Columns of category codes: 0, 1, 2 and so on, or NaN for missing."""

from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from fastnb.engine.distributions.discrete import Alpha, DiscreteLikelihood
from fastnb.engine.distributions.encoders import CategoryCodes
from fastnb.engine.inputs import faults, unfamiliar
from fastnb.engine.inputs.batch import Batch
from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Array, Floats, Indices, dense_shape
from fastnb.engine.runtime.machine import usable_memory
from fastnb.engine.runtime.warn import warn
from fastnb.engine.statistics import counting
from fastnb.engine.statistics.contrast import Contrast, log_ratio, times_seen
from fastnb.engine.statistics.counting import count_categories, count_table, rows_of
from fastnb.engine.statistics.forms import DenseCounts, Triplets
from fastnb.engine.statistics.likelihood import Change
from fastnb.engine.statistics.record import Record
from fastnb.engine.statistics.table import CountTable
from fastnb.engine.weights.codes import CodeLayout
from fastnb.engine.weights.encoder import Names
from fastnb.engine.weights.terms import Lookup, Term
from fastnb.kernels.count import settle
from fastnb.kernels.read import Matrix
from fastnb.kernels.smooth import smooth_categories

SAMPLE_ROWS = 1024  # that the widths are guessed from, which spares a long batch its second pass


class CategoricalSettings(NamedTuple):
    n_jobs: int | None
    alpha: Alpha
    least_widths: Array  # 0-D or one for each column
    unseen: str


def log_probabilities(term: Any) -> list[Floats]:
    """For each column of a lookup term, (n_classes, its width)."""
    classes, layout = np.arange(len(term.intercept) // (2 if term.veto else 1)), term.layout
    logs = term.at(np.s_[:], classes)
    return [logs[layout.of_column(j, width)].T.copy() for j, width in enumerate(layout.widths)]


def _warn_of_fractions(batch: Batch[Matrix], sample: Array) -> None:
    """scikit-learn's estimator checks demand that they be accepted."""
    if (is_cut := (sample > np.floor(sample)).any(axis=0)).any():
        names = batch.names or range(sample.shape[1])
        columns = unfamiliar.named_columns(unfamiliar.chosen(names, is_cut))
        warn(
            f"CategoricalNB reads whole codes, so the fractions in {columns} "
            "are cut off. For measurements, use GaussianNB or MixedNB.",
            "fractions",
        )


class CategoricalLikelihood(DiscreteLikelihood):
    """`widths` are the categories met so far; `codes` has room for more."""

    def __init__(self, counted: CountTable | Triplets, slots: CodeLayout, widths: Array) -> None:
        super().__init__(counted, len(widths))
        self.codes, self.widths = slots, widths

    @classmethod
    def count(cls, batch: Batch[Matrix], settings: CategoricalSettings) -> Self:
        matrix, weights = batch.rows.whole or batch.rows, batch.labels.weights
        if weights is not None and not weights.all():  # such rows bring no category
            _checked_widths(batch)
            batch = _without_weightless_rows(batch)
        counted = cls._count_in_one_pass(batch) or cls._count_in_two_passes(batch)
        if not matrix.is_sparse and matrix.source.dtype.kind == "f":
            _warn_of_fractions(batch, unfamiliar.sample_of(matrix))
        return counted

    @classmethod
    def _count_in_two_passes(cls, batch: Batch[Matrix]) -> Self:
        matrix, widths = batch.rows, _checked_widths(batch)
        if not fits(widths, batch.n_classes):
            message = f"X has the category code {{value:.0f}} {faults.PLACE}. "
            message += _too_wide(batch.n_classes)
            largest = faults.Fault(lambda codes, _: codes >= widths.max() - 1, message)
            faults.refuse(matrix, batch.owner, largest)
        slots = CodeLayout(widths)
        counted: CountTable | Triplets | None
        if not matrix.is_sparse and counting.is_small_increment(batch, slots.size):
            counted = counting.count_triplets(batch, slots.coding(True), slots.size)
        else:
            counted = count_table(batch, slots.coding(True), slots.size, stays_dense=True)
        if counted is None:
            faults.refuse(matrix, batch.owner, *faults.CODE_FAULTS)
        if matrix.is_sparse:
            assert isinstance(counted, CountTable)
            _add_unstored_zeros(counted, slots, batch.labels.class_weights)
        return cls(counted, slots, widths)

    @classmethod
    def of(cls, columns: list[Floats]) -> Self:
        """From each column's `counts[class, code]`, which may have no codes."""
        widths = np.array([max(1, counts.shape[1]) for counts in columns])
        slots = CodeLayout(widths)
        table = np.zeros((len(columns[0]), slots.size))
        for column, counts in enumerate(columns):
            table[:, slots.of_column(column, counts.shape[1])] = counts
        return cls(CountTable.of(table, stays_dense=True), slots, widths)

    @classmethod
    def _count_in_one_pass(cls, batch: Batch[Matrix]) -> Self | None:
        """Guess the widths from a sample of the rows; None if the guess is no help."""
        matrix = batch.rows
        if matrix.is_sparse or matrix.n_rows < 8 * SAMPLE_ROWS:
            return None
        sample = matrix.take(np.arange(0, matrix.n_rows, matrix.n_rows // SAMPLE_ROWS))
        guess = count_categories(batch._replace(rows=sample))
        if guess is None or guess.sum() * batch.n_classes > matrix.n_stored // 8:
            return None
        slots = CodeLayout(_with_room(guess, batch.n_classes))
        table = count_table(batch, slots.coding(True), slots.size, stays_dense=True)
        return None if table is None else cls(table, slots, _widths_met(table, slots, guess))

    def add(self, other: Self, change: Change) -> None:
        if (other.widths > self.widths).any():
            self._widen(np.maximum(self.widths, other.widths), change)
        self.add_counts(other._cells_in(self.codes), change)

    def _widen(self, widths: Array, change: Change) -> None:
        self.logs = None
        n_classes = len(change.classes)
        if (widths > self.codes.widths).any():
            if not fits(widths, n_classes):
                raise ValueError(
                    f"Column {widths.argmax()} has the category code {widths.max() - 1}. "
                    f"{_too_wide(n_classes)}"
                )
            slots = CodeLayout(_with_room(widths, n_classes))
            change.journal.set(self, counted=self._table_in(slots), codes=slots)
        change.journal.set(self, widths=widths)

    def _cells_in(self, slots: CodeLayout) -> Triplets:
        cells = self.counted.triplets()
        columns, codes = self.codes.split(cells.columns)
        return cells._replace(columns=slots.zeros[columns] + codes, n_columns=slots.size)

    def _table_in(self, slots: CodeLayout) -> CountTable:
        cells, totals = self._cells_in(slots), self.table.totals
        table = CountTable(DenseCounts.zeros(len(totals), slots.size), totals, stays_dense=True)
        table.counts[cells.classes, cells.columns] = cells.amounts
        table.peaks = self.table.peaks
        return table

    def arranged(self, sources: Indices, factor: float = 1.0) -> Self:
        copy = type(self)(self.table.arranged(sources, factor), self.codes, self.widths)
        return copy

    def of_classes(self, kept: Indices, class_weights: Floats) -> Self:
        copy = self.arranged(kept)
        copy.widths = _widths_met(copy.table, copy.codes, np.ones_like(self.widths))
        return copy

    def category_counts(self, widths: Array) -> list[Floats]:
        """For each column, (n_classes, widths[column])."""
        tables = [np.zeros((len(self.table.totals), width)) for width in widths]
        for column, table in enumerate(tables):
            counts = self.table.counts[:, self.codes.of_column(column, table.shape[1])]
            table[:, : counts.shape[1]] = counts
        return tables

    def terms(self, settings: CategoricalSettings, class_weights: Floats) -> list[Term]:
        widths, n_classes = np.maximum(self.widths, settings.least_widths), len(class_weights)
        if not fits(widths, n_classes):
            raise ValueError(
                f"A column has {widths.max()} categories. {_too_wide(n_classes)} "
                "If min_categories is set, lower that."
            )
        slots = CodeLayout(widths)
        shape = dense_shape(slots.size, n_classes, settings.alpha.has_zero, is_looked_up=True)
        logs = self.log_table(settings, shape)
        if logs.stale_classes.any():
            kernel = partial(
                smooth_categories, self.table.dense_form.buffer, self.codes.zeros,
                self.widths.astype(np.int32), slots.zeros, slots.widths, settings.alpha.total,
                settings.unseen == "smooth", np.flatnonzero(logs.stale_classes), logs.vetoes,
                logs.writable(),
            )  # fmt: skip
            work_each = logs.n_classes * slots.size // self.n_columns
            pool.for_ranges(kernel, self.n_columns, work_each, settings.n_jobs)
        veto, refuses = -np.inf if logs.vetoes else 0.0, settings.unseen == "error"
        total, missing = class_weights.sum(), self.table.counts[:, self.codes.zeros - 1].sum(axis=0)
        encoder = CategoryCodes(unfamiliar.is_full(total - missing, total), widths)
        return [Lookup(logs.lend(), slots, np.zeros(logs.n_lanes), veto, refuses, encoder)]

    def contrasts(
        self, settings: CategoricalSettings, class_weights: Floats, names: Names
    ) -> list[Contrast]:
        """A feature is one value of one column."""
        columns, codes = self.codes.split(np.arange(self.codes.size))
        counts, alpha = self.table.counts * (codes >= 0), settings.alpha.total
        totals = np.add.reduceat(counts, self.codes.zeros, axis=1)
        all_counts, all_totals = counts.sum(axis=0), totals.sum(axis=0)
        all_alphas = alpha * np.maximum(self.widths, settings.least_widths)

        def of_class(row: int) -> tuple[Array, Floats, Floats]:
            slots = np.flatnonzero(counts[row])
            in_class, j = counts[row, slots], columns[slots]
            others = (all_counts[slots], all_totals[j], alpha, all_alphas[j])
            return slots, log_ratio(in_class, totals[row, j], *others), in_class

        def name(slot: int) -> str:
            return f"{names[columns[slot]]}={codes[slot]}"

        return [Contrast(of_class, name, times_seen(all_counts))]

    def write(self, record: Record) -> None:
        record.put(widths=self.widths.copy())
        self._table_in(CodeLayout(self.widths)).write(record.section("table"))

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        widths = record.indices("widths", 1 << 31, None).astype(np.int64)
        record.require(len(widths) and widths.all(), "widths", "must be positive")
        record.require(fits(widths, n_classes), "widths", "are past the limit of this memory")
        slots = CodeLayout(widths)
        table = CountTable.read(record.section("table"), n_classes, (slots.size,), stays_dense=True)
        return cls(table, slots, widths)


def most_slots(n_classes: int) -> int:
    """Counts, weights and the copies that an update makes must all fit in memory."""
    return min((1 << 31) - 16, usable_memory() // (32 * max(2, n_classes)))


def fits(widths: Array, n_classes: int) -> bool:
    return bool(widths.sum(dtype=np.float64) + 2 * len(widths) <= most_slots(n_classes))


def _checked_widths(batch: Batch[Matrix]) -> Array:
    if (widths := count_categories(batch)) is None:
        faults.refuse(batch.rows, batch.owner, *faults.CODE_FAULTS)
    return widths


def _with_room(widths: Array, n_classes: int) -> Array:
    """Widths that leave room for more codes, so that a table is seldom laid out anew."""
    roomy = widths + widths // 4 + 3
    return roomy if fits(roomy, n_classes) else widths


def _without_weightless_rows(batch: Batch[Matrix]) -> Batch[Matrix]:
    """With the same classes. If no row has weight, one of zeros stands in."""
    assert batch.labels.weights is not None
    if len(rows := np.flatnonzero(batch.labels.weights)):
        return rows_of(batch, rows)
    zeros = Matrix(np.zeros((1, batch.rows.n_columns)))
    return rows_of(batch, np.arange(1))._replace(rows=zeros)


def _widths_met(table: CountTable, slots: CodeLayout, least: Array) -> Array:
    columns, codes = slots.split(np.flatnonzero(table.counts.any(axis=0)))
    np.maximum.at(widths := least.copy(), columns, codes + 1)
    return widths


def _too_wide(n_classes: int) -> str:
    return (
        f"Its table is too large: with {n_classes} classes, memory holds "
        f"{most_slots(n_classes):,} categories in all. Number each column's categories from 0, "
        "as OrdinalEncoder does."
    )


def _add_unstored_zeros(table: CountTable, slots: CodeLayout, class_weights: Floats) -> None:
    """The kernel took each stored cell from its column's zeros; every row starts with one."""
    whole = class_weights[:, None]
    table.counts[:, slots.zeros] = settle(table.counts[:, slots.zeros] + whole, whole, whole)
    table.totals = table.counts.sum(axis=1)
