"""The default model's columns for all the labels at once, with a class for each label's log odds.

They read the statistics of all the rows and of each label's, and never spell out a label's rest.
"""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import scipy

from fastnb.engine.calibration.fitting import Scores
from fastnb.engine.inputs.batch import Batch
from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Array, Floats, Indices
from fastnb.engine.statistics.calibration import WHOLE, Factors
from fastnb.engine.statistics.forms import SparseCounts
from fastnb.engine.weights.tables import SparseWeights
from fastnb.engine.weights.terms import Linear, Term
from fastnb.kernels.smooth import score_views
from fastnb.mixed.columns.categories import CategoryLikelihood
from fastnb.mixed.columns.levels import Bins, LevelsLikelihood
from fastnb.mixed.columns.lifts import log_lifts, lookup_with_gaps, values_of, with_gaps
from fastnb.models.multi_label.statistics import LabelStatistics
from fastnb.text.encoder import TextEncoder
from fastnb.text.likelihood import TextLikelihood
from fastnb.text.views import _divisors

SCORES_AT_ONCE = 1 << 17  # each level takes a few arrays of that size


class Cells(NamedTuple):
    """In place of `Judged`: whether row `rows[i]` has label `labels[i]` is `truth[i]`."""

    batch: Batch[Any]
    taken: Floats  # by row
    rows: Indices
    labels: Indices
    truth: Indices


def of_all_labels(statistics: LabelStatistics, settings: Any) -> Any:
    """A likelihood to score with, or None if some column isn't the default's."""
    whole: Any = statistics.likelihood
    each: Any = statistics.each.likelihood
    sizes = statistics.sizes()

    def of(column: Any, labelled: Any, given: Any) -> Words | Values | None:
        if isinstance(column, TextLikelihood):
            is_blend = given.rest_alpha is not None and given.selection.select is None
            return Words(column, labelled, sizes) if is_blend else None
        has_lifts = isinstance(column, CategoryLikelihood) and given.has_lifts
        is_levels = isinstance(column, LevelsLikelihood)
        return Values(column, labelled, sizes) if has_lifts or is_levels else None

    if not sizes.size:
        return None
    if whole.layout is None:
        return of(whole, each, settings)
    columns = {}
    for key, column in whole.columns.items():
        is_blank = key in each.layout.unsettled  # its kind may not be that of all the rows
        labelled = column.arranged(np.full(sizes.shape[1], -1)) if is_blank else each.columns[key]
        columns[key] = of(column, labelled, settings.of(key, whole.layout.kinds))
    return replace(whole, columns=columns) if all(columns.values()) and not whole.pairs else None


def _entries(whole: TextLikelihood, each: TextLikelihood) -> tuple[Array, Array, Floats]:
    """The labels' counts, with their terms numbered as all the rows' are."""
    labels, terms, amounts = each.counts.table.form.entries()
    words = each.lexicon.terms.words(np.arange(len(each.lexicon.terms), dtype=np.int32))
    return labels, whole.lexicon.terms.number_words(words, False)[terms], amounts


class _Column(NamedTuple):
    whole: Any
    each: Any
    sizes: Floats  # (2, n_labels): of each label's rest, and of its rows
    layout: None = None

    def views(self, settings: Any) -> Any:
        return self.whole.views(settings)


