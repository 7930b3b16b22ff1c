"""What each kind of column provides."""

from abc import abstractmethod
from typing import Any, NamedTuple, Self

import numpy as np

from fastnb.engine.distributions.discrete import Alpha
from fastnb.engine.distributions.multinomial import MultinomialLikelihood
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime.arrays import Codes, Floats, Indices
from fastnb.engine.runtime.machine import require_memory
from fastnb.engine.statistics.likelihood import Likelihood
from fastnb.engine.statistics.sharing import Batch
from fastnb.engine.statistics.table import CountTable
from fastnb.kernels.count import count_pairs
from fastnb.kernels.read import Matrix
from fastnb.mixed.frames.column import Column, Key
from fastnb.mixed.frames.values import NUMBERS

OWNER = "MixedNB"
SMALL_TABLE = 1 << 14  # cells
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

    def value_of(self, key: str) -> Any:
        """A category, as it is shown."""
        return key

    def doubt(self, key: Key, is_named: bool) -> str | None:
        """Why the column's kind may not suit it, and the cure. `is_named`: the user chose it."""
        return None

    @classmethod
    @abstractmethod
    def count(cls, column: Column, labels: Labels, settings: Any) -> Self: ...

    @abstractmethod
    def lines(self, settings: Any, class_weights: Floats) -> tuple[Lines, Lines]:
        """The frequency table and the likelihood table."""


def count_codes(codes: Codes, cell_of: Indices, n_cells: int, labels: Labels) -> Floats:
    """(n_classes, n_cells) weights, where row r falls in the cell `cell_of[codes[r]]`."""
    n_classes = len(labels.classes)
    if n_classes * n_cells > SMALL_TABLE:
        require_memory(
            8 * n_classes * n_cells,
            f"A table of {n_classes:,} classes by {n_cells:,} values",
            "If the column is a row id, ignore it.",
        )
    counts = np.zeros((n_classes, n_cells))
    count_pairs(codes, cell_of, labels.codes, labels.weights, counts)
    return counts


def count_matrix(matrix: Matrix, labels: Labels, n_jobs: int | None) -> CountTable:
    return MultinomialLikelihood.count(Batch(matrix, labels, OWNER, n_jobs, False)).table
