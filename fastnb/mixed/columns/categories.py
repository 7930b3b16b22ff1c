"""A column of categories. The keys of its values are kept as words are."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, Self

import numpy as np

from fastnb.engine.distributions.categorical import (
    CategoricalLikelihood,
    CategoricalSettings,
    log_probabilities,
)
from fastnb.engine.distributions.multinomial import MultinomialLikelihood
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime.arrays import Array, Floats, Indices
from fastnb.engine.statistics.contrast import Contrast
from fastnb.engine.statistics.forms import DenseCounts
from fastnb.engine.statistics.likelihood import Change
from fastnb.engine.statistics.record import Record
from fastnb.engine.weights.codes import CodeLayout
from fastnb.engine.weights.encoder import Names
from fastnb.engine.weights.terms import Lookup, Term
from fastnb.kernels.text import Vocabulary
from fastnb.mixed.columns.base import SMALL_TABLE, ColumnLikelihood, ColumnSettings, Lines
from fastnb.mixed.columns.encoders import Categories
from fastnb.mixed.columns.first_counts import FirstCounts, intercepts, smooth_together
from fastnb.mixed.frames.blocks import Block
from fastnb.mixed.frames.column import Column, Key
from fastnb.mixed.frames.listing import listing_of
from fastnb.mixed.frames.values import (
    EMPTY,
    SORTS,
    STRINGS,
    Spellings,
    key_of_term,
)
from fastnb.mixed.kinds import FEW_WORDS, looks_like_text, mean_words
from fastnb.text.lexicon import DOCUMENTS, Lexicon
from fastnb.text.likelihood import TextLikelihood

LEAST_IDS = 20  # so many values that never repeat say nothing of a class
JUDGED_VALUES = 32  # the newest, by which a column is taken for text


class CountsByValue:
    """The engine's categorical model of `counts[class, value]`, which may have no values."""

    def __init__(
        self, counts: Floats, values: list[Any], settings: ColumnSettings, rows: Array | None = None
    ) -> None:
        """`rows` says how many have had each value, whatever their weights."""
        self.counts, self.values, self.rows = counts, values, rows
        unseen = "ignore" if settings.unseen == "error" or not values else settings.unseen
        self.settings = CategoricalSettings(settings.n_jobs, settings.alpha, np.array(1), unseen)
        self.likelihood = CategoricalLikelihood.of_one_column(counts)

    def term(self, class_weights: Floats) -> Term:
        return self.likelihood.terms(self.settings, class_weights)[0]

    def lines(self, class_weights: Floats) -> tuple[Lines, Lines]:
        likelihoods = np.exp(log_probabilities(self.term(class_weights))[0])
        return (
            dict(zip(self.values, self.counts.T, strict=True)),
            dict(zip(self.values, likelihoods.T, strict=False)),
        )

    def contrasts(self, class_weights: Floats, names: Names) -> list[Contrast]:
        (contrast,) = self.likelihood.contrasts(
            self.settings, class_weights, names, self.values.__getitem__
        )
        rows = None if self.rows is None else np.append(0, self.rows)  # slot 0 is for missing
        are_ids = rows is not None and rows.sum() >= LEAST_IDS and rows.max() == 1
        return [] if are_ids else [contrast._replace(times_seen=rows)]


