"""A column of categories. Its values are kept as words are, each behind a letter for its sort."""

from typing import Any, Self

import numpy as np

from fastnb.engine.arrays import Codes, Floats, Indices
from fastnb.engine.block import Change
from fastnb.engine.categorical import CategoricalBlock, CategoricalPart, CategoricalSettings
from fastnb.engine.contrast import Contrast, Names
from fastnb.engine.labels import Labels
from fastnb.engine.multinomial import MultinomialBlock
from fastnb.engine.record import Record
from fastnb.kernels.matrix import Matrix
from fastnb.kernels.vocabulary import Vocabulary
from fastnb.mixed.base import (
    OWNER,
    ColumnBlock,
    ColumnPart,
    ColumnSettings,
    Lines,
    as_count_table,
    count_cells,
)
from fastnb.mixed.column import BOOLEANS, EMPTY, NUMBERS, STRINGS, TIMES, Column, sort_of
from fastnb.text.block import TextBlock
from fastnb.text.lexicon import Lexicon

SORTS = {sort[0]: sort for sort in (NUMBERS, STRINGS, BOOLEANS, TIMES)}


def term_of(value: Any) -> str:
    """Empty for a missing value. 1 and 1.0 are one value, as gaps make floats of integers."""
    sort = sort_of(value)
    if sort == NUMBERS:
        if abs(value) == np.inf:
            raise ValueError("it contains infinity.")
        value = int(value) if value == int(value) else float(value)
    elif sort == TIMES:  # one spelling, whichever library made it
        is_duration = hasattr(value, "total_seconds")
        value = (
            f"{value.total_seconds()} s" if is_duration else str(value).removesuffix(" 00:00:00")
        )
    return "" if sort == EMPTY else f"{sort[0]}{value}"


def value_of(term: str) -> Any:
    sort, text = SORTS[term[0]], term[1:]
    if sort == NUMBERS:
        return int(text) if text.lstrip("-").isdecimal() else float(text)
    return text == "True" if sort == BOOLEANS else text


def _is_term(word: str) -> bool:
    try:
        return SORTS[word[0]] == TIMES or term_of(value_of(word)) == word
    except ValueError:
        return False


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

    def __init__(self, seen: TextBlock, declared: list[str]) -> None:
        self.seen, self.declared = seen, declared

    @classmethod
    def count(cls, column: Column, labels: Labels, settings: ColumnSettings) -> Self:
        _ = column.sort  # refuses a mixture
        codes, values = column.categories
        words, terms = list(map(term_of, values)), Vocabulary()
        numbers = terms.number_words(words, True)
        counts = rows = count_cells(codes, numbers, len(terms), labels)
        if labels.weights is not None:  # a row without weight brings no value
            rows = count_cells(
                codes, numbers, len(terms), labels._replace(weights=np.sign(labels.weights))
            )
        counts[:, 0] = rows[:, 0] = 0
        frequencies = rows.sum(axis=0).astype(np.int64).repeat(2).reshape(-1, 2)
        lexicon, counted = Lexicon(terms, frequencies, column.size), as_count_table(counts)
        declared = [word for word in dict.fromkeys(words) if word] if column.is_declared else []
        return cls(TextBlock(lexicon, MultinomialBlock(counted, len(terms)), {}), declared)

    def sort(self) -> str:
        lexicon = self.seen.lexicon
        some = self.declared[:1] or lexicon.terms.words(lexicon.used()[:1])
        return SORTS[some[0][0]] if some else EMPTY

    def add(self, other: Self, change: Change) -> None:
        sorts = (self.sort(), other.sort())
        if EMPTY not in sorts and sorts[0] != sorts[1]:
            raise ValueError(f"the model reads it as {sorts[0]}, and it holds {sorts[1]}.")
        self.seen.add(other.seen, change)
        if change.sign > 0 and other.declared != self.declared:
            change.journal.set(self, declared=list(dict.fromkeys(self.declared + other.declared)))

    def arranged(self, sources: Indices, factor: float = 1.0) -> Self:
        return type(self)(self.seen.arranged(sources, factor), self.declared)

    def _by_value(self, settings: ColumnSettings) -> tuple[Vocabulary, CountsByValue]:
        """The declared values in their order, then the others, sorted."""
        lexicon, table = self.seen.lexicon, self.seen.counts.table
        seen = sorted(lexicon.terms.words(lexicon.used()), key=value_of)
        words, terms = list(dict.fromkeys(self.declared + seen)), Vocabulary()
        terms.number_words(words, True)
        columns: Codes = lexicon.terms.number_from(terms, None, False)[1:]
        columns[columns >= table.n_columns] = 0
        counts = table.selected(columns, len(columns)).dense()
        return terms, CountsByValue(counts, list(map(value_of, words)), settings)

    def part(self, settings: ColumnSettings, class_weights: Floats) -> ColumnPart:
        (terms, by_value), sort = self._by_value(settings), self.sort()

        def encode(column: Column) -> Matrix:
            if sort != EMPTY:
                column.require(sort)
            codes, values = column.categories
            words = list(map(term_of, values))
            known = terms.number_words(words, False)
            unseen = (known == 0) & np.array(list(map(bool, words)))
            if settings.unseen == "error" and unseen[codes].any():
                row = unseen[codes].argmax()
                raise ValueError(
                    f"row {row} has the unseen value {values[codes[row]]!r}, and unseen='error'."
                )
            code_of = np.where(known > 0, known - 1.0, np.where(unseen, len(terms), np.nan))
            # The narrowest type that is exact: a long table's time goes to moving these codes.
            dtype = np.min_scalar_type(len(terms))
            dtype = dtype if all(words) else np.promote_types(dtype, np.float32)
            return Matrix(code_of.astype(dtype).take(codes)[:, None])

        return ColumnPart(by_value.part(class_weights), encode)

    def lines(self, settings: ColumnSettings, class_weights: Floats) -> tuple[Lines, Lines]:
        return self._by_value(settings)[1].lines(class_weights)

    def contrast(self, settings: ColumnSettings, class_weights: Floats, names: Names) -> Contrast:
        return self._by_value(settings)[1].contrast(class_weights, names)

    def write(self, record: Record) -> None:
        self.seen.write(record)
        record.put(declared=list(self.declared))

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        seen, declared = (
            TextBlock.read(record, n_classes),
            record.strings("declared") or record.value("declared", list),
        )
        words = declared + seen.lexicon.terms.words(seen.lexicon.used())
        sorts = {word[:1] for word in words}
        record.require(len(sorts) <= 1 and sorts <= set(SORTS), "lexicon", "mixes sorts of values")
        record.require(all(map(_is_term, words)), "lexicon", "has a value that can't be read")
        is_plain = isinstance(seen.counts, MultinomialBlock) and not seen.counting
        record.require(is_plain, "counting", "is that of text")
        record.require(len(set(declared)) == len(declared), "declared", "repeats a value")
        return cls(seen, declared)
