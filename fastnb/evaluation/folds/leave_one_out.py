"""Each row's scores under a count model of all the other rows, in closed form.

Taking a row out changes its own class's counts, and only in its own columns. So the multinomial
and Bernoulli models give the other classes the scores that the whole model does. In the complement
model it is the other way round: only the row's own class keeps its score.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from fastnb.engine.distributions.bernoulli import BernoulliSettings
from fastnb.engine.inputs import faults
from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Codes, Floats, log
from fastnb.engine.statistics.learnt import Statistics
from fastnb.evaluation.folds.dealing import in_order_of
from fastnb.kernels.read import Coding, Matrix, Meaning, Reader
from fastnb.kernels.score import Output, score_left_out
from fastnb.models.settings import Settings

CLOSED_FORMS = "MultinomialNB", "ComplementNB", "BernoulliNB"
SUMMED = Coding(Meaning.REALS)  # unlike that of counts, it sums the entries that share a cell
RANGE = 1e100  # within it, every ratio of smoothed counts is a normal number

Lanes = Callable[[int], tuple[Floats, Floats]]  # counts (n_columns, n_lanes), totals, by group


def has_closed_form(statistics: Statistics, settings: Settings, subtraction_scale: float) -> bool:
    """Whether no class is ruled out, and `alpha` covers what a subtraction may round away."""
    counted: Any = statistics.likelihood
    smoothing, given = settings.likelihood, settings.prior.given
    if isinstance(smoothing, BernoulliSettings):
        is_plain = counted.table.n_columns == counted.n_columns  # no cell is missing
    else:
        is_plain = not smoothing.complement or (counted.table.is_dense and not smoothing.norm)
    return bool(
        is_plain
        and smoothing.alpha.values.min() >= max(1 / RANGE, subtraction_scale)
        and max(smoothing.alpha.values.max(), statistics.class_weights.max()) < RANGE
        and (given is None or given.all())
    )


def left_out_scores(
    statistics: Statistics, settings: Settings, X: Matrix, codes: Codes, weights: Floats
) -> Floats:
    """Rows by classes, up to a constant in each row. X is any of the rows that were counted."""
    counted: Any = statistics.likelihood
    table, class_weights, prior = counted.table, statistics.class_weights, settings.prior
    scores, _ = settings.scorer(statistics).score([X], Output.JOINT)
    of_truth = np.arange(X.n_rows), codes
    if getattr(settings.likelihood, "complement", False):
        counts = np.subtract(table.column_totals()[:, None], table.counts.T, order="C")
        lanes = counts, table.totals.sum() - table.totals
        left_out = -_scored(X, 0 * codes, weights, lambda _: lanes, settings)
        left_out[of_truth] = scores[of_truth]
        return left_out

    totals = class_weights if isinstance(settings.likelihood, BernoulliSettings) else table.totals
    listed = None if table.is_dense else table.triplets().by_class()

    def lane_of(code: int) -> tuple[Floats, Floats]:
        counts = table.counts[code] if listed is None else listed[[code]].toarray()
        return counts.reshape(-1, 1), totals[[code]]

    left_out = _scored(X, codes, weights, lane_of, settings)[:, 0]
    if prior.given is None and prior.is_learnt:
        whole = class_weights[codes] + prior.alpha
        left_out += log((whole - weights).clip(0) / whole)
    scores[of_truth] = left_out + prior.logs(class_weights)[0][codes]
    return scores


def _scored(X: Matrix, groups: Codes, weights: Floats, lanes_of: Lanes, settings: Settings) -> Any:
    """log P(row | its group's counts without it). Group by group, the counts stay in cache."""
    smoothing = settings.likelihood
    is_presence = isinstance(smoothing, BernoulliSettings)
    coding = faults.presence_coding(smoothing.threshold) if is_presence else SUMMED
    alpha = smoothing.alpha.each(X.n_columns).copy(), smoothing.alpha.sum(X.n_columns)
    by_weight = is_presence and np.ptp(weights)  # rows of one weight share their absences' score
    order = np.lexsort((weights, groups)) if by_weight else in_order_of(groups)
    X, groups, weights = X.take(order), groups[order], weights[order]
    scores = np.zeros((X.n_rows, n_lanes := len(lanes_of(0)[1])))

    def make_step(group: int) -> pool.Step:
        arrays = *lanes_of(group), *alpha, weights, scores
        return partial(score_left_out, Reader(X, coding), is_presence, *arrays)

    n_threads = pool.count_threads(settings.n_jobs, 4 * n_lanes * X.n_stored)
    cuts = np.union1d(pool.split(X.n_rows, 4 * n_threads), np.flatnonzero(np.diff(groups)) + 1)
    tasks = [(partial(make_step, groups[a]), a, b) for a, b in pairwise(cuts.tolist())]
    if not pool.run(tasks, n_threads):
        raise ValueError("X changed while it was being cross-validated.")
    scores[order] = scores.copy()
    return scores
