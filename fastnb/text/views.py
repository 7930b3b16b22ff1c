"""The views of a text's counts, and the one linear term that is their blend.

- "complement" is the complement model: how rare a term is in the other classes.
- "multinomial" is what the multinomial model adds to that. With both factors above 0, a term never
  counts against the one class that had it.
- "length" takes back part of the multinomial's divisor, which favours a class with little text.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from fastnb.engine.calibration.fitting import Scores
from fastnb.engine.distributions.discrete import Alpha, DiscreteLikelihood
from fastnb.engine.inputs.matrices import Rows
from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Floats
from fastnb.engine.statistics.calibration import WHOLE, Factors, View
from fastnb.engine.statistics.forms import SparseCounts
from fastnb.engine.statistics.likelihood import Judged
from fastnb.engine.statistics.table import CountTable
from fastnb.engine.weights.tables import DenseWeights, SparseWeights, WeightTable
from fastnb.engine.weights.terms import Linear
from fastnb.kernels.smooth import blend_counts, blend_listed_counts, score_views
from fastnb.text.encoder import TextSettings

VIEWS = {
    "multinomial": View(0.75, least=0.05),
    "complement": View(1.5, least=0.05),
    "length": View(0.0, least=-np.inf),
}


class Blend(NamedTuple):
    """As `kernels/smooth/blend.pxi` has it."""

    alpha: Alpha
    rest_alpha: float
    factor: float
    rest_factor: float


def _divisors(totals: Floats, whole: Floats, settings: TextSettings, n_terms: int) -> Floats:
    """The logarithms of the multinomial's and the complement's, along a new first axis."""
    alphas = settings.scoring.alpha.total, settings.rest_alpha or settings.scoring.alpha.total
    sums = totals.clip(0), (whole - totals).clip(0)
    return np.log(
        [each + alpha * max(1, n_terms) for each, alpha in zip(sums, alphas, strict=True)]
    )


def blended(
    counts: DiscreteLikelihood, settings: TextSettings, n_terms: int, factors: Factors
) -> Linear:
    """Its table is refreshed only where the counts have changed."""
    assert settings.rest_alpha is not None
    factor, form, totals = factors["multinomial"], counts.table.form, counts.table.totals
    blend = Blend(
        settings.scoring.alpha, settings.rest_alpha, factor, factors["complement"] - factor
    )
    if counts.logs and isinstance(counts.logs.settings, Blend) and counts.logs.settings == blend:
        blend = counts.logs.settings
    numbers, n_classes = blend._asdict() | {"alpha": blend.alpha.total}, len(totals)
    if isinstance(form, SparseCounts):
        sizes = (counts.n_columns, len(form.lists.amounts))
        logs = counts.log_table(blend, (SparseWeights.arena_size(*sizes),))
    else:
        logs = counts.dense_log_table(blend, counts.n_columns)
    if logs.stale_classes.any():
        stale = np.concatenate(logs.stale_places) if logs.stale_places else None
        if isinstance(form, SparseCounts):
            out = SparseWeights.within(logs.writable(), *sizes, logs.slope).arrays
            step = partial(blend_listed_counts, form.lists, numbers, *out)
        else:
            stale = None if stale is None else stale % form.buffer.shape[1]
            step = partial(blend_counts, form.buffer, numbers, logs.writable())
        columns = None if stale is None else np.unique(stale).astype(np.int32)
        size = counts.n_columns if columns is None else len(columns)
        pool.for_ranges(partial(step, columns), size, min(n_classes, 16), settings.scoring.n_jobs)
    table: WeightTable = (
        SparseWeights.within(logs.lend(), *sizes, logs.slope)
        if isinstance(form, SparseCounts)
        else DenseWeights(logs.lend(), n_classes, False)
    )
    own, rest = _divisors(totals, totals.sum(), settings, n_terms)
    slope = (factors["length"] - factor) * own + blend.rest_factor * rest
    return Linear(table, np.zeros(n_classes), slope)


def view_scores(
    table: CountTable, settings: TextSettings, n_terms: int, rows: Rows, judged: Judged
) -> Scores:
    """`rows` have the table's columns. A term that only one row has is unseen to that row."""
    (batch, _, taken), n_rows = judged, rows.shape[0]
    is_met = np.zeros(table.n_columns, bool)
    is_met[rows.indices] = True
    met, columns = np.flatnonzero(is_met), (is_met.cumsum(dtype=np.int32) - 1).take(rows.indices)
    entries = table.form.entries_of_columns(met)
    lists = SparseCounts.of(entries, batch.n_classes, max(1, len(met))).lists
    alpha, truth = settings.scoring.alpha.total, batch.labels.codes
    views, lengths = np.zeros((n_rows, 2, batch.n_classes)), np.zeros(n_rows)
    options = alpha, settings.rest_alpha or alpha, settings.unseen != "smooth"
    given = rows.data, columns, rows.indptr, truth, taken
    step = partial(score_views, lists, *options, *given, views, lengths)
    pool.for_ranges(step, n_rows, 1 + len(columns) * batch.n_classes // n_rows, batch.n_jobs)

    removed = taken * np.bincount(np.arange(n_rows).repeat(np.diff(rows.indptr)), rows.data, n_rows)
    totals, whole = table.totals[:, None] - judged.own(removed), table.totals.sum() - removed
    own, rest = lengths * _divisors(totals, whole, settings, n_terms)
    multinomial, complement = views[:, 0].T - own, views[:, 1].T + rest
    if settings.rest_alpha is None:
        return {
            WHOLE: complement if getattr(settings.scoring, "complement", False) else multinomial
        }
    # With the row taken out, this view would tell its class.
    length = np.outer(_divisors(table.totals, table.totals.sum(), settings, n_terms)[0], lengths)
    return {"multinomial": multinomial - complement, "complement": complement, "length": length}
