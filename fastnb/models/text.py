"""The model of raw strings."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from fastnb import parameters
from fastnb.engine.distributions.bernoulli import BernoulliSettings
from fastnb.engine.distributions.contrast import Names
from fastnb.engine.distributions.multinomial import MultinomialSettings
from fastnb.engine.runtime.arrays import Array, Floats, log
from fastnb.engine.runtime.warn import warning_once
from fastnb.engine.scoring.evidence import Witness
from fastnb.engine.scoring.scorer import Scorer
from fastnb.engine.statistics.journal import Journal
from fastnb.engine.statistics.learnt import Statistics
from fastnb.kernels.score.answer import Output
from fastnb.kernels.text.bag import Weighting
from fastnb.models import checks
from fastnb.models.base import NaiveBayes
from fastnb.models.state import Prior, Settings, State
from fastnb.text.analyzer import Analyzer
from fastnb.text.corpus import Corpus, chunks, whole
from fastnb.text.likelihood import TextBlock, TextSettings
from fastnb.text.options import Reducer, check_options, check_selection

KINDS = ("multinomial", "complement", "bernoulli")
WEIGHTINGS = {"count": Weighting.COUNT, "binary": Weighting.BINARY, "log-l2": Weighting.LOG_L2}


class TextNB(NaiveBayes, public=True):
    """Naive Bayes on strings: it tokenizes, counts and classifies. Null is an empty document.

    Parameters
    ----------
    kind : "multinomial", "complement" or "bernoulli", default "multinomial"
    alpha : float, default 1.0
        Added to every count.
    weighting : "count", "binary" or "log-l2", default "count"
        A term's value in a document: its count, 1, or log(1 + count) with the document scaled to
        unit length. The Bernoulli kind always uses 1.
    unseen : "smooth", "ignore" or "error", default "smooth"
        A word that training never met is scored as a count of zero, skipped or refused.
    lowercase, strip_accents, stop_words, stem, lemmatize, analyzer, ngram_range, min_length, \
