"""Each label's log odds, from the weights of its rows and of the rest."""

from dataclasses import replace
from typing import Any

import numpy as np

from fastnb.engine.inputs.matrices import NoRows
from fastnb.engine.runtime.arrays import Floats, log
from fastnb.engine.runtime.warn import warning_once
from fastnb.engine.scoring.scorer import Scorer
from fastnb.engine.statistics.learnt import Statistics
from fastnb.engine.weights.terms import Quadratic
from fastnb.kernels.score import Output
from fastnb.models.answering import answer
from fastnb.models.multi_label.columns import of_all_labels
from fastnb.models.multi_label.statistics import LabelStatistics
from fastnb.models.settings import Prior, Rule, Settings

SQUARES_SPAN = 1e12  # a difference this much smaller than its terms has four digits left
# A label's rest fills nearly every cell of a table's grids, where the label fills a few. So many
# labels times cells are worked on at once, which takes some 50 MB.
GRID_CELLS = 1 << 19
ALL_LABELS = 1 << 31


class LabelOdds:
    """All that a prediction reads. A label is given where its log odds are above its bar."""

    def __init__(self, model: Any, statistics: LabelStatistics, settings: Settings) -> None:
        self.form, self.classes, self._model = statistics.form, statistics.each.classes, model
        level = settings._replace(prior=Prior(is_learnt=False), rule=Rule())
        labels, size = np.arange(len(self.classes)), _labels_a_pass(model, statistics)
        self.scorers: list[Scorer] = []
        calibration = statistics.calibration
        scaled: Any = statistics.scaled(calibration.scale if calibration else 1)
        likelihood = of_all_labels(scaled, settings.likelihood)
        self._has_rests = likelihood is None  # as classes, or else a score is a label's odds
        if likelihood:
            shares = (scaled.class_weights / len(labels)).repeat(len(labels))
            odds = Statistics(self.classes, shares, likelihood, statistics.header)
            odds.calibration = calibration and replace(calibration, scale=1.0)
            self.scorers.append(level.scorer(odds))
        for start in range(0, len(labels) * self._has_rests, size):
            both = statistics.against_rest(labels[start : start + size])
            self.scorers.append(level.scorer(both))
            _refuse_lost_variance(self.scorers[-1], both.class_weights)
        self.scorers = self.scorers or [level.scorer(statistics)]  # without labels, X is still read
        self._prior = prior_odds(statistics.sizes(), settings.prior)
        self._factors, self._offsets = statistics.label_calibration()
        self._temperature = settings.temperature
        costs = settings.rule.for_classes(self.classes).costs
        self.bars = np.zeros(len(labels)) if costs is None else -log(costs)

    def of(self, X: Any) -> Floats:
        """Rows by labels."""
        try:
            with warning_once():
                return np.vstack(list(map(self._of_rows, self._model._batches(X, self.scorers[0]))))
        except NoRows:
            return np.zeros((0, len(self.classes)))

    @np.errstate(invalid="ignore")
    def _of_rows(self, rows: Any) -> Floats:
        parts = []
        if len(self.scorers) > 1 and self._model._reads == "text":
            rows.is_passing = False  # so that it is cut into words once
        for scorer in self.scorers:
            scores = answer(self._model, scorer, rows, Output.JOINT)
            n, start = scores.shape[1] // 2, scorer.weights.log_prior
            part = scores[:, n : 2 * n] - scores[:, :n] if self._has_rests else scores - start
            if scorer.weights.blank is not None:
                part[(scores == start).all(axis=1)] = np.nan
            parts.append(part)
        odds = np.hstack(parts) * self._factors + self._offsets + self._prior
        # Where all is unseen, both sides are ruled out, or one has no rows, the prior decides.
        return np.where(np.isnan(odds), self._prior, odds) / self._temperature


@np.errstate(invalid="ignore")
def prior_odds(sizes: Floats, prior: Prior) -> Floats:
    logs = log(sizes + prior.alpha) if prior.is_learnt and prior.is_added else 0 * sizes
    return np.where(sizes[1] > 0, np.where(sizes[0] > 0, logs[1] - logs[0], np.inf), -np.inf)


def _labels_a_pass(model: Any, statistics: Statistics) -> int:
    """Labels can share a scorer if no class's weights depend on the other classes."""
    likelihood: Any = statistics.likelihood
    parts = [model, *(kind for kind in model._named_kinds().values() if not isinstance(kind, str))]
    if any(not part._prior().is_added or getattr(part, "select", None) for part in parts):
        return 1  # a complement, or a choice of terms
    if not getattr(model, "textbook", True):
        return 1  # a blend, lifts or levels
    if (layout := likelihood.layout) is None:
        return ALL_LABELS
    if layout.pairs or {"bins", "levels"} & {*layout.kinds.values()}:
        return 1
    columns = likelihood.columns.values()
    if not all(getattr(column, "closes_gaps", True) for column in columns):
        return ALL_LABELS  # a released model's densities had their knots in common
    grids = [column.grid for column in columns if hasattr(column, "grid")]
    return 1 + GRID_CELLS // (1 + sum(len(grid.cells) for grid in grids))


@np.errstate(all="ignore")
def _refuse_lost_variance(scorer: Scorer, sizes: Floats) -> None:
    """A label's squares may dwarf those of its rest, which are what is left without them."""
    rests, labelled = sizes.reshape(2, -1, 1)
    for term in (term for term in scorer.weights.terms if isinstance(term, Quadratic)):
        centres, curvatures = (plane.reshape(2, len(rests), -1) for plane in term[:2])
        squares = 1 / curvatures[1] + 2 * (centres[1] - centres[0]) ** 2
        spans = np.minimum(labelled / rests, 1) * squares * curvatures[0]
        if ((spans > SQUARES_SPAN) & (rests > 0) & (curvatures[1] > 0)).any():
            raise ValueError(
                "In a column, some rows of a label lie about a million standard deviations from "
                "the rest, or more, so rounding has spoilt the variance of the rest. Remove the "
                "outliers, or take the column's logarithm."
            )
