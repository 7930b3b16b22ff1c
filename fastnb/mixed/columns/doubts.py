"""Signs that a column's kind doesn't suit what it holds."""

import numpy as np

from fastnb.engine.runtime.arrays import Floats
from fastnb.mixed.columns.grid import Grid

CORE = (0.05, 0.95)  # the quantiles between which a column's usual values lie
LEAST_VALUES = 10
FAR_SPANS = 5  # a far value lies this many of the core's widths outside it
MOST_INFLATION = 5  # of the standard deviation, by far values
SHARPEST = 30  # a constant class whose floor is this much narrower than the column vetoes
FLEXIBLE = "make the column 'kernel' or 'bins'"


def far_values(grid: Grid) -> str | None:
    cells, weights = grid.cells, grid.totals(1)
    if len(cells) < 3:
        return None
    passed = weights.cumsum()
    first, last = passed.searchsorted(np.multiply(CORE, passed[-1]))
    if len(cells) >= LEAST_VALUES:  # a placeholder is one value, however common, short of half
        is_minor = 2 * weights < passed[-1]
        first, last = max(first, int(is_minor[0])), min(last, len(cells) - 1 - int(is_minor[-1]))
    low, high = cells[first], cells[last]
    reach = FAR_SPANS * (high - low)
    if reach <= 0 or (cells[0] >= low - reach and cells[-1] <= high + reach):
        return None
    is_near = (cells >= low - reach) & (cells <= high + reach)
    if _spread(cells, weights) < MOST_INFLATION * _spread(cells, weights * is_near):
        return None
    farthest = cells[0] if low - cells[0] > cells[-1] - high else cells[-1]
    return (
        f"a few far values, such as {farthest:g}, set its spread, which blurs the classes. If they "
        f"stand for missing values, leave those cells empty. Otherwise {FLEXIBLE}."
    )


def constant_class(grid: Grid, weights: Floats, variances: Floats) -> str | None:
    """`weights` and `variances` are each class's. One row is no sign that a class never varies."""
    if len(grid.cells) < 3 or not ((variances == 0) & (weights >= 3)).any():
        return None
    if _spread(grid.cells, grid.totals(1)) < SHARPEST * np.sqrt(grid.least_variance()):
        return None
    return (
        "it never varies within one class, so as a Gaussian column it all but rules that class "
        f"out for any other value. If that is too strong, {FLEXIBLE}."
    )


def _spread(cells: Floats, weights: Floats) -> float:
    shares = weights / weights.sum()
    return float(np.sqrt(shares @ (cells - shares @ cells) ** 2))
