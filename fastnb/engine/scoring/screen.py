"""Decides when a batch is scored behind a screen, and keeps the narrow copies that this needs."""

from collections.abc import Callable

from fastnb.engine.scoring.narrow.copy import Narrow
from fastnb.engine.scoring.narrow.squares import of_squares
from fastnb.engine.scoring.narrow.tables import of_table
from fastnb.engine.weights.terms import Linear, Quadratic, Term, Weights
from fastnb.kernels.read import Matrix
from fastnb.kernels.score import Scoring, Screening

# Making a table costs about as much as it saves on this many cells for each of its columns.
CELLS_TO_PAY = 32
MOST_REDONE = 1 / 16  # of the rows; one by one they cost several times as much
LEAST_NORMAL_ROWS = 4096  # or the threads' ranges leave many of a block's lanes empty

Screen = Callable[[Scoring, Matrix], Screening]


def gains(term: Term, n_classes: int, matrix: Matrix) -> bool:
    """A few classes fill one or two vectors as float64 too, and were no quicker narrow."""
    if matrix.is_sparse:
        return n_classes == 2 or n_classes > 4
    is_narrow = matrix.nbytes < 8 * matrix.n_stored  # so that the exact kernel would widen it
    if isinstance(term, Quadratic):
        return (n_classes > 4 or is_narrow) and matrix.n_rows >= LEAST_NORMAL_ROWS
    return matrix.n_columns >= 32 and (n_classes > 8 or is_narrow)


class Screens:
    """Makes each narrow table once the rows scored with these weights would have paid for it."""

    def __init__(self, weights: Weights, n_jobs: int | None) -> None:
        self.weights, self.n_jobs = weights, n_jobs
        (self._term,) = weights.terms
        self._cells = 0
        self._made: dict[bool, Narrow | None] = {}

    def for_labels(self, matrix: Matrix) -> Screen | None:
        self._cells += matrix.n_stored
        if not self._pays(matrix):
            return None
        if matrix.is_sparse not in self._made:  # two threads may both make it, to no harm
            self._made[matrix.is_sparse] = self._make(matrix.is_sparse)
        if (made := self._made[matrix.is_sparse]) is None:
            return None
        arguments = made.offsets, made.least_error, MOST_REDONE, *made.own
        return lambda exact, matrix: made.kernel(exact, matrix, *arguments)

    def _pays(self, matrix: Matrix) -> bool:
        if isinstance(self._term, Quadratic) and (matrix.is_sparse or matrix.whole is not None):
            return False
        is_enough = self._cells >= CELLS_TO_PAY * self._term.n_columns
        return is_enough and gains(self._term, len(self.weights.classes), matrix)

    def _make(self, is_sparse: bool) -> Narrow | None:
        term, start = self._term, self.weights.start
        if term.factor != 1 or len(start) == 1:
            return None
        if isinstance(term, Quadratic):
            return of_squares(term, start, self.weights.temperature)
        if not isinstance(term, Linear) or term.veto:
            return None
        return of_table(term, start, is_sparse, self.n_jobs)
