"""Of weights that are kept as lists. What every class shares is dropped."""

from functools import partial

import numpy as np

from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Array, Floats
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
from fastnb.engine.weights.tables import SparseWeights
from fastnb.engine.weights.terms import Linear
from fastnb.kernels.score import (
    LONGEST_ROW,
    PAIRS,
    WORDS,
    ListScreening,
    largest_listed,
    pack_lists,
)

COMMON_SHARE = 8  # a column that more than one class in this many has is quicker with them all
MOST_CLASSES = 1 << 20  # whose numbers leave 12 bits of a word to the weight


def of_lists(
    term: Linear, table: SparseWeights, start: Floats, n_jobs: int | None
) -> Narrow | None:
    n_classes, n_words = len(start), WORDS * -(-len(start) // (2 * WORDS))
    if table.scale is not None or n_classes > MOST_CLASSES:
        return None
    places, size = _places(table.heads.view(np.int32)[:, 2], n_classes, n_words)
    if size >= 1 << 31:
        return None
    coarseness = 1 << max(0, (n_classes - 1).bit_length() - 16)  # of a list's words, in steps
    reach = max(largest_listed(table.heads, table.values), 1e-20)
    step, mask = reach / (STEPS - coarseness), 65536 * coarseness - 1
    words = zeros(np.int32, size + 1)
    pack = partial(pack_lists, *table.arrays[:3], step, n_words, places, words, mask)
    pool.for_ranges(pack, len(places), 1 + len(table.values) // len(places), n_jobs)

    offsets, is_possible = start + term.intercept, np.isfinite(start)
    slope = table.slope if term.slope is None else table.slope + term.slope
    vectors = np.full((2, 2 * n_words), [[-np.inf], [0.0]])
    vectors[:, :n_classes] = offsets - offsets.max(), slope - (slope.min() + slope.max()) / 2
    lag = abs(vectors[0, :n_classes][is_possible]).max()
    largest = reach + abs(slope).max()
    own = rounding(coarseness * step / 2, 1.01 * reach + abs(vectors[1]).max(), largest)
    # The exact kernel adds each entry to the start, and the intercept once.
    least = FLOAT64 * (LONGEST_ROW / 8 * abs(start) + 16 * abs(term.intercept))[is_possible].max()
    exact = *table.arrays[:3], vectors, rounding(0, 0, largest), least + UNDERFLOW
    lists = rule_of(term), places, words, mask, vectors.astype(np.float32), step / 65536, own, exact
    error = 4 * FLOAT32 * lag + least + UNDERFLOW
    return Narrow(ListScreening, np.where(is_possible, 0.0, -np.inf), error, lists)


def _places(lengths: Array, n_classes: int, n_words: int) -> tuple[Array, int]:
    """Each column's `Place`, and the number of words. Pairs come first, on whole cache lines."""
    common = np.flatnonzero(lengths > n_classes // COMMON_SHARE)
    places = np.empty((len(lengths), 2), np.int32)
    places[:, 1] = lengths
    places[common, 1] = 0
    ends = n_words * len(common) + places[:, 1].cumsum(dtype=np.int64)
    places[:, 0] = ends - places[:, 1]
    places[common, 0], places[common, 1] = n_words * np.arange(len(common)), PAIRS
    return places, int(ends[-1])
