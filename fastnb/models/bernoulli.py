"""The model of presence and absence."""

from typing import Any, ClassVar

from fastnb import parameters
from fastnb.engine.distributions.bernoulli import BernoulliLikelihood, BernoulliSettings
from fastnb.models.multinomial import CountModel


class BernoulliNB(CountModel, public=True):
    """Naive Bayes for features that are present or absent. NaN is missing, and is skipped.

    Parameters
    ----------
    alpha, force_alpha, fit_prior, class_prior, n_jobs, temperature
        As in `MultinomialNB`.
    costs, min_probability, fallback
        Likewise.
    binarize : float or None, default 0.0
        A value above this is present. With None, X must lie between 0 and 1.
    """

    _likelihood_type = BernoulliLikelihood
    _input_tags: ClassVar[dict[str, bool]] = {"sparse": True, "allow_nan": True}

    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        binarize: float | None = 0.0,
        fit_prior: bool = True,
        class_prior: Any = None,
        n_jobs: int | None = None,
        temperature: float = 1.0,
        costs: Any = None,
        min_probability: float = 0.0,
        fallback: Any = None,
    ) -> None:
        self.alpha, self.force_alpha, self.binarize = alpha, force_alpha, binarize
        self.fit_prior, self.class_prior = fit_prior, class_prior
        self.n_jobs, self.temperature = n_jobs, temperature
        self.costs, self.min_probability, self.fallback = costs, min_probability, fallback

    def _likelihood_settings(self, n_columns: int) -> BernoulliSettings:
        threshold = parameters.given(self, "binarize")
        if threshold is not None:
            threshold = parameters.not_negative(self, "binarize")
        alpha = parameters.alpha(self, n_columns)
        return BernoulliSettings(type(self).__name__, parameters.n_jobs(self), alpha, threshold)