class Values(_Column):
    """Of categories or levels. In its counts, class i is label i's rest and n + i its rows."""

    def _scoring(self, settings: Any) -> tuple[Any, int, Any]:
        """The encoder, the number of values, and `score(values, own)`."""
        sizes, n = self.sizes, self.sizes.shape[1]
        size, settings = sizes[:, 0].sum(keepdims=True), settings._replace(n_labels=n)
        if isinstance(self.whole, LevelsLikelihood):
            bins, cells = Bins(self.whole.cells, size, 1), self.each.cells
            encoder, totals = self.whole._encoder(bins), bins.counts
            values = 1 + bins.cuts.searchsorted(cells.axes[0].cells)[cells.indices[1]]
            labels, amounts = cells.indices[0], cells.amounts
        else:
            bins, encoder = None, self.whole._encoder(settings)
            totals = np.pad(self.whole.seen.counts.table.dense(), ((0, 0), (0, 1)))  # the unseen
            labels, values, amounts = _entries(self.whole.seen, self.each.seen)
        own = np.zeros((n, totals.shape[1]))
        np.add.at(own, (labels, values), amounts)
        counts = with_gaps(np.vstack([(totals - own).clip(0), own]), sizes.ravel())
        if bins is not None:
            bins.counts, bins.class_weights, bins.n_labels = counts, sizes.ravel(), n
            return encoder, counts.shape[1], partial(bins.scores, settings=settings)

        def score(values: Indices, own: Floats) -> Scores:
            return log_lifts({WHOLE: (counts[:, values] - own).clip(0)}, sizes.ravel(), settings)

        return encoder, counts.shape[1], score

    def weighted_terms(self, settings: Any, _: Floats, factors: Factors) -> list[Term]:
        encoder, n_values, score = self._scoring(settings)
        scores = np.zeros((self.sizes.size, n_values))
        for some in np.array_split(np.arange(n_values), 1 + scores.size // SCORES_AT_ONCE):
            scores[:, some] = sum(factors[name] * view for name, view in score(some, 0.0).items())
        rests, labelled = np.split(scores, 2)
        return [lookup_with_gaps(labelled - rests, 0)._replace(encoder=encoder)]

    def view_scores(self, settings: Any, cells: Cells) -> Scores:
        """Worked out once for the rows that are alike, as if they had no label and every label."""
        (encoder, n_values, score), n = self._scoring(settings), self.sizes.shape[1]
        values = values_of(encoder.encode(cells.batch.rows).source, n_values - 1)
        alike = np.arange(len(values)) if np.ptp(cells.taken) else values
        _, firsts, places = np.unique(alike, True, True)
        own = np.kron(np.eye(2).repeat(n, axis=0), cells.taken[firsts])
        at = places[cells.rows] + len(firsts) * cells.truth
        views = score(np.tile(values[firsts], 2), own).items()
        return {name: (s[n:] - s[:n]).astype(np.float32)[cells.labels, at] for name, s in views}


class Words(_Column):
    """Of two classes, the blend of `text/views.py` gives a term h(count) - h(count in the rest).

    Here h(x) = factor * log(x + alpha) + rest_factor * log(x + rest_alpha).
    """

    def _counts(self, settings: Any) -> tuple[TextEncoder, int, Floats, Any]:
        """The encoder, the number of terms, their totals, and the labels' entries."""
        counts, n_terms, columns_of = self.whole._scored(settings, self.sizes[:, 0].sum())
        encoder = TextEncoder(settings, self.whole.lexicon, columns_of, counts.n_columns)
        labels, terms, amounts = _entries(self.whole, self.each)
        columns = terms if columns_of is None else columns_of[terms]
        entries = labels[columns > 0], columns[columns > 0], amounts[columns > 0]
        return encoder, n_terms, counts.table.column_totals(), entries

    def _divisors(self, settings: Any, n_terms: int, labelled: Array, total: Any) -> Floats:
        """What the multinomial's and the complement's take from the odds, for each term."""
        logs = _divisors(np.array([total - labelled, labelled]), total, settings, n_terms)
        return logs[:, 1] - logs[:, 0]

    def weighted_terms(self, settings: Any, _: Floats, factors: Factors) -> list[Term]:
        (encoder, n_terms, totals, entries), n = self._counts(settings), self.sizes.shape[1]
        factor, rest_factor = factors["multinomial"], factors["complement"] - factors["multinomial"]

        def h(x: Any) -> Floats:
            alpha, rest_alpha = settings.scoring.alpha.total, settings.rest_alpha
            return factor * np.log(x + alpha) + rest_factor * np.log(x + rest_alpha)

        shared, order = h(0.0) - h(totals), np.lexsort(entries[:2])
        labels, columns, counts = (each[order] for each in entries)
        values = h(counts) - h((totals[columns] - counts).clip(0)) - shared[columns]
        heads, lengths = (
            np.zeros((len(totals), 2), np.int64),
            np.bincount(columns, None, len(totals)),
        )
        heads[:, 0], heads.view(np.int32)[:, 2:] = lengths.cumsum() - lengths, lengths[:, None]
        own, rest = self._divisors(settings, n_terms, np.bincount(labels, counts, n), totals.sum())
        table = SparseWeights(heads, labels, values, shared, np.zeros(n))
        slope = (factors["length"] - factor) * own + rest_factor * rest
        return [Linear(table, np.zeros(n), slope, encoder=encoder)]

    def view_scores(self, settings: Any, cells: Cells) -> Scores:
        (encoder, n_terms, totals, entries), n = self._counts(settings), self.sizes.shape[1]
        x: Any = encoder.encode(cells.batch.rows.corpus).source
        x = scipy.sparse.csr_array((x.data, x.indices, x.indptr), x.shape)
        counts = scipy.sparse.csr_array((entries[2], entries[:2]), (n, len(totals)))
        alphas, has = (settings.scoring.alpha.total, settings.rest_alpha), cells.truth > 0
        odds, lengths = _without_label(x, counts, totals, alphas, settings.unseen, cells)
        odds[:, has] = _with_label(x, counts, totals, alphas, cells)
        labelled, removed = (
            counts.sum(axis=1)[cells.labels],
            (cells.taken * x.sum(axis=1))[cells.rows],
        )
        left = labelled - cells.truth * removed, totals.sum() - removed
        own, rest = lengths * self._divisors(settings, n_terms, *left)
        length = lengths * self._divisors(settings, n_terms, labelled, totals.sum())[0]
        complement = odds[1] + rest
        return {
            "multinomial": odds[0] - own - complement,
            "complement": complement,
            "length": length,
        }


def _without_label(
    x: Any, counts: Any, totals: Floats, alphas: Any, unseen: str, cells: Cells
) -> tuple[Floats, Floats]:
    """For each alpha and cell, the sum of x * log((count + alpha) / (count in the rest + alpha)),
    with the row taken out of the rest. With it comes the sum of x.
    """
    (n, n_terms), n_rows = counts.shape, x.shape[0]
    # The kernel adds up its classes for a term's total. Class n has that, and n + 1 cancels others.
    table = scipy.sparse.vstack([counts, totals[None], -counts.sum(axis=0)[None]]).tocoo()
    lists = SparseCounts.of(
        (table.row.astype(np.int32), table.col.astype(np.int32), table.data), n + 2, n_terms
    ).lists
    rows = x.data, x.indices.astype(np.int32), x.indptr.astype(np.int64)
    truth, odds = np.full(n_rows, -1, np.int32), []
    for alpha in alphas:
        views, lengths = np.zeros((n_rows, 2, n + 2)), np.zeros(n_rows)
        given = alpha, alpha, unseen != "smooth", *rows, truth, cells.taken, views, lengths
        pool.for_ranges(
            partial(score_views, lists, *given), n_rows, 1 + x.nnz * n // n_rows, cells.batch.n_jobs
        )
        odds.append(views[cells.rows, :, cells.labels].sum(axis=1) - views[cells.rows, 0, n])
    return np.array(odds), lengths[cells.rows]


def _with_label(x: Any, counts: Any, totals: Floats, alphas: Any, cells: Cells) -> list[Array]:
    """Likewise for the cells that are true, with the row taken out of the label's."""
    rows, labels = cells.rows[cells.truth > 0], cells.labels[cells.truth > 0]
    x = x[rows].tocoo()
    count = counts[labels[x.row], x.col] if x.nnz else x.data
    own, rest = (count - cells.taken[rows][x.row] * x.data).clip(0), (totals[x.col] - count).clip(0)
    seen = x.data * (own + rest > 1e-9 * totals[x.col])
    return [np.bincount(x.row, seen * np.log((own + a) / (rest + a)), len(rows)) for a in alphas]
