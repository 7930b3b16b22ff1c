"""The statistics of a column of text: a lexicon, and a count table with a column for each term.

Column 0, like every spare column, has no counts. It therefore scores the words never seen.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np

from fastnb.engine.distributions.bernoulli import BernoulliBlock, BernoulliPart, BernoulliSettings
from fastnb.engine.distributions.contrast import Contrast, Names
from fastnb.engine.distributions.discrete import DiscreteBlock
from fastnb.engine.distributions.multinomial import (
    MultinomialBlock,
    MultinomialPart,
    MultinomialSettings,
)
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.inputs.unfamiliar import LEAST_ROWS, is_mostly_unseen, warn_of_unseen
from fastnb.engine.runtime.arrays import Codes, Floats, Indices
from fastnb.engine.scoring.evidence import Evidence, Witness, stored_cells
from fastnb.engine.statistics.forms import store_of
from fastnb.engine.statistics.likelihood import Change, Part, UniformBlock
from fastnb.engine.statistics.record import Record
from fastnb.engine.statistics.sharing import Batch
from fastnb.engine.statistics.table import CountTable
from fastnb.kernels.read.matrix import Matrix
from fastnb.kernels.score.driver import Weights
from fastnb.kernels.text.bag import Weighting
from fastnb.kernels.text.documents import Documents
from fastnb.kernels.text.vocabulary import Vocabulary
from fastnb.text.analyzer import Analysis, Analyzer
from fastnb.text.lexicon import DOCUMENTS, OCCURRENCES, Lexicon
from fastnb.text.options import Selection, read_described

SAMPLED_TOKENS = 1024
UNSEEN, DROPPED = 0, -1  # in place of a term's column


class TextSettings(NamedTuple):
    analyzer: Analyzer
    weighting: Weighting
    counting: dict[str, str]  # every option that the counts depend on
    selection: Selection
    unseen: str
    scoring: MultinomialSettings | BernoulliSettings


class TextPart(Part):
    """`columns_of[term]` is its column in `counts`, UNSEEN or DROPPED; None if it is the term."""

    def __init__(
        self,
        settings: TextSettings,
        counts: MultinomialPart | BernoulliPart,
        lexicon: Lexicon,
        columns_of: Codes | None,
    ) -> None:
        self.settings, self.counts, self.weights = settings, counts, counts.weights
        self.terms, self.columns_of, self.novelty = (
            lexicon.terms,
            columns_of,
            cache(lexicon.novelty),
        )
        self.n_terms = len(self.terms)  # the vocabulary may grow while this part is in use

    def recover(self, matrix: Matrix, weights: Weights) -> Weights:
        return self.counts.recover(matrix, weights)

    def columns(self, analysis: Analysis) -> Codes:
        """The column of each of a batch's terms."""
        numbers = analysis.numbers_in(self.terms)
        columns = np.where(numbers < self.n_terms, numbers, UNSEEN)
        return columns if self.columns_of is None else self.columns_of.take(columns)

    def read(self, documents: Documents, first_row: int = 0) -> Matrix:
        settings = self.settings
        analysis = settings.analyzer.analyze(documents)
        columns = self.columns(analysis)
        if settings.unseen == "error":
            rows, _ = analysis.count(settings.weighting)
            for at in np.flatnonzero(columns[rows.indices] == UNSEEN)[:1]:
                (word,) = analysis.terms.words(rows.indices[[at]])
                row = first_row + rows.indptr.searchsorted(at, side="right") - 1
                raise ValueError(
                    f"Row {row} has the unseen word {word[:80]!r}, and unseen='error'."
                )
        elif settings.unseen == "ignore":
            columns[columns == UNSEEN] = DROPPED
        return analysis.count_into(settings.weighting, columns, self.weights.n_columns).matrix()

    def warn_if_unfamiliar(self, documents: Any, names: Names) -> None:
        if documents.size >= LEAST_ROWS:
            analysis = self.settings.analyzer.analyze(documents)
            columns = self.columns(analysis)[analysis.sampled_terms(SAMPLED_TOKENS)]
            if len(columns) and is_mostly_unseen(np.mean(columns == UNSEEN), self.novelty):
                warn_of_unseen(names, "words")

    def witness(self, source: Documents, names: Names) -> Witness:
        analysis = self.settings.analyzer.analyze(source)
        columns = self.columns(analysis)
        is_scored = columns > (UNSEEN if self.settings.unseen == "ignore" else DROPPED)
        matrix = analysis.count(self.settings.weighting)[0].matrix()

        def witness(row: int, pair: Indices) -> Evidence:
            terms, values = stored_cells(matrix, row)
            terms, values = terms[is_scored[terms]], values[is_scored[terms]]
            scores = self.word_scores(columns[terms], values, pair)
            return Evidence(scores, lambda i: _name(analysis.terms, terms[i], names))

        return witness

    def word_scores(self, columns: Codes, values: Floats, classes: Indices) -> Floats:
        scores = self.counts.cell_scores(columns, values, classes)
        if isinstance(self.counts, BernoulliPart):  # an unseen word's odds are its probability
            unseen = columns == UNSEEN
            scores[unseen] = self.counts.log_odds(columns[unseen], classes).T
        return scores


