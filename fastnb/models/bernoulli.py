"""The model of presence and absence."""

from fastnb import parameters
from fastnb.engine.distributions.bernoulli import BernoulliLikelihood, BernoulliSettings
from fastnb.models.multinomial import CountModel


class BernoulliNB(CountModel, public=True):
    """Naive Bayes for features that are present or absent. NaN is missing, and is skipped.

    Parameters
    ----------
    alpha, force_alpha, fit_prior, class_prior, n_jobs, temperature
        As in `MultinomialNB`.
    costs, min_probability, fallback, lineage
        Likewise.
    binarize : float or None, default 0.0
        A value above this is present. With None, X must lie between 0 and 1.

    Attributes
    ----------
    classes_, class_count_ : arrays of shape (n_classes,)
    feature_count_, feature_log_prob_ : arrays of shape (n_classes, n_features)

    Examples
    --------
    >>> BernoulliNB().fit([[1, 0], [0, 1]], ["a", "b"]).predict_proba([[1, 0]])
    array([[0.8, 0.2]])
    """

    binarize: float | None = 0.0

    _likelihood_type = BernoulliLikelihood
    _input_tags = ("two_d_array", "sparse", "allow_nan")

    def _likelihood_settings(self, n_columns: int) -> BernoulliSettings:
        threshold = parameters.given(self, "binarize")
        if threshold is not None:
            threshold = parameters.not_negative(self, "binarize")
        alpha = parameters.alpha(self, n_columns)
        return BernoulliSettings(type(self).__name__, parameters.n_jobs(self), alpha, threshold)
