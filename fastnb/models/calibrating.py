"""Calibrates a model: on a sample of its own rows as a fit ends, or on rows new to it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from fastnb.engine.calibration.fitting import Fitting
from fastnb.engine.calibration.sample import MOST_ROWS, Sample, drawn, keys_of
from fastnb.engine.calibration.views import scores_of
from fastnb.engine.inputs.batch import Batch
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime.arrays import Array, Floats, log
from fastnb.engine.runtime.warn import warning_once
from fastnb.engine.statistics.calibration import WHOLE, Calibration
from fastnb.engine.statistics.learnt import Statistics
from fastnb.engine.statistics.likelihood import Judged
from fastnb.mixed.frames.column import Pair
from fastnb.mixed.likelihood import MixedLikelihood, count_pairs
from fastnb.mixed.pairing import choose_pairs, most_pairs
from fastnb.mixed.pairs import PairCounts
from fastnb.models.copies import copies_in, merged
from fastnb.models.settings import Prior, Settings

# Rows times classes, and those times views: about a second's work, and 130 MB.
MOST_PROBABILITIES, MOST_SCORES = 1 << 21, 1 << 25
MOST_SEARCHED = 1 << 17  # rows in which copies are looked for, at little cost beside the rest

LIGHT = 0.5  # rows of a lower mean weight, as where the weights sum to 1, are scaled up to weigh 1

# Has an unfitted model learn all the rows once more.
Recount = Callable[[Any], Any]


def _judging(
    statistics: Statistics, settings: Settings, rows: Any, labels: Labels, keys: Array, most: int
) -> Batch[Any]:
    """As many of these rows as the bounds allow."""
    likelihood, n_classes = statistics.likelihood, len(statistics.classes)
    n_views = len(likelihood.views(settings.likelihood))
    n_views += most_pairs(likelihood.layout) if likelihood.layout else 0
    size = min(MOST_PROBABILITIES, MOST_SCORES // max(1, n_views)) // n_classes
    batch = Batch(rows, labels, settings.owner, settings.n_jobs)
    kept = drawn(labels, keys, min(most, max(1, size)))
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
    scale = statistics.calibration.scale if statistics.calibration else 1.0
    statistics, alone = statistics.scaled(scale), None
    batch = _judging(statistics, settings, rows, labels, keys_of(0, rows.n_rows), MOST_ROWS)
    judged = Judged(batch, statistics.class_weights, np.zeros(len(batch.labels.codes)))
    start, _ = settings.prior.for_classes(statistics.classes).logs(statistics.class_weights)
    if (table := _choosing(statistics)) and table.pairs:
        unpaired = statistics.copy_with(table.with_pairs({}))
        alone = _fitting(unpaired, settings, judged, start, labels.class_weights).solve()
    fitting = _fitting(statistics, settings, judged, start, labels.class_weights)
    return replace(fitting.solve(alone), alone=alone, scale=scale)


def on_own_rows(
    model: Any, statistics: Statistics, settings: Settings, sample: Sample, recount: Recount | None
) -> None:
    """It changes `statistics`, which may gain pairs if their rows can be read again."""
    if sample.drawn is None or np.count_nonzero(statistics.class_weights) < 2:
        return
    (cells, labels, keys), only = sample.drawn, sample.only
    labels = labels.among(statistics.classes)
    rows = only.rows if only and len(keys) == len(only.labels.codes) else model._read(cells)
    # A row is left out with its copies, or they would vouch for it. Those may lie past the sample.
    searched = judging = rows, labels, keys
    if only and only.rows.n_rows <= MOST_SEARCHED:
        searched = only.rows, only.labels.among(statistics.classes), keys_of(0, only.rows.n_rows)
    if (copies := copies_in(searched[0], statistics.likelihood.layout)) is not None:
        judging = searched[0], merged(searched[1], copies, searched[1].codes), searched[2]
    batch = _judging(statistics, settings, *judging, min(MOST_ROWS, len(keys)))
    mean_weight = float(labels.row_weights().mean())
    scale = min(1 / mean_weight, 1e300) if mean_weight < LIGHT else 1.0
    scaled = statistics.scaled(scale)
    judged = Judged(batch, scaled.class_weights, scale * batch.labels.row_weights())
    # A prior that the user gives is for other rows than these, and acts on top.
    prior = Prior(alpha=settings.prior.alpha, is_added=settings.prior.is_added)
    start, _ = prior.logs(statistics.class_weights)
    fitting = _fitting(scaled, settings, judged, start, scaled.class_weights)
    statistics.calibration = alone = replace(fitting.solve(), scale=scale)

    source = only or (batch._replace(rows=rows, labels=labels) if sample.is_whole else recount)
    table = _choosing(statistics)
    if table and source and (pairs := choose_pairs(table.layout, judged, fitting, alone)):
        statistics.likelihood = table = table.with_pairs(_count(model, statistics, pairs, source))
        paired: Any = statistics.scaled(scale).likelihood
        scores = paired.view_scores(settings.likelihood, judged, of_pairs=True)
        fitting.add(scores, table.views(settings.likelihood))
        found = replace(fitting.solve(alone), alone=alone, scale=scale)
        useful = {pair: table.pairs[pair] for pair in pairs if found.factors[pair, WHOLE]}
        statistics.likelihood, statistics.calibration = (
            table.with_pairs(useful),
            found.among(useful),
        )


def _choosing(statistics: Statistics) -> MixedLikelihood | None:
    """The likelihood, if it is that of a table whose pairs a fit chooses."""
    table = statistics.likelihood
    return table if isinstance(table, MixedLikelihood) and table.layout.chooses_pairs else None


def _count(
    model: Any, statistics: Statistics, pairs: list[Pair], source: Batch[Any] | Recount
) -> dict[Pair, PairCounts]:
    """Over all the rows."""
    layout = statistics.likelihood.layout._replace(pairs=tuple(pairs))
    if isinstance(source, Batch):
        return count_pairs(source._replace(labels=source.labels.among(statistics.classes)), layout)
    paired = {key for pair in pairs for key in pair}
    kinds = {key: kind if key in paired else "ignore" for key, kind in layout.kinds.items()}
    with warning_once():
        other = source(
            model._clone(columns=kinds, pairs=pairs, column_weights=None, _forms=layout.forms)
        )
    again = other._fitted_state().statistics
    is_same = np.array_equal(again.classes, statistics.classes)
    if not (is_same and np.allclose(again.class_weights, statistics.class_weights)):
        raise ValueError("The data changed between its two readings.")
    return again.likelihood.pairs