min_df, max_features
        As in `fastnb.text.Vectorizer`.
    n_jobs, temperature
        As in `MultinomialNB`.

    Examples
    --------
    >>> model = TextNB().fit(["win cash now", "see you at lunch"], ["spam", "ham"])
    >>> model.predict(["Cash prize!"]).tolist()
    ['spam']
    """

    _block_type = TextBlock
    _forgets_exactly = True
    _input_tags: ClassVar[dict[str, bool]] = {"two_d_array": False, "string": True}

    def __init__(
        self,
        kind: str = "multinomial",
        alpha: float = 1.0,
        weighting: str = "count",
        unseen: str = "smooth",
        *,
        lowercase: bool = True,
        strip_accents: bool = False,
        stop_words: Any = None,
        stem: Reducer = None,
        lemmatize: Reducer = None,
        analyzer: str = "word",
        ngram_range: tuple[int, int] = (1, 1),
        min_length: int = 1,
        min_df: float = 1,
        max_features: int | None = None,
        n_jobs: int | None = None,
        temperature: float = 1.0,
    ) -> None:
        self.kind, self.alpha, self.weighting, self.unseen = kind, alpha, weighting, unseen
        self.lowercase, self.strip_accents, self.stop_words = lowercase, strip_accents, stop_words
        self.stem, self.lemmatize, self.analyzer = stem, lemmatize, analyzer
        self.ngram_range, self.min_length = ngram_range, min_length
        self.min_df, self.max_features = min_df, max_features
        self.n_jobs, self.temperature = n_jobs, temperature

    def _block_settings(self, n_columns: int) -> TextSettings:
        kind = parameters.choice(self, "kind", KINDS)
        weighting = parameters.choice(self, "weighting", WEIGHTINGS)
        options, n_jobs = check_options(self), parameters.n_jobs(self)
        common = (type(self).__name__, n_jobs, parameters.alpha(self, None))
        scoring: BernoulliSettings | MultinomialSettings
        if kind == "bernoulli":
            scoring, weighting = BernoulliSettings(*common, None), "binary"
        else:
            scoring = MultinomialSettings(*common, complement=kind == "complement")
        return TextSettings(
            Analyzer(options, n_jobs),
            WEIGHTINGS[weighting],
            options.described() | {"weighting": repr(weighting)},
            check_selection(self),
            parameters.choice(self, "unseen", parameters.UNSEEN),
            scoring,
        )

    def _settings(self, state: State) -> Settings:
        settings = super()._settings(state)
        _require_counted_by(state.statistics, settings)
        return settings

    def _learn(
        self,
        state: State | None,
        more: Statistics,
        settings: Settings,
        declared: Any = None,
        is_batch: bool = False,
    ) -> None:
        _require_counted_by(more, settings)  # an unfitted model has no block to refuse a merge
        super()._learn(state, more, settings, declared, is_batch)

    def _prior(self) -> Prior:
        return Prior()

    def _adds_prior(self, n_classes: int) -> bool:
        return parameters.given(self, "kind") != "complement" or n_classes == 1

    def _count(
        self, X: Any, y: Any, sample_weight: Any, state: State | None
    ) -> tuple[Statistics, Settings]:
        settings = self._check_settings(1) if state is None else self._settings(state)
        rows = checks.LabelStream(type(self).__name__, y, sample_weight)
        total = None
        for _, documents in chunks(X):
            labels = rows.take(documents.size)
            # Only a batch that is all of an update may be a list of cells.
            is_increment = total is not None or (state is not None and rows.is_spent())
            block = TextBlock.count(documents, labels, settings.block, is_increment)
            more = Statistics(labels.classes, labels.class_weights, block)
            if total is None:
                total = more
            else:
                total.add(more, 1, Journal())
        rows.require_spent()
        assert total is not None
        return total, settings

    def _check_whole(self, statistics: Statistics, settings: Settings) -> None:
        super()._check_whole(statistics, settings)
        assert isinstance(statistics.block, TextBlock)
        statistics.block.lexicon.require_terms(settings.block.selection)

    def _answer(self, scorer: Scorer, X: Any, output: Output, k: int = 1) -> Any:
        part: Any = scorer.parts[0]
        answers = []
        with warning_once():
            for row, documents in chunks(X):
                answer, ruled_out = scorer.score((part.read(documents, row),), output, k)
                if ruled_out >= 0:
                    self._warn_ruled_out(scorer, documents, ruled_out)
                else:
                    part.warn_if_unfamiliar(documents, ["text"])
                answers.append(answer)
        if len(answers) == 1:
            return answers[0]
        if output == Output.TOP:
            return tuple(map(np.concatenate, zip(*answers, strict=True)))
        return np.concatenate(answers)

    def _rows(self, X: Any) -> Corpus:
        return whole(X)

    def _way_of_counting(self) -> Any:
        return self._block_settings(1).counting, self.stem, self.lemmatize

    def _names(self, column_names: Sequence[str] | None, n_columns: int) -> Names:
        return ()

    def _checked_rows(self, scorer: Scorer, X: Any) -> Corpus:
        return whole(X)

    def _witnesses(self, scorer: Scorer, rows: Corpus) -> list[Witness]:
        return [scorer.parts[0].witness(rows, ())]

    def _features(self, block: TextBlock) -> Array:
        features = block.features(self._settings(self._fitted_state()).block)
        block.lexicon.terms.sort(features)
        return features

    @property
    def n_features_in_(self) -> int:
        raise AttributeError("A TextNB reads documents, not columns. See vocabulary_.")

    @property
    def vocabulary_(self) -> dict[str, int]:
        """The terms that the model scores with, and their columns in `feature_count_`."""

        def make(block: TextBlock) -> dict[str, int]:
            words = block.lexicon.terms.words(self._features(block))
            return {word: column for column, word in enumerate(words)}

        return self._attribute("vocabulary", make)

    @property
    def feature_count_(self) -> Floats:
        """The weighted sum of each term in each class, classes by terms, in sorted order."""

        def make(block: TextBlock) -> Floats:
            features = self._features(block)
            return block.counts.table.selected(features, len(features)).dense()

        return self._attribute("feature_count", make)

    @property
    def class_log_prior_(self) -> Floats:
        """log P(class)."""
        return self._attribute("class_log_prior", lambda _: log(self._class_prior()))


def _require_counted_by(statistics: Statistics, settings: Settings) -> None:
    assert isinstance(statistics.block, TextBlock)
    statistics.block.require_counted_by(settings.block.counting)
