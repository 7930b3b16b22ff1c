"""What each kind of column provides."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from fastnb.engine.arrays import Array, Codes, Floats
from fastnb.engine.block import Part, UniformBlock
from fastnb.engine.contrast import Names
from fastnb.engine.counting import Batch
from fastnb.engine.discrete import Alpha
from fastnb.engine.evidence import Evidence, Witness
from fastnb.engine.inputs import Rows
from fastnb.engine.labels import Labels
from fastnb.engine.multinomial import MultinomialBlock
from fastnb.engine.table import Cells, CountTable
from fastnb.kernels.matrix import Matrix
from fastnb.kernels.score import Weights
from fastnb.mixed.column import Column

OWNER = "MixedNB"
Lines = dict[Any, Floats]  # the rows of a printed table: a name, and a number for each class


class ColumnSettings(NamedTuple):
    n_jobs: int | None
    alpha: Alpha
    unseen: str


class ColumnPart(Part):
    """Weights of the engine, behind the function that turns a column into their matrix."""

    def __init__(self, inner: Part, encode: Callable[[Column], Matrix]) -> None:
        self.inner, self.weights, self._encode = inner, inner.weights, encode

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

    @classmethod
    @abstractmethod
    def count(cls, column: Column, labels: Labels, settings: Any) -> Self: ...

    @abstractmethod
    def part(self, settings: Any, class_weights: Floats) -> ColumnPart: ...

    @abstractmethod
    def lines(self, settings: Any, class_weights: Floats) -> tuple[Lines, Lines]:
        """The frequency table and the likelihood table."""


def one_hot(codes: Codes, is_there: Array, n_cells: int) -> Matrix:
    """Row r counts one in cell `codes[r]`, if `is_there[r]`."""
    indptr = np.arange(len(codes) + 1, dtype=np.int32 if len(codes) < 1 << 31 else np.int64)
    return Rows(is_there, codes, indptr, (len(codes), n_cells)).matrix()


def count_matrix(
    matrix: Matrix, labels: Labels, n_jobs: int | None, is_increment: bool = False
) -> CountTable | Cells:
    return MultinomialBlock.count(Batch(matrix, labels, OWNER, n_jobs, is_increment)).counted


def count_dense(matrix: Matrix, labels: Labels, n_jobs: int | None) -> Floats:
    counted = count_matrix(matrix, labels, n_jobs)
    assert isinstance(counted, CountTable)
    return counted.dense()
