"""Of a quadratic term."""

import math

import numpy as np

from fastnb.engine.runtime.arrays import Floats
from fastnb.engine.scoring.narrow.copy import FLOAT32, FLOAT64, UNDERFLOW, Narrow
from fastnb.engine.weights.terms import Quadratic
from fastnb.kernels.score import NORMAL_DEPTH, NormalScreening

LARGEST_SHARE = 0.01  # of a sum of squares, that its error may be
MARGIN = 64  # a class this far behind, at a temperature of 1, has odds that no threshold notices


@np.errstate(all="ignore")
def of_squares(term: Quadratic, start: Floats, temperature: float) -> Narrow | None:
    """A class's score is the best start less a sum: its own lag, and the squares of d = x * s - t.

    Each d errs by under 4 * FLOAT32 * (|d| + |t|). With `blur` the length of the second parts, they
    move a sum S by under 2 * blur * sqrt(S), at most blur * (S / root + root) for any root.
    """
    n_columns, scales = term.n_columns, np.sqrt(term.curvatures)
    shifts, margin = scales * term.centres, MARGIN * temperature
    blur = 4 * FLOAT32 * np.sqrt((shifts * shifts).sum(axis=1).max())
    root = math.sqrt(n_columns + margin)  # the bound is tightest for sums of this size
    n_sums = min(NORMAL_DEPTH, n_columns) + n_columns // NORMAL_DEPTH + 2
    share = (n_sums + 11) * FLOAT32 + blur / root + (n_columns + 16) * FLOAT64
    if not (share < LARGEST_SHARE and (abs(np.log10(scales[scales > 0])) < 15).all()):
        return None
    starts = start + term.intercept + term.heights.sum(axis=1)
    is_possible = np.isfinite(starts)
    magnitude = (abs(start) + abs(term.heights).sum(axis=1)).max(where=is_possible, initial=0)
    error = blur * (root + 2 * blur) + (n_columns + 16) * FLOAT64 * magnitude + UNDERFLOW
    table = np.stack([scales, shifts], axis=-1).astype(np.float32, order="C")
    # The twentieth more is for errors that go by the true sum, and those of classes further behind.
    own = table, (starts.max() - starts).astype(np.float32), 1.05 * share, margin
    return Narrow(NormalScreening, np.where(is_possible, 0.0, -np.inf), 1.05 * error, own)
