"""The model of real numbers."""

from typing import Any, ClassVar

from fastnb import parameters
from fastnb.engine.distributions.gaussian import GaussianLikelihood, GaussianSettings
from fastnb.engine.runtime.arrays import Floats
from fastnb.models.base import NaiveBayes
from fastnb.models.settings import Prior


class GaussianNB(NaiveBayes, public=True):
    """Naive Bayes for real numbers, each normal within a class. NaN is missing, and is skipped.

    Parameters
    ----------
    priors : {label: probability}, "uniform" or an array of shape (n_classes,), optional
        Class probabilities to use instead of the learnt ones.
    var_smoothing : float, default 1e-9
        This share of the largest variance of any feature is added to every variance.
    n_jobs, temperature, costs, min_probability, fallback
        As in `MultinomialNB`.
    """

    _likelihood_type = GaussianLikelihood
    _input_tags: ClassVar[dict[str, bool]] = {"sparse": True, "allow_nan": True}
    _poor_score = False

    def __init__(
        self,
        *,
        priors: Any = None,
        var_smoothing: float = 1e-9,
        n_jobs: int | None = None,
        temperature: float = 1.0,
        costs: Any = None,
        min_probability: float = 0.0,
        fallback: Any = None,
    ) -> None:
        self.priors, self.var_smoothing = priors, var_smoothing
        self.n_jobs, self.temperature = n_jobs, temperature
        self.costs, self.min_probability, self.fallback = costs, min_probability, fallback

    def _likelihood_settings(self, n_columns: int) -> GaussianSettings:
        return GaussianSettings(parameters.not_negative(self, "var_smoothing"))

    def _prior(self) -> Prior:
        return Prior.of(self, "priors")

    @property
    def class_prior_(self) -> Floats:
        """P(class)."""
        return self._attribute("class_prior", lambda _: self._class_prior())

    @property
    def epsilon_(self) -> float:
        """What `var_smoothing` adds to every variance."""
        share = parameters.not_negative(self, "var_smoothing")
        return self._attribute("epsilon", lambda learnt: share * learnt.largest_variance())

    @property
    def theta_(self) -> Floats:
        """The means, classes by features."""
        return self._attribute("theta", lambda learnt: learnt.moments.mean.copy())

    @property
    def var_(self) -> Floats:
        """The variances plus `epsilon_`, classes by features."""
        return self._attribute("var", lambda learnt: learnt.moments.variance() + self.epsilon_)
