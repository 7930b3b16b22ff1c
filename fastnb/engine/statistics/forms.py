"""The forms of counts: a dense table, lists of classes, or plain triplets while they travel."""

from typing import Any, NamedTuple, Self

import numpy as np
import scipy

from fastnb.engine.runtime.arrays import Codes, Floats, Indices, aligned_zeros, row_capacity
from fastnb.engine.runtime.machine import require_memory
from fastnb.engine.statistics.journal import Journal
from fastnb.kernels.count import ClassLists, locate_cells
from fastnb.kernels.read import group_rows

# A table is dense up to these numbers of cells. With few classes, lists save little and cost time.
FEW_CLASSES, DENSE_CELLS_OF_FEW, DENSE_CELLS = 32, 1 << 25, 1 << 23
SPARSE_FILL = 1 / 8  # a larger table is sparse while less of it is filled
HEAD_BYTES = 16
# A model file may take this much memory, or so many times its size.
FREE_BYTES, FILE_RATIO = 1 << 30, 1000

Entries = tuple[Codes, Codes, Floats]  # classes, columns and amounts
Marks = Indices | Codes  # of the cells that an update changed, as their form names them
Opened = tuple[Floats, Indices, Floats, Marks]  # a flat array, and some cells' places and values


class Triplets(NamedTuple):
    """How a small batch, a file and a change of form carry counts. A cell may come twice."""

    classes: Codes
    columns: Codes
    amounts: Floats
    totals: Floats
    n_columns: int
    peaks: Floats | None = None

    def triplets(self) -> "Triplets":
        return self

    def by_class(self) -> Any:
        """As a CSR array."""
        shape = (len(self.totals), self.n_columns)
        return scipy.sparse.csr_array((self.amounts, (self.classes, self.columns)), shape)


def is_large(n_classes: int, n_columns: int) -> bool:
    most = DENSE_CELLS_OF_FEW if n_classes <= FEW_CLASSES else DENSE_CELLS
    return n_classes * n_columns > most


def suits_lists(n_classes: int, n_columns: int, n_cells: int) -> bool:
    return is_large(n_classes, n_columns) and n_cells < SPARSE_FILL * n_classes * n_columns


def memory_when_loaded(n_classes: int, n_columns: int, n_cells: int) -> tuple[int, bool]:
    """The bytes of a saved table with its weights, and whether it is loaded as lists."""
    dense, lists = 16 * max(2, n_classes) * n_columns, 40 * n_columns + 24 * n_cells
    is_hollow = dense > max(FREE_BYTES // 2, lists, FILE_RATIO * 16 * n_cells)
    as_lists = is_hollow or suits_lists(n_classes, n_columns, n_cells)
    return lists if as_lists else dense, as_lists


class DenseCounts:
    """`buffer[class, column]`, with its rows padded by zeros."""

    def __init__(self, buffer: Floats, n_columns: int) -> None:
        self.buffer, self.n_classes, self.n_columns = buffer, len(buffer), n_columns

    @classmethod
    def zeros(cls, n_classes: int, n_columns: int) -> Self:
        return cls(aligned_zeros(n_classes, row_capacity(n_columns)), n_columns)

    @classmethod
    def of(cls, entries: Entries, n_classes: int, n_columns: int) -> Self:
        form = cls.zeros(n_classes, n_columns)
        np.add.at(form.buffer, entries[:2], entries[2])
        return form

    @property
    def counts(self) -> Floats:
        return self.buffer[:, : self.n_columns]

    def n_filled(self) -> int:
        return int(np.count_nonzero(self.buffer))

    def entries(self, rows: Indices | None = None) -> Entries:
        """The filled cells, of these classes or of all."""
        buffer = self.buffer if rows is None else self.buffer[rows]
        places = np.flatnonzero(buffer != 0)  # several times as quick as on floats
        classes, columns = np.divmod(places, buffer.shape[1])
        classes = classes if rows is None else rows[classes]
        return classes.astype(np.int32), columns.astype(np.int32), buffer.reshape(-1)[places]

    def entries_of_columns(self, columns: Indices | Codes) -> Entries:
        """With each column numbered by its position."""
        return DenseCounts(self.buffer.take(columns, axis=1), len(columns)).entries()

    def column_totals(self) -> Floats:
        return self.counts.sum(axis=0)

    def open(self, rows: Indices, classes: Codes, columns: Codes, journal: Journal) -> Opened:
        """For a change to the cells (`rows[classes]`, `columns`), which the journal can undo."""
        places, before = locate_cells(self.buffer, rows, classes, columns)
        flat = self.buffer.reshape(-1)
        journal.remember(flat, places, before)
        return flat, places, before, places


class SparseCounts:
    """For each column, a list of its classes."""

    def __init__(self, lists: ClassLists) -> None:
        self.lists, self.n_classes, self.n_columns = lists, lists.n_classes, lists.n_columns

    @classmethod
    def of(cls, entries: Entries, n_classes: int, n_columns: int) -> Self:
        lists, (classes, columns, amounts) = new_lists(n_classes, n_columns), entries
        falls = classes[1:] < classes[:-1]
        # Each column's classes must come in order, as they do from either form.
        if falls.any() and ((columns[1:] - columns[:-1]) < falls).any():
            order, _ = group_by_class(classes, n_classes)
            entries = classes[order], columns[order], amounts[order]
        lists.count_cells(*entries)
        lists.allot()
        lists.count_cells(*entries)
        return cls(lists)

    def n_filled(self) -> int:
        return int(np.count_nonzero(self.lists.amounts))

    def entries(self, rows: Indices | None = None) -> Entries:
        is_wanted = np.zeros(self.n_classes, np.uint8)
        is_wanted[... if rows is None else rows] = 1
        return self.lists.cells(np.arange(self.n_columns), is_wanted)

    def entries_of_columns(self, columns: Indices | Codes) -> Entries:
        """With each column numbered by its position."""
        return self.lists.cells(columns.astype(np.intp), np.ones(self.n_classes, np.uint8))

    def column_totals(self) -> Floats:
        _, columns, amounts = self.entries()
        return np.bincount(columns, amounts, self.n_columns).astype(np.float64, copy=False)

    def open(self, rows: Indices, classes: Codes, columns: Codes, journal: Journal) -> Opened:
        """As `DenseCounts.open`. Whole columns go stale."""
        lists, classes = self.lists, rows.astype(np.int32).take(classes)
        places = np.empty(len(classes), np.intp)
        lists.locate(classes, columns, places)
        before = lists.amounts.take(places)

        def restore() -> None:
            # Later cells may have moved these. Memory may have run out, so `places` is used again.
            lists.locate(classes, columns, places)
            lists.amounts.put(places, before)

        journal.on_undo(restore)
        return lists.amounts, places, before, columns


Counts = DenseCounts | SparseCounts


def new_lists(n_classes: int, n_columns: int) -> ClassLists:
    require_memory(HEAD_BYTES * n_columns, f"A table of {n_columns:,} columns")
    return ClassLists(n_classes, n_columns)


def group_by_class(classes: Codes, n_classes: int) -> tuple[Codes, Indices]:
    """The positions of these rows or cells, class by class, and where each class ends."""
    order, ends = np.empty(len(classes), np.int32), np.zeros(n_classes, np.intp)
    group_rows(classes, ends, order)
    return order, ends


def counts_of(entries: Entries, n_classes: int, n_columns: int) -> Counts:
    """These cells, in the form that suits them."""
    form = SparseCounts if suits_lists(n_classes, n_columns, len(entries[0])) else DenseCounts
    return form.of(entries, n_classes, n_columns)
