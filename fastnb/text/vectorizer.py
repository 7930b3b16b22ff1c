"""Documents to a sparse matrix of term counts."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
import scipy

from fastnb import parameters
from fastnb.engine.inputs.matrices import NoRows
from fastnb.engine.runtime.arrays import Array
from fastnb.engine.runtime.locks import new_lock
from fastnb.engine.statistics.journal import Journal
from fastnb.engine.statistics.record import Record
from fastnb.estimator import Estimator, Watched, has_changed, watch
from fastnb.kernels.text import Vocabulary, Weighting
from fastnb.text import options
from fastnb.text.analyzer import Analyzer
from fastnb.text.corpus import NotTextError, whole
from fastnb.text.lexicon import OCCURRENCES, Lexicon

_lock = new_lock()  # for any vectorizer's lexicon; documents are cut outside it


class _Features(NamedTuple):
    """The terms chosen by some parameters."""

    parameters: dict[str, Any]
    watched: Watched
    analyzer: Analyzer
    terms: Vocabulary  # term t is column t - 1


class _Learnt:
    """Pickles as plain arrays, and holds the cache that `transform` may not keep in `__dict__`."""

    def __init__(self, lexicon: Lexicon, stemmer: str | None) -> None:
        self.lexicon, self.stemmer = lexicon, stemmer
        self.features: _Features | None = None

    def __getstate__(self) -> dict[str, Any]:
        record = Record({}, {})
        with _lock:
            self.lexicon.only(self.lexicon.used()).write(record)
        return {"values": record.values, "arrays": record.arrays, "stemmer": self.stemmer}

    def __setstate__(self, state: dict[str, Any]) -> None:
        record = Record(state["values"], state["arrays"])
        if record.has_array("bounds"):  # as released pickles have it
            record.put(lengths=np.diff(record.arrays["bounds"]))
        self.lexicon, self.stemmer, self.features = Lexicon.read(record), state.get("stemmer"), None


class Vectorizer(options.TextParameters, Estimator, public=True):
    """Counts the terms of each document, into a CSR matrix whose columns are in sorted order.

    Parameters
    ----------
    lowercase : bool, default True
    strip_accents : bool, default False
    stop_words : None, "english" or a collection of strings
    stem : None, the name of a Snowball stemmer such as "porter", or a callable
    lemmatize : None, "noun", "verb", "adjective", "adverb", or a callable
        A callable of either gets each distinct word, and drops it by giving "".
    analyzer : "word", "char" or "char_wb", default "word"
        What an n-gram is made of: words, characters, or the characters of each word.
    ngram_range : (least, most), default (1, 1)
    min_length : int, default 1
        Shorter words are left out, as above 1 are the characters of scripts without spaces.
    min_df : int or float, default 1
        A term must be in this many documents; under 1, in this share of them.
    max_features : int, optional
        Keep only this many of the most frequent terms.
    tokenizer : None, a regular expression for tokens, or a callable from str to list of str
        The other options then apply to its tokens.
    symbols : bool, default False
        Make a token of each emoji, and of each symbol or mark of punctuation.
    normalize : "fold", "nfc" or "nfkc", default "fold"
        The first makes one word of every case and compatible form. The others are Unicode's
        normal forms.
    max_terms : int, optional
        A bound on the vocabulary while learning: the lightest terms go when it is passed.
    n_jobs : int or None, default None
        Threads, as in `MultinomialNB`.

    Examples
    --------
    >>> Vectorizer(ngram_range=(1, 2)).tokenize("Lend me, ears!")
    ['lend', 'me', 'ears', 'lend me', 'me ears']
    """

    _learnt: _Learnt | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"normalize": "nfc"} | state)  # the first release had no other

    def _analyzer(self) -> Analyzer:
        return Analyzer(options.check_options(self), parameters.n_jobs(self))

    def tokenize(self, text: str) -> list[str]:
        """One document's terms, in order. It needs no `fit`.

        Parameters
        ----------
        text : str

        Returns
        -------
        list of str
        """
        if not isinstance(text, str):
            raise NotTextError(f"tokenize takes one string, not a {type(text).__name__}.")
        return next(self._analyzer().analyze(whole([text])).tokens())

    def _count(self, X: Any) -> _Learnt:
        options.check_selection(self)
        analyzer, lexicon = self._analyzer(), None
        for documents in analyzer.chunks(X, self.max_terms is not None):
            analysis = analyzer.analyze(documents)
            more = Lexicon(analysis.terms, analysis.count(Weighting.COUNT)[1], documents.size)
            if lexicon is not None:
                lexicon.add(more, 1, Journal())
            lexicon = self._bounded(lexicon or more)
        assert lexicon is not None
        return _Learnt(lexicon, options.stemmer_version(analyzer.options))

    def _bounded(self, lexicon: Lexicon) -> Lexicon:
        most = parameters.limit(self, "max_terms")
        if most is None or lexicon.n_used <= most:
            return lexicon
        return lexicon.pruned(*lexicon.within(most, lexicon.frequencies[:, OCCURRENCES]))

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the terms of these documents alone.

        Parameters
        ----------
        X : n_rows strings
        y : ignored

        Returns
        -------
        self

        Examples
        --------
        >>> Vectorizer().fit(["to be or not to be"]).get_feature_names_out().tolist()
        ['be', 'not', 'or', 'to']
        """
        learnt = self._count(X)
        learnt.lexicon.require_terms(options.check_selection(self))
        self._learnt = learnt
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Learn the terms of these documents too. A new term moves the columns after it.

        Parameters
        ----------
        X : n_rows strings
        y : ignored

        Returns
        -------
        self
        """
        try:
            more = self._count(X)
        except NoRows:
            return self
        with _lock, Journal() as journal:
            if (learnt := self._learnt) is not None:
                learnt.lexicon.add(more.lexicon, 1, journal)
                more = _Learnt(self._bounded(learnt.lexicon), learnt.stemmer)
            self._learnt = more
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """As `fit` and then `transform`.

        Parameters
        ----------
        X : n_rows strings
        y : ignored

        Returns
        -------
        CSR matrix of shape (n_rows, n_terms)
        """
        X = list(X) if isinstance(X, Iterator) else X
        return self.fit(X).transform(X)

    def transform(self, X: Any) -> Any:
        """Each document's counts of the learnt terms: CSR, float64, documents by terms.

        Parameters
        ----------
        X : n_rows strings

        Returns
        -------
        CSR matrix of shape (n_rows, n_terms)

        Examples
        --------
        >>> Vectorizer().fit(["to be"]).transform(["be, be, be"]).toarray()
        array([[3., 0.]])
        """
        _, _, analyzer, terms = self._features()
        parts, n_columns = [], len(terms) - 1
        try:
            for analysis in map(analyzer.analyze, analyzer.chunks(X)):
                columns_of = analysis.numbers_in(terms) - 1
                rows = analysis.count_into(Weighting.COUNT, columns_of, n_columns)
                # The copy frees the room that was left for every token.
                parts.append(scipy.sparse.csr_matrix(rows[:3], shape=rows.shape, copy=True))
        except NoRows:
            return scipy.sparse.csr_matrix((0, n_columns))
        return parts[0] if len(parts) == 1 else scipy.sparse.vstack(parts, format="csr")

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The term of each column.

        Parameters
        ----------
        input_features : ignored

        Returns
        -------
        array of shape (n_terms,)
        """
        terms = self._features().terms
        return np.array(terms.words(np.arange(1, len(terms), dtype=np.int32)), object)

    def _features(self) -> _Features:
        learnt, current = self._learnt, self.get_params()
        if learnt is None:
            raise self._not_fitted()
        known = learnt.features
        are_same = known and all(known.parameters[name] is current[name] for name in current)
        if known and are_same and not has_changed(known.watched):
            return known
        with _lock:
            kept = learnt.lexicon.select(options.check_selection(self))
            learnt.lexicon.terms.sort(kept)
            terms = learnt.lexicon.only(kept).terms
        analyzer = self._analyzer()
        options.warn_of_stemmers(learnt.stemmer, options.stemmer_version(analyzer.options))
        learnt.features = features = _Features(current, watch(current.values()), analyzer, terms)
        return features

    def __sklearn_is_fitted__(self) -> bool:
        return self._learnt is not None

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        inputs = InputTags(two_d_array=False, string=True)
        outputs = TransformerTags(preserves_dtype=[])
        return Tags(None, TargetTags(required=False), outputs, input_tags=inputs)
