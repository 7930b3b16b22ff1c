"""A fitted model as scikit-learn's."""

from typing import Any

import numpy as np
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

from fastnb.export.formula import refuse, weights_of
from fastnb.text import Vectorizer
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
    return _pipeline(model) if kind == "TextNB" else _estimator(model, kind, weights.log_prior)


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


def _pipeline(model: Any) -> Any:
    if model.unseen != "ignore" or (model.weighting == "log-l2" and model.kind != "bernoulli"):
        refuse("CountVectorizer needs unseen='ignore', and a weighting of 'count' or 'binary'.")
    tokenize = Vectorizer(**{name: getattr(model, name) for name in Options._fields}).tokenize
    is_binary = model.weighting == "binary" or model.kind == "bernoulli"
    vectorizer = CountVectorizer(analyzer=tokenize, vocabulary=model.vocabulary_, binary=is_binary)
    prior = None if model.class_prior is None else np.exp(model.class_log_prior_)
    theirs = getattr(naive_bayes, f"{model.kind.title()}NB")(alpha=model.alpha, class_prior=prior)
    sizes = model.class_count_  # a row for each class, of its mean counts, gives the same sums
    if is_bernoulli := model.kind == "bernoulli":
        theirs.binarize = None
    theirs.fit(model.feature_count_ / sizes[:, None], model.classes_, sizes)
    if is_bernoulli:
        theirs.binarize = 0.0
    return make_pipeline(vectorizer.fit([""]), theirs)
