"""Calibrates a model: on a sample of its own rows as a fit ends, or on rows new to it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from fastnb.engine.calibration.fitting import Fitting
from fastnb.engine.calibration.sample import LEAST_ROWS, MOST_ROWS, Sample, drawn, keys_of
from fastnb.engine.calibration.views import scores_of
from fastnb.engine.inputs.batch import Batch
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime.arrays import Array, Floats, log
from fastnb.engine.runtime.warn import warning_once
from fastnb.engine.statistics.calibration import WHOLE, Calibration
from fastnb.engine.statistics.learnt import Statistics
from fastnb.engine.statistics.likelihood import Judged
from fastnb.mixed.likelihood import MixedLikelihood, count_pairs
from fastnb.mixed.pairing import choose_pairs, most_pairs
from fastnb.models.settings import Prior, Settings

# Rows times classes, and those times views: about a second's work, and 130 MB.
MOST_PROBABILITIES, MOST_SCORES = 1 << 21, 1 << 25

# Has an unfitted model learn all the rows once more.
Recount = Callable[[Any], Any]


def _judging(
    statistics: Statistics, settings: Settings, rows: Any, labels: Labels, keys: Array
) -> Batch[Any]:
    """As many of these rows as the bounds allow."""
    likelihood, n_classes = statistics.likelihood, len(statistics.classes)
    n_views = len(likelihood.views(settings.likelihood))
    n_views += most_pairs(likelihood.layout) if likelihood.layout else 0
    size = min(MOST_PROBABILITIES, MOST_SCORES // max(1, n_views)) // n_classes
    batch = Batch(rows, labels, settings.owner, settings.n_jobs)
    kept = drawn(labels, keys, min(MOST_ROWS, max(LEAST_ROWS, size)))
    return batch if len(kept) == len(keys) else batch.take(kept)


def _fitting(
    statistics: Statistics, settings: Settings, judged: Judged, start: Floats, population: Floats
) -> Fitting:
    """A rare class is drawn more often than its share of the `population`, which `start` undoes."""
    labels, likelihood = judged.batch.labels, statistics.likelihood
    rates = np.full(len(start), labels.class_weights.sum() / population.sum())
    np.divide(labels.class_weights, population, out=rates, where=labels.class_weights > 0)
    fitting = Fitting(labels, start + log(rates))
    # Without its row, such a class would be unknown.
    fitting.weights[judged.taken >= (1 - 1e-9) * statistics.class_weights[labels.codes]] = 0
    fitting.add(
        scores_of(likelihood, settings.likelihood, judged), likelihood.views(settings.likelihood)
    )
    return fitting


def on_other_rows(
    statistics: Statistics, settings: Settings, rows: Any, labels: Labels
) -> Calibration:
    batch = _judging(statistics, settings, rows, labels, keys_of(0, len(labels.codes)))
    judged = Judged(batch, statistics.class_weights, np.zeros(len(batch.labels.codes)))
    start, _ = settings.prior.for_classes(statistics.classes).logs(statistics.class_weights)
    layout, calibration = statistics.likelihood.layout, None
    if layout and layout.chooses_pairs and layout.pairs:
        unpaired = statistics.copy_with(statistics.likelihood.with_pairs({}))  # type: ignore[attr-defined]
        calibration = _fitting(unpaired, settings, judged, start, labels.class_weights).solve()
    fitting = _fitting(statistics, settings, judged, start, labels.class_weights)
    return replace(fitting.solve(calibration), alone=calibration)


def on_own_rows(
    model: Any, statistics: Statistics, settings: Settings, sample: Sample, recount: Recount | None
) -> None:
    """It changes `statistics`, which may gain pairs if their rows can be read again."""
    if sample.drawn is None or np.count_nonzero(statistics.class_weights) < 2:
        return
    cells, labels, keys = sample.drawn
    is_at_hand = sample.only is not None and len(keys) == len(sample.only.labels.codes)
    rows = sample.only.rows if sample.only and is_at_hand else model._read(cells)
    whole = Batch(rows, labels.among(statistics.classes), settings.owner, settings.n_jobs)
    batch, sizes = (
        _judging(statistics, settings, rows, whole.labels, keys),
        statistics.class_weights,
    )
    judged = Judged(batch, sizes, batch.labels.row_weights())
    # A prior that the user gives is for other rows than these, and acts on top.
    start, _ = Prior(alpha=settings.prior.alpha, is_added=settings.prior.is_added).logs(sizes)
    fitting = _fitting(statistics, settings, judged, start, sizes)
    statistics.calibration = alone = fitting.solve()

    table, source = statistics.likelihood, sample.only or (whole if sample.is_whole else None)
    if not (
        isinstance(table, MixedLikelihood) and table.layout.chooses_pairs and (source or recount)
    ):
        return
    if not (pairs := choose_pairs(table.layout, judged, fitting, alone)):
        return
    if source:
        counts = count_pairs(
            source._replace(labels=source.labels.among(statistics.classes)),
            table.layout._replace(pairs=tuple(pairs)),
        )
    elif recount:
        paired = {key for pair in pairs for key in pair}
        kinds = {
            key: kind if key in paired else "ignore" for key, kind in table.layout.kinds.items()
        }
        with warning_once():
            other = recount(model._clone(columns=kinds, pairs=pairs, column_weights=None))
        counts = other._fitted_state().statistics.likelihood.pairs
    statistics.likelihood = table = table.with_pairs(counts)
    fitting.add(
        table.view_scores(settings.likelihood, judged, of_pairs=True),
        table.views(settings.likelihood),
    )
    calibration = fitting.solve(alone)
    useful = {pair: table.pairs[pair] for pair in pairs if calibration.factors[pair, WHOLE]}
    statistics.likelihood = table.with_pairs(useful)
    statistics.calibration = replace(calibration, alone=alone).among(useful)