class TextBlock(UniformBlock):
    n_columns = 1

    def __init__(self, lexicon: Lexicon, counts: DiscreteBlock, counting: dict[str, str]) -> None:
        self.lexicon, self.counts, self.counting = lexicon, counts, counting
        self._scoring: MultinomialSettings | BernoulliSettings | None = None  # the last used

    @classmethod
    def count(
        cls, documents: Documents, labels: Labels, settings: TextSettings, is_increment: bool
    ) -> Self:
        analysis, scoring = settings.analyzer.analyze(documents), settings.scoring
        rows, frequencies = analysis.count(settings.weighting)
        batch = Batch(rows.matrix(), labels, scoring.owner, scoring.n_jobs, is_increment)
        counts = _wrapper(settings)(MultinomialBlock.count(batch).counted, rows.shape[1])
        n_documents = documents.size
        if labels.weights is not None and not labels.weights.all():  # such a row brings no word
            n_documents = int(np.count_nonzero(labels.weights))
            frequencies = analysis.frequencies_in(labels.weights > 0)
        return cls(Lexicon(analysis.terms, frequencies, n_documents), counts, settings.counting)

    def doubts(self, settings: TextSettings) -> dict[Any, str]:
        return settings.analyzer.doubts

    def require_counted_by(self, counting: dict[str, str]) -> None:
        for name, value in counting.items():
            if self.counting.get(name) != value:
                raise ValueError(
                    f"The model's words were counted with {name}={self.counting.get(name)}, which "
                    f"can't be mixed with {name}={value}. Fit it again to change that option."
                )

    def add(self, other: Self, change: Change) -> None:
        self.require_counted_by(other.counting)
        journal, lexicon = change.journal, self.lexicon
        # Scoring as another kind replaces `counts`, and only this one hears of an undo.
        journal.set(self, counts=self.counts)
        numbers = lexicon.add(other.lexicon, change.sign, journal)
        if len(lexicon.terms) > self.counts.n_columns:
            everything = np.arange(self.counts.n_columns)
            journal.set(self, counts=self._counts_of(everything, len(lexicon.frequencies)))
        cells = other.counts.counted.cells()
        cells = cells._replace(columns=numbers[cells.columns], n_columns=self.counts.n_columns)
        self.counts.add_counts(cells, change)
        if change.sign > 0:
            return
        # A document that loses only part of its weight keeps its words.
        gone = numbers[(numbers > 0) & (lexicon.frequencies[numbers, DOCUMENTS] == 0)]
        left = gone[self.counts.table.selected(gone, len(gone)).column_totals() > 0]
        lexicon.set_frequencies(left, np.ones((len(left), 2), np.int64), journal)
        if 2 * lexicon.n_used < len(lexicon.terms):
            compact = self._compact()
            journal.set(self, lexicon=compact.lexicon, counts=compact.counts)

    def _counts_of(self, terms: Indices | Codes, n_columns: int) -> DiscreteBlock:
        return type(self.counts)(self.counts.table.selected(terms, n_columns), n_columns)

    def _compact(self) -> Self:
        used = self.lexicon.used()
        counts = self._counts_of(np.append(UNSEEN, used), len(used) + 1)
        return type(self)(self.lexicon.only(used), counts, self.counting)

    def renamed(self, rename: Callable[[str], str]) -> Self:
        """A copy with other names for its terms. Those that get the same name become one."""
        compact, terms = self._compact(), Vocabulary()
        old = compact.lexicon.terms.words(compact.lexicon.used())
        numbers = np.append(np.int32(0), terms.number_words(map(rename, old), True))
        frequencies, table = np.zeros((len(terms), 2), np.int64), compact.counts.table
        np.add.at(frequencies, numbers, compact.lexicon.frequencies)
        if len(terms) < len(numbers):
            classes, columns, amounts = table.store.entries()
            table.store = store_of(
                (classes, numbers[columns], amounts), len(table.totals), len(terms)
            )
        lexicon = Lexicon(terms, frequencies, self.lexicon.n_documents)
        return type(self)(lexicon, type(self.counts)(table, len(terms)), self.counting)

    def arranged(self, sources: Indices, factor: float = 1.0) -> Self:
        return type(self)(self.lexicon.copy(), self.counts.arranged(sources, factor), self.counting)

    def features(self, settings: TextSettings) -> Codes:
        """The terms that the model scores with."""
        by = DOCUMENTS if settings.weighting == Weighting.BINARY else OCCURRENCES
        return self.lexicon.select(settings.selection, by)

    def _counts_for(self, settings: TextSettings) -> DiscreteBlock:
        self.require_counted_by(settings.counting)
        if type(self.counts) is not _wrapper(settings):
            self.counts = _wrapper(settings)(self.counts.table, self.counts.n_columns)
        return self.counts

    def contrast(self, settings: TextSettings, class_weights: Floats, names: Names) -> Contrast:
        self._counts_for(settings)
        features, terms = self.features(settings), self.lexicon.terms
        terms.sort(features)  # so that ties fall the same way however the words were learnt
        counts, n = self._counts_of(features, len(features) + 1), len(features)
        contrast = counts.word_contrast(settings.scoring, class_weights, range(n), n)
        return contrast._replace(name=lambda i: _name(terms, features[i], names))

    def part(self, settings: TextSettings, class_weights: Floats) -> TextPart:
        counts = self._counts_for(settings)
        lexicon, n_features, columns_of = self.lexicon, self.lexicon.n_used, None
        # Finding the unused terms costs a pass, and an empty column may already score as unseen.
        is_empty_unseen = (
            settings.unseen == "smooth"
            and isinstance(counts, MultinomialBlock)
            and len(lexicon.terms) <= counts.n_columns
        )
        hides_unused = n_features + 1 < len(lexicon.terms) and not is_empty_unseen
        if hides_unused or not settings.selection.keeps_all:
            used = lexicon.used()
            columns_of = np.full(len(lexicon.terms), UNSEEN, np.int32)
            columns_of[used] = used if settings.selection.keeps_all else DROPPED
        if columns_of is not None and not settings.selection.keeps_all:
            features = self.features(settings)
            n_features = len(features)
            columns_of[features] = np.arange(1, n_features + 1)
            counts = self._counts_of(np.append(UNSEEN, features), n_features + 1)
        if self._scoring is None or self._scoring != settings.scoring:
            self._scoring = settings.scoring  # an equal one keeps the log table
        part = counts.word_part(self._scoring, class_weights, n_features)
        return TextPart(settings, part, lexicon, columns_of)

    def write(self, record: Record) -> None:
        compact = self._compact()
        compact.lexicon.write(record.section("lexicon"))
        compact.counts.table.write(record.section("table"))
        record.put(
            counting=dict(self.counting), is_bernoulli=isinstance(self.counts, BernoulliBlock)
        )

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        lexicon = Lexicon.read(record.section("lexicon"))
        table = CountTable.read(record.section("table"), n_classes, (len(lexicon.terms),))
        record.require(not table.dense(UNSEEN + 1).any(), "table", "counts the empty word")
        wrapper = BernoulliBlock if record.value("is_bernoulli", bool) else MultinomialBlock
        counting = record.value("counting", dict)  # empty for a column of categories
        return cls(lexicon, wrapper(table, table.n_columns), counting and read_described(counting))


def _name(terms: Vocabulary, term: Any, column: Names) -> str:
    """The word, after its column's name if it is one of a table's."""
    (word,) = terms.words(np.array([term], np.int32))
    return f"{column[0]}: {word}" if column else word


def _wrapper(settings: TextSettings) -> type[MultinomialBlock | BernoulliBlock]:
    return BernoulliBlock if isinstance(settings.scoring, BernoulliSettings) else MultinomialBlock
