"""What each kind of column provides."""

from abc import abstractmethod
from typing import Any, NamedTuple, Self

import numpy as np

from fastnb.engine.distributions.discrete import Alpha
from fastnb.engine.distributions.multinomial import MultinomialLikelihood
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime.arrays import Array, Codes, Floats
from fastnb.engine.runtime.machine import require_memory
from fastnb.engine.statistics.likelihood import Likelihood
from fastnb.engine.statistics.sharing import Batch
from fastnb.engine.statistics.table import CountTable
from fastnb.kernels.read.matrix import Matrix
from fastnb.mixed.frames.column import Column, Key
from fastnb.mixed.frames.values import NUMBERS

OWNER = "MixedNB"
CACHED_ROWS = 1 << 15  # NumPy's temporary arrays for this many stay in cache
Lines = dict[Any, Floats]  # the rows of a printed table: a name, and a number for each class


class ColumnSettings(NamedTuple):
    n_jobs: int | None
    alpha: Alpha
    unseen: str


class ColumnLikelihood(Likelihood):
    """Of one column. It gives one term."""

    n_columns = 1

    def sort(self) -> str:
        """What the column must hold."""
        return NUMBERS

    def doubt(self, key: Key, is_named: bool) -> str | None:
        """Why the column's kind may not suit it, and the cure. `is_named`: the user chose it."""
        return None

    @classmethod
    @abstractmethod
    def count(cls, column: Column, labels: Labels, settings: Any) -> Self: ...

    @abstractmethod
    def lines(self, settings: Any, class_weights: Floats) -> tuple[Lines, Lines]:
        """The frequency table and the likelihood table."""


def count_codes(codes: Codes, cell_of: Array, n_cells: int, labels: Labels) -> Floats:
    """(n_classes, n_cells) weights, where row r falls in the cell `cell_of[codes[r]]`."""
    n_classes = len(labels.classes)
    require_memory(
        8 * n_classes * n_cells,
        f"A table of {n_classes:,} classes by {n_cells:,} values",
        "If the column is a row id, ignore it.",
    )
    firsts, counts = cell_of.astype(np.intp) * n_classes, np.zeros(n_cells * n_classes)
    step = max(CACHED_ROWS, 4 * len(counts))
    for start in range(0, len(codes), step):
        rows = slice(start, start + step)
        pairs = firsts.take(codes[rows])
        pairs += labels.codes[rows]
        weights = None if labels.weights is None else labels.weights[rows]
        counts += np.bincount(pairs, weights, len(counts))
    return counts.reshape(n_cells, n_classes).T.copy()


def count_matrix(matrix: Matrix, labels: Labels, n_jobs: int | None) -> CountTable:
    return MultinomialLikelihood.count(Batch(matrix, labels, OWNER, n_jobs, False)).table


def as_count_table(counts: Floats) -> CountTable:
    """The engine's table of `counts[class, cell]`."""
    rows = np.arange(len(counts), dtype=np.int32)
    table = count_matrix(Matrix(counts), Labels(rows, rows, None, np.ones(len(rows))), 1)
    table.stays_dense = True
    return table
