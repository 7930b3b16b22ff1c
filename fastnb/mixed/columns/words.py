"""A column of free text."""

from typing import Any, Self

import numpy as np

from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime.arrays import Floats, Indices
from fastnb.engine.statistics.contrast import Contrast
from fastnb.engine.statistics.journal import Journal
from fastnb.engine.statistics.likelihood import Change, Pruning
from fastnb.engine.statistics.record import Record
from fastnb.engine.weights.encoder import Names
from fastnb.engine.weights.terms import Term
from fastnb.mixed.columns.base import ColumnLikelihood, Lines
from fastnb.mixed.frames.column import Column
from fastnb.mixed.frames.values import STRINGS
from fastnb.text.lexicon import OCCURRENCES
from fastnb.text.likelihood import TextLikelihood, TextSettings

LISTED_WORDS = 20


class WordsLikelihood(ColumnLikelihood):
    def __init__(self, text: TextLikelihood) -> None:
        self.text = text

    @classmethod
    def count(cls, column: Column, labels: Labels, settings: TextSettings) -> Self:
        return cls(TextLikelihood.count(column.corpus, labels, settings, False))

    def doubts(self, settings: TextSettings) -> dict[Any, str]:
        return self.text.doubts(settings)

    def sort(self) -> str:
        return STRINGS

    def add(self, other: Self, change: Change) -> None:
        self.text.add(other.text, change)

    def arranged(self, sources: Indices, factor: float = 1.0) -> Self:
        return type(self)(self.text.arranged(sources, factor))

    def bound(self, settings: TextSettings, journal: Journal) -> None:
        self.text.bound(settings, journal)

    def prune(self, settings: TextSettings, pruning: Pruning, journal: Journal) -> None:
        self.text.prune(settings, pruning, journal)

    def of_classes(self, kept: Indices, class_weights: Floats) -> Self:
        return type(self)(self.text.of_classes(kept, class_weights))

    def doubts_after_dropping(self, settings: TextSettings) -> list[str]:
        return self.text.doubts_after_dropping(settings)

    def terms(self, settings: TextSettings, class_weights: Floats) -> list[Term]:
        return self.text.terms(settings, class_weights)

    def lines(self, settings: TextSettings, class_weights: Floats) -> tuple[Lines, Lines]:
        """Of the commonest words."""
        lexicon, terms = self.text.lexicon, self.text.features(settings, class_weights)
        lexicon.terms.sort(terms)
        terms = terms[np.argsort(-lexicon.frequencies[terms, OCCURRENCES], kind="stable")]
        terms = terms[:LISTED_WORDS]
        term: Any = self.terms(settings, class_weights)[0]
        columns = terms if term.encoder.columns_of is None else term.encoder.columns_of[terms]
        logs = term.at(columns, np.arange(len(class_weights)))
        words, counts = (
            lexicon.terms.words(terms),
            self.text.counts.table.selected(terms, len(terms)),
        )
        sign = -1 if getattr(settings.scoring, "complement", False) else 1
        return (
            dict(zip(words, counts.dense().T, strict=True)),
            dict(zip(words, np.exp(sign * logs), strict=True)),
        )

    def contrasts(
        self, settings: TextSettings, class_weights: Floats, names: Names
    ) -> list[Contrast]:
        return self.text.contrasts(settings, class_weights, names)

    def write(self, record: Record) -> None:
        self.text.write(record)

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        return cls(TextLikelihood.read(record, n_classes))
