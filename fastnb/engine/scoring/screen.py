"""Narrow copies of a term, and the proof of how far their scores can be from the exact ones.

Below, a column's weights lie within `reach` of their middle, which is the same for every class and
is dropped. With n products summed, float32 errs by under (n + 3) * FLOAT32 times their magnitudes,
which covers rounding x, the weights, the products and the sums. The exact kernel, and the float64
arithmetic here, err by under (n + 16) * FLOAT64 times the magnitudes that they meet.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Array, Floats, huge_page_zeros
from fastnb.engine.scoring.exact import rule_of
from fastnb.engine.weights.tables import DenseWeights
from fastnb.engine.weights.terms import Linear, Lookup, Quadratic, Term, Weights
from fastnb.kernels.read.matrix import Matrix
from fastnb.kernels.score.driver import Scoring
from fastnb.kernels.screen import narrow, normal
from fastnb.kernels.screen.base import Screening
from fastnb.kernels.screen.codes import RUN, CodeScreening
from fastnb.kernels.screen.dense import DEPTH, GROUP, DenseScreening
from fastnb.kernels.screen.sparse import SparseScreening
from fastnb.kernels.screen.two import TwoClassScreening

FLOAT32 = 1.01 * 2.0**-24  # the hundredth covers second-order terms while n < 100,000
FLOAT64 = 2.0**-50
UNDERFLOW = 1e-20  # far more than all the values and products too small for float32 can add up to
STEPS = 32766  # on either side of a column's middle
MOST_DENSE_COLUMNS = 1 << 14  # a block of wider rows would not stay in cache
# Making a table costs about as much as it saves on this many cells for each of its columns.
CELLS_TO_PAY = 32
MOST_REDONE = 1 / 16  # of a block's rows; one by one they cost several times as much
LARGEST_SHARE = 0.01  # of a sum of squares, that its error may be
MARGIN = 64  # a class this far behind, at a temperature of 1, has odds that no threshold notices

Screen = Callable[[Scoring, Matrix], Screening]


def gains(term: Term, n_classes: int, matrix: Matrix) -> bool:
    """A few classes fill one or two vectors as float64 too, and were no quicker narrow."""
    if isinstance(term, Lookup):
        return not matrix.is_sparse and n_classes > 8 and matrix.n_columns >= 4
    if matrix.is_sparse:
        return n_classes == 2 or n_classes > 4
    is_narrow = matrix.nbytes < 8 * matrix.n_stored  # so that the exact kernel would widen it
    if isinstance(term, Quadratic):
        return n_classes > 4 or is_narrow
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
        if isinstance(term, Quadratic) and (matrix.is_sparse or matrix.whole is not None):
            return None
        if self._cells < CELLS_TO_PAY * n_rows or not gains(
            term, len(self.weights.classes), matrix
        ):
            return None
        if matrix.is_sparse not in self._made:  # two threads may both make it, to no harm
            self._made[matrix.is_sparse] = self._make(matrix.is_sparse)
        return self._made[matrix.is_sparse]

    def _make(self, is_sparse: bool) -> Screen | None:
        (term,), start = self.weights.terms, self.weights.start
        if term.factor != 1 or len(start) == 1:
            return None
        if isinstance(term, Quadratic):
            return _of_squares(term, start, self.weights.temperature)
        if not isinstance(term, Linear | Lookup) or term.veto:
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
        kernel: type[Screening]
        wide = _WideTable(table, slope, self.n_jobs)
        if isinstance(term, Lookup):  # a run of codes is added as integers, which must not overflow
            kernel, own = CodeScreening, (rule_of(term), *wide.as_pairs(STEPS // RUN))
        elif not is_sparse:
            kernel, own = DenseScreening, wide.as_floats()
        elif len(start) == 2:
            kernel, own = TwoClassScreening, (rule_of(term), *wide.as_halves())
        else:
            kernel, own = SparseScreening, (rule_of(term), *wide.as_pairs(STEPS))
        magnitude = (abs(np.where(np.isfinite(start), start, 0)) + abs(term.intercept)).max()
        common = start + term.intercept, 16 * FLOAT64 * magnitude + UNDERFLOW, MOST_REDONE
        return lambda exact, matrix: kernel(exact, matrix, *common, *own)


@np.errstate(all="ignore")
def _of_squares(term: Quadratic, start: Floats, temperature: float) -> Screen | None:
    """A class's score is the best start less a sum: its own lag, and the squares of d = x * s - t.

    Each d errs by under 4 * FLOAT32 * (|d| + |t|). With `blur` the length of the second parts, they
    move a sum S by under 2 * blur * sqrt(S), at most blur * (S / root + root) for any root.
    """
    n_columns, scales = term.n_columns, np.sqrt(term.curvatures)
    shifts, margin = scales * term.centres, MARGIN * temperature
    blur = 4 * FLOAT32 * np.sqrt((shifts * shifts).sum(axis=1).max())
    root = math.sqrt(n_columns + margin)  # the bound is tightest for sums of this size
    n_sums = min(normal.DEPTH, n_columns) + n_columns // normal.DEPTH + 2
    share = (n_sums + 11) * FLOAT32 + blur / root + (n_columns + 16) * FLOAT64
    if not (share < LARGEST_SHARE and (abs(np.log10(scales[scales > 0])) < 15).all()):
        return None
    starts = start + term.intercept + term.heights.sum(axis=1)
    is_possible = np.isfinite(starts)
    magnitude = (abs(start) + abs(term.heights).sum(axis=1)).max(where=is_possible, initial=0)
    error = blur * (root + 2 * blur) + (n_columns + 16) * FLOAT64 * magnitude + UNDERFLOW
    # The twentieth more is for errors that go by the true sum, and those of classes further behind.
    common = np.where(is_possible, 0.0, -np.inf), 1.05 * error, MOST_REDONE
    table = np.stack([scales, shifts], axis=-1).astype(np.float32, order="C")
    own = table, (starts.max() - starts).astype(np.float32), 1.05 * share, margin
    return lambda exact, matrix: normal.NormalScreening(exact, matrix, *common, *own)


class _WideTable:
    """Float64 weights, measured. Each `as_` method gives a kernel's table and its errors."""

    def __init__(self, table: Floats, slope: Floats, n_jobs: int | None) -> None:
        self.table, self.slope, self.n_jobs = table, slope, n_jobs
        self.middles, self.reaches, self.sizes = ranges = np.empty((3, len(table)))
        self._by_columns(narrow.measure, ranges)

    def as_floats(self) -> tuple[Any, ...]:
        n_columns = len(self.table)
        floats = _zeros(np.float32, -(-len(self.slope) // GROUP), n_columns, GROUP)
        self._by_columns(narrow.pack_floats, self.middles, floats)
        n_sums = min(DEPTH, n_columns) + n_columns // DEPTH + 1
        errors = (n_sums + 3) * FLOAT32 * self.reaches + (n_columns + 16) * FLOAT64 * self.sizes
        # The errors are summed in float32 too. None is 0, so that no infinite cell goes unseen.
        return floats, (1.01 * errors + 1e-30).astype(np.float32)

    def as_pairs(self, n_steps: int) -> tuple[Any, ...]:
        (step, *rest), n_classes = self._steps(n_steps), len(self.slope)
        words = _zeros(
            np.int32, len(self.table), 8 if n_classes <= 16 else 16 * -(-n_classes // 32)
        )
        self._by_columns(narrow.pack_pairs, self.middles, step, words)
        return words, *rest

    def as_halves(self) -> tuple[Any, ...]:
        """Two classes' weights lie on either side of their middle."""
        step, *rest = self._steps(STEPS)
        halves = (self.table[:, 1] + self.slope[1] - self.middles) / step
        return np.rint(halves).astype(np.int16), *rest

    def _steps(self, n_steps: int) -> tuple[float, float, dict[str, float]]:
        """The step, the kernel's unit and its `Rounding`."""
        size = self.sizes.max()
        reach = max(self.reaches.max(), 1e-30) + FLOAT64 * size  # a middle is itself rounded
        step = reach / n_steps
        # One entry more adds one rounding more. A row may have any number, hence the doubling.
        each = 2 * FLOAT32 * (reach + step) + FLOAT64 * size
        return step, step / 65536, {"error": 0.501 * step + 16 * each, "each": each}

    def _by_columns(self, kernel: Callable[..., None], *arguments: Any) -> None:
        own = partial(kernel, self.table, self.slope, *arguments)
        pool.for_ranges(own, len(self.table), len(self.slope), self.n_jobs)


def _zeros(dtype: type, *shape: int) -> Array:
    size = math.prod(shape)
    return huge_page_zeros(-(-size // 2)).view(dtype)[:size].reshape(shape)
