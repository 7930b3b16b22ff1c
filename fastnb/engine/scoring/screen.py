"""Narrow copies of a term, and the proof of how far their scores can be from the exact ones.

Below, a column's weights lie within `reach` of their middle, which is the same for every class and
is dropped. With n products summed, float32 errs by under (n + 3) * FLOAT32 times their magnitudes,
which covers rounding x, the weights, the products and the sums. The exact kernel, and the float64
arithmetic here, err by under (n + 16) * FLOAT64 times the magnitudes that they meet.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Array, huge_page_zeros
from fastnb.engine.scoring.exact import rule_of
from fastnb.engine.weights.tables import DenseWeights
from fastnb.engine.weights.terms import Linear, Lookup, Term, Weights
from fastnb.kernels.read.matrix import Matrix
from fastnb.kernels.score.driver import Scoring
from fastnb.kernels.screen import narrow
from fastnb.kernels.screen.base import Screening
from fastnb.kernels.screen.codes import RUN, CodeScreening
from fastnb.kernels.screen.dense import DEPTH, GROUP, DenseScreening
from fastnb.kernels.screen.sparse import SparseScreening

FLOAT32 = 1.01 * 2.0**-24  # the hundredth covers second-order terms while n < 100,000
FLOAT64 = 2.0**-50
UNDERFLOW = 1e-20  # far more than all the values and products too small for float32 can add up to
STEPS = 32766  # on either side of a column's middle
MOST_DENSE_COLUMNS = 1 << 14  # a block of wider rows would not stay in cache
# Making a table costs about as much as it saves on this many cells for each of its columns.
CELLS_TO_PAY = 32

Screen = Callable[[Scoring, Matrix], Screening]


def gains(term: Term, n_classes: int, matrix: Matrix) -> bool:
    """A few classes fill one or two vectors as float64 too, and were no quicker narrow."""
    if isinstance(term, Lookup):
        return not matrix.is_sparse and n_classes > 8 and matrix.n_columns >= 4
    if matrix.is_sparse:
        return n_classes == 2 or n_classes > 4
    is_narrow = matrix.nbytes < 8 * matrix.n_stored  # so that the exact kernel would widen it
    return matrix.n_columns >= 32 and (n_classes > 8 or is_narrow)


class Screens:
    """Makes each narrow table once the rows scored with these weights would have paid for it."""

    def __init__(self, weights: Weights, n_jobs: int | None) -> None:
        self.weights, self.n_jobs = weights, n_jobs
        self._cells = 0
        self._made: dict[bool, Screen | None] = {}

    def for_batch(self, matrix: Matrix) -> Screen | None:
        self._cells += matrix.n_stored
        (term,) = self.weights.terms
        n_rows = len(term.table) if isinstance(term, Lookup) else matrix.n_columns  # of its table
        if self._cells < CELLS_TO_PAY * n_rows or not gains(
            term, len(self.weights.classes), matrix
        ):
            return None
        if matrix.is_sparse not in self._made:  # two threads may both make it, to no harm
            self._made[matrix.is_sparse] = self._make(matrix.is_sparse)
        return self._made[matrix.is_sparse]

    def _make(self, is_sparse: bool) -> Screen | None:
        (term,), start = self.weights.terms, self.weights.start
        if (
            not isinstance(term, Linear | Lookup)
            or term.veto
            or term.factor != 1
            or len(start) == 1
        ):
            return None
        slope = np.zeros(len(start))
        if isinstance(term, Lookup):
            table = term.table
        elif isinstance(term.table, DenseWeights) and (
            is_sparse or (term.reads == "counts" and term.n_columns <= MOST_DENSE_COLUMNS)
        ):
            table, slope = term.table.table, slope if term.slope is None else term.slope
        else:
            return None
        middles, reaches, sizes = ranges = np.empty((3, len(table)))
        self._by_columns(partial(narrow.measure, table, slope, ranges), len(table))
        offsets = start + term.intercept
        magnitude = (abs(np.where(np.isfinite(start), start, 0)) + abs(term.intercept)).max()
        common = offsets, 16 * FLOAT64 * magnitude + UNDERFLOW
        if is_sparse or isinstance(term, Lookup):
            # The weights of a run of codes are added as integers, which must not overflow.
            n_words, n_steps = _n_words(len(start), is_sparse), STEPS if is_sparse else STEPS // RUN
            words = _zeros(np.int32, len(table), n_words)
            size = sizes.max()
            reach = max(reaches.max(), 1e-30) + FLOAT64 * size  # a middle is itself rounded
            step = reach / n_steps
            self._by_columns(
                partial(narrow.pack_pairs, table, slope, middles, step, words), len(words)
            )
            # One entry more adds one rounding more. A row may have any number, hence the doubling.
            each = 2 * FLOAT32 * (reach + step) + FLOAT64 * size
            own = rule_of(term), words, step / 65536, 0.501 * step + 16 * each, each
            kernel = SparseScreening if is_sparse else CodeScreening
            return lambda exact, matrix: kernel(exact, matrix, *common, *own)
        floats = _zeros(np.float32, -(-len(start) // GROUP), term.n_columns, GROUP)
        self._by_columns(partial(narrow.pack_floats, table, slope, middles, floats), term.n_columns)
        n_sums = min(DEPTH, term.n_columns) + term.n_columns // DEPTH + 1
        errors = (n_sums + 3) * FLOAT32 * reaches + (term.n_columns + 16) * FLOAT64 * sizes
        # The errors are summed in float32 too. None is 0, so that no infinite cell goes unseen.
        errors = (1.01 * errors + 1e-30).astype(np.float32)
        return lambda exact, matrix: DenseScreening(exact, matrix, *common, floats, errors)

    def _by_columns(self, kernel: Callable[[int, int], None], n_columns: int) -> None:
        pool.for_ranges(kernel, n_columns, len(self.weights.classes), self.n_jobs)


def _n_words(n_classes: int, is_sparse: bool) -> int:
    """Each holds two classes."""
    return 1 if n_classes == 2 and is_sparse else 8 if n_classes <= 16 else 16 * -(-n_classes // 32)


def _zeros(dtype: type, *shape: int) -> Array:
    size = math.prod(shape)
    return huge_page_zeros(-(-size // 2)).view(dtype)[:size].reshape(shape)
