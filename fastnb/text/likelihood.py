"""The statistics of a column of text: a lexicon, and a count table with a column for each term.

Column 0, like every spare column, has no counts. It therefore scores the words never seen.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fastnb.engine.calibration.fitting import Scores
from fastnb.engine.distributions.bernoulli import BernoulliLikelihood
from fastnb.engine.distributions.discrete import DiscreteLikelihood
from fastnb.engine.distributions.multinomial import MultinomialLikelihood
from fastnb.engine.inputs.batch import Batch
from fastnb.engine.runtime.arrays import Array, Codes, Floats, Indices
from fastnb.engine.statistics.calibration import WHOLE, Factors, View
from fastnb.engine.statistics.contrast import Contrast, Contrasts
from fastnb.engine.statistics.forms import Triplets, counts_of
from fastnb.engine.statistics.journal import Journal
from fastnb.engine.statistics.likelihood import Change, Judged, Likelihood, Pruning
from fastnb.engine.statistics.record import Record
from fastnb.engine.statistics.table import CountTable
from fastnb.engine.weights.encoder import Names
from fastnb.engine.weights.terms import Term
from fastnb.kernels.text import Weighting
from fastnb.text import shrinking, views
from fastnb.text.corpus import Corpus
from fastnb.text.encoder import DROPPED, UNSEEN, TextEncoder, TextSettings, name_of
from fastnb.text.lexicon import DOCUMENTS, OCCURRENCES, Lexicon
from fastnb.text.options import EVERY_TERM, warn_of_stemmers

LEAST_ALPHA = 1e-100  # for the views of `views.py`, which have no vetoes
WRAPPERS = {False: MultinomialLikelihood, True: BernoulliLikelihood}  # by `is_bernoulli`


@dataclass(eq=False)
class TextLikelihood(Likelihood):
    lexicon: Lexicon
    counts: DiscreteLikelihood
    counting: dict[str, str]
    stemmer: str | None = None
    smooths_pruned: bool = False  # as the models of earlier releases do

    n_columns = 1

    @classmethod
    def count(cls, batch: Batch[Corpus], settings: TextSettings) -> Self:
        analysis, weights = settings.analyzer.analyze(batch.rows), batch.labels.weights
        rows, frequencies = analysis.count(settings.weighting)
        counted = MultinomialLikelihood.count(batch.of(rows.matrix())).counted
        counts = WRAPPERS[settings.is_bernoulli](counted, rows.shape[1])
        n_documents = batch.rows.size
        if weights is not None and not weights.all():  # such a row brings no word
            n_documents = int(np.count_nonzero(weights))
            frequencies = analysis.frequencies_in(weights > 0)
        lexicon = Lexicon(analysis.terms, frequencies, n_documents)
        return cls(lexicon, counts, settings.counting, settings.stemmer)

    def check_whole(self, settings: TextSettings) -> None:
        self.lexicon.require_terms(settings.selection)

    def _as_pruned(self, settings: TextSettings) -> TextSettings:
        """Pruned words look unseen. Smoothed, each would count for the class with least text."""
        if self.lexicon.shrunk_from:  # its terms have been selected for good
            return settings._replace(unseen="ignore", selection=EVERY_TERM)
        skips = self.lexicon.bar is not None and settings.unseen == "smooth"
        return settings._replace(unseen="ignore") if skips and not self.smooths_pruned else settings

    def require_counted_by(self, settings: TextSettings) -> None:
        self._require_counting(settings.counting)
        warn_of_stemmers(self.stemmer, settings.stemmer)

    def _require_counting(self, counting: dict[str, str]) -> None:
        for name, value in counting.items():
            if self.counting.get(name) != value:
                raise ValueError(
                    f"The model's words were counted with {name}={self.counting.get(name)}, which "
                    f"can't be mixed with {name}={value}. Fit it again to change that option."
                )

    def add(self, other: Self, change: Change) -> None:
        self._require_counting(other.counting)
        journal, lexicon = change.journal, self.lexicon
        # Scoring as another kind replaces `counts`, and only this one hears of an undo.
        journal.set(self, counts=self.counts)
        numbers = lexicon.add(other.lexicon, change.sign, journal)
        if len(lexicon.terms) > self.counts.n_columns:
            everything = np.arange(self.counts.n_columns)
            journal.set(self, counts=self._counts_of(everything, len(lexicon.frequencies)))
        cells = other.counts.counted.triplets()
        if change.sign < 0 and lexicon.bar is not None:
            cells = self._still_held(cells, numbers, change.rows)
        cells = cells._replace(columns=numbers[cells.columns], n_columns=self.counts.n_columns)
        self.counts.add_counts(cells, change)
        if change.sign > 0:
            return
        # A document that loses only part of its weight keeps its words.
        gone = numbers[(numbers > 0) & (lexicon.frequencies[numbers, DOCUMENTS] == 0)]
        left = gone[self.counts.table.selected(gone, len(gone)).column_totals() > 0]
        lexicon.set_frequencies(left, np.ones((len(left), 2), np.int64), journal)
        if 2 * lexicon.n_used < len(lexicon.terms):
            compact = self.compact()
            journal.set(self, lexicon=compact.lexicon, counts=compact.counts)

    def _still_held(self, cells: Triplets, numbers: Codes, rows: Indices) -> Triplets:
        """No more of each count than pruning has left. `numbers` are its columns' terms here."""
        learnt = self.counts.table.selected(numbers, len(numbers)).triplets().by_class()[rows]
        held = learnt.minimum(cells._replace(n_columns=len(numbers)).by_class()).tocoo()
        entries = held.row.astype(np.int32), held.col.astype(np.int32), held.data
        return Triplets(*entries, held.sum(axis=1), len(numbers))

    def bound(self, settings: TextSettings, journal: Journal) -> None:
        if settings.max_terms is not None and self.lexicon.n_used > settings.max_terms:
            self._keep(*self.lexicon.within(settings.max_terms, self._weights()), journal)

    def prune(self, settings: TextSettings, pruning: Pruning, journal: Journal) -> None:
        self.lexicon.require_whole()
        if pruning.min_weight is None and pruning.max_terms is None:
            kept = self.features(settings, pruning.class_weights)
        else:
            used, weights = self.lexicon.used(), self._weights()
            kept = used[weights[used] >= np.float32(pruning.min_weight or 0)]
            kept = self.lexicon.heaviest(kept, weights[kept], pruning.max_terms)
        if self.lexicon.n_used and not len(kept):
            raise ValueError("Pruning would leave no term.")
        if len(kept) < self.lexicon.n_used:
            self._keep(kept, 0.0, journal)

    def shrinker(self, settings: TextSettings, class_weights: Floats) -> Callable[[int], Self]:
        features = self.features(settings, class_weights)
        self.lexicon.terms.sort(features)  # neighbours in the alphabet compress well
        table = self.counts.table.selected(features, len(features))
        totals = self.counts.table.totals if self.lexicon.shrunk_from else table.totals
        ranks = np.argsort(-shrinking.worth(table).astype(np.float32), kind="stable")

        def shrunk(n_terms: int) -> Any:
            terms = features[np.sort(ranks[:n_terms])]
            lexicon, counts = self.lexicon.only(terms), self._only(terms)
            lexicon.bar, lexicon.frequencies = None, shrinking.rounded(lexicon.frequencies)
            lexicon.shrunk_from = lexicon.shrunk_from or max(1, len(features))
            if not settings.is_bernoulli:  # whose counts must stay within the class's weight
                classes, columns, amounts = counts.table.form.entries()
                cells = classes, columns, shrinking.rounded(amounts)
                counts.counted = CountTable(counts_of(cells, len(totals), len(terms) + 1), totals)
            return replace(self, lexicon=lexicon, counts=counts)

        return shrunk

    def _weights(self) -> Array:
        """Of each term. As float32, rounding in the counts breaks no tie."""
        return self.counts.table.column_totals().clip(max=1e38).astype(np.float32)

    def _keep(self, terms: Codes, bar: float, journal: Journal) -> None:
        journal.set(self, lexicon=self.lexicon.pruned(terms, bar), counts=self._only(terms))

    def _only(self, terms: Codes) -> DiscreteLikelihood:
        """The counts of these terms, numbered from 1."""
        return self._counts_of(np.append([UNSEEN], terms), len(terms) + 1)

    def _counts_of(self, terms: Indices | Codes, n_columns: int) -> DiscreteLikelihood:
        return type(self.counts)(self.counts.table.selected(terms, n_columns), n_columns)

    def compact(self) -> Self:
        used = self.lexicon.used()
        counts = self._only(used)
        counts.table.totals = self.counts.table.totals  # a new sum may differ
        return replace(self, lexicon=self.lexicon.only(used), counts=counts)

    def arranged(self, sources: Indices, factor: float = 1.0) -> Self:
        counts = self.counts.arranged(sources, factor)
        return replace(self, lexicon=self.lexicon.copy(factor), counts=counts)

    def of_classes(self, kept: Indices, class_weights: Floats) -> Self:
        """Frequencies are not kept by class, so each term keeps the share that its counts do."""
        whole = self.compact()
        copy = whole.arranged(kept)
        before, after = whole.counts.table.column_totals(), copy.counts.table.column_totals()
        shares = np.divide(after, before, out=np.zeros(len(before)), where=before > 0)[:, None]
        lexicon, kept_share = copy.lexicon, class_weights[kept].sum() / class_weights.sum()
        lexicon.frequencies[:] = np.rint(lexicon.frequencies * shares).clip(1) * (shares > 0)
        lexicon.n_documents = round(lexicon.n_documents * kept_share)
        return copy.compact()

    def features(self, settings: TextSettings, class_weights: Floats) -> Codes:
        """The terms that the model scores with."""
        settings = self._as_pruned(settings)
        by = DOCUMENTS if settings.weighting == Weighting.BINARY else OCCURRENCES
        terms, n = self.lexicon.select(settings.selection, by), settings.selection.select
        if n is None or len(terms) <= n or not self.counts.table.totals.any():
            return terms
        self.lexicon.terms.sort(terms)  # so that ties go to the first in the alphabet
        table = self.counts.table.selected(terms, len(terms))
        return np.sort(terms[_are_most_informative(table, class_weights, n, settings.is_bernoulli)])

    def _counts_for(self, settings: TextSettings) -> DiscreteLikelihood:
        self.require_counted_by(settings)
        if type(self.counts) is not (wrapper := WRAPPERS[settings.is_bernoulli]):
            self.counts = wrapper(self.counts.table, self.counts.n_columns)
        return self.counts

    def contrasts(self, settings: TextSettings, class_weights: Floats, names: Names) -> Contrasts:
        self._counts_for(settings)
        features, terms = self.features(settings, class_weights), self.lexicon.terms
        terms.sort(features)  # so that ties fall the same way however the words were learnt
        counts, n = self._counts_of(features, len(features) + 1), len(features)
        contrast = counts.word_contrast(settings.scoring, class_weights, range(n), n)
        seen = self.lexicon.frequencies[features, DOCUMENTS]
        return [Contrast(contrast.of_class, lambda i: name_of(terms, features[i], names), seen)]

    def _scored(
        self, settings: TextSettings, class_weights: Floats
    ) -> tuple[DiscreteLikelihood, int, Codes | None]:
        """The counts of the terms that it scores with, their number, and each term's column."""
        counts = self._counts_for(settings)
        lexicon, n_features, columns_of = self.lexicon, self.lexicon.n_used, None
        # Hiding the unused terms costs a pass, and an empty column may already score as unseen.
        is_empty_unseen = settings.unseen == "smooth" and not settings.is_bernoulli
        has_columns = len(lexicon.terms) <= counts.n_columns
        hides_unused = n_features + 1 < len(lexicon.terms) and not (is_empty_unseen and has_columns)
        if hides_unused or not settings.selection.keeps_all:
            columns_of, used = np.full(len(lexicon.terms), UNSEEN, np.int32), lexicon.used()
            columns_of[used] = used
            if not settings.selection.keeps_all:
                n_features = len(features := self.features(settings, class_weights))
                columns_of[used], columns_of[features] = DROPPED, np.arange(1, n_features + 1)
                counts = self._only(features)
        if lexicon.shrunk_from and not settings.is_bernoulli:  # smoothing stays as it was
            n_features = lexicon.shrunk_from
        return counts, n_features, columns_of

    def terms(self, settings: TextSettings, class_weights: Floats) -> list[Term]:
        return self.weighted_terms(settings._replace(rest_alpha=None), class_weights, {WHOLE: 1.0})

    def views(self, settings: TextSettings) -> dict[str, View]:
        return {WHOLE: View(least=0.001)} if settings.rest_alpha is None else views.VIEWS

    def weighted_terms(
        self, settings: TextSettings, class_weights: Floats, factors: Factors
    ) -> list[Term]:
        settings = self._as_pruned(settings)
        counts, n_features, columns_of = self._scored(settings, class_weights)
        if settings.rest_alpha is None:
            term = counts.word_term(settings.scoring, class_weights, n_features)
            term = term._replace(factor=max(0.0, factors[WHOLE]))
        else:
            term = views.blended(counts, settings, n_features, factors)
        encoder = TextEncoder(settings, self.lexicon, columns_of, term.n_columns)
        return [term._replace(encoder=encoder)]

    def view_scores(self, settings: TextSettings, judged: Judged) -> Scores | None:
        if settings.is_bernoulli or settings.scoring.alpha.total < LEAST_ALPHA:
            return None
        settings = self._as_pruned(settings)
        counts, n_features, columns_of = self._scored(settings, judged.class_weights)
        documents = judged.batch.rows.corpus
        documents.is_passing = False  # they may have been cut already
        encoder = TextEncoder(settings, self.lexicon, columns_of, counts.n_columns)
        rows = encoder.encode(documents).source
        return views.view_scores(counts.table, settings, n_features, rows, judged)

    def write(self, record: Record) -> None:
        compact = self.compact()
        compact.lexicon.write(record.section("lexicon"))
        compact.counts.table.write(record.section("table"))
        is_bernoulli = isinstance(self.counts, BernoulliLikelihood)
        record.put(counting=dict(self.counting), is_bernoulli=is_bernoulli)
        if self.counting:
            record.put(smooths_pruned=self.smooths_pruned)
        if self.stemmer is not None:
            record.put(stemmer=[self.stemmer])

    @classmethod
    def read(cls, record: Record, n_classes: int, stays_dense: bool = False) -> Self:
        lexicon = Lexicon.read(record.section("lexicon"))
        widths = (len(lexicon.terms),)
        table = CountTable.read(record.section("table"), n_classes, widths, stays_dense)
        record.require(not table.dense(UNSEEN + 1).any(), "table", "counts the empty word")
        counting = record.value("counting", dict)  # empty for a column of categories
        counts = WRAPPERS[record.value("is_bernoulli", bool)](table, table.n_columns)
        stemmers = record.strings("stemmer")
        smooths_pruned = bool(counting) and record.value("smooths_pruned", bool)
        return cls(lexicon, counts, counting, stemmers[0] if stemmers else None, smooths_pruned)


