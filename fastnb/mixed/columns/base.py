"""What each kind of column provides."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from fastnb.engine.distributions.contrast import Names
from fastnb.engine.distributions.discrete import Alpha
from fastnb.engine.distributions.multinomial import MultinomialBlock
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime.arrays import Array, Codes, Floats
from fastnb.engine.runtime.machine import require_memory
from fastnb.engine.scoring.evidence import Evidence, Witness
from fastnb.engine.statistics.likelihood import Part, UniformBlock
from fastnb.engine.statistics.sharing import Batch
from fastnb.engine.statistics.table import CountTable
from fastnb.kernels.read.matrix import Matrix
from fastnb.kernels.score.driver import Weights
from fastnb.mixed.frames.column import Column, Key
from fastnb.mixed.frames.values import NUMBERS

OWNER = "MixedNB"
CACHED_ROWS = 1 << 15  # NumPy's temporary arrays for this many stay in cache
Lines = dict[Any, Floats]  # the rows of a printed table: a name, and a number for each class


# Warns if a batch's column, which has been encoded as the matrix, is unlike the training rows'.
Check = Callable[[Key, Column, Matrix], None]


class ColumnSettings(NamedTuple):
    n_jobs: int | None
    alpha: Alpha
    unseen: str


class ColumnPart(Part):
    """Weights of the engine, behind the function that turns a column into their matrix."""

    def __init__(
        self, inner: Part, encode: Callable[[Column], Matrix], check: Check | None = None
    ) -> None:
        self.inner, self.weights, self._encode = inner, inner.weights, encode
        self.check = check

    def read(self, source: Column) -> Matrix:
        return self._encode(source)

    def recover(self, matrix: Matrix, weights: Weights) -> Weights:
        return self.inner.recover(matrix, weights)

    def witness(self, source: Column, names: Names) -> Witness:
        cells = self.inner.witness(self.read(source), range(self.weights.n_columns))
        return lambda row, pair: Evidence(
            cells(row, pair).scores.sum(axis=0, keepdims=True), names.__getitem__
        )


class ColumnBlock(UniformBlock):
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
    def part(self, settings: Any, class_weights: Floats) -> ColumnPart: ...

    @abstractmethod
    def lines(self, settings: Any, class_weights: Floats) -> tuple[Lines, Lines]:
        """The frequency table and the likelihood table."""


def count_cells(codes: Codes, cell_of: Array, n_cells: int, labels: Labels) -> Floats:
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
    return MultinomialBlock.count(Batch(matrix, labels, OWNER, n_jobs, False)).table


def as_count_table(counts: Floats) -> CountTable:
    """The engine's table of `counts[class, cell]`."""
    rows = np.arange(len(counts), dtype=np.int32)
    return count_matrix(Matrix(counts), Labels(rows, rows, None, np.ones(len(rows))), 1)
