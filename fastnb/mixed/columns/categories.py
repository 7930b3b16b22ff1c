"""A column of categories. The keys of its values are kept as words are."""

from collections import Counter
from functools import cache
from typing import Any, Self

import numpy as np

from fastnb.engine.distributions.categorical import (
    CategoricalBlock,
    CategoricalPart,
    CategoricalSettings,
)
from fastnb.engine.distributions.contrast import Contrast, Names
from fastnb.engine.distributions.multinomial import MultinomialBlock
from fastnb.engine.inputs import unfamiliar
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime.arrays import Codes, Floats, Indices
from fastnb.engine.statistics.likelihood import Change
from fastnb.engine.statistics.record import Record
from fastnb.kernels.read.matrix import Matrix
from fastnb.kernels.text.vocabulary import Vocabulary
from fastnb.mixed.columns.base import (
    OWNER,
    ColumnBlock,
    ColumnPart,
    ColumnSettings,
    Lines,
    as_count_table,
    count_cells,
)
from fastnb.mixed.frames.column import Column, Key
from fastnb.mixed.frames.values import (
    EMPTY,
    SORTS,
    STRINGS,
    Spellings,
    key_of,
    key_of_term,
    letters_of,
)
from fastnb.mixed.kinds import FEW_WORDS, looks_like_text, mean_words
from fastnb.text.lexicon import Lexicon
from fastnb.text.likelihood import TextBlock

JUDGED_VALUES = 32  # the newest, by which a column is taken for text
RESPELT_SHARE = 0.1  # of a batch's rows


class CountsByValue:
    """The engine's categorical model of `counts[class, value]`, which may have no values."""

    def __init__(self, counts: Floats, values: list[Any], settings: ColumnSettings) -> None:
        self.counts, self.values = counts, values
        unseen = "ignore" if settings.unseen == "error" or not values else settings.unseen
        self.settings = CategoricalSettings(
            OWNER, settings.n_jobs, settings.alpha, np.array(1), unseen
        )
        self.block = CategoricalBlock.of_one_column(counts)

    def part(self, class_weights: Floats) -> CategoricalPart:
        return self.block.part(self.settings, class_weights)

    def lines(self, class_weights: Floats) -> tuple[Lines, Lines]:
        likelihoods = np.exp(self.part(class_weights).log_probabilities()[0])
        return (
            dict(zip(self.values, self.counts.T, strict=True)),
            dict(zip(self.values, likelihoods.T, strict=False)),
        )

    def contrast(self, class_weights: Floats, names: Names) -> Contrast:
        return self.block.contrast(
            self.settings, class_weights, names, lambda code: self.values[code]
        )