class CategoryLikelihood(ColumnLikelihood):
    """`declared` are the values that the column's type lists. They count in k, seen or not."""

    def __init__(
        self, counted: FirstCounts | TextLikelihood, declared: dict[str, None], spellings: Spellings
    ) -> None:
        self.counted, self.declared, self.spellings = counted, declared, spellings
        self.has_new_values = False  # whether the last batch after the first brought any

    @classmethod
    def count(cls, column: Column, labels: Labels, settings: ColumnSettings) -> Self:
        sort, (codes, values) = column.sort, column.categories
        listing = listing_of(values)
        first = FirstCounts.of(codes, listing, labels)
        counted = first if first.counts.size <= SMALL_TABLE else first.as_words()
        return cls(counted, listing.present if column.is_declared else {}, listing.spellings(sort))

    @property
    def seen(self) -> TextLikelihood:
        """The counts in the form that can change, which they keep from then on."""
        if isinstance(self.counted, FirstCounts):
            self.counted = self.counted.as_words()
        return self.counted

    def sort(self) -> str:
        return self.spellings.sort if self.declared or self.seen.lexicon.n_used else EMPTY

    def values(self) -> dict[str, Any]:
        """Of each key that is declared or has rows."""
        lexicon = self.seen.lexicon
        return {
            key: self.value_of(key)
            for key in [*self.declared, *lexicon.terms.words(lexicon.used())]
        }

    def value_of(self, key: str) -> Any:
        return self.spellings.value_of(key)

    def add(self, other: Self, change: Change) -> None:
        sorts = (self.sort(), other.sort())
        if EMPTY not in sorts and not self.spellings.takes(sorts[1], other.spellings.letters):
            raise ValueError(f"the model reads it as {sorts[0]}, and it holds {sorts[1]}.")
        n_values = self.seen.lexicon.n_used
        self.seen.add(other.seen, change)
        self.has_new_values = self.seen.lexicon.n_used > n_values
        if change.sign < 0 or sorts[1] == EMPTY:
            return
        own = other.spellings.copy() if sorts[0] == EMPTY else self.spellings
        change.journal.set(self, spellings=own.joined(other.spellings, change.journal))
        if not other.declared.keys() <= self.declared.keys():
            change.journal.set(self, declared=self.declared | other.declared)

    def arranged(self, sources: Indices, factor: float = 1.0) -> Self:
        return type(self)(self.seen.arranged(sources, factor), self.declared, self.spellings.copy())

    def of_classes(self, kept: Indices, class_weights: Floats) -> Self:
        seen = self.seen.of_classes(kept, class_weights)
        return type(self)(seen, self.declared, self.spellings.copy())

    def doubt(self, key: Key, is_named: bool) -> str | None:
        """By the rule that settles a kind, on all the rows so far or on the later values."""
        if not self.has_new_values or is_named or self.declared or self.sort() != STRINGS:
            return None
        lexicon = self.seen.lexicon
        newest = np.arange(len(lexicon.terms), dtype=np.int32)[1:][-JUDGED_VALUES:]
        some = [word[1:] for word in lexicon.terms.words(newest)]
        if not looks_like_text(some, lexicon.n_used, lexicon.n_documents) and (
            mean_words(some[len(some) // 2 :]) < 2 * FEW_WORDS or len(some) < 4
        ):
            return None
        return (
            "it now looks like free text, but its first rows made it categorical, so each message "
            f"is a category of its own. Fit again with columns={{{key!r}: 'text'}}."
        )

    def terms(self, settings: ColumnSettings, class_weights: Floats) -> list[Term]:
        """log(count + alpha) for each value, less log(total + alpha * k) as the intercept.

        So a batch makes stale only the cells that it touches. Row t of the table is term t's, and
        the last two are for a declared value without rows and for an unseen one.
        """
        lexicon, counts, alpha = self.seen.lexicon, self.seen.counts, settings.alpha.total
        assert isinstance(counts, MultinomialLikelihood)
        is_used = lexicon.frequencies[: len(lexicon.terms), DOCUMENTS] > 0
        numbers = lexicon.terms.number_words(self.declared, False) if self.declared else None
        k = lexicon.n_used
        if numbers is not None:
            k += int(np.count_nonzero(~np.append(is_used, False)[numbers.clip(max=len(is_used))]))

        logs, totals = counts.smoothed(settings, counts.n_columns + 2, False), counts.table.totals
        intercept = intercepts(totals, alpha, k)
        never = np.full(len(totals), np.log(alpha or 1))
        if logs.vetoes:  # a class without values has no veto, and gives each 1 / k
            intercept, never = (
                np.append(intercept, -1.0 * (totals <= 0)),
                np.append(never, never + 1),
            )
        if logs.stale_classes.any():
            table = logs.writable()[:, : logs.n_lanes]
            table[0], table[-2] = -intercept, never
            table[-1] = never if settings.unseen == "smooth" and k else -intercept
        terms = lexicon.terms
        encoder = Categories(
            lambda keys: terms.number_words(keys, False).tolist(),
            is_used.tobytes(),
            self.declared,
            counts.n_columns,
            settings.unseen == "error",
            self.spellings if k else None,
            cache(lexicon.novelty),
        )
        layout, veto = CodeLayout(np.array([counts.n_columns])), -np.inf if logs.vetoes else 0.0
        return [Lookup(logs.lend(), layout, intercept, veto, encoder=encoder)]

    def _by_value(self, settings: ColumnSettings) -> CountsByValue:
        """The declared values in their order, then the others, sorted."""
        lexicon, table = self.seen.lexicon, self.seen.counts.table
        seen = sorted(lexicon.terms.words(lexicon.used()), key=self.spellings.value_of)
        keys = list(self.declared | dict.fromkeys(seen))
        columns = lexicon.terms.number_words(keys, False)
        columns[columns >= table.n_columns] = 0
        counts = table.selected(columns, len(columns)).dense()
        rows = lexicon.frequencies[columns, DOCUMENTS]
        return CountsByValue(counts, list(map(self.spellings.value_of, keys)), settings, rows)

    def lines(self, settings: ColumnSettings, class_weights: Floats) -> tuple[Lines, Lines]:
        return self._by_value(settings).lines(class_weights)

    def contrasts(
        self, settings: ColumnSettings, class_weights: Floats, names: Names
    ) -> list[Contrast]:
        return self._by_value(settings).contrasts(class_weights, names)

    def write(self, record: Record) -> None:
        """The file has each value as it was written, behind the letter of the column's sort."""
        _renamed(self.seen, self.spellings.term_of).write(record)
        record.put(declared=list(map(self.spellings.term_of, self.declared)))

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        seen, declared = (
            TextLikelihood.read(record, n_classes, stays_dense=True),
            record.strings("declared") or record.value("declared", list),
        )
        terms = declared + seen.lexicon.terms.words(seen.lexicon.used())
        letters = {term[:1] for term in terms}
        record.require(
            len(letters) <= 1 and letters <= set(SORTS), "lexicon", "mixes sorts of values"
        )
        is_plain = isinstance(seen.counts, MultinomialLikelihood) and not seen.counting
        record.require(is_plain, "counting", "is that of text")
        record.require(len(set(declared)) == len(declared), "declared", "repeats a value")
        keys = {term: key_of_term(term) for term in terms}
        record.require(all(keys.values()), "lexicon", "has a value that can't be read")
        sort = SORTS[letters.pop()] if letters else EMPTY
        spellings = Spellings.of(sort, keys.values(), (term[1:] for term in keys))
        return cls(
            _renamed(seen, keys.__getitem__),
            dict.fromkeys(map(keys.__getitem__, declared)),
            spellings,
        )


def count_together(
    block: Block, labels: Labels, n_jobs: int | None
) -> dict[int, CategoryLikelihood]:
    """What `count` would give, by position in the block, for its columns whose counts are small."""
    return {
        i: CategoryLikelihood(
            first,
            block.listings[i].present if block.sort == STRINGS else {},
            block.listings[i].spellings(block.sort),
        )
        for i, first in FirstCounts.of_block(block, labels, n_jobs)
    }


def terms_together(
    columns: Mapping[Key, ColumnLikelihood], settings: ColumnSettings
) -> dict[Key, Term]:
    """What `terms` would give, for the columns that have only first counts, a width at a time."""
    blocks: dict[int, list[tuple[Key, CategoryLikelihood, FirstCounts]]] = {}
    for key, column in () if settings.alpha.has_zero else columns.items():
        if isinstance(column, CategoryLikelihood) and isinstance(
            first := column.counted, FirstCounts
        ):
            blocks.setdefault(len(first.numbers), []).append((key, column, first))
    terms: dict[Key, Term] = {}
    known: dict[Any, dict[Any, Any]] = {}  # columns of the same values share their listings
    for width, block in blocks.items():
        are_declared = [bool(column.declared) for _, column, _ in block]
        smoothed = smooth_together([first for *_, first in block], are_declared, settings)
        layout = CodeLayout(np.array([width]))
        for (key, column, first), table, intercept, is_used in zip(block, *smoothed, strict=True):
            used = is_used.tobytes()
            encoder = Categories(
                first.numbers_of,
                used,
                column.declared,
                width,
                settings.unseen == "error",
                column.spellings if column.declared or any(used) else None,
                first.novelty,
                known.setdefault((id(first.numbers), id(column.declared or None), used), {}),
            )
            terms[key] = Lookup(table, layout, intercept, encoder=encoder)
    return terms


def _renamed(seen: TextLikelihood, rename: Callable[[str], str]) -> TextLikelihood:
    """A copy with other names for its terms. Those that get the same name become one."""
    compact, terms = seen.compact(), Vocabulary()
    old, table = compact.lexicon.terms.words(compact.lexicon.used()), compact.counts.table
    numbers = np.append(np.int32(0), terms.number_words(map(rename, old), True))
    frequencies = np.zeros((len(terms), 2), np.int64)
    np.add.at(frequencies, numbers, compact.lexicon.frequencies)
    if len(terms) < len(numbers):
        classes, columns, amounts = table.form.entries()
        table.form = DenseCounts.of(
            (classes, numbers[columns], amounts), len(table.totals), len(terms)
        )
    lexicon = Lexicon(terms, frequencies, seen.lexicon.n_documents)
    return TextLikelihood(lexicon, MultinomialLikelihood(table, len(terms)), {})
