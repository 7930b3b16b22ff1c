"""A sample of the labelled rows, on which held-out scores are measured and calibrated."""

from typing import Any, NamedTuple

import numpy as np
import scipy

from fastnb.engine.calibration.fitting import Fitting
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.statistics.calibration import WHOLE, View
from fastnb.evaluation.folds.held_out import Folds
from fastnb.evaluation.measures import balanced_accuracy, macro_f1, margins_of
from fastnb.evaluation.report import EPSILON, losses

WITH_COSTS = {"balanced_accuracy": balanced_accuracy, "macro_f1": macro_f1}
MOST_SCORES = 1 << 21  # a few numbers need no more evidence than this
# The factor of a typical lead. Its prior keeps rows that are all right from making it infinite.
COLDNESS = View(precision=0.005, least=0.001)
WIDEST_GAP = 100  # in typical leads, so that a wild row can't rule
POWERS = (0, 0.25, 0.5, 0.75, 1, 1.25, 1.5)
SHIFTS = sorted(np.linspace(-3, 3, 31), key=abs)  # from 0, and the smallest of equal ones wins
MOST_SHIFTED = 32  # classes

Measures = dict[str, float]


def sample_of(n_rows: int, weights: Floats | None, most: int) -> Array:
    """The rows that have weight, or so many of them, in order."""
    rows = np.arange(n_rows) if weights is None else np.flatnonzero(weights)
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, max(1, most), replace=False))


class Sample(NamedTuple):
    """Its methods' `logs` are log probabilities, of its rows by the classes."""

    rows: Array
    truth: Array
    weights: Floats  # they average 1

    @classmethod
    def of(cls, folds: Folds, most: int) -> "Sample":
        rows = sample_of(len(folds.truth), folds.judged, most)
        return cls(rows, folds.truth[rows], folds.weights[rows] / folds.weights[rows].mean())

    def take(self, places: Array) -> "Sample":
        return Sample(self.rows[places], self.truth[places], self.weights[places])

    def scores(self, folds: Folds, models: list[Any]) -> Floats:
        """Each model's held-out `logs`."""
        scores = np.empty((len(models), len(self.rows), folds.n_classes))
        places = np.full(len(folds.truth), -1)
        places[self.rows] = np.arange(len(self.rows))
        for i, (rows, logs, *_) in folds.answers(models):
            is_kept = places[rows] >= 0
            scores[i, places[rows[is_kept]]] = logs[is_kept]
        return scores

    def mean(self, values: Array) -> float:
        return float(np.average(values, weights=self.weights))

    def measures(self, logs: Floats, scoring: str) -> Measures:
        """The accuracy, the log-loss, and what the best costs reach if the scoring has them."""
        found = {"accuracy": self.mean(logs.argmax(axis=1) == self.truth)}
        found["log_loss"] = self.mean(losses(logs, self.truth))
        if scoring in WITH_COSTS:
            found[scoring] = self._against_size(logs, scoring)[1]
        return found

    def tempered(self, logs: Floats) -> Floats:
        """At the temperature that suits them."""
        return scipy.special.log_softmax(logs / self.temperature(logs), axis=1)

    def temperature(self, logs: Floats) -> float:
        """That of least log-loss, for `logs` taken at a temperature of 1."""
        kept = sample_of(len(logs), None, MOST_SCORES // logs.shape[1])
        sample, gaps = self.take(kept), logs[kept] - logs[kept].max(axis=1, keepdims=True)
        leads = -gaps.max(axis=1, where=gaps < 0, initial=-np.inf)
        if not np.isfinite(leads).any():
            return 1.0
        typical = np.median(leads[np.isfinite(leads)])
        gaps = np.where(np.isfinite(gaps), gaps.clip(-WIDEST_GAP * typical) / typical, gaps)
        classes = np.arange(logs.shape[1])
        labels = Labels(classes, sample.truth, sample.weights, np.zeros(len(classes)))
        fitting = Fitting(labels, np.zeros(len(classes)), has_offsets=False)
        fitting.add({WHOLE: gaps.T}, {WHOLE: COLDNESS})
        # A report caps a row's loss, so those beyond the cap have no say.
        of_truth = fitting.probabilities(fitting.solve())[sample.truth, fitting.rows]
        fitting.weights[of_truth < EPSILON] = 0
        return float(f"{typical / fitting.solve().factors[WHOLE]:.4g}")

    def costs(self, logs: Floats, scoring: str) -> Floats:
        """From `_against_size`, each cost moves in turn, if that helps both halves of the rows."""
        leanings, _ = self._against_size(logs, scoring)
        n_classes, by_class = logs.shape[1], np.argsort(self.truth, kind="stable")
        halves = [(rows, self.take(rows)) for rows in (by_class[::2], by_class[1::2])]

        def measured(given: Array) -> Floats:
            """On each half, and on both."""
            parts = [margins_of(h.truth, given[rows], h.weights, n_classes) for rows, h in halves]
            return np.array([WITH_COSTS[scoring](each) for each in (*parts, np.add(*parts))])

        for code in range(n_classes if n_classes <= MOST_SHIFTED and len(logs) > 1 else 0):
            others = logs + leanings
            moved, others[:, code] = others[:, code].copy(), -np.inf
            rivals, bars = others.argmax(axis=1), others.max(axis=1)
            scores = [measured(np.where(moved + shift > bars, code, rivals)) for shift in SHIFTS]
            gains = (scores - scores[0]).round(12)
            leanings[code] += SHIFTS[np.argmax(np.where((gains > 0).all(axis=1), gains[:, 2], 0))]
        return np.exp(leanings - leanings.min())

    def _against_size(self, logs: Floats, scoring: str) -> tuple[Floats, float]:
        """Log costs that are a power of each class's rarity, and what they measure.

        With honest probabilities, the power 1 gives the best balanced accuracy. One number can't
        overfit, however many classes there are.
        """
        sizes = np.bincount(self.truth, self.weights, logs.shape[1])
        rarity = np.log(sizes.max() / np.where(sizes > 0, sizes, sizes.max()))
        answers = ((logs + power * rarity).argmax(axis=1) for power in POWERS)
        margins = (margins_of(self.truth, given, self.weights, len(sizes)) for given in answers)
        tried = list(map(WITH_COSTS[scoring], margins))
        best = int(np.argmax(np.round(tried, 12)))
        return POWERS[best] * rarity, tried[best]
