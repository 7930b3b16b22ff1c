"""The model of raw strings."""

from collections.abc import Iterable, Iterator, Sized
from contextlib import suppress
from dataclasses import KW_ONLY
from typing import Any, NamedTuple, Self

import numpy as np

from fastnb import parameters
from fastnb.engine.calibration.sample import Sample
from fastnb.engine.distributions.bernoulli import BernoulliSettings
from fastnb.engine.distributions.discrete import Alpha
from fastnb.engine.distributions.multinomial import MultinomialSettings
from fastnb.engine.inputs import streams
from fastnb.engine.inputs.batch import Batch
from fastnb.engine.inputs.frames import NO_HEADER, Header
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.inputs.matrices import NoRows
from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.statistics.journal import Journal
from fastnb.engine.statistics.learnt import Statistics
from fastnb.engine.statistics.likelihood import Pruning
from fastnb.kernels.text import Weighting
from fastnb.models import checks, saving
from fastnb.models.base import DiscreteNaiveBayes, fitted
from fastnb.models.protocol import Counting
from fastnb.models.settings import Prior, Settings
from fastnb.models.state import State
from fastnb.parameters import is_integer, is_number
from fastnb.text.analyzer import Analyzer
from fastnb.text.corpus import Corpus, whole
from fastnb.text.encoder import TextSettings
from fastnb.text.likelihood import LEAST_ALPHA, TextLikelihood
from fastnb.text.options import (
    ANALYZERS,
    TextParameters,
    check_options,
    check_selection,
    stemmer_version,
)

KINDS = ("multinomial", "complement", "bernoulli")
WEIGHTINGS = {"count": Weighting.COUNT, "binary": Weighting.BINARY, "log-l2": Weighting.LOG_L2}


class Recipe(NamedTuple):
    """What the options that are None stand for."""

    alpha: float
    rest_alpha: float  # the complement's
    weighting: str
    unseen: str
    words: tuple[int, int]  # the lengths of n-grams
    characters: tuple[int, int]


RECIPE = Recipe(0.01, 0.3, "log-l2", "ignore", (1, 2), (1, 4))
TEXTBOOK = Recipe(1.0, 1.0, "count", "smooth", (1, 1), (1, 1))


class WordModel(DiscreteNaiveBayes):
    """The models that keep a vocabulary, and that have a recipe besides the textbook's."""

    textbook: bool = False

    def _new_sample(self, first_row: int = 0) -> Sample | None:
        return None if parameters.flag(self, "textbook") else Sample(first_row)

    def prune(self, min_weight: float | None = None, max_terms: int | None = None) -> Self:
        """Remove terms of text for good: those lighter than `min_weight`, or past the heaviest.

        With no argument, those that `min_df`, `max_features` and `select` leave out.

        Parameters
        ----------
        min_weight : float, optional
        max_terms : int, optional

        Returns
        -------
        self

        Examples
        --------
        >>> model = fastnb.TextNB().fit(["cash prize", "lunch today"], ["spam", "ham"])
        >>> len(model.prune(max_terms=2).vocabulary_)
        2
        """
        state = self._fitted_state()
        settings = state.checked(self._settings)
        min_weight, max_terms = parameters.plain(min_weight), parameters.plain(max_terms)
        if not (min_weight is None or (is_number(min_weight) and 0 <= min_weight < 1e38)):
            raise ValueError(f"min_weight must be None or a number, 0 or more, not {min_weight!r}.")
        if not (max_terms is None or (is_integer(max_terms) and max_terms > 0)):
            raise ValueError(f"max_terms must be None or an integer, 1 or more, not {max_terms!r}.")

        def prune(statistics: Statistics, journal: Journal) -> None:
            pruning = Pruning(min_weight, max_terms, statistics.class_weights)
            statistics.likelihood.prune(settings.likelihood, pruning, journal)

        state.update(prune)
        return self

    def shrink(self, max_bytes: int) -> Self:
        """A new model for scoring only, whose file takes at most `max_bytes`.

        It keeps the terms of text that say most, with rounded counts. It can't learn, and skips
        every word that it lacks, whatever `unseen` says.

        Parameters
        ----------
        max_bytes : int

        Returns
        -------
        a model of the same class

        Examples
        --------
        >>> model = fastnb.TextNB().fit(["cash prize", "lunch today"], ["spam", "ham"])
        >>> model.shrink(10_000).predict(["a prize"]).tolist()
        ['spam']
        """
        if not (is_number(max_bytes := parameters.plain(max_bytes)) and max_bytes > 0):
            raise ValueError(f"max_bytes must be a number above 0, not {max_bytes!r}.")
        state = self._fitted_state()
        with state.lock:
            learnt, settings = state.statistics, state.checked(self._settings)
            shrunk = learnt.likelihood.shrinker(settings.likelihood, learnt.class_weights)

            def with_terms(n_terms: int) -> Any:
                model = self._clone()._adopt(learnt.copy_with(shrunk(n_terms)).copy())
                model._reading, model._fitted_state().excused = self._reading, set(state.excused)
                return model

            return saving.largest_within(max_bytes, with_terms)

    def unseen_share(self, X: Any) -> dict[Any, float]:
        """For each column of categories or text, the share of X's that training never met.

        A TextNB's one column is called "text".

        Parameters
        ----------
        X : table of shape (n_rows, n_features), or n_rows strings

        Returns
        -------
        {column: float}

        Examples
        --------
        >>> model = fastnb.TextNB().fit(["cash prize", "lunch today"], ["spam", "ham"])
        >>> model.unseen_share(["cash", "crypto"])
        {'text': 0.5}
        """
        weights = (scorer := self._scorer()).weights
        names = ["text"] if weights.layout is None else weights.layout.terms()
        tallies = np.zeros((len(names), 2))
        with suppress(NoRows):
            for rows in self._batches(X, scorer):
                tallies += self._each_term(rows, scorer, lambda t, x, _: t.encoder.count_unseen(x))
        shares = (tallies[:, 0] / tallies[:, 1].clip(1)).tolist()
        each = zip(names, weights.terms, shares, strict=True)
        return {name: share for name, term, share in each if term.encoder.can_be_unseen}


