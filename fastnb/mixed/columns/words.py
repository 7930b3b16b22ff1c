"""A column of free text."""

from typing import Any, Self

import numpy as np

from fastnb.engine.inputs.batch import Batch
from fastnb.engine.runtime.arrays import Floats
from fastnb.engine.statistics.calibration import WHOLE, Factors
from fastnb.mixed.columns.base import ColumnLikelihood, Lines, lines_of
from fastnb.mixed.frames.values import STRINGS
from fastnb.text.encoder import TextSettings
from fastnb.text.lexicon import OCCURRENCES
from fastnb.text.likelihood import TextLikelihood

LISTED_WORDS = 20


class WordsLikelihood(TextLikelihood, ColumnLikelihood):
    @classmethod
    def count(cls, batch: Batch[Any], settings: TextSettings) -> Self:
        return super().count(batch.of(batch.rows.corpus), settings)

    def sort(self) -> str:
        return STRINGS

    def shown_weight(self, settings: Any, class_weights: Floats, factors: Factors) -> float:
        return factors[WHOLE if WHOLE in factors else "multinomial"]

    def lines(self, settings: TextSettings, class_weights: Floats) -> tuple[Lines, Lines]:
        """Of the commonest words."""
        lexicon, terms = self.lexicon, self.features(settings, class_weights)
        lexicon.terms.sort(terms)
        order = np.argsort(-lexicon.frequencies[terms, OCCURRENCES], kind="stable")
        terms = terms[order[:LISTED_WORDS]]
        term: Any = self.terms(settings, class_weights)[0]
        columns = terms if term.encoder.columns_of is None else term.encoder.columns_of[terms]
        logs = term.at(columns, np.arange(len(class_weights)))
        words, counts = lexicon.terms.words(terms), self.counts.table.selected(terms, len(terms))
        sign = -1 if getattr(settings.scoring, "complement", False) else 1
        return lines_of(words, counts.dense(), np.exp(sign * logs.T))
