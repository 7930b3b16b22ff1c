"""Kernel density from a grid: log densities at knots, between which scoring is linear."""

import numpy as np

from fastnb.engine.runtime.arrays import Floats, log
from fastnb.kernels.smooth import sum_kernels
from fastnb.mixed.columns.grid import Grid

KNOTS = 4096
MOST_KNOTS_A_GAP = 32
TAIL_GROWTH = 1.15
FAR_CORES = 10  # a range of more cores has far values; thousands of normal values span about 5


def estimate_density(
    grid: Grid, means: Floats, variances: Floats, overall: Floats, closes_gaps: bool
) -> tuple[Floats, Floats, Floats]:
    """A normal kernel on every value, and one more row's weight spread over the whole column.

    That row keeps a value between a class's kernels from ruling the class out. `overall` is the
    variance of all classes together. It gives the knots, `logs[class, knot]` and the bandwidths.
    """
    n_classes, centres = grid.n_classes, grid.centres
    if len(centres) < 2:
        return np.array([0.0, 1.0]), np.zeros((n_classes, 2)), np.zeros(n_classes)
    counts = grid.dense()
    counts[~counts.any(axis=1)] = counts.sum(axis=0)
    weights = counts.sum(axis=1)
    # Weka's rule: each class's range over the square root of its weight.
    core = _core(centres) if closes_gaps else np.inf
    ranges = np.array([_range(centres[row > 0], core) for row in counts])
    least = min(np.sqrt(grid.least_variance()), max(core / np.sqrt(12), 1e-150))
    bandwidths = np.maximum(ranges / np.sqrt(np.maximum(weights, 1)), least)
    spread = variances + overall
    knots = _knots(centres, bandwidths.min(), 20 * np.sqrt(spread.max()) + 8 * bandwidths.max())

    sums = np.zeros((n_classes, len(knots)))
    for row, bandwidth, of_class in zip(counts, bandwidths, sums, strict=True):
        sum_kernels(centres[row > 0], row[row > 0], bandwidth, knots, of_class)
    with np.errstate(over="ignore", under="ignore"):
        wide = np.maximum((knots - means) ** 2 / (-2 * spread), -1e290) - np.log(spread) / 2
        logs = np.logaddexp(log(sums) - np.log(bandwidths)[:, None], wide)
    return knots, logs - np.log(np.sqrt(2 * np.pi) * (weights + 1))[:, None], bandwidths


def most_knots(n_cells: int) -> int:
    """A bound on what `_knots` gives."""
    return min(2 * KNOTS, MOST_KNOTS_A_GAP * n_cells) + min(2 * KNOTS + 800, 800 * n_cells)


def _core(values: Floats) -> float:
    """The shortest interval that holds over half of these sorted, distinct values."""
    half = len(values) // 2
    return float((values[half:] - values[: len(values) - half]).min())


def _range(values: Floats, column_core: float) -> float:
    """Of a class's values. If some are far, such as a 999999, gaps wider than the core are closed.

    Of two values neither is the far one, so the whole column's core judges them.
    """
    core = max(column_core, _core(values) if len(values) > 2 else 0.0)
    whole, gaps = float(values[-1] - values[0]), np.diff(values)
    return whole if whole <= FAR_CORES * core else float(gaps[gaps <= core].sum())


def _knots(centres: Floats, finest: float, reach: float) -> Floats:
    """Every value, even steps between them, and growing steps outward on both sides."""
    n_steps = int(np.clip(KNOTS // len(centres), 2, MOST_KNOTS_A_GAP))
    inner = centres[:-1, None] + np.diff(centres)[:, None] * (np.arange(n_steps) / n_steps)
    n_outer = min(400, int(np.log(8 * reach / finest) / np.log(TAIL_GROWTH)) + 2)
    outer = np.geomspace(finest / 8, reach, n_outer)
    # The widest gaps are tails too: a kernel must not be smeared across one.
    gaps = np.diff(centres)
    wide = np.argsort(-gaps, kind="stable")[: KNOTS // n_outer]
    inside = outer < gaps[wide, None] / 2
    sides = (centres[wide, None] + outer)[inside], (centres[wide + 1, None] - outer)[inside]
    tails = centres[0] - outer, centres[-1] + outer
    return np.unique(np.concatenate([inner.ravel(), centres[-1:], *tails, *sides]))
