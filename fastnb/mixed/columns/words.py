"""A column of free text."""

from typing import Any, Self

import numpy as np

from fastnb.engine.inputs.batch import Batch
from fastnb.engine.runtime.arrays import Floats
from fastnb.mixed.columns.base import ColumnLikelihood, Lines
from fastnb.mixed.frames.values import STRINGS
from fastnb.text.lexicon import OCCURRENCES
from fastnb.text.likelihood import TextLikelihood, TextSettings

LISTED_WORDS = 20


class WordsLikelihood(TextLikelihood, ColumnLikelihood):
    @classmethod
    def count(cls, batch: Batch[Any], settings: TextSettings) -> Self:
        return super().count(batch.of(batch.rows.corpus)._replace(is_increment=False), settings)

    def sort(self) -> str:
        return STRINGS

    def lines(self, settings: TextSettings, class_weights: Floats) -> tuple[Lines, Lines]:
        """Of the commonest words."""
        lexicon, terms = self.lexicon, self.features(settings, class_weights)
        lexicon.terms.sort(terms)
        terms = terms[np.argsort(-lexicon.frequencies[terms, OCCURRENCES], kind="stable")]
        terms = terms[:LISTED_WORDS]
        term: Any = self.terms(settings, class_weights)[0]
        columns = terms if term.encoder.columns_of is None else term.encoder.columns_of[terms]
        logs = term.at(columns, np.arange(len(class_weights)))
        words, counts = lexicon.terms.words(terms), self.counts.table.selected(terms, len(terms))
        sign = -1 if getattr(settings.scoring, "complement", False) else 1
        return (
            dict(zip(words, counts.dense().T, strict=True)),
            dict(zip(words, np.exp(sign * logs), strict=True)),
        )
