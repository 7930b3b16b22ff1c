"""A column of free text."""

from typing import Any, Self

import numpy as np

from fastnb.engine.distributions.contrast import Contrast, Names
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime.arrays import Floats, Indices
from fastnb.engine.scoring.evidence import Witness
from fastnb.engine.statistics.likelihood import Change
from fastnb.engine.statistics.record import Record
from fastnb.mixed.columns.base import ColumnBlock, ColumnPart, Lines
from fastnb.mixed.frames.column import Column
from fastnb.mixed.frames.values import STRINGS
from fastnb.text.lexicon import OCCURRENCES
from fastnb.text.likelihood import TextBlock, TextSettings

LISTED_WORDS = 20


class WordsPart(ColumnPart):
    def witness(self, source: Column, names: Names) -> Witness:
        return self.inner.witness(source.corpus, names)


class WordsBlock(ColumnBlock):
    def __init__(self, text: TextBlock) -> None:
        self.text = text

    @classmethod
    def count(cls, column: Column, labels: Labels, settings: TextSettings) -> Self:
        return cls(TextBlock.count(column.corpus, labels, settings, False))

    def doubts(self, settings: TextSettings) -> dict[Any, str]:
        return self.text.doubts(settings)

    def sort(self) -> str:
        return STRINGS

    def add(self, other: Self, change: Change) -> None:
        self.text.add(other.text, change)

    def arranged(self, sources: Indices, factor: float = 1.0) -> Self:
        return type(self)(self.text.arranged(sources, factor))

    def part(self, settings: TextSettings, class_weights: Floats) -> WordsPart:
        inner = self.text.part(settings, class_weights)
        return WordsPart(
            inner,
            lambda column: inner.read(column.corpus),
            lambda key, column, _: inner.warn_if_unfamiliar(column.corpus, [key]),
        )

    def lines(self, settings: TextSettings, class_weights: Floats) -> tuple[Lines, Lines]:
        """Of the commonest words."""
        lexicon, terms = self.text.lexicon, self.text.features(settings)
        lexicon.terms.sort(terms)
        terms = terms[np.argsort(-lexicon.frequencies[terms, OCCURRENCES], kind="stable")]
        terms, part = terms[:LISTED_WORDS], self.text.part(settings, class_weights)
        columns = terms if part.columns_of is None else part.columns_of[terms]
        logs = part.counts.cell_scores(columns, np.ones(len(terms)), np.arange(len(class_weights)))
        words, counts = (
            lexicon.terms.words(terms),
            self.text.counts.table.selected(terms, len(terms)),
        )
        sign = -1 if getattr(settings.scoring, "complement", False) else 1
        return (
            dict(zip(words, counts.dense().T, strict=True)),
            dict(zip(words, np.exp(sign * logs), strict=True)),
        )

    def contrast(self, settings: TextSettings, class_weights: Floats, names: Names) -> Contrast:
        return self.text.contrast(settings, class_weights, names)

    def write(self, record: Record) -> None:
        self.text.write(record)

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        return cls(TextBlock.read(record, n_classes))
