"""A column of categories. The keys of its values are kept as words are."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fastnb.engine.calibration.fitting import Scores
from fastnb.engine.distributions.multinomial import MultinomialLikelihood
from fastnb.engine.inputs.batch import Batch
from fastnb.engine.runtime.arrays import Array, Floats, Indices
from fastnb.engine.runtime.machine import require_memory
from fastnb.engine.statistics.calibration import WHOLE, View
from fastnb.engine.statistics.contrast import Contrasts
from fastnb.engine.statistics.forms import DenseCounts
from fastnb.engine.statistics.likelihood import Change, Judged
from fastnb.engine.statistics.record import Record
from fastnb.engine.statistics.table import CountTable
from fastnb.engine.weights.codes import CodeLayout
from fastnb.engine.weights.encoder import Names
from fastnb.engine.weights.terms import Lookup, Term
from fastnb.kernels.count import count_pairs
from fastnb.kernels.text import Vocabulary
from fastnb.mixed.columns.base import ColumnLikelihood, ColumnSettings, Lines, lines_of
from fastnb.mixed.columns.encoders import Categories
from fastnb.mixed.columns.lifts import (
    COLUMN_VIEW,
    log_lifts,
    lookup_with_gaps,
    values_of,
    with_gaps,
)
from fastnb.mixed.frames.column import Column
from fastnb.mixed.frames.values import CASE, EMPTY, SORTS, Spellings, key_of, key_of_term
from fastnb.text.lexicon import DOCUMENTS, Lexicon
from fastnb.text.likelihood import TextLikelihood

LEAST_IDS = 20  # so many values that never repeat say nothing of a class


def smoothed(counts: MultinomialLikelihood, k: int, settings: ColumnSettings) -> Lookup:
    """log(count + alpha) for each of k values, less log(total + alpha * k) as the intercept.

    So a batch makes stale only the cells that it touches. Row t of the table is column t of the
    counts, of which 0 is for a missing value. Two more are for a declared value without rows and
    for an unseen one. A class without values has no veto, and gives each 1 / k.
    """
    alpha, totals = settings.alpha.total, counts.table.totals
    logs = counts.smoothed(settings, counts.n_columns + 2, False)
    intercept = -np.log(np.where(totals > 0, totals + alpha * k, (alpha or 1) * max(1, k)))
    never: Any = math.log(alpha or 1)
    if logs.vetoes:
        intercept = np.append(intercept, -1.0 * (totals <= 0))
        never = np.repeat([0.0, 1.0], len(totals))
    if logs.stale_classes.any():
        table = logs.writable()[:, : logs.n_lanes]
        table[0], table[-2] = -intercept, never
        table[-1] = never if settings.unseen == "smooth" and k else -intercept
    layout, veto = CodeLayout(np.array([counts.n_columns])), -np.inf if logs.vetoes else 0.0
    return Lookup(logs.lend(), layout, intercept, veto)


def lookup_of(counts: Floats, settings: ColumnSettings) -> Lookup:
    """As `smoothed`, of `counts[class, value]`."""
    return smoothed(_as_likelihood(np.pad(counts, ((0, 0), (1, 0)))), counts.shape[1], settings)


def _as_likelihood(counts: Floats) -> MultinomialLikelihood:
    return MultinomialLikelihood(CountTable.of(counts, stays_dense=True), counts.shape[1])


class ValuesLikelihood(ColumnLikelihood):
    """Of categories or bins, which are shown alike."""

    @abstractmethod
    def by_value(self) -> tuple[list[Any], Floats, Array | None]:
        """The values as shown, `counts[class, value]`, and any numbers of rows that had them."""

    def scores_gaps(self, settings: ColumnSettings) -> bool:
        return False

    def _shown(self, settings: Any, class_weights: Floats) -> tuple[list[Any], Floats, Any]:
        """As `by_value`, and then None for any gaps that are evidence."""
        values, counts, rows = self.by_value()
        gaps = with_gaps(np.pad(counts, ((0, 0), (1, 0))), class_weights)[:, :1]
        if not (self.scores_gaps(settings) and gaps.any()):
            return values, counts, rows
        rows = (
            None if rows is None else np.append(rows, gaps.sum() * rows.sum() / (counts.sum() or 1))
        )
        return [*values, None], np.hstack([counts, gaps]), rows

    def lines(self, settings: ColumnSettings, class_weights: Floats) -> tuple[Lines, Lines]:
        values, counts, _ = self._shown(settings, class_weights)
        logs = lookup_of(counts, settings).at(np.s_[1:-2], np.arange(len(counts)))
        return lines_of(values, counts, np.exp(logs.T))

    def contrasts(self, settings: Any, class_weights: Floats, names: Names) -> Contrasts:
        values, counts, rows = self._shown(settings, class_weights)
        had = [] if rows is None else rows[: len(values) - (None in values)]
        if np.sum(had) >= LEAST_IDS and np.max(had) == 1:
            return []
        names = [f"{names[0]}={'(missing)' if v is None else v}" for v in ["", *values]]
        likelihood = _as_likelihood(np.pad(counts, ((0, 0), (1, 0))))
        contrast = likelihood.word_contrast(settings, class_weights, names, len(values))
        return [contrast._replace(times_seen=None if rows is None else np.append(0, rows))]


@dataclass(eq=False)
class CategoryLikelihood(ValuesLikelihood):
    """`declared` are the values that the column's type lists. They count in k, seen or not."""

    seen: TextLikelihood
    declared: dict[str, None]
    spellings: Spellings

    @classmethod
    def count(cls, batch: Batch[Column], settings: Any) -> Self:
        column, labels, terms = batch.rows, batch.labels, Vocabulary()
        sort, (codes, values) = column.sort, column.categories
        numbers = terms.number_words(column.keys, True).astype(np.intp)
        require_memory(
            8 * batch.n_classes * len(terms),
            f"A table of {batch.n_classes:,} classes by {len(terms):,} values",
            "If the column is a row id, ignore it.",
        )

        def count(weights: Floats | None) -> Floats:
            counts = np.zeros((batch.n_classes, len(terms)))
            count_pairs(codes, numbers, labels.codes, weights, counts)
            counts[:, 0] = 0  # the empty key, of a missing value
            return counts

        counts = count(labels.weights)
        # A row without weight brings no value.
        rows = counts if labels.weights is None else count(np.sign(labels.weights))
        frequencies = rows.sum(axis=0).astype(np.int64).repeat(2).reshape(-1, 2)
        seen = TextLikelihood(Lexicon(terms, frequencies, column.size), _as_likelihood(counts), {})
        declared = dict.fromkeys(filter(None, column.keys)) if column.is_declared else {}
        return cls(seen, declared, Spellings.of(sort, column.keys, values, column.folding))

    def sort(self) -> str:
        return self.spellings.sort if self.declared or self.seen.lexicon.n_used else EMPTY

    def values(self) -> dict[str, Any]:
        """Of each key that is declared or has rows."""
        lexicon = self.seen.lexicon
        keys = [*self.declared, *lexicon.terms.words(lexicon.used())]
        return {key: self.value_of(key) for key in keys}

    def value_of(self, key: str) -> Any:
        return self.spellings.value_of(key)

    def add(self, other: Self, change: Change) -> None:
        sorts = (self.sort(), other.sort())
        are_alike = sorts[0] == sorts[1] or other.spellings.letters <= self.spellings.letters
        if EMPTY not in sorts and not are_alike:
            raise ValueError(f"the model reads it as {sorts[0]}, and it holds {sorts[1]}.")
        if EMPTY not in sorts and other.spellings.folding != self.spellings.folding:
            other = other._folded(self.spellings.folding)
        self.seen.add(other.seen, change)
        if change.sign < 0 or sorts[1] == EMPTY:
            return
        spellings = other.spellings if sorts[0] == EMPTY else self.spellings.joined(other.spellings)
        change.journal.set(self, spellings=spellings)
        if not other.declared.keys() <= self.declared.keys():
            change.journal.set(self, declared=self.declared | other.declared)

    def _folded(self, folding: int) -> Self:
        """As another model would have read its values."""
        values = self.values()
        keys = {key: key_of(value, folding) for key, value in values.items()}
        spellings = Spellings.of(self.spellings.sort, keys.values(), values.values(), folding)
        declared = dict.fromkeys(map(keys.__getitem__, self.declared))
        return type(self)(_renamed(self.seen, keys.__getitem__), declared, spellings)

    def arranged(self, sources: Indices, factor: float = 1.0) -> Self:
        return replace(self, seen=self.seen.arranged(sources, factor))

    def of_classes(self, kept: Indices, class_weights: Floats) -> Self:
        return replace(self, seen=self.seen.of_classes(kept, class_weights))

    def exact_values(self) -> tuple[list[str], Array, Floats]:
        values, counts, _ = self.by_value()
        classes, places = np.nonzero(counts)
        return [values[at] for at in places], classes, counts[classes, places]

    def _encoder(self, settings: ColumnSettings) -> Categories:
        width, refuses = self.seen.counts.n_columns, settings.unseen == "error"
        return Categories(self.seen.lexicon, self.declared, self.spellings, width, refuses)

    def terms(self, settings: ColumnSettings, class_weights: Floats) -> list[Term]:
        counts, encoder = self.seen.counts, self._encoder(settings)
        assert isinstance(counts, MultinomialLikelihood)
        if not settings.has_lifts:
            return [smoothed(counts, encoder.n_values, settings)._replace(encoder=encoder)]
        levels = {WHOLE: with_gaps(counts.table.dense(), class_weights)}
        scores = log_lifts(levels, class_weights, settings)[WHOLE]
        return [lookup_with_gaps(scores, 1)._replace(encoder=encoder)]

    def scores_gaps(self, settings: ColumnSettings) -> bool:
        return settings.has_lifts

    def views(self, settings: ColumnSettings) -> dict[str, View]:
        return {WHOLE: COLUMN_VIEW}

    def view_scores(self, settings: ColumnSettings, judged: Judged) -> Scores | None:
        if not settings.has_lifts:
            return None
        counts = np.pad(
            with_gaps(self.seen.counts.table.dense(), judged.class_weights), ((0, 0), (0, 1))
        )
        codes = self._encoder(settings).encode(judged.batch.rows).source

        def score(values: Indices, own: Floats) -> Scores:
            levels = {WHOLE: (counts[:, values] - own).clip(0)}
            return log_lifts(levels, judged.class_weights, settings)

        return judged.by_value(values_of(codes, counts.shape[1] - 1), score)

    def by_value(self) -> tuple[list[Any], Floats, Array]:
        """The declared values in their order, then the others, sorted."""
        lexicon, table = self.seen.lexicon, self.seen.counts.table
        seen = sorted(lexicon.terms.words(lexicon.used()), key=self.spellings.value_of)
        keys = list(self.declared | dict.fromkeys(seen))
        columns = lexicon.terms.number_words(keys, False)
        columns[columns >= table.n_columns] = 0
        counts = table.selected(columns, len(columns)).dense()
        return list(map(self.value_of, keys)), counts, lexicon.frequencies[columns, DOCUMENTS]

    def write(self, record: Record) -> None:
        """The file has each value as it was written, behind the letter of the column's sort."""
        _renamed(self.seen, self.spellings.term_of).write(record)
        record.put(declared=list(map(self.spellings.term_of, self.declared)))
        record.put(folding=self.spellings.folding)

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        seen = TextLikelihood.read(record, n_classes, stays_dense=True)
        declared = record.strings("declared") or record.value("declared", list)
        terms = declared + seen.lexicon.terms.words(seen.lexicon.used())
        letters = {term[:1] for term in terms}
        is_one_sort = len(letters) <= 1 and letters <= set(SORTS)
        record.require(is_one_sort, "lexicon", "mixes sorts of values")
        is_plain = isinstance(seen.counts, MultinomialLikelihood) and not seen.counting
        record.require(is_plain, "counting", "is that of text")
        record.require(len(set(declared)) == len(declared), "declared", "repeats a value")
        folding = record.size("folding", CASE)
        keys = {term: key_of_term(term, folding) for term in terms}
        record.require(all(keys.values()), "lexicon", "has a value that can't be read")
        sort = SORTS[letters.pop()] if letters else EMPTY
        spellings = Spellings.of(sort, keys.values(), (term[1:] for term in keys), folding)
        declared_keys = dict.fromkeys(keys[term] for term in declared)
        return cls(_renamed(seen, keys.__getitem__), declared_keys, spellings)


def _renamed(seen: TextLikelihood, rename: Callable[[str], str]) -> TextLikelihood:
    """A copy with other names for its terms. Those that get the same name become one."""
    compact, terms = seen.compact(), Vocabulary()
    old, table = compact.lexicon.terms.words(compact.lexicon.used()), compact.counts.table
    numbers = np.append(np.int32(0), terms.number_words(map(rename, old), True))
    frequencies = np.zeros((len(terms), 2), np.int64)
    np.add.at(frequencies, numbers, compact.lexicon.frequencies)
    if len(terms) < len(numbers):
        classes, columns, amounts = table.form.entries()
        entries = classes, numbers[columns], amounts
        table.form = DenseCounts.of(entries, len(table.totals), len(terms))
    lexicon = Lexicon(terms, frequencies, seen.lexicon.n_documents)
    return TextLikelihood(lexicon, MultinomialLikelihood(table, len(terms)), {})
