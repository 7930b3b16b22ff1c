"""Screens: narrow copies of a term, each with the proof of how far its scores can be from exact.

With n products summed, float32 errs by under (n + 3) * FLOAT32 times their magnitudes, which covers
rounding x, the weights, the products and the sums. The exact kernel, and the float64 arithmetic
that makes a copy, err by under (n + 16) * FLOAT64 times the magnitudes that they meet.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Array, Floats, huge_page_zeros
from fastnb.engine.weights.tables import DenseWeights
from fastnb.engine.weights.terms import Linear, Quadratic, Term, Weights
from fastnb.kernels.read import Matrix
from fastnb.kernels.score import DENSE_DEPTH, Scoring, Screening, measure, pack_pairs

FLOAT32 = 1.01 * 2.0**-24  # the hundredth covers second-order terms while n < 100,000
FLOAT64 = 2.0**-50
UNDERFLOW = 1e-20  # far more than all the values and products too small for float32 can add up to
STEPS = 32766  # on either side of zero, in 16 bits
LARGEST_SHARE = 0.01  # of a sum of squares, that its error may be
MARGIN = 64  # a class this far behind, at a temperature of 1, has odds that no threshold notices

# Making a copy costs about as much as it saves on this many cells for each of its columns.
CELLS_TO_PAY = 32
MOST_REDONE = 1 / 16  # of the rows; one by one they cost several times as much
MOST_DENSE_COLUMNS = 1 << 14  # a block of wider rows would not stay in cache

Screen = Callable[[Scoring], Screening]  # puts a narrow copy before one thread's exact scoring


def gains(term: Term, n_classes: int, matrix: Matrix) -> bool:
    """Fewer classes fill few vectors as float64 too, and reading the rows then takes the time."""
    if matrix.is_sparse:
        return n_classes == 2 or n_classes > 4
    return n_classes > (4 if isinstance(term, Quadratic) else 8)


class Screens:
    """Makes each copy once the rows scored with these weights would have paid for it."""

    def __init__(self, weights: Weights, n_jobs: int | None) -> None:
        self.weights, self.n_jobs = weights, n_jobs
        self._n_cells = 0
        self._made: dict[bool, Screen | None] = {}

    def for_labels(self, matrices: tuple[Matrix, ...]) -> Screen | None:
        if len(matrices) != 1 or self.weights.decision.min_probability:
            return None
        (term,), (matrix,), is_sparse = self.weights.terms, matrices, matrices[0].is_sparse
        self._n_cells += matrix.n_stored
        is_paid = self._n_cells >= CELLS_TO_PAY * term.n_columns
        if not (is_paid and gains(term, len(self.weights.classes), matrix)):
            return None
        if is_sparse not in self._made:  # two threads may both make it, to no harm
            self._made[is_sparse] = self._make(term, is_sparse)
        return self._made[is_sparse]

    def _make(self, term: Term, is_sparse: bool) -> Screen | None:
        if term.factor != 1 or not (is_sparse or term.n_columns <= MOST_DENSE_COLUMNS):
            return None
        match term:
            case Quadratic() if not is_sparse:
                return _of_squares(term, self.weights)
            case Linear(table=DenseWeights(table), veto=0) if is_sparse or term.reads == "counts":
                return _of_products(term, table, self.weights, is_sparse, self.n_jobs)
        return None


def _of_products(
    term: Linear, table: Floats, weights: Weights, is_sparse: bool, n_jobs: int | None
) -> Screen:
    """A column's weights lie within a reach of their middle, which every class shares."""
    start, n_columns, n = weights.start, len(table), len(weights.classes)
    slope = np.zeros(n) if term.slope is None else term.slope
    middles, reaches, sizes = ranges = np.empty((3, n_columns))
    pool.for_ranges(partial(measure, table, slope, ranges), n_columns, n, n_jobs)
    magnitude = (abs(np.where(np.isfinite(start), start, 0)) + abs(term.intercept)).max()
    screen = partial(_screen, weights, start + term.intercept, 16 * FLOAT64 * magnitude)
    if not is_sparse:
        tables = _zeros(1, n_columns, n + 1)
        tables[0, :, :n] = table[:, :n] + slope - middles[:, None]
        errors = (_n_sums(n_columns) + 3) * FLOAT32 * reaches + (n_columns + 16) * FLOAT64 * sizes
        # These are summed in float32 too. In this unit their sum also bounds every other one.
        tables[0, :, n] = 1.01 * errors / FLOAT32 + 1e-30
        return screen(tables, 1, per_count=FLOAT32)
    reach = max(reaches.max(), 1e-30) + FLOAT64 * sizes.max()  # a middle is itself rounded
    step = 0.0 if n == 2 else reach / STEPS
    # One entry more adds one rounding more. A row may have any number, hence the doubling.
    per_entry = 2 * FLOAT32 * (reach + step) + FLOAT64 * sizes.max()
    screen = partial(screen, per_count=1.002 * step / 2 + 16 * per_entry, per_entry=per_entry)
    if n == 2:  # one sum, of twice the reach, has both classes' errors
        gaps = (table[:, 1] + slope[1]) - (table[:, 0] + slope[0])
        return screen(gaps.astype(np.float32).reshape(1, -1, 1), 1)
    tables = _zeros(1, n_columns, -(-n // 2))
    pack = partial(pack_pairs, table, slope, middles, step, tables[0].view(np.int32))
    pool.for_ranges(pack, n_columns, n, n_jobs)
    return screen(tables, step / 65536)


@np.errstate(all="ignore")
def _of_squares(term: Quadratic, weights: Weights) -> Screen | None:
    """A class's score is the best start less a sum: its lag, and the squares of d = x * s - t.

    Each d errs by under 4 * FLOAT32 * (|d| + |t|). With `blur` the length of the second parts, they
    move a sum S by under 2 * blur * sqrt(S), at most blur * (S / root + root) for any root. A row's
    error is that of its best sum plus a margin: a class whose sum is larger still can neither be
    chosen nor sway a probability.
    """
    n_columns, scales = term.n_columns, np.sqrt(term.curvatures)
    shifts, margin = scales * term.centres, MARGIN * weights.temperature
    blur = 4 * FLOAT32 * np.sqrt((shifts * shifts).sum(axis=1).max())
    root = math.sqrt(n_columns + margin)  # the bound is tightest for sums of this size
    share = (_n_sums(n_columns) + 12) * FLOAT32 + blur / root + (n_columns + 16) * FLOAT64
    if not (share < LARGEST_SHARE and (abs(np.log10(scales[scales > 0])) < 15).all()):
        return None
    starts = weights.start + term.intercept + term.heights.sum(axis=1)
    sizes = abs(weights.start) + abs(term.heights).sum(axis=1)
    magnitude = sizes.max(where=np.isfinite(starts), initial=0)
    least = share * margin + blur * (root + 2 * blur) + (n_columns + 16) * FLOAT64 * magnitude
    tables = _zeros(2, n_columns, len(starts))
    tables[:, :, : len(starts)] = scales.T, shifts.T
    # The twentieth more is for errors that go by the true sum, and those of classes further behind.
    return _screen(weights, starts - starts.max(), 1.05 * least, tables, -1, share=1.05 * share)


def _screen(
    weights: Weights, offsets: Floats, least: float, tables: Array, unit: float, **errors: float
) -> Screen:
    leanings = weights.decision.leanings(len(offsets), weights.temperature)
    least += UNDERFLOW - 1e-14 * leanings.min()  # adding the leanings rounds too
    errors = {"least": least, "share": 0.0, "per_count": 0.0, "per_entry": 0.0} | errors
    return lambda exact: Screening(exact, tables, offsets + leanings, unit, errors, MOST_REDONE)


def _n_sums(n_columns: int) -> int:
    """The most additions that a dense cell's product goes through."""
    return min(DENSE_DEPTH, n_columns) + n_columns // DENSE_DEPTH + 1


def _zeros(n_tables: int, n_columns: int, n_lanes: int) -> Array:
    """Float32, in rows of half a cache line or of whole ones, which fall in different sets."""
    n_lines = -(-n_lanes // 16)
    lanes = 8 if n_lanes <= 8 else 16 * (n_lines + (n_lines % 8 == 0))
    return huge_page_zeros(n_tables, n_columns, lanes // 2).view(np.float32)
