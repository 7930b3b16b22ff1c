"""Turns the caller's rows into the numbers that a term reads."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fastnb.engine.runtime.arrays import Array
from fastnb.kernels.read import Matrix

Names = Sequence[Any]  # what each column is called


class Features(NamedTuple):
    """One row's cells, as an explanation lists them."""

    columns: Array  # the term's
    values: Array
    name: Callable[[int], Any]  # of a position in those
    cell: Callable[[int], Any] | None  # likewise, as the caller gave it; None for words
    are_one: bool = False  # whether they are listed as their sum
    passage: Any = None  # of text: what shades the document's words


class Encoder:
    """This one takes a matrix as it is. Those of text and of a table's columns extend it."""

    can_be_unseen = False

    def encode(self, source: Any) -> Matrix:
        return source

    def features(self, source: Any, names: Names, with_zeros: bool) -> Callable[[int], Features]:
        """For each row of a source that has been scored. Missing cells are left out."""
        matrix = self.encode(source)

        def of_row(row: int) -> Features:
            columns, values = stored_cells(matrix, row)
            if with_zeros:
                columns, values = among(np.arange(matrix.n_columns), columns, values, matrix)
            return Features(columns, values, lambda i: names[columns[i]], partial(cell_of, values))

        return of_row

    def count_unseen(self, source: Any) -> tuple[int, int]:
        """How many of its values training never met, and how many it has."""
        return 0, 0

    def warn_if_unfamiliar(self, source: Any, matrix: Matrix, names: Names) -> None:
        """Of a batch that is unlike the training rows. `matrix` is what it was encoded as."""


AS_GIVEN = Encoder()


def cell_of(values: Array, i: int) -> float:
    return float(values[i])


def stored_cells(matrix: Matrix, row: int) -> tuple[Array, Array]:
    """A row's columns and values, without the zeros. Entries that share a cell are summed."""
    X, row = matrix.source, matrix.source_row(row)
    if matrix.is_sparse:
        entries = slice(X.indptr[row], X.indptr[row + 1])
        columns, places = np.unique(X.indices[entries], return_inverse=True)
        values = np.bincount(places, X.data[entries].astype(np.float64), len(columns))
    else:
        columns, values = np.arange(matrix.n_columns), X[row].astype(np.float64)
    return columns[values != 0], values[values != 0]


def among(wanted: Array, columns: Array, values: Array, matrix: Matrix) -> tuple[Array, Array]:
    """Sorted columns that include a row's stored ones, and their values, less the missing."""
    dtype = np.float32 if matrix.source.dtype == np.float32 else np.float64
    whole = np.zeros(len(wanted), dtype)  # a threshold is compared in that type
    whole[wanted.searchsorted(columns)] = values
    is_known = ~np.isnan(whole)
    return wanted[is_known], whole[is_known]
