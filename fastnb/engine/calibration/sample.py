"""A bounded sample of labelled rows, which can be gathered in batches and on many machines.

Each row has a key that depends only on its position, and the sample is the rows with the least
keys. So samples merge, and a smaller one is part of a larger one.
"""

from collections.abc import Callable, Sized
from typing import Any, NamedTuple

import numpy as np

from fastnb.engine.inputs.batch import Batch
from fastnb.engine.inputs.labels import Labels, union
from fastnb.engine.runtime.arrays import Array, Indices

MOST_ROWS, LEAST_ROWS = 10_000, 200
MOST_CELLS = 1 << 22  # of which a text takes one for every few characters
CHARACTERS_A_CELL, MEASURED_ROWS = 2, 32
RARE = 8  # a class gets at least an even share of the sample over this, if it has the rows
# 2^64 over the golden ratio. Its multiples spread evenly over any stretch or stride of the rows.
STEP = np.uint64(0x9E3779B97F4A7C15)


def keys_of(start: int, n_rows: int) -> Array:
    return np.arange(start, start + n_rows, dtype=np.uint64) * STEP


def drawn(labels: Labels, keys: Array, size: int) -> Indices:
    """The positions of so many rows that have weight, and of some more of the rare classes."""
    rows = np.arange(len(keys)) if labels.weights is None else np.flatnonzero(labels.weights)
    if len(rows) <= size:
        return rows
    codes, n_classes = labels.codes, len(labels.classes)
    if len(rows) < len(keys):
        keys, codes = keys[rows], codes[rows]
    is_drawn, least = keys < np.partition(keys, size)[size], size // (RARE * n_classes)
    if (is_short := np.bincount(codes[is_drawn], minlength=n_classes) < least).any():
        rare = np.flatnonzero(is_short[codes])
        rare = rare[np.lexsort((keys[rare], codes[rare]))]
        ranks = np.arange(len(rare)) - codes[rare].searchsorted(codes[rare])
        is_drawn[rare[ranks < least]] = True
    return rows[is_drawn]


class Drawn(NamedTuple):
    cells: Array  # objects: a document or a table's row for each
    labels: Labels
    keys: Array


class Sample:
    """`only` is the batch that it was drawn from, while that is the only one and at hand."""

    def __init__(self, first_row: int = 0) -> None:
        self.drawn: Drawn | None = None
        self.only: Batch[Any] | None = None
        self.is_whole = True  # whether it has every row that has weight
        self._next_row = first_row

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"only": None}

    def add(self, batch: Batch[Any], cells_of: Callable[[Indices], Array]) -> None:
        """`cells_of` gives some of the batch's rows as plain objects."""
        keys = keys_of(self._next_row, len(batch.labels.codes))
        self._next_row += len(keys)
        self.only = batch if self.drawn is None else None
        some = cells_of(np.unique(np.linspace(0, len(keys) - 1, MEASURED_ROWS).astype(np.intp)))
        self._take_in(cells_of, batch.labels, keys, _width(some))

    def merge(self, other: "Sample") -> None:
        if other.drawn is not None:
            cells, labels, keys = other.drawn
            self.only, self.is_whole = None, self.is_whole and other.is_whole
            self._take_in(
                cells.__getitem__, labels, keys, _width(cells[:: 1 + len(cells) // MEASURED_ROWS])
            )

    def _take_in(
        self, cells_of: Callable[[Indices], Array], labels: Labels, keys: Array, width: int
    ) -> None:
        old, n_old = self.drawn, 0
        if old is not None:
            n_old, labels, keys = (
                len(old.keys),
                _joined(old.labels, labels),
                np.append(old.keys, keys),
            )
        rows = drawn(labels, keys, min(MOST_ROWS, max(LEAST_ROWS, MOST_CELLS // width)))
        n_weighty = len(keys) if labels.weights is None else np.count_nonzero(labels.weights)
        self.is_whole &= len(rows) == n_weighty
        parts = [] if old is None else [old.cells[rows[rows < n_old]]]
        if len(new := rows[rows >= n_old] - n_old):
            parts.append(cells_of(new))
        if parts:
            self.drawn = Drawn(np.concatenate(parts), labels.take(rows), keys[rows])


def _width(cells: Array) -> int:
    """Of an average row."""
    characters = sum(len(cell) for cell in cells.flat if isinstance(cell, Sized))
    return (cells.size + characters // CHARACTERS_A_CELL) // len(cells)


def _joined(first: Labels, second: Labels) -> Labels:
    classes = union(first.classes, second.classes)
    first, second = first.among(classes), second.among(classes)
    weights = None
    if first.weights is not None or second.weights is not None:
        weights = np.append(first.row_weights(), second.row_weights())
    sizes = first.class_weights + second.class_weights
    return Labels(classes, np.append(first.codes, second.codes), weights, sizes)
