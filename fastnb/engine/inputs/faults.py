"""Finds and words what a kernel refused. Kernels only say that some cell was wrong."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, NoReturn

import numpy as np
import scipy

from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.kernels.read import Coding, Matrix, Meaning

CHUNK_CELLS = 1 << 18


class Fault(NamedTuple):
    """A kind of wrong cell: a test of values and their columns, and a message to fill in."""

    test: Callable[[Floats, Array], Array]
    message: str


PLACE = "at row {row}, column {column}"
NAN = Fault(
    lambda values, _: np.isnan(values),
    f"Input X contains NaN {PLACE}. {{owner}} reads counts, and a count can't be missing.",
)
INFINITE = Fault(lambda values, _: np.isinf(values), f"Input X contains infinity {PLACE}.")
NEGATIVE = Fault(
    lambda values, _: values < 0,
    f"Negative values in data passed to {{owner}} (input X): {{value:g}} {PLACE}.",
)
NOT_A_FRACTION = Fault(
    lambda values, _: (values < 0) | (values > 1),
    f"With binarize=None, X must lie between 0 and 1, and has {{value:g}} {PLACE}.",
)
HUGE = Fault(
    lambda values, _: abs(values) > 1e140,
    f"Input X contains a value too large to sum in float64: {{value:g}} {PLACE}.",
)
UNSIGNED = "If X is from HashingVectorizer or FeatureHasher, pass that alternate_sign=False."
COUNT_FAULTS = (NAN, INFINITE, NEGATIVE._replace(message=f"{NEGATIVE.message} {UNSIGNED}"))
CODE_FAULTS = (INFINITE, NEGATIVE)


def presence_coding(threshold: float | None) -> Coding:
    return Coding(Meaning.FRACTIONS) if threshold is None else Coding(Meaning.PRESENCE, threshold)


def of_presence(threshold: float | None) -> tuple[Fault, ...]:
    return (INFINITE, NOT_A_FRACTION) if threshold is None else (INFINITE,)


def refuse(matrix: Matrix, owner: str, *faults: Fault) -> NoReturn:
    """Raise the error for the first wrong cell."""
    check(matrix, owner, *faults)
    check(matrix, owner, HUGE)
    raise ValueError("The sums of X, times the weights, are too large for float64.")


def check(matrix: Matrix, owner: str, *faults: Fault) -> None:
    """Raise the error for the first wrong cell of all the caller's rows, if there is one."""
    for rows, columns, values in _cells(matrix.whole or matrix):
        found = [(np.flatnonzero(fault.test(values, columns)), fault) for fault in faults]
        if firsts := [(places[0], fault.message) for places, fault in found if len(places)]:
            at, message = min(firsts, key=lambda first: first[0])
            place = {"row": rows[at], "column": columns[at]}
            raise ValueError(message.format(owner=owner, value=values[at], **place))


def _cells(matrix: Matrix) -> Iterator[tuple[Array, Array, Floats]]:
    """Rows, columns and values, a bounded number at a time."""
    step = max(1, CHUNK_CELLS * matrix.n_rows // max(1, matrix.n_stored))
    for start in range(0, matrix.n_rows, step):
        if matrix.is_sparse:
            yield from _sparse_cells(matrix.source, start, start + step)
        else:
            values = matrix.source[start : start + step].astype(np.float64).ravel()
            rows, columns = np.divmod(np.arange(len(values)), matrix.n_columns)
            yield rows + start, columns, values


def _sparse_cells(X: Any, start: int, stop: int) -> Iterator[tuple[Array, Array, Floats]]:
    bounds = X.indptr[start : stop + 1]
    rows = start + np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    columns = X.indices[bounds[0] : bounds[-1]]
    values = X.data[bounds[0] : bounds[-1]].astype(np.float64)
    outside = np.flatnonzero((columns < 0) | (columns >= X.shape[1]))
    if len(outside):
        raise ValueError(
            f"X is a malformed CSR matrix: row {rows[outside[0]]} has the column index "
            f"{columns[outside[0]]}, out of range for {X.shape[1]} columns."
        )
    yield rows, columns, values
    # Entries that share a cell may be wrong only in their sum.
    summed = scipy.sparse.coo_array((values, (rows, columns)), shape=X.shape)
    with np.errstate(all="ignore"):
        summed.sum_duplicates()
    yield summed.row, summed.col, summed.data
