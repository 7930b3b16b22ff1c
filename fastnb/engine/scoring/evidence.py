"""A row's scores for two classes, taken apart by feature."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats, Indices
from fastnb.kernels.read.matrix import Matrix

# (columns, their values, classes) -> what each cell adds to each of those classes' scores.
CellScores = Callable[[Array, Floats, Indices], Floats]


class Evidence(NamedTuple):
    scores: Floats  # (n_features, 2)
    name: Callable[[int], Any]  # of a row of `scores`


Witness = Callable[[int, Indices], Evidence]  # given a row and the two classes


def stored_cells(matrix: Matrix, row: int) -> tuple[Array, Floats]:
    """A row's columns and values, without the zeros. Entries that share a cell are summed."""
    X = matrix.source
    if matrix.is_sparse:
        entries = slice(X.indptr[row], X.indptr[row + 1])
        columns, places = np.unique(X.indices[entries], return_inverse=True)
        values = np.bincount(places, X.data[entries].astype(np.float64), len(columns))
    else:
        columns, values = np.arange(matrix.n_columns), X[row].astype(np.float64)
    return columns[values != 0], values[values != 0]


def witness_of(
    matrix: Matrix, names: Sequence[Any], cell_scores: CellScores, zeros_count: bool
) -> Witness:
    def witness(row: int, pair: Indices) -> Evidence:
        columns, values = stored_cells(matrix, row)
        if zeros_count:
            whole = np.zeros(matrix.n_columns)
            whole[columns] = values
            columns = np.flatnonzero(~np.isnan(whole))
            values = whole[columns]
        return Evidence(cell_scores(columns, values, pair), lambda i: names[columns[i]])

    return witness
