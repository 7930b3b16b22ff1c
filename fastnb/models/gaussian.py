"""The model of real numbers."""

from typing import Any

from fastnb import parameters
from fastnb.engine.distributions.gaussian import GaussianLikelihood, GaussianSettings
from fastnb.engine.runtime.arrays import Floats
from fastnb.models.base import NaiveBayes, fitted
from fastnb.models.settings import Prior


class GaussianNB(NaiveBayes, public=True):
    """Naive Bayes for real numbers, each normal within a class. NaN is missing, and is skipped.

    Parameters
    ----------
    priors : {label: probability}, "uniform" or an array of shape (n_classes,), optional
        Class probabilities to use instead of the learnt ones.
    var_smoothing : float, default 1e-9
        This share of the largest variance of any feature is added to every variance.
    n_jobs, temperature, costs, min_probability, fallback, lineage
        As in `MultinomialNB`.

    Attributes
    ----------
    classes_, class_count_, class_prior_ : arrays of shape (n_classes,)
    theta_, var_ : arrays of shape (n_classes, n_features)

    Examples
    --------
    >>> GaussianNB().fit([[1], [3], [7], [9]], ["a", "a", "b", "b"]).theta_.tolist()
    [[2.0], [8.0]]
    """

    priors: Any = None
    var_smoothing: float = 1e-9

    _likelihood_type = GaussianLikelihood
    _input_tags = ("two_d_array", "sparse", "allow_nan")
    _poor_score = False

    def _likelihood_settings(self, n_columns: int) -> GaussianSettings:
        return GaussianSettings(parameters.not_negative(self, "var_smoothing"))

    def _prior(self) -> Prior:
        return Prior.of(self, "priors")

    @fitted
    def class_prior_(self, _: GaussianLikelihood) -> Floats:
        """P(class)."""
        return self._class_prior()

    @fitted
    def epsilon_(self, learnt: GaussianLikelihood) -> float:
        """What `var_smoothing` adds to every variance."""
        return parameters.not_negative(self, "var_smoothing") * learnt.largest_variance()

    @fitted
    def theta_(self, learnt: GaussianLikelihood) -> Floats:
        """The means, classes by features."""
        return learnt.moments.mean.copy()

    @fitted
    def var_(self, learnt: GaussianLikelihood) -> Floats:
        """The variances plus `epsilon_`, classes by features."""
        return learnt.moments.variance() + self.epsilon_
