"""The default model's views of a column: log P(class | value) / P(class), shrunk toward 0.

A gap is a value, and one that training never met scores 0.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fastnb.engine.calibration.fitting import Scores
from fastnb.engine.runtime.arrays import Array, Floats, Indices, dense_shape, huge_page_zeros
from fastnb.engine.statistics.calibration import View
from fastnb.engine.weights.codes import CodeLayout
from fastnb.engine.weights.terms import Lookup
from fastnb.mixed.columns.base import ColumnSettings

COLUMN_VIEW = View(1.0, precision=8.0)
MADE_UP_ROWS = 8  # in each value, and one more for each class


def with_gaps(counts: Floats, class_weights: Floats) -> Floats:
    """Puts each class's rows that have no value in column 0, as a `Lookup` has them."""
    gaps = class_weights - counts[:, 1:].sum(axis=1)
    counts[:, 0] = np.where(gaps > 1e-9 * class_weights, gaps, 0)  # or else it is rounding
    return counts


def log_lifts(
    levels: Mapping[str, Array], class_weights: Floats, settings: ColumnSettings
) -> Scores:
    """From the classes' weights in some bins, and in ever finer bins within those.

    Each level is shrunk toward the one before it, and its view is what it adds to that one.
    """
    n_classes = max(int(np.count_nonzero(class_weights)), 2 * settings.n_labels)
    most = np.sqrt(max(4, class_weights.sum() * settings.n_labels)) / 2  # or a few rows are swamped
    made_up = min(MADE_UP_ROWS * settings.n_labels + n_classes, most)
    if not settings.has_lifts:
        made_up = max(settings.alpha.total, 1e-9) * n_classes
    shares = class_weights[:, None] / (class_weights.sum() or 1)
    inverse = np.divide(1, shares, out=np.zeros(shares.shape), where=shares > 1e-15)
    scores: Scores = {}
    coarser: Any = 1.0
    for name, counts in levels.items():
        lifts = (counts * inverse + made_up * coarser) / (counts.sum(axis=0) + made_up)
        lifts.clip(1e-100, out=lifts)
        scores[name], coarser = np.log(lifts / coarser), lifts
    return scores


def lookup_with_gaps(scores: Floats, n_unseen: int) -> Lookup:
    """From `scores[class, value]`, of which value 0 is a gap. More codes follow, which score 0."""
    (n_classes, n_values), layout = (
        scores.shape,
        CodeLayout(np.array([scores.shape[1] - 1 + n_unseen])),
    )
    table = huge_page_zeros(*dense_shape(layout.size, n_classes, False))
    table[:n_values, :n_classes] = scores.T
    return Lookup(table, layout, np.zeros(n_classes))


def values_of(codes: Array, n_values: int) -> Indices:
    """From an encoder's codes to the columns of such scores, with `n_values` for the unseen."""
    return np.nan_to_num(codes[:, 0] + 1.0).clip(max=n_values).astype(np.intp)
