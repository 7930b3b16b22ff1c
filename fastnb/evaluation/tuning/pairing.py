"""Finds the pairs of columns that would most mend a model's mistakes."""

from itertools import combinations
from typing import Any

import numpy as np

from fastnb.engine.runtime.arrays import Floats
from fastnb.evaluation.tuning.factors import PULL, Terms
from fastnb.evaluation.tuning.samples import Sample, sample_of
from fastnb.mixed.pairs import COUNTED_CELLS, MOST_CELLS, Axis, bins_of, log_lifts, margins

MOST_PAIRS = 100
MOST_COLUMNS = 48  # whose pairs are ranked
MOST_VALUES = 64  # of such a column
MOST_WORK = 1 << 22  # pairs by rows by classes, in one ranking
LEAST_RANKED = 2000  # rows
LEAST_GAIN = 1.0  # nats
MOST_CHOSEN_CELLS = 4 * MOST_CELLS  # of all the pairs: 512 MB, so that the saved model loads


class Pairing:
    """Some rows' cells in the columns that may be paired, most telling column first."""

    def __init__(self, columns: dict[Any, Any], sample: Sample, n_classes: int) -> None:
        """`columns` has each one's `Column` of all the rows, and whether it is of categories."""
        self.truth, self.n_classes = sample.truth, n_classes
        self.bins, self.n_counted = {}, {}
        for key, (whole, is_category) in columns.items():
            column = whole.take(sample.rows)
            rows = np.flatnonzero(column.has_value(is_category))
            axis, cells = Axis.of(column, is_category, rows)
            sums = np.bincount(cells, sample.weights[rows], len(axis.cells))
            _, firsts = axis._replace(cells=axis.cells[sums > 0]).binned(sums[sums > 0], n_classes)
            if 1 < len(firsts) <= MOST_VALUES:
                self.bins[key] = bins_of(column, firsts) % (len(firsts) + 1), len(firsts) + 1
                values = whole.categories[1] if is_category else np.unique(whole.numbers())
                self.n_counted[key] = len(values if is_category else values[:COUNTED_CELLS])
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
        filled = truth * size + cells
        if weights.max() == 1 and np.isin(weights[rows], (0, 1)).all():  # a table will do
            left_out = log_lifts(*((each - 1).clip(0) for each in sums)).take(filled)
        else:
            every = (np.broadcast_to(each, counts.shape).take(filled) for each in sums)
            left_out = log_lifts(*((each - weights[rows]).clip(0) for each in every))
        places = self.n_classes * np.arange(len(truth)) + truth
        scores.put(places, np.where(weights[rows] > 0, left_out, scores.take(places)))
        return scores

    def added_to(self, terms: Terms) -> Terms:
        """Those terms and the best pairs, fitted together."""
        if not (pairs := self._best(terms, min(2 * len(terms.keys), MOST_PAIRS))):
            return terms
        scores = np.array([*terms.scores, *(self.scores(pair, terms.weights) for pair in pairs)])
        return Terms(terms.keys + pairs, scores, terms.sample, terms.factors)

    def _best(self, terms: Terms, most: int) -> list[Any]:
        """By what one Newton step on a pair's factor would take off the rows' log-loss."""
        probabilities, weights = np.exp(terms.logs()), terms.weights
        pairs = [pair for pair in combinations(self.bins, 2) if self._size(pair) <= MOST_CELLS]
        n_rows = max(LEAST_RANKED, MOST_WORK // max(1, len(pairs) * self.n_classes))
        rows = sample_of(len(self.truth), weights, n_rows)
        likely, shares, ones = probabilities[rows], weights[rows], np.ones(self.n_classes)
        places, gains = self.n_classes * np.arange(len(rows)) + self.truth[rows], []
        for pair in pairs:
            scores = self.scores(pair, weights, rows)
            mean = (weighed := likely * scores) @ ones
            slope = max(0.0, float(shares @ (scores.take(places) - mean)))
            gains.append(slope**2 / (2 * (shares @ ((weighed * scores) @ ones - mean**2) + PULL)))
        order = np.argsort(-np.round(gains, 9), kind="stable")[:most]
        fits = np.cumsum([self._size(pairs[i]) for i in order]) <= MOST_CHOSEN_CELLS
        return [pairs[i] for i in order[fits] if gains[i] > LEAST_GAIN]

    def _size(self, pair: Any) -> int:
        """The cells that a fit on all the rows may count, which are far more than it scores."""
        return self.n_classes * self.n_counted[pair[0]] * self.n_counted[pair[1]]
