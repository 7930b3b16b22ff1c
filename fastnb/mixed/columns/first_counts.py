"""A column of categories as one batch counts it, and the weights of many such columns at once.

Most models are fitted once and then only predict. They never need the tables that can grow, which
cost a short column many times what counting it does.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastnb.engine.distributions.multinomial import MultinomialLikelihood
from fastnb.engine.inputs import faults
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime.arrays import Array, Codes, Floats
from fastnb.engine.statistics.counting import count_table
from fastnb.engine.statistics.sharing import Batch
from fastnb.engine.statistics.table import CountTable
from fastnb.engine.weights.codes import CodeLayout
from fastnb.kernels.read import Matrix
from fastnb.kernels.text import Vocabulary
from fastnb.mixed.columns.base import OWNER, SMALL_TABLE, ColumnSettings, count_codes
from fastnb.mixed.frames.blocks import Block
from fastnb.mixed.frames.listing import Listing
from fastnb.text.lexicon import Lexicon
from fastnb.text.likelihood import TextLikelihood


class FirstCounts(NamedTuple):
    numbers: dict[str, int]  # of each key, in order; 0 is the empty key of a missing value
    counts: Floats  # (n_classes, n_keys), with nothing for key 0
    rows: Floats  # likewise, with every weight above zero taken as 1
    n_rows: int

    @classmethod
    def of(cls, codes: Codes, listing: Listing, labels: Labels) -> "FirstCounts":
        numbers, cell_of = listing.numbers, listing.number_of_code
        counts = rows = count_codes(codes, cell_of, len(numbers), labels)
        if labels.weights is not None:  # a row without weight brings no value
            signs = labels._replace(weights=np.sign(labels.weights))
            rows = count_codes(codes, cell_of, len(numbers), signs)
        if not all(listing.keys):
            counts[:, 0] = rows[:, 0] = 0
        return cls(numbers, counts, rows, len(codes))

    @classmethod
    def of_block(
        cls, block: Block, labels: Labels, n_jobs: int | None
    ) -> Iterator[tuple[int, "FirstCounts"]]:
        """Views of one table, in which a column's first slot is its key 0.

        It yields nothing for a column whose codes and keys differ in order.
        """
        widths = np.array([len(listing.keys) for listing in block.listings])
        if len(labels.classes) * (widths.max() + 1) > SMALL_TABLE:
            return
        slots, matrix = CodeLayout(widths), Matrix(block.codes.T)

        def count(labels: Labels) -> Floats:
            batch = Batch(matrix, labels, OWNER, n_jobs, False)
            table = count_table(batch, slots.rule(True), slots.size, stays_dense=True)
            if table is None:
                faults.refuse(matrix, OWNER)
            return table.counts

        counts = rows = count(labels)
        if labels.weights is not None:
            rows = count(labels._replace(weights=np.sign(labels.weights)))
        for i, (listing, zero) in enumerate(zip(block.listings, slots.zeros.tolist(), strict=True)):
            if listing.is_in_order:
                own = np.s_[:, zero - 1 : zero - 1 + len(listing.numbers)]
                yield i, cls(listing.numbers, counts[own], rows[own], matrix.n_rows)

    def numbers_of(self, keys: list[str]) -> list[int]:
        return [self.numbers.get(key, 0) for key in keys]

    def lexicon(self) -> Lexicon:
        (terms := Vocabulary()).number_words(self.numbers, True)
        frequencies = self.rows.sum(axis=0).astype(np.int64).repeat(2).reshape(-1, 2)
        return Lexicon(terms, frequencies, self.n_rows)

    def novelty(self) -> float:
        return self.lexicon().novelty()

    def as_words(self) -> TextLikelihood:
        """The same counts, in the form that can learn, forget and be saved."""
        return TextLikelihood(self.lexicon(), _as_likelihood(self.counts), {})


def intercepts(totals: Floats, alpha: float, k: Any) -> Floats:
    """-log(total + alpha * k). A class without values gives each 1 / k."""
    return -np.log(np.where(totals > 0, totals + alpha * k, (alpha or 1) * np.maximum(1, k)))


def smooth_together(
    columns: Sequence[FirstCounts], are_declared: Sequence[bool], settings: ColumnSettings
) -> tuple[Floats, Floats, Array]:
    """Each one's table and intercept, as in `CategoryLikelihood.terms`, and which keys have rows.

    The columns are of one shape, and alpha is above 0.
    """
    counts, alpha = np.array([first.counts for first in columns]), settings.alpha.total
    n_columns, n_classes, n_keys = counts.shape
    is_used = counts.sum(axis=1) > 0
    k = np.where(are_declared, n_keys - 1, is_used.sum(axis=1))[:, None]
    intercept = intercepts(counts.sum(axis=2), alpha, k)

    slots = np.zeros((n_classes, n_columns, n_keys + 2))
    slots[:, :, :n_keys] = counts.transpose(1, 0, 2)
    whole = _as_likelihood(slots.reshape(n_classes, -1))
    logs = whole.smoothed(settings, whole.n_columns, False).lend()
    tables = logs.reshape(n_columns, n_keys + 2, -1)
    lanes, never = tables[:, :, :n_classes], np.log(alpha)
    lanes[:, 0], lanes[:, -2] = -intercept, never
    lanes[:, -1] = np.where((k > 0) & (settings.unseen == "smooth"), never, -intercept)
    return tables, intercept, is_used


def _as_likelihood(counts: Floats) -> MultinomialLikelihood:
    table = CountTable.zeros(*counts.shape)
    table.counts[:], table.totals = counts, counts.sum(axis=1)
    return MultinomialLikelihood(table, table.n_columns)
