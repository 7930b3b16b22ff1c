"""Chooses the pairs of columns that most mend a model's left-out scores."""

from itertools import combinations

import numpy as np

from fastnb.engine.calibration.fitting import Fitting
from fastnb.engine.runtime import pool
from fastnb.engine.statistics.calibration import Calibration
from fastnb.engine.statistics.likelihood import Judged
from fastnb.mixed.axis import Axis
from fastnb.mixed.frames.column import Key, Pair
from fastnb.mixed.layout import Layout
from fastnb.mixed.pairs import CHOSEN_VIEW, SCORED_CELLS, binned, lifts_of_rows

MOST_PAIRS, PAIRS_A_COLUMN = 64, 4
MOST_COLUMNS = 32  # whose pairs are all tried: those with the largest factors
MOST_CHOSEN_CELLS = 1 << 20  # classes by values by values
# In log-likelihood, times the log of the pairs tried: the best of many gains by chance.
LEAST_GAIN = 1.0
PAIRED = ("categorical", "levels")


def most_pairs(layout: Layout) -> int:
    n_columns = sum(kind in PAIRED for kind in layout.kinds.values())
    return min(MOST_PAIRS, PAIRS_A_COLUMN * n_columns, n_columns * (n_columns - 1) // 2)


def choose_pairs(
    layout: Layout, judged: Judged, fitting: Fitting, alone: Calibration
) -> list[Pair]:
    """By the gain of one Newton step on a pair's factor. The pairs are counted on these rows."""
    table, n_classes = judged.batch.rows, judged.batch.n_classes
    strengths: dict[Key, float] = {}
    for (key, _), factor in alone.factors.items():
        strengths[key] = max(strengths.get(key, 0.0), factor)
    keys = [key for key in strengths if layout.kinds[key] in PAIRED and key not in layout.unsettled]
    positions, sides = table.positions(list(layout.kinds), keys), {}
    for key in keys:
        is_category = layout.kinds[key] == "categorical"
        axis, cells = Axis.of(
            layout.read_column(key, table.column(positions[key])), is_category, SCORED_CELLS
        )
        if 1 < (n_cells := len(axis.cells)) <= SCORED_CELLS:
            starts, _ = binned(axis, np.bincount(cells, judged.taken, n_cells + 1)[:-1], n_classes)
            bins = np.append(starts.searchsorted(np.arange(n_cells), "right") - 1, -1)
            sides[key] = bins.take(cells), len(starts), n_cells
    strongest = sorted(sides, key=lambda key: -strengths[key])[:MOST_COLUMNS]
    tried = list(combinations([key for key in sides if key in strongest], 2))
    weighted, weights = fitting.probabilities(alone), judged.taken
    truth, rows = fitting.truth, fitting.rows

    def gain_of(pair: Pair) -> float:
        (a, n_a, a_cells), (b, n_b, b_cells) = map(sides.__getitem__, pair)
        if n_classes * a_cells * b_cells > MOST_CHOSEN_CELLS:
            return 0.0
        places, is_whole = (truth * n_a + a) * n_b + b, (a >= 0) & (b >= 0)
        counts = np.bincount(places * is_whole, weights * is_whole, n_classes * n_a * n_b)
        scores = lifts_of_rows(counts.reshape(-1, n_a, n_b), a, b, judged)
        expected = weighted * scores
        means = expected.sum(axis=0)
        slope = fitting.weights @ (scores[truth, rows] - means)
        curvature = fitting.weights @ (np.einsum("kn,kn->n", expected, scores) - means**2)
        return max(0.0, float(slope)) ** 2 / (2 * (float(curvature) + CHOSEN_VIEW.precision))

    n_threads = pool.count_threads(
        judged.batch.n_jobs, len(tried) * weighted.size * (n_classes > 4)
    )
    gains = np.array(pool.apply(gain_of, tried, n_threads))
    best = np.argsort(-gains, kind="stable")[: most_pairs(layout)]
    return [tried[at] for at in sorted(best) if gains[at] > LEAST_GAIN * np.log1p(len(tried))]
