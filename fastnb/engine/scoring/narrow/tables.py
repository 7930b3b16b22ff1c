"""Of a dense table of weights.

A column's weights lie within `reach` of their middle, which every class shares and is dropped.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Floats
from fastnb.engine.scoring.exact import rule_of
from fastnb.engine.scoring.narrow.copy import (
    FLOAT32,
    FLOAT64,
    STEPS,
    UNDERFLOW,
    Narrow,
    rounding,
    zeros,
)
from fastnb.engine.weights.tables import DenseWeights
from fastnb.engine.weights.terms import Linear
from fastnb.kernels.score import (
    DENSE_DEPTH,
    GROUP,
    DenseScreening,
    Screening,
    SparseScreening,
    TwoClassScreening,
    measure,
    pack_floats,
    pack_pairs,
)

MOST_DENSE_COLUMNS = 1 << 14  # a block of wider rows would not stay in cache


def of_table(term: Linear, start: Floats, is_sparse: bool, n_jobs: int | None) -> Narrow | None:
    slope = np.zeros(len(start))
    if isinstance(term.table, DenseWeights) and (
        is_sparse or (term.reads == "counts" and term.n_columns <= MOST_DENSE_COLUMNS)
    ):
        table, slope = term.table.table, slope if term.slope is None else term.slope
    else:
        return None
    kernel: type[Screening]
    wide = _WideTable(table, slope, n_jobs)
    if not is_sparse:
        kernel, own = DenseScreening, wide.as_floats()
    elif len(start) == 2:
        kernel, own = TwoClassScreening, (rule_of(term), *wide.as_halves())
    else:
        kernel, own = SparseScreening, (rule_of(term), *wide.as_pairs(STEPS))
    magnitude = (abs(np.where(np.isfinite(start), start, 0)) + abs(term.intercept)).max()
    return Narrow(kernel, start + term.intercept, 16 * FLOAT64 * magnitude + UNDERFLOW, own)


class _WideTable:
    """Float64 weights, measured. Each `as_` method gives a kernel's table and its errors."""

    def __init__(self, table: Floats, slope: Floats, n_jobs: int | None) -> None:
        self.table, self.slope, self.n_jobs = table, slope, n_jobs
        self.middles, self.reaches, self.sizes = ranges = np.empty((3, len(table)))
        self._by_columns(measure, ranges)

    def as_floats(self) -> tuple[Any, ...]:
        n_columns = len(self.table)
        floats = zeros(np.float32, -(-len(self.slope) // GROUP), n_columns, GROUP)
        self._by_columns(pack_floats, self.middles, floats)
        n_sums = min(DENSE_DEPTH, n_columns) + n_columns // DENSE_DEPTH + 1
        errors = (n_sums + 3) * FLOAT32 * self.reaches + (n_columns + 16) * FLOAT64 * self.sizes
        # The errors are summed in float32 too. None is 0, so that no infinite cell goes unseen.
        return floats, (1.01 * errors + 1e-30).astype(np.float32)

    def as_pairs(self, n_steps: int) -> tuple[Any, ...]:
        (step, *rest), n_classes = self._steps(n_steps), len(self.slope)
        words = zeros(np.int32, len(self.table), 8 if n_classes <= 16 else 16 * -(-n_classes // 32))
        self._by_columns(pack_pairs, self.middles, step, words)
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
        return step, step / 65536, rounding(step / 2, reach + step, size)

    def _by_columns(self, kernel: Callable[..., None], *arguments: Any) -> None:
        own = partial(kernel, self.table, self.slope, *arguments)
        pool.for_ranges(own, len(self.table), len(self.slope), self.n_jobs)
