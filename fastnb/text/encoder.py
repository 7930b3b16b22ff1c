"""Turns documents into counts of the terms that a model scores with."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from fastnb.engine.distributions.bernoulli import BernoulliSettings
from fastnb.engine.distributions.multinomial import MultinomialSettings
from fastnb.engine.inputs import unfamiliar
from fastnb.engine.runtime.arrays import Array, Codes, Floats
from fastnb.engine.weights.encoder import Encoder, Features, Names, stored_cells
from fastnb.kernels.read import Matrix
from fastnb.kernels.text import Vocabulary, Weighting
from fastnb.text.analysis import Analysis
from fastnb.text.analyzer import Analyzer
from fastnb.text.corpus import whole
from fastnb.text.lexicon import DOCUMENTS, OCCURRENCES, Lexicon
from fastnb.text.options import Selection

UNSEEN, DROPPED = 0, -1  # in place of a term's column
SHOWN_CHARACTERS = 5000  # of a passage
PIECES = re.compile(r"\S+|\s+")


class TextSettings(NamedTuple):
    analyzer: Analyzer
    weighting: Weighting
    counting: dict[str, str]  # every option that the counts depend on
    selection: Selection
    unseen: str
    scoring: MultinomialSettings | BernoulliSettings
    max_terms: int | None
    stemmer: str | None  # its version
    rest_alpha: float | None = None  # the complement's, if `scoring` is blended with one

    @property
    def is_bernoulli(self) -> bool:
        return isinstance(self.scoring, BernoulliSettings)


class TextEncoder(Encoder):
    """`columns_of[term]` is its column, UNSEEN or DROPPED; None if it is the term's number."""

    can_be_unseen = True

    def __init__(
        self, settings: TextSettings, lexicon: Lexicon, columns_of: Codes | None, n_columns: int
    ) -> None:
        self.analyzer, self.settings = settings.analyzer, settings
        self.terms, self.frequencies = lexicon.terms, lexicon.frequencies
        self.columns_of, self.n_columns = columns_of, n_columns
        self.n_terms = len(self.terms)  # the vocabulary may grow while this is in use
        self._tells_apart = settings.weighting == Weighting.LOG_L2 or settings.unseen != "ignore"
        self._novelty = cache(lexicon.novelty)

    def _analyzed(self, source: Any) -> tuple[Analysis, Codes]:
        """With the column of each of the batch's terms."""
        analysis = self.analyzer.analyze(source.corpus)
        return analysis, self._columns(analysis.numbers_in(self.terms))

    def _looked_up(self, source: Any) -> Analysis:
        """Its terms may have no names."""
        return self.analyzer.looked_up(source.corpus, self.terms, self._tells_apart)

    def columns_for(self, words: list[str]) -> Codes:
        return self._columns(self.terms.number_words(words, False))

    def _columns(self, numbers: Codes) -> Codes:
        if len(self.terms) > self.n_terms:
            numbers = np.where(numbers < self.n_terms, numbers, UNSEEN)
        return numbers if self.columns_of is None else self.columns_of.take(numbers)

    def encode(self, source: Any) -> Matrix:
        cut = self._all_seen(source) if self.settings.unseen == "error" else self._looked_up(source)
        columns = self._columns(cut.numbers_in(self.terms))
        if self.settings.unseen == "ignore":
            columns = columns - np.logical_not(columns)  # UNSEEN becomes DROPPED
        return cut.count_into(self.settings.weighting, columns, self.n_columns).matrix()

    def _all_seen(self, source: Any) -> Analysis:
        analysis, columns = self._analyzed(source)
        rows, _ = analysis.count(self.settings.weighting)
        for at in np.flatnonzero(columns[rows.indices] == UNSEEN)[:1]:
            (word,) = analysis.terms.words(rows.indices[[at]])
            row = source.corpus.first_row + rows.indptr.searchsorted(at, side="right") - 1
            raise ValueError(f"Row {row} has the unseen word {word[:80]!r}, and unseen='error'.")
        return analysis

    def features(self, source: Any, names: Names, with_zeros: bool) -> Callable[[int], Features]:
        analysis, columns = self._analyzed(source)
        is_scored = columns > (UNSEEN if self.settings.unseen == "ignore" else DROPPED)
        matrix, texts = analysis.count(self.settings.weighting)[0].matrix(), source.corpus.strings

        def of_row(row: int) -> Features:
            terms, values = stored_cells(matrix, row)
            terms, values = terms[is_scored[terms]], values[is_scored[terms]]
            text = self.analyzer.as_read(texts[row])
            passage = Passage(text, names, self.analyzer, analysis.terms, terms)
            return Features(columns[terms], values, passage.name, None, passage=passage)

        return of_row

    def count_unseen(self, source: Any) -> tuple[int, int]:
        analysis, columns = self._analyzed(source)
        occurrences = analysis.count(Weighting.COUNT)[1][:, OCCURRENCES]
        numbers = analysis.numbers_in(self.terms)
        is_unused = self.frequencies.take(numbers, 0, mode="clip")[:, DOCUMENTS] == 0
        return occurrences[(columns == UNSEEN) | is_unused].sum(), occurrences.sum()

    def warn_if_unfamiliar(self, source: Any, matrix: Matrix, names: Names) -> None:
        if matrix.n_rows < unfamiliar.LEAST_ROWS:
            return
        if self.settings.unseen != "error":
            numbers = self._looked_up(source).sample_in(self.terms)
            is_unseen = self._columns(numbers) == UNSEEN
            if len(numbers) and unfamiliar.is_mostly_unseen(is_unseen.mean(), self._novelty):
                unfamiliar.warn_of_unseen(names or ["text"], "words")
        if not names:  # a table's column knows how often it was blank in training
            are_blank = source.blanks(unfamiliar.sampled_rows(matrix.n_rows))
            unfamiliar.warn_if_blank(np.array(are_blank)[:, None], True, ["text"])


