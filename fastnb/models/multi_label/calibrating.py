"""Calibrates the labels together: first factors that they share, then a factor and an offset each.

What is judged is a cell, which is a row and a label, and its two classes are False and True.
"""

from typing import Any

import numpy as np

from fastnb.engine.calibration.fitting import Fitting, Scores
from fastnb.engine.calibration.sample import LEAST_ROWS, MOST_ROWS, drawn, keys_of
from fastnb.engine.calibration.views import scores_of
from fastnb.engine.inputs.batch import Batch
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime.arrays import Array, Floats, Indices
from fastnb.engine.statistics.calibration import WHOLE, Calibration, View
from fastnb.engine.statistics.journal import Journal
from fastnb.engine.statistics.likelihood import Judged
from fastnb.models.calibrating import LIGHT, MOST_SCORES
from fastnb.models.multi_label.columns import Cells, of_all_labels
from fastnb.models.multi_label.odds import prior_odds
from fastnb.models.multi_label.statistics import LabelStatistics
from fastnb.models.multi_label.targets import Targets
from fastnb.models.settings import Settings

MOST_CELLS, LEAST_CELLS = 1 << 17, 1 << 12  # that are fitted on, out of four times as many
OWN_VIEW = View(least=0.05)


def calibrate(
    statistics: LabelStatistics,
    settings: Settings,
    batch: Batch[Any],
    targets: Targets,
    keys: Array,
    is_learnt: bool,
    journal: Journal,
) -> None:
    """`batch` has the rows as one class."""
    classes, views = statistics.each.classes, statistics.likelihood.views(settings.likelihood)
    size = min(MOST_ROWS, max(LEAST_ROWS, 4 * MOST_CELLS // max(1, len(classes))))
    kept = drawn(batch.labels, keys, size)
    batch, has = batch.take(kept), targets.take(kept).among(classes)
    weights, old = batch.labels.row_weights(), statistics.calibration
    scale = old.scale if old else 1.0
    if is_learnt and weights.mean() < LIGHT:
        scale = min(1 / float(weights.mean()), 1e300)
    scaled: Any = statistics.scaled(scale)
    sizes, taken = scaled.sizes(), weights * scale * is_learnt
    # Without its row, one side of such a cell would be unknown.
    is_telling = (taken[:, None] < (1 - 1e-9) * np.where(has, sizes[1], sizes[0])) & sizes.all(
        axis=0
    )
    if not is_telling.any():
        return
    most = min(MOST_CELLS, max(LEAST_CELLS, MOST_SCORES // 2 // len(views)))
    (labels, rows), stands_for = _some_cells(has.T, is_telling.T, most)
    cells = Cells(batch, taken, rows, labels, has[rows, labels].astype(np.intp))
    scores = _scores(scaled, settings, cells, has)

    prior = settings.prior._replace(is_learnt=True) if is_learnt else settings.prior
    odds = prior_odds(statistics.sizes(), prior)[labels]
    truth = _as_labels(cells.truth, weights[rows] * stands_for[cells.truth])
    shared = _solved(truth, odds, scores, views)
    odds += (common := _offset(shared))
    evidence = sum(shared.factors[name] * each for name, each in scores.items()) + 0 * odds
    own = Calibration({}, dict.fromkeys(names := classes.tolist(), common))
    for some in np.split(np.arange(len(labels)), np.flatnonzero(np.diff(labels)) + 1):
        found = _solved(truth.take(some), odds[some], {WHOLE: evidence[some]}, {WHOLE: OWN_VIEW})
        label = names[labels[some[0]]]
        own.factors[str(label)], own.offsets[label] = found.factors[WHOLE], common + _offset(found)
    journal.set(statistics, calibration=Calibration(shared.factors, {}, scale=scale))
    journal.set(statistics.each, calibration=own)


def _as_labels(truth: Array, weights: Floats) -> Labels:
    sizes: Array = np.bincount(codes := truth.astype(np.int32), weights, 2)
    return Labels(np.array([False, True]), codes, weights, sizes)


def _solved(truth: Labels, start: Floats, scores: Scores, views: Any) -> Calibration:
    """`start` and the scores are log odds."""
    fitting = Fitting(truth, np.zeros(2))
    fitting.base[1] = start
    fitting.add({name: np.array([0 * odds, odds]) for name, odds in scores.items()}, views)
    return fitting.solve()


def _offset(calibration: Calibration) -> float:
    return calibration.offsets[True] - calibration.offsets[False]


def _some_cells(has: Array, is_telling: Array, most: int) -> tuple[tuple[Indices, ...], Floats]:
    """Labels are rare, so either class gets half the room, and a cell stands for so many."""
    sides = [np.flatnonzero(is_telling & (has == side)) for side in (False, True)]
    some = [side[np.argsort(keys_of(0, len(side)))[: most // 2]] for side in sides]
    stands_for = np.array([max(1, len(side) / (most // 2)) for side in sides])
    return np.unravel_index(np.sort(np.concatenate(some)), has.shape), stands_for


def _scores(statistics: LabelStatistics, settings: Settings, cells: Cells, has: Array) -> Scores:
    """What each view adds to each cell's log odds."""
    if likelihood := of_all_labels(statistics, settings.likelihood):
        return scores_of(likelihood, settings.likelihood, cells)  # type: ignore[arg-type]
    scores: Scores = {}
    for label in np.unique(cells.labels):
        both, is_its = statistics.against_rest(label[None]), cells.labels == label
        batch = cells.batch._replace(
            labels=_as_labels(has[:, label], cells.batch.labels.row_weights())
        )
        judged = Judged(batch, both.class_weights, cells.taken)
        for name, each in scores_of(both.likelihood, settings.likelihood, judged).items():
            rest, own = each[:, cells.rows[is_its]].clip(-1e9, 1e9)
            scores.setdefault(name, np.zeros(len(is_its), np.float32))[is_its] = own - rest
    return scores