class CategoryBlock(ColumnBlock):
    """`declared` are the values that the column's type lists. They count in k, seen or not."""

    def __init__(self, seen: TextBlock, declared: list[str], spellings: Spellings) -> None:
        self.seen, self.declared, self.spellings = seen, declared, spellings
        self.has_new_values = False  # whether the last batch after the first brought any

    @classmethod
    def count(cls, column: Column, labels: Labels, settings: ColumnSettings) -> Self:
        sort, (codes, values) = column.sort, column.categories
        keys, terms = list(map(key_of, values)), Vocabulary()
        numbers = terms.number_words(keys, True)
        counts = rows = count_cells(codes, numbers, len(terms), labels)
        if labels.weights is not None:  # a row without weight brings no value
            rows = count_cells(
                codes, numbers, len(terms), labels._replace(weights=np.sign(labels.weights))
            )
        counts[:, 0] = rows[:, 0] = 0
        frequencies = rows.sum(axis=0).astype(np.int64).repeat(2).reshape(-1, 2)
        lexicon, counted = Lexicon(terms, frequencies, column.size), as_count_table(counts)
        declared = [key for key in dict.fromkeys(keys) if key] if column.is_declared else []
        seen = TextBlock(lexicon, MultinomialBlock(counted, len(terms)), {})
        return cls(seen, declared, Spellings.of(sort, keys, values))

    def sort(self) -> str:
        return self.spellings.sort if self.declared or self.seen.lexicon.n_used else EMPTY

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
        if other.declared and other.declared != self.declared:
            change.journal.set(self, declared=list(dict.fromkeys(self.declared + other.declared)))

    def arranged(self, sources: Indices, factor: float = 1.0) -> Self:
        return type(self)(self.seen.arranged(sources, factor), self.declared, self.spellings.copy())

    def doubt(self, key: Key, is_named: bool) -> str | None:
        """By the rule that settles a kind, on all the rows so far or on the later values."""
        lexicon = self.seen.lexicon
        if is_named or self.declared or self.sort() != STRINGS or not self.has_new_values:
            return None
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

    def _by_value(self, settings: ColumnSettings) -> tuple[Vocabulary, CountsByValue]:
        """The declared values in their order, then the others, sorted."""
        lexicon, table = self.seen.lexicon, self.seen.counts.table
        seen = sorted(lexicon.terms.words(lexicon.used()), key=self.spellings.value_of)
        keys, terms = list(dict.fromkeys(self.declared + seen)), Vocabulary()
        terms.number_words(keys, True)
        columns: Codes = lexicon.terms.number_from(terms, None, False)[1:]
        columns[columns >= table.n_columns] = 0
        counts = table.selected(columns, len(columns)).dense()
        return terms, CountsByValue(counts, list(map(self.spellings.value_of, keys)), settings)

    def part(self, settings: ColumnSettings, class_weights: Floats) -> ColumnPart:
        (terms, by_value), sort = self._by_value(settings), self.sort()
        spellings, novelty = self.spellings, cache(self.seen.lexicon.novelty)

        def encode(column: Column) -> Matrix:
            codes, values = column.categories
            keys = list(map(key_of, values))
            if sort not in (EMPTY, column.sort) and not spellings.takes(
                column.sort, letters_of(keys)
            ):
                column.require(sort)
            known = terms.number_words(keys, False)
            unseen = (known == 0) & np.array(list(map(bool, keys)))
            if settings.unseen == "error" and unseen[codes].any():
                row = unseen[codes].argmax()
                raise ValueError(
                    f"row {row} has the unseen value {values[codes[row]]!r}, and unseen='error'."
                )
            code_of = np.where(known > 0, known - 1.0, np.where(unseen, len(terms), np.nan))
            # The narrowest type that is exact: a long table's time goes to moving these codes.
            dtype = np.min_scalar_type(len(terms))
            dtype = dtype if all(keys) else np.promote_types(dtype, np.float32)
            return Matrix(code_of.astype(dtype).take(codes)[:, None])

        def check(key: Key, column: Column, matrix: Matrix) -> None:
            rows = unfamiliar.sampled_rows(column.size)
            sample = matrix.source[rows, 0]
            if sort == EMPTY or not (is_unseen := sample == len(terms)).any():
                return
            codes, values = column.categories
            n_present = np.count_nonzero(sample == sample)
            commonest = Counter(codes[rows[is_unseen]].tolist()).most_common(JUDGED_VALUES)
            respelt = [
                (values[code], learnt, n_rows)
                for code, n_rows in commonest
                if (learnt := _respelt(values[code], terms)) is not None
            ]
            if sum(n_rows for *_, n_rows in respelt) > RESPELT_SHARE * n_present:
                unfamiliar.warn_of_respelt(key, *min(respelt)[:2])
            elif n_present >= unfamiliar.LEAST_ROWS and unfamiliar.is_mostly_unseen(
                is_unseen.sum() / n_present, novelty
            ):
                unfamiliar.warn_of_unseen([key])

        return ColumnPart(by_value.part(class_weights), encode, check)

    def lines(self, settings: ColumnSettings, class_weights: Floats) -> tuple[Lines, Lines]:
        return self._by_value(settings)[1].lines(class_weights)

    def contrast(self, settings: ColumnSettings, class_weights: Floats, names: Names) -> Contrast:
        return self._by_value(settings)[1].contrast(class_weights, names)

    def write(self, record: Record) -> None:
        """The file has each value as it was written, behind the letter of the column's sort."""
        self.seen.renamed(self.spellings.term_of).write(record)
        record.put(declared=list(map(self.spellings.term_of, self.declared)))

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        seen, declared = (
            TextBlock.read(record, n_classes),
            record.strings("declared") or record.value("declared", list),
        )
        terms = declared + seen.lexicon.terms.words(seen.lexicon.used())
        letters = {term[:1] for term in terms}
        record.require(
            len(letters) <= 1 and letters <= set(SORTS), "lexicon", "mixes sorts of values"
        )
        is_plain = isinstance(seen.counts, MultinomialBlock) and not seen.counting
        record.require(is_plain, "counting", "is that of text")
        record.require(len(set(declared)) == len(declared), "declared", "repeats a value")
        keys = {term: key_of_term(term) for term in terms}
        record.require(all(keys.values()), "lexicon", "has a value that can't be read")
        sort = SORTS[letters.pop()] if letters else EMPTY
        spellings = Spellings.of(sort, keys.values(), (term[1:] for term in keys))
        return cls(
            seen.renamed(keys.__getitem__),
            list(dict.fromkeys(map(keys.__getitem__, declared))),
            spellings,
        )


def _respelt(value: Any, terms: Vocabulary) -> str | None:
    """A learnt value that is this one but for case or spaces."""
    if not isinstance(value, str):
        return None
    bare = " ".join(value.split())
    forms = [bare, bare.lower(), bare.upper(), bare.title(), bare.capitalize(), " " + bare]
    known = terms.number_words(map(key_of, forms), False)
    return forms[(known > 0).argmax()] if known.any() else None
