"""Each row's scores under a count model of all the other rows, in closed form.

Taking a row out changes its own class's counts, and only in its own columns. So the multinomial
and Bernoulli models give the other classes the scores that the whole model does. In the complement
model it is the other way round: only the row's own class keeps its score.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
import scipy

from fastnb.engine.distributions.bernoulli import BernoulliLikelihood
from fastnb.engine.distributions.discrete import DiscreteLikelihood
from fastnb.engine.distributions.multinomial import MultinomialLikelihood
from fastnb.engine.inputs import faults
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Codes, Floats, huge_page_zeros, log
from fastnb.engine.statistics.forms import DenseCounts
from fastnb.engine.statistics.learnt import Statistics
from fastnb.engine.statistics.table import CountTable
from fastnb.evaluation.folds.dealing import in_order_of
from fastnb.kernels.read import Matrix, Meaning, Reader, Rule
from fastnb.kernels.score import Output, score_complements, score_own_counts, score_own_presence
from fastnb.models.settings import Settings

CLOSED_FORMS = "MultinomialNB", "ComplementNB", "BernoulliNB"
SUMMED = Rule(Meaning.REALS)  # unlike the rule for counts, it sums the entries that share a cell
RANGES_PER_THREAD = 4
RANGE = 1e100  # within it, every ratio of smoothed counts is a normal number


def has_closed_form(statistics: Statistics, settings: Settings, subtraction_scale: float) -> bool:
    """Whether no class is ruled out, and `alpha` covers what a subtraction may round away."""
    likelihood, smoothing, given = statistics.likelihood, settings.likelihood, settings.prior.given
    assert isinstance(likelihood, DiscreteLikelihood)
    if isinstance(likelihood, BernoulliLikelihood):
        is_plain = likelihood.table.n_columns == likelihood.n_columns  # no cell is missing
    else:
        is_dense = isinstance(likelihood.table.form, DenseCounts)
        is_plain = not smoothing.complement or (is_dense and not smoothing.norm)
    return bool(
        is_plain
        and smoothing.alpha.values.min() >= max(1 / RANGE, subtraction_scale)
        and max(smoothing.alpha.values.max(), statistics.class_weights.max()) < RANGE
        and (given is None or given.all())
    )


def left_out_logs(
    statistics: Statistics, settings: Settings, X: Matrix, codes: Codes, weights: Floats
) -> Floats:
    labels = Labels(statistics.classes, codes, weights, statistics.class_weights)
    scores = left_out_scores(statistics, settings, X, labels)
    scores -= scores.max(axis=1, keepdims=True)
    return scipy.special.log_softmax(scores / settings.temperature, axis=1)


def left_out_scores(
    statistics: Statistics, settings: Settings, X: Matrix, labels: Labels
) -> Floats:
    """Rows by classes, up to a constant in each row. `statistics` are those of all the rows."""
    likelihood, prior, codes = statistics.likelihood, settings.prior, labels.codes
    assert isinstance(likelihood, DiscreteLikelihood)
    prior.check(len(labels.classes))
    weights = np.ones(X.n_rows) if labels.weights is None else labels.weights
    own_cells = np.arange(X.n_rows), codes
    if isinstance(likelihood, MultinomialLikelihood) and settings.likelihood.complement:
        scores = _complement_scores(likelihood.table, settings, X, labels, weights)
    else:
        scores, _ = settings.scorer(statistics).score([X], Output.JOINT)
        own = _own_scores(likelihood, settings, X, labels, weights)
        own += prior.logs(labels.class_weights)[0][codes]
        if prior.given is None and prior.is_learnt:
            whole = labels.class_weights[codes] + prior.alpha
            own += log((whole - weights).clip(0) / whole)
        scores[own_cells] = own
    alone = np.flatnonzero(np.bincount(codes)[codes] == 1)  # its class goes with such a row
    scores[alone, codes[alone]] = -np.inf
    return scores


def _own_scores(
    likelihood: DiscreteLikelihood, settings: Settings, X: Matrix, labels: Labels, weights: Floats
) -> Floats:
    """log P(row | the other rows of its class). Class by class, the counts stay in cache."""
    table, alpha = likelihood.table, settings.likelihood.alpha
    is_presence, alphas = isinstance(likelihood, BernoulliLikelihood), alpha.each(X.n_columns)
    if is_presence and labels.weights is not None:  # rows of one weight share their absent columns
        order = np.lexsort((weights, labels.codes))
    else:
        order = in_order_of(labels.codes)
    X, codes, weights = X.take(order), labels.codes[order], weights[order]
    scores, lengths, counts_of = np.empty(X.n_rows), np.empty(X.n_rows), _class_counts(table)

    def make_step(code: int) -> pool.Step:
        if not is_presence:
            arrays = (counts_of(code), alphas, weights, scores, lengths)
            return partial(score_own_counts, Reader(X, SUMMED), *arrays)
        reader = Reader(X, faults.presence_rule(settings.likelihood.threshold))
        whole = counts_of(code), labels.class_weights[code]
        return partial(score_own_presence, reader, *whole, alphas, weights, scores)

    ranges, n_threads = _ranges(X, 1, settings)
    cuts = np.union1d(ranges, np.flatnonzero(codes[1:] != codes[:-1]) + 1).tolist()
    _run([(partial(make_step, codes[a]), a, b) for a, b in pairwise(cuts)], n_threads)
    if not is_presence:
        totals = (table.totals[codes] - weights * lengths).clip(0)
        scores -= lengths * np.log(totals + alpha.sum(X.n_columns))
    in_place = np.empty(X.n_rows)
    in_place[order] = scores
    return in_place


def _class_counts(table: CountTable) -> Callable[[int], Floats]:
    if isinstance(table.form, DenseCounts):
        return table.counts.__getitem__
    by_class = table.triplets().by_class()
    return lambda code: by_class[[code]].toarray()[0]


def _complement_scores(
    table: CountTable, settings: Settings, X: Matrix, labels: Labels, weights: Floats
) -> Floats:
    alpha, codes, n_classes = settings.likelihood.alpha, labels.codes, len(labels.classes)
    others = huge_page_zeros(X.n_columns, n_classes)

    def complement(start: int, stop: int) -> None:
        counts = table.counts[:, start:stop]
        np.subtract(counts.sum(axis=0)[:, None], counts.T, out=others[start:stop])

    pool.for_ranges(complement, X.n_columns, n_classes, settings.n_jobs)
    sums, lengths = np.zeros((X.n_rows, n_classes)), np.empty(X.n_rows)
    arrays = (others, alpha.each(X.n_columns), codes, weights, sums, lengths)

    def make_step() -> pool.Step:
        return partial(score_complements, Reader(X, SUMMED), *arrays)

    ranges, n_threads = _ranges(X, n_classes, settings)
    _run([(make_step, start, stop) for start, stop in pairwise(ranges)], n_threads)
    totals = table.totals.sum() - table.totals
    scores = (totals - (weights * lengths)[:, None]).clip(0)
    scores[np.arange(X.n_rows), codes] = totals[codes]
    scores += alpha.sum(X.n_columns)
    np.log(scores, out=scores)
    scores *= lengths[:, None]
    return np.subtract(scores, sums, out=scores)


def _ranges(X: Matrix, logs_a_cell: int, settings: Settings) -> tuple[list[int], int]:
    """Where the rows are cut, and the number of threads."""
    n_threads = pool.count_threads(settings.n_jobs, 4 * logs_a_cell * X.n_stored)
    ranges = pool.split(X.n_rows, RANGES_PER_THREAD * n_threads)
    return [0, *(stop for _, stop in ranges)], n_threads


def _run(tasks: list[pool.Task], n_threads: int) -> None:
    if not pool.run(tasks, n_threads):
        raise ValueError("X changed while it was being cross-validated.")
