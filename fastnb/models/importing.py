"""Brings over one of scikit-learn's fitted models. It reads their public attributes alone."""

from typing import Any, NoReturn

import numpy as np

from fastnb.engine.distributions.bernoulli import BernoulliLikelihood
from fastnb.engine.distributions.categorical import CategoricalLikelihood
from fastnb.engine.distributions.gaussian import GaussianLikelihood
from fastnb.engine.distributions.multinomial import MultinomialLikelihood
from fastnb.engine.inputs.frames import NO_HEADER, Header
from fastnb.engine.runtime.arrays import Floats
from fastnb.engine.runtime.warn import type_name
from fastnb.engine.statistics.learnt import Statistics
from fastnb.engine.statistics.likelihood import Likelihood
from fastnb.engine.statistics.moments import Moments
from fastnb.engine.statistics.table import CountTable
from fastnb.estimator import detached
from fastnb.kernels.text import Vocabulary
from fastnb.models import saving
from fastnb.models.text import TextNB
from fastnb.text.lexicon import Lexicon
from fastnb.text.likelihood import TextLikelihood
from fastnb.text.options import AS_SCIKIT_LEARN

KINDS = ("MultinomialNB", "ComplementNB", "BernoulliNB", "GaussianNB", "CategoricalNB")
PLAIN_OPTIONS: dict[str, Any] = {"input": "content", "analyzer": "word"}
PLAIN_OPTIONS |= dict.fromkeys(["preprocessor", "tokenizer", "strip_accents"])


def from_sklearn(estimator: Any) -> Any:
    """One of scikit-learn's five fitted models as fastnb's. It answers alike, and goes on learning.

    A pipeline of a CountVectorizer and one of them becomes a TextNB with the same tokens.

    Parameters
    ----------
    estimator : a fitted Naive Bayes model of scikit-learn's, or such a pipeline

    Returns
    -------
    a fastnb model

    Examples
    --------
    >>> from sklearn.naive_bayes import MultinomialNB
    >>> from_sklearn(MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])).predict_proba([[1, 0]])
    array([[0.8, 0.2]])
    """
    is_pipeline = _is(estimator, "Pipeline")
    *before, last = [step for _, step in estimator.steps] if is_pipeline else [estimator]
    if not _is(last, *KINDS):
        raise TypeError(f"from_sklearn takes one of {', '.join(KINDS)}, not a {type_name(last)}.")
    if not hasattr(last, "class_count_"):
        _refuse("it is not fitted.")
    kind = type(last).__name__
    model = saving.KINDS[kind](**detached(last.get_params()))
    names = getattr(last, "feature_names_in_", None)
    header = NO_HEADER if names is None else Header.of_keys(names)
    sizes = np.array(last.class_count_, np.float64)
    model._adopt(Statistics(last.classes_.copy(), sizes, _likelihood(last, kind, sizes), header))
    _require_alike(model, last)
    if not before:
        return model
    if len(before) > 1 or not _is(before[0], "CountVectorizer"):
        _refuse("a pipeline may have only a CountVectorizer before its model. Convert that alone.")
    return _text_model(before[0], model, kind)


def _is(value: Any, *names: str) -> bool:
    """A subclass may answer otherwise."""
    return type(value).__module__.startswith("sklearn.") and type(value).__name__ in names


def _refuse(reason: str) -> NoReturn:
    raise ValueError(f"This estimator can't be brought over: {reason}")


def _likelihood(theirs: Any, kind: str, sizes: Floats) -> Likelihood:
    if kind == "GaussianNB":
        weight = np.tile(sizes[:, None], theirs.theta_.shape[1])
        variance = (np.asarray(theirs.var_, np.float64) - theirs.epsilon_).clip(0)
        means = np.asarray(theirs.theta_, np.float64) * (weight > 0)
        moments = Moments(weight, means, weight * variance)
        overall = moments.pooled()
        # With weights or batches, their epsilon is from another variance than that of all the rows.
        if epsilon := theirs.var_smoothing * overall.variance().max():
            overall = overall._replace(squares=overall.squares * (theirs.epsilon_ / epsilon))
        return GaussianLikelihood(moments, overall)
    if kind == "CategoricalNB":
        return CategoricalLikelihood.of(theirs.category_count_)
    likelihood = BernoulliLikelihood if kind == "BernoulliNB" else MultinomialLikelihood
    return likelihood(CountTable.of(theirs.feature_count_), theirs.feature_count_.shape[1])


def _require_alike(model: Any, theirs: Any) -> None:
    for name in ("class_log_prior_", "feature_log_prob_", "class_prior_", "var_"):
        if hasattr(theirs, name):
            ours, other = (np.hstack(getattr(one, name)) for one in (model, theirs))
            if not np.allclose(ours, other, 1e-5, 1e-9) and np.isfinite(other).all():
                _refuse(f"its {name} is not what its counts and parameters give. Fit it again.")


def _text_model(vectorizer: Any, counted: Any, kind: str) -> Any:
    for name, plain in PLAIN_OPTIONS.items():
        if (value := getattr(vectorizer, name)) != plain:
            _refuse(f"TextNB can't match the CountVectorizer's {name}={value!r}.")
    threshold = getattr(counted, "binarize", 0)
    is_presence = vectorizer.binary if threshold is None else threshold < 1
    is_plain = kind in KINDS[:3] and not (getattr(counted, "norm", False) or np.ndim(counted.alpha))
    if not (is_plain and is_presence):
        _refuse(f"TextNB has nothing like {counted!r}.")
    stop_words = sorted(vectorizer.get_stop_words() or ())
    is_given = kind != "ComplementNB" and not (counted.class_prior is None and counted.fit_prior)
    prior = np.exp(counted.class_log_prior_) if counted.class_prior is not None else None
    model = TextNB(
        kind.removesuffix("NB").lower(),
        counted.alpha if counted.force_alpha else max(counted.alpha, 1e-10),
        "binary" if vectorizer.binary else "count",
        "ignore",
        textbook=True,
        lowercase=vectorizer.lowercase,
        stop_words=[word for word in stop_words if word == word.lower() or not vectorizer.lowercase]
        or None,
        ngram_range=tuple(vectorizer.ngram_range),
        tokenizer=AS_SCIKIT_LEARN + vectorizer.token_pattern,
        class_prior=None if not is_given else "uniform" if prior is None else prior / prior.sum(),
    )
    terms, counts = Vocabulary(), np.pad(counted.feature_count_, ((0, 0), (1, 0)))
    numbers = terms.number_words(vectorizer.get_feature_names_out().tolist(), True)
    if not np.array_equal(numbers, np.arange(1, counts.shape[1])):
        _refuse("the vectorizer's terms are not the model's columns.")
    # A term's documents weren't kept, and can't be more than its occurrences.
    n_documents = int(np.ceil(counted.class_count_.sum()))
    occurrences = np.ceil(counts.sum(axis=0)).clip(1, 2**62)
    frequencies = np.column_stack([occurrences.clip(max=n_documents), occurrences]).astype(np.int64)
    frequencies[0] = 0
    lexicon = Lexicon(terms, frequencies, n_documents).pruned(numbers)  # it may have left terms out
    counting = model._settings().likelihood.counting
    table = MultinomialLikelihood(CountTable.of(counts), counts.shape[1])
    classes, sizes = counted.classes_.copy(), counted.class_count_.copy()
    return model._adopt(Statistics(classes, sizes, TextLikelihood(lexicon, table, counting)))