class TextNB(TextParameters, WordModel, public=True, kw_only=False):
    """Naive Bayes on strings: it tokenizes, counts and classifies. Null is an empty document.

    A document may also be a list of tokens or {token: count}, which is taken as it is.

    Parameters
    ----------
    textbook : bool, default False
        Plain Naive Bayes, which `fit` does not calibrate. It changes what None stands for below.
    kind : "multinomial", "complement" or "bernoulli", optional
        None is a blend of the first two, or the textbook's "multinomial".
    alpha : float, optional
        Added to every count. None is 0.01, or the textbook's 1.
    ngram_range : (int, int), optional
        None is words and bigrams, or the textbook's words.
    weighting : "count", "binary" or "log-l2", optional
        A term's value in a document: its count, 1, or log(1 + count) with the document scaled to
        unit length. None is "log-l2", or the textbook's "count". The Bernoulli kind always uses 1.
    unseen : "smooth", "ignore" or "error", optional
        A word that training never met is scored as a count of zero, skipped or refused. None is
        "ignore", or the textbook's "smooth".
    lowercase, strip_accents, stop_words, stem, lemmatize, analyzer, min_length, \
min_df, max_features, tokenizer, symbols, normalize, max_terms
        As in `fastnb.text.Vectorizer`.
    select : int, optional
        Score with only each class's so many most informative terms, by chi-squared.
    n_jobs, temperature, class_prior, costs, min_probability, fallback, lineage
        As in `MultinomialNB`.

    Attributes
    ----------
    classes_, class_count_ : arrays of shape (n_classes,)
    vocabulary_ : {term: column}
    feature_count_ : array of shape (n_classes, n_terms)
    calibration_ : the factors and offsets, or None

    Examples
    --------
    >>> model = TextNB().fit(["win cash now", "see you at lunch"], ["spam", "ham"])
    >>> model.predict(["Cash prize!"]).tolist()
    ['spam']
    """

    kind: str | None = None
    alpha: float | None = None
    weighting: str | None = None
    unseen: str | None = None
    _: KW_ONLY
    ngram_range: tuple[int, int] | None = None  # type: ignore[assignment]
    select: int | None = None

    _likelihood_type = TextLikelihood
    _reads = "text"
    _input_tags = ("string",)

    def _likelihood_settings(self, n_columns: int, in_textbook: bool = False) -> TextSettings:
        """A column's model is the textbook's if its table's is."""
        recipe = TEXTBOOK if parameters.flag(self, "textbook") or in_textbook else RECIPE
        kind = parameters.choice(self, "kind", KINDS, "multinomial")
        weighting = parameters.choice(self, "weighting", WEIGHTINGS, recipe.weighting)
        is_of_words = parameters.choice(self, "analyzer", ANALYZERS) == "word"
        options = check_options(self, recipe.words if is_of_words else recipe.characters)
        alpha = Alpha.of(recipe.rest_alpha if kind == "complement" else recipe.alpha)
        alpha, rest_alpha = alpha if self.alpha is None else parameters.alpha(self, None), None
        if recipe is RECIPE and self.kind is None and alpha.total >= LEAST_ALPHA:
            rest_alpha = max(alpha.total, recipe.rest_alpha)
        n_jobs = parameters.n_jobs(self)
        common = (type(self).__name__, n_jobs, alpha)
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
            parameters.choice(self, "unseen", parameters.UNSEEN, recipe.unseen),
            scoring,
            parameters.limit(self, "max_terms"),
            stemmer_version(options),
            rest_alpha,
        )

    def _counting(self) -> Counting:
        options = self._likelihood_settings(1).counting, self.stem, self.lemmatize, self.tokenizer
        return Counting(options, self.max_terms is not None, True, not self.textbook)

    def _prior(self) -> Prior:
        is_added = parameters.given(self, "kind") != "complement"
        return Prior.of(self, "class_prior")._replace(is_added=is_added)

    def _read(self, X: Any, scorer: Any = None) -> Corpus:
        return whole(X)

    def _read_to_count(self, X: Any, onto: State | None) -> tuple[Corpus, Header]:
        return whole(X), NO_HEADER

    def _batches(self, X: Any, scorer: Any) -> Iterable[Corpus]:
        return scorer.weights.terms[0].encoder.analyzer.chunks(X)

    def _names(self, header: Header, n_columns: int) -> tuple[()]:
        return ()  # words name themselves

    def _count(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        onto: State | None = None,
        sample: Sample | None = None,
    ) -> tuple[Statistics, Settings]:
        if streams.is_stream(type(X)):  # type: ignore[arg-type]
            return self._count_stream(X, y, sample_weight, onto, sample)
        settings, total = onto.checked(self._settings) if onto else self._settings(), None
        chunks = settings.likelihood.analyzer.chunks(X, self.max_terms is not None)
        for documents, labels in _labelled(settings.owner, chunks, y, sample_weight):
            batch = Batch(documents, labels, settings.owner, settings.n_jobs)
            learnt = TextLikelihood.count(batch, settings.likelihood)
            if sample is not None:
                sample.add(batch, documents.cells)
            more = Statistics(labels.classes, labels.class_weights, learnt)
            if total is None:
                total = more
            else:
                total.add(more, 1, Journal())
            if onto is None:
                total.likelihood.bound(settings.likelihood, Journal())
        assert total is not None
        return total, settings

    def _features(self, learnt: TextLikelihood) -> Array:
        settings = self._fitted_state().checked(self._settings)
        features = learnt.features(settings.likelihood, self.class_count_)
        learnt.lexicon.terms.sort(features)
        return features

    @property
    def n_features_in_(self) -> int:
        raise AttributeError("A TextNB reads documents, not columns. See vocabulary_.")

    @fitted
    def vocabulary_(self, learnt: TextLikelihood) -> dict[str, int]:
        """The terms that the model scores with, and their columns in `feature_count_`."""
        words = learnt.lexicon.terms.words(self._features(learnt))
        return {word: column for column, word in enumerate(words)}

    @fitted
    def feature_count_(self, learnt: TextLikelihood) -> Floats:
        """The weighted sum of each term in each class, classes by terms, in sorted order."""
        features = self._features(learnt)
        return learnt.counts.table.selected(features, len(features)).dense()


def _labelled(
    owner: str, chunks: Iterable[Corpus], y: Any, sample_weight: Any
) -> Iterator[tuple[Corpus, Labels]]:
    """Each chunk with its labels. How many documents there are is known only at the end."""
    y, sample_weight = (list(v) if isinstance(v, Iterator) else v for v in (y, sample_weight))
    n_labels, start = len(y) if isinstance(y, Sized) else 0, 0
    for documents in chunks:
        if (stop := start + documents.size) > n_labels:
            checks.label_vector(owner, y, n_labels)
            checks.same_length(f"at least {stop}", n_labels)
        if not start:
            labels = checks.labels_of(owner, y, sample_weight, n_labels)
        yield documents, labels.take(np.arange(start, stop))
        start = stop
    checks.same_length(start, n_labels)
