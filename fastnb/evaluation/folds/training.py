"""For each fold, the statistics of all the other rows, without counting those again."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial

import numpy as np

from fastnb.engine.distributions.multinomial import COUNTS
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime import pool
from fastnb.engine.statistics.journal import Journal
from fastnb.engine.statistics.learnt import Statistics
from fastnb.kernels.read import Matrix, Reader, find_extremes

FEW_FOLDS = 16  # up to this many are each counted once and kept
# Of float64's 16 digits, a subtraction across such a span leaves the smaller part 10, or 7.
WEIGHT_SPAN = 1e6  # of the rows' weights
AMOUNT_SPAN = 1e9  # of the cells times those weights

Count = Callable[[range], Statistics]  # of the rows of some folds
Trainings = Iterator[tuple[range, Statistics]]  # each is valid until the next is asked for


def by_subtracting(whole: Statistics, count: Count, n_folds: int) -> Trainings:
    """Each fold is taken away in place and put back, which costs only what its rows do."""
    for number in range(n_folds):
        fold, journal = range(number, number + 1), Journal()
        whole.add(count(fold), -1, journal)
        yield fold, whole
        journal.roll_back()


def by_adding(count: Count, n_folds: int, is_wide: bool) -> Trainings:
    """Where subtracting would leave a fold's trace: its categories, grid or outliers' digits.

    Each half is handed the other half's sum, which takes two additions a fold. Rows whose table
    `is_wide` are counted again sooner than their tables are added, and in less memory.
    """

    @lru_cache(0 if is_wide else None)
    def total(folds: range) -> Statistics:
        if len(folds) == 1 or len(folds) > FEW_FOLDS or is_wide:
            return count(folds)
        return _sum(*map(total, _halves(folds)))

    def descend(folds: range, outside: Statistics | None) -> Trainings:
        left, right = _halves(folds)
        for half, other in ((left, right), (right, left)):
            training = total(other) if outside is None else _sum(outside, total(other))
            yield from [(half, training)] if len(half) == 1 else descend(half, training)
        if len(folds) > FEW_FOLDS:
            total.cache_clear()

    return descend(range(n_folds), None)


def _halves(folds: range) -> tuple[range, range]:
    return folds[: len(folds) // 2], folds[len(folds) // 2 :]


def _sum(first: Statistics, second: Statistics) -> Statistics:
    total = first.copy()
    total.add(second, 1, Journal())
    return total


def subtraction_scale(labels: Labels, counted: Matrix | None, n_jobs: int | None) -> float:
    """The size below which taking rows away may spoil a count: 0 unless some rows dwarf others.

    `counted` is X, if its cells are counted as they are. A class whose rows weigh nothing is kept
    by a fit and dropped by a subtraction, so a weight of zero spoils everything.
    """
    weights = np.ones(1) if labels.weights is None else labels.weights
    lightest, heaviest = float(weights.min()), float(weights.max())
    least, largest = (1.0, 1.0) if counted is None else _extremes(counted, n_jobs)
    spans = (lightest, heaviest / WEIGHT_SPAN), (lightest * least, heaviest * largest / AMOUNT_SPAN)
    return max(scale * (scale > smallest) for smallest, scale in spans) if lightest else np.inf


def _extremes(X: Matrix, n_jobs: int | None) -> tuple[float, float]:
    """The least cell above 0, and the largest. A bad cell is left for counting to name."""
    n_threads = pool.count_threads(n_jobs, 2 * X.n_stored)
    ranges = pool.split(X.n_rows, n_threads)
    found = np.tile([np.inf, 0.0], (len(ranges), 1))

    def make_step(part: int) -> pool.Step:
        return partial(find_extremes, Reader(X, COUNTS), found[part])

    pool.run([(partial(make_step, i), *rows) for i, rows in enumerate(ranges)], n_threads)
    return float(found[:, 0].min()), float(found[:, 1].max())
