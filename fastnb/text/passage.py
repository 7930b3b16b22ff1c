"""Shares the evidence of a document's terms among its words, as they were written."""

import re
from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.weights.encoder import Names
from fastnb.kernels.text import Vocabulary
from fastnb.text.analyzer import Analyzer
from fastnb.text.corpus import whole

SHOWN_CHARACTERS = 5000
PIECES = re.compile(r"\S+|\s+")


class Passage(NamedTuple):
    text: Any  # a string, or tokens
    column: Names  # its name, if the text is a table's
    analyzer: Analyzer
    vocabulary: Vocabulary
    terms: Array  # those of the text that were scored

    def shaded(self, evidence: Floats) -> list[tuple[str, float]]:
        """The start of the text in pieces, each with its share of `evidence`, which is by term."""
        options, by_term = self.analyzer.options, defaultdict[str, float](float)
        by_words = options.analyzer == "word"
        words = self.vocabulary.words(self.terms.astype(np.int32))
        if not isinstance(self.text, str):
            values, times = (
                dict(zip(words, np.nan_to_num(evidence, posinf=1e9), strict=True)),
                Counter(list(self.text)),
            )
            shown = list(self.text)[: SHOWN_CHARACTERS // 5]
            return [p for t in shown for p in ((t, values.get(t, 0.0) / times[t]), (" ", 0.0))]
        for term, value in zip(words, np.nan_to_num(evidence, posinf=1e9).tolist(), strict=True):
            parts = term.split(" ") if by_words else [term]  # an n-gram's words share alike
            for part in parts:
                by_term[part] += value / len(parts)
        analyzer = Analyzer(options._replace(ngram_range=(1, 1)), 1) if by_words else self.analyzer
        pieces = PIECES.findall(self.text[:SHOWN_CHARACTERS])
        all_terms, *each_piece = analyzer.analyze(whole([self.text, *pieces])).tokens()
        times = Counter(all_terms)
        shares = [sum(by_term[t] / max(1, times[t]) for t in terms) for terms in each_piece]
        cut = [(" ...", 0.0)] * (len(self.text) > SHOWN_CHARACTERS)
        return [*zip(pieces, shares, strict=True), *cut]