def _are_most_informative(table: CountTable, sizes: Floats, n: int, is_presence: bool) -> Array:
    """Whether each column is among the first `n` of some class, by chi-squared against the others.

    A term's count in a class is tested against the class's share of the rows, which weigh `sizes`,
    and so is its absence if the counts are of presence. No test depends on the other terms.
    """
    counts, totals = table.triplets().by_class(), table.column_totals()
    totals, sizes, whole = totals / sizes.sum(), sizes / sizes.sum(), sizes.sum()
    # Of the terms that a class lacks, the commoner says more, so only those need a test.
    commonest = np.argsort(-totals.astype(np.float32), kind="stable")
    chosen = np.zeros(len(totals), bool)
    for row in np.flatnonzero(sizes):
        cells = slice(counts.indptr[row], counts.indptr[row + 1])
        present = counts.indices[cells]
        absent = np.setdiff1d(commonest[: n + len(present)], present, assume_unique=True)[:n]
        tested = np.append(present, absent)
        gaps = -sizes[row] * totals[tested]
        gaps[: len(present)] += counts.data[cells] / whole
        spread = totals[tested] * (1 - is_presence * totals[tested])
        # Up to a factor of the class's. As float32, rounding in the counts breaks no tie.
        squares = np.divide(gaps**2, spread, out=np.zeros(len(gaps)), where=spread > 1e-15)
        squares = np.where(abs(gaps) > 1e-15, squares, 0).astype(np.float32)
        is_near = squares >= np.partition(squares, -n)[-n]
        chosen[tested[is_near][np.lexsort((tested[is_near], -squares[is_near]))[:n]]] = True
    return chosen
