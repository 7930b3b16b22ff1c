"""Finds the pairs of columns that would most mend a model's mistakes."""

from itertools import combinations
from typing import Any

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.evaluation.tuning.factors import PULL
from fastnb.evaluation.tuning.temperature import sample_of
from fastnb.mixed.frames.column import Column
from fastnb.mixed.pairs.axis import Axis, bins_of, has_value
from fastnb.mixed.pairs.counts import log_lifts, margins

MOST_COLUMNS = 48  # whose pairs are ranked
MOST_VALUES = 64  # of such a column
MOST_WORK = 1 << 22  # pairs by rows by classes, in one ranking
LEAST_RANKED = 2000  # rows
LEAST_GAIN = 1.0  # nats


class Pairing:
    """Some rows' cells in the columns that may be paired, most telling column first."""

    def __init__(
        self, columns: dict[Any, tuple[Column, bool]], truth: Array, weights: Floats, n_classes: int
    ) -> None:
        self.truth, self.n_classes, self.bins = truth, n_classes, {}
        for key, (column, is_category) in columns.items():
            rows = np.flatnonzero(has_value(column, is_category))
            axis, cells = Axis.of(column, is_category, rows)
            sums = np.bincount(cells, weights[rows], len(axis.cells))
            _, firsts = axis._replace(cells=axis.cells[sums > 0]).binned(sums[sums > 0], n_classes)
            if 1 < len(firsts) <= MOST_VALUES:
                self.bins[key] = bins_of(column, firsts) % (len(firsts) + 1), len(firsts) + 1
            if len(self.bins) == MOST_COLUMNS:
                break

    def scores(self, pair: Any, weights: Floats, rows: Any = np.s_[:]) -> Floats:
        """(rows, n_classes): the pair's term, counted with these weights but each row's own."""
        (a, n_a), (b, n_b), truth = self.bins[pair[0]], self.bins[pair[1]], self.truth
        cells, size = a * n_b + b, n_a * n_b
        counts = np.bincount(truth * size + cells, weights, self.n_classes * size)
        counts = counts.reshape(-1, n_a, n_b)
        counts[:, -1] = counts[:, :, -1] = 0  # the last cell of each side is for a missing value
        sums, cells, truth = margins(counts), cells[rows], truth[rows]
        scores = log_lifts(*sums).reshape(-1, size).T.take(cells, axis=0)
        own = truth * size + cells
        if weights.max() == 1 and np.isin(weights[rows], (0, 1)).all():  # a table will do
            left_out = log_lifts(*((each - 1).clip(0) for each in sums)).take(own)
        else:
            every = (np.broadcast_to(each, counts.shape).take(own) for each in sums)
            left_out = log_lifts(*((each - weights[rows]).clip(0) for each in every))
        places = self.n_classes * np.arange(len(truth)) + truth
        scores.put(places, np.where(weights[rows] > 0, left_out, scores.take(places)))
        return scores

    def best(self, probabilities: Floats, weights: Floats, most: int) -> list[Any]:
        """By what one Newton step on a pair's factor would take off the rows' log-loss."""
        pairs = list(combinations(self.bins, 2))
        n_rows = max(LEAST_RANKED, MOST_WORK // max(1, len(pairs) * self.n_classes))
        rows = sample_of(self.truth, weights, n_rows)
        likely, own, gains = probabilities[rows], weights[rows], []
        places, ones = (
            self.n_classes * np.arange(len(rows)) + self.truth[rows],
            np.ones(self.n_classes),
        )
        for pair in pairs:
            scores = self.scores(pair, weights, rows)
            mean = (weighed := likely * scores) @ ones
            slope = max(0.0, float(own @ (scores.take(places) - mean)))
            gains.append(slope**2 / (2 * (own @ ((weighed * scores) @ ones - mean**2) + PULL)))
        order = np.argsort(-np.round(gains, 9), kind="stable")[:most]
        return [pairs[i] for i in order if gains[i] > LEAST_GAIN]
