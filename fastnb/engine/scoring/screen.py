"""Decides when a batch is scored behind a screen, and keeps the narrow copies that this needs."""

from collections.abc import Callable

import numpy as np

from fastnb.engine.runtime.arrays import Floats
from fastnb.engine.scoring.narrow.copy import Narrow
from fastnb.engine.scoring.narrow.lists import of_lists
from fastnb.engine.scoring.narrow.squares import of_squares
from fastnb.engine.scoring.narrow.tables import of_table
from fastnb.engine.weights.tables import SparseWeights
from fastnb.engine.weights.terms import Linear, Lookup, Quadratic, Term, Weights
from fastnb.kernels.read import Matrix
from fastnb.kernels.score import MOST_WANTED, Scoring, Screening, TopScreening

# Making a table costs about as much as it saves on this many cells for each of its columns.
CELLS_TO_PAY = 32
MOST_REDONE = 1 / 16  # of the rows; one by one they cost several times as much
MOST_REDONE_OF_LISTS = 1 / 2  # there they cost little more
LEAST_NORMAL_ROWS = 4096  # or the threads' ranges leave many of a block's lanes empty
LEAST_LISTED_CLASSES = 32
LEAST_TOP_CLASSES = 3000  # with fewer, looking up the finalists costs as much as it saves
SAMPLED_ROWS = 32
LARGEST_TAIL = 1e-12  # of a row's probability, that estimates are usually good enough for

Screen = Callable[[Scoring, Matrix], Screening]
ExactTop = Callable[[Matrix, int], Floats | None]


def gains(term: Term, n_classes: int, matrix: Matrix) -> bool:
    """A few classes fill one or two vectors as float64 too, and were no quicker narrow."""
    if isinstance(term, Lookup):
        return not matrix.is_sparse and n_classes > 8 and matrix.n_columns >= 4
    if _lists_of(term):
        return n_classes >= LEAST_LISTED_CLASSES
    if matrix.is_sparse:
        return n_classes == 2 or n_classes > 4
    is_narrow = matrix.nbytes < 8 * matrix.n_stored  # so that the exact kernel would widen it
    if isinstance(term, Quadratic):
        return (n_classes > 4 or is_narrow) and matrix.n_rows >= LEAST_NORMAL_ROWS
    return matrix.n_columns >= 32 and (n_classes > 8 or is_narrow)


def _lists_of(term: Term) -> SparseWeights | None:
    table = term.table if isinstance(term, Linear) else None
    return table if isinstance(table, SparseWeights) else None


class Screens:
    """Makes each narrow table once the rows scored with these weights would have paid for it."""

    def __init__(self, weights: Weights, n_jobs: int | None) -> None:
        self.weights, self.n_jobs = weights, n_jobs
        (self._term,) = weights.terms
        self._lists = _lists_of(self._term)
        self._cells = 0
        self._made: dict[bool, Narrow | None] = {}

    def for_labels(self, matrix: Matrix) -> Screen | None:
        self._cells += matrix.n_stored
        return self._screen(matrix, None) if self._pays(matrix, self._cells) else None

    def for_top(self, matrix: Matrix, k: int, exact_top: ExactTop) -> Screen | None:
        """It may change a probability's last bits, so earlier calls must have no say."""
        is_suited = self._lists and self._lists.n_classes >= LEAST_TOP_CLASSES and k <= MOST_WANTED
        if not (is_suited and self._pays(matrix, matrix.n_stored)):
            return None
        rows = np.linspace(0, matrix.n_rows - 1, SAMPLED_ROWS).astype(np.intp)
        top = exact_top(matrix.take(rows), MOST_WANTED)
        is_peaked = top is not None and np.quantile(1 - top.sum(axis=1), 0.7) < LARGEST_TAIL
        return self._screen(matrix, TopScreening) if is_peaked else None

    def _screen(self, matrix: Matrix, instead: type[Screening] | None) -> Screen | None:
        if matrix.is_sparse not in self._made:  # two threads may both make it, to no harm
            self._made[matrix.is_sparse] = self._make(matrix.is_sparse)
        if (made := self._made[matrix.is_sparse]) is None:
            return None
        most_redone = MOST_REDONE_OF_LISTS if self._lists else MOST_REDONE
        arguments = made.offsets, made.least_error, most_redone, *made.own
        return lambda exact, matrix: (instead or made.kernel)(exact, matrix, *arguments)

    def _pays(self, matrix: Matrix, n_cells: int) -> bool:
        if isinstance(self._term, Quadratic) and (matrix.is_sparse or matrix.whole is not None):
            return False
        if self._lists and not matrix.is_sparse:
            return False
        is_enough = n_cells >= CELLS_TO_PAY * self._size()
        return is_enough and gains(self._term, len(self.weights.classes), matrix)

    def _size(self) -> float:
        """The table's rows, or as many as would take as long to make as the lists."""
        if self._lists:
            return 3 * (len(self._lists.values) + self._lists.n_columns) / self._lists.n_classes
        return len(self._term.table) if isinstance(self._term, Lookup) else self._term.n_columns

    def _make(self, is_sparse: bool) -> Narrow | None:
        term, start = self._term, self.weights.start
        if term.factor != 1 or len(start) == 1:
            return None
        if isinstance(term, Quadratic):
            return of_squares(term, start, self.weights.temperature)
        if not isinstance(term, Linear | Lookup) or term.veto:
            return None
        if isinstance(term, Linear) and self._lists:
            return of_lists(term, self._lists, start, self.n_jobs)
        return of_table(term, start, is_sparse, self.n_jobs)
