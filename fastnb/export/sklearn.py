"""A fitted model as scikit-learn's."""

from typing import Any

import numpy as np
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

from fastnb.export.formula import refuse, weights_of
from fastnb.kernels.text import Weighting
from fastnb.text import Vectorizer
from fastnb.text.encoder import TextSettings
from fastnb.text.options import Options

COUNTED = ("class_log_prior_", "feature_count_", "feature_log_prob_")
ATTRIBUTES = {
    "MultinomialNB": COUNTED,
    "ComplementNB": (*COUNTED, "feature_all_"),
    "BernoulliNB": COUNTED,
    "CategoricalNB": ("class_log_prior_", "category_count_", "feature_log_prob_", "n_categories_"),
    "GaussianNB": ("class_prior_", "theta_", "var_", "epsilon_"),
}


def to_sklearn(model: Any) -> Any:
    weights, kind = weights_of(model), model._kind
    if kind == "MixedNB":
        refuse(f"scikit-learn has nothing like a {type(model).__name__}. Use it there as it is.")
    if weights.temperature != 1 or not weights.decision.is_plain:
        refuse("scikit-learn's models have no temperature, costs or min_probability.")
    if getattr(weights.terms[0], "veto", 0) or not model.class_count_.all():
        refuse("with alpha=0 or a class without rows, scikit-learn's answers would differ.")
    if kind == "TextNB":
        return _pipeline(model, weights.terms[0].encoder.settings)  # type: ignore[union-attr]
    theirs = _estimator(model, kind, weights.log_prior)
    if model.calibration_ is not None:
        if kind not in ("MultinomialNB", "CategoricalNB"):
            refuse(f"scikit-learn's {kind} can't hold a calibration. Export it before calibrate.")
        for logs in theirs.feature_log_prob_:
            logs *= weights.terms[0].factor
        theirs.class_log_prior_ = weights.start.copy()
    return theirs


def _estimator(model: Any, kind: str, log_prior: Any) -> Any:
    theirs = getattr(naive_bayes, kind)()
    parameters = {name: getattr(model, name) for name in theirs.get_params()}
    name = "priors" if kind == "GaussianNB" else "class_prior"
    if parameters[name] is not None:
        parameters[name] = np.exp(log_prior)
    theirs.set_params(**parameters)
    for name in ("classes_", "class_count_", "feature_names_in_", *ATTRIBUTES[kind]):
        value: Any = getattr(model, name, None)
        if isinstance(value, list):
            setattr(theirs, name, list(map(np.array, value)))
        elif value is not None:  # as a copy that can be written to
            setattr(theirs, name, np.array(value)[()])
    likelihood = model._fitted_state().statistics.likelihood
    if kind == "GaussianNB" and not (likelihood.moments.weight.all() and theirs.var_.all()):
        refuse("a class has no values in a column, or no variance, which scikit-learn can't score.")
    theirs.n_features_in_ = model.n_features_in_
    return theirs


def _pipeline(model: Any, settings: TextSettings) -> Any:
    if model.calibration_ is not None or settings.rest_alpha is not None:
        refuse(
            "scikit-learn has no calibrated model of text. Fit with textbook=True and "
            "unseen='ignore', or use to_onnx."
        )
    if settings.unseen != "ignore" or settings.weighting == Weighting.LOG_L2:
        refuse("CountVectorizer needs unseen='ignore', and a weighting of 'count' or 'binary'.")
    options = {name: getattr(model, name) for name in Options._fields}
    options["ngram_range"] = settings.analyzer.options.ngram_range
    tokenize, is_binary = Vectorizer(**options).tokenize, settings.weighting == Weighting.BINARY
    vectorizer = CountVectorizer(analyzer=tokenize, vocabulary=model.vocabulary_, binary=is_binary)
    prior = None if model.class_prior is None else np.exp(model.class_log_prior_)
    kind = getattr(naive_bayes, f"{(model.kind or 'multinomial').title()}NB")
    theirs = kind(alpha=settings.scoring.alpha.total, class_prior=prior)
    sizes = model.class_count_  # a row for each class, of its mean counts, gives the same sums
    if settings.is_bernoulli:
        theirs.binarize = None
    theirs.fit(model.feature_count_ / sizes[:, None], model.classes_, sizes)
    if settings.is_bernoulli:
        theirs.binarize = 0.0
    return make_pipeline(vectorizer.fit([""]), theirs)
