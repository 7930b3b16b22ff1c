"""Supervised bins: Fayyad and Irani's cuts, by minimum description length (1993)."""

import numpy as np
import scipy

from fastnb.engine.runtime.arrays import Floats, Indices


def _information(counts: Floats) -> Floats:
    """The weight times the entropy of the classes, which are the first axis, in nats."""
    total, xlogy = counts.sum(axis=0), scipy.special.xlogy
    return xlogy(total, total) - xlogy(counts, counts).sum(axis=0)


def _best_cut(counts: Floats) -> int:
    """The first cell to the right of the cut; 0 if no cut pays for its description."""
    if counts.shape[1] < 2:
        return 0
    left = counts.cumsum(axis=1)[:, :-1]
    right = counts[:, ::-1].cumsum(axis=1)[:, -2::-1]
    remaining = _information(left) + _information(right)
    whole = counts.sum(axis=1)
    # The first of equal cuts, so that rounding in the sums doesn't choose.
    best = int((remaining <= remaining.min() + 1e-10 * whole.sum()).argmax())
    sides = np.column_stack([whole, left[:, best], right[:, best]])
    information, n_classes = _information(sides), np.count_nonzero(sides, axis=0)
    spent = n_classes * information / sides.sum(axis=0)
    # As in Weka, naming the cut costs the log of the candidates, not of the rows.
    cost = np.log(len(remaining)) + n_classes[0] * np.log(3) + np.log1p(-2 * 3.0 ** -n_classes[0])
    gain = information[0] - remaining[best]
    return best + 1 if gain > max(cost - spent @ [1, -1, -1], 1e-10 * whole.sum()) else 0


def find_cuts(counts: Floats) -> Indices:
    """The first cell of every bin but the first, for `counts[class, cell]` in the values' order."""
    cuts, ranges = [], [(0, counts.shape[1])]
    while ranges:
        start, stop = ranges.pop()
        cut = start + _best_cut(counts[:, start:stop])
        if cut > start:
            cuts.append(cut)
            ranges += [(start, cut), (cut, stop)]
    return np.array(sorted(cuts), np.intp)