class Passage(NamedTuple):
    """One document, in an explanation."""

    text: Any  # a string, or tokens
    column: Names  # its name, if the text is a table's
    analyzer: Analyzer
    vocabulary: Vocabulary
    terms: Array  # those of the text that were scored

    def name(self, i: int) -> str:
        return name_of(self.vocabulary, self.terms[i], self.column)

    def shaded(self, evidence: Floats) -> list[tuple[str, float]]:
        """The start of the text in pieces, each with its share of `evidence`, which is by term."""
        options, by_term = self.analyzer.options, defaultdict[str, float](float)
        by_words = options.analyzer == "word" and isinstance(self.text, str)
        words = self.vocabulary.words(self.terms.astype(np.int32))
        for term, value in zip(words, np.nan_to_num(evidence, posinf=1e9).tolist(), strict=True):
            parts = term.split(" ") if by_words else [term]  # an n-gram's words share alike
            for part in parts:
                by_term[part] += value / len(parts)
        if not isinstance(self.text, str):
            times, shown = Counter(list(self.text)), list(self.text)[: SHOWN_CHARACTERS // 5]
            return [piece for t in shown for piece in ((t, by_term[t] / times[t]), (" ", 0.0))]
        analyzer = Analyzer(options._replace(ngram_range=(1, 1)), 1) if by_words else self.analyzer
        pieces = PIECES.findall(self.text[:SHOWN_CHARACTERS])
        all_terms, *each_piece = analyzer.analyze(whole([self.text, *pieces])).tokens()
        times = Counter(all_terms)
        shares = [sum(by_term[t] / max(1, times[t]) for t in terms) for terms in each_piece]
        cut = [(" ...", 0.0)] * (len(self.text) > SHOWN_CHARACTERS)
        return [*zip(pieces, shares, strict=True), *cut]


def name_of(terms: Vocabulary, term: Any, column: Names) -> str:
    """The word, after its column's name if it is one of a table's."""
    (word,) = terms.words(np.array([term], np.int32))
    return f"{column[0]}: {word}" if column else word
