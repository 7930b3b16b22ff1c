"""Models of counts."""

from typing import Any, ClassVar

from fastnb import parameters
from fastnb.engine.distributions.multinomial import MultinomialLikelihood, MultinomialSettings
from fastnb.engine.runtime.arrays import Floats
from fastnb.models.base import DiscreteNaiveBayes, fitted
from fastnb.models.protocol import Counting
from fastnb.models.settings import Prior


class CountModel(DiscreteNaiveBayes):
    """Its statistics are a table of classes by features, multinomial unless overridden."""

    alpha: Any = 1.0
    force_alpha: bool = True
    fit_prior: bool = True

    _likelihood_type: ClassVar[Any] = MultinomialLikelihood
    _input_tags = ("two_d_array", "sparse", "positive_only")

    def _likelihood_settings(self, n_columns: int) -> Any:
        alpha = parameters.alpha(self, n_columns)
        return MultinomialSettings(type(self).__name__, parameters.n_jobs(self), alpha)

    def _counting(self) -> Counting:
        return Counting(parameters.plain(getattr(self, "binarize", None)), subtracts_exactly=True)

    @fitted
    def feature_count_(self, learnt: Any) -> Floats:
        """The weighted sum of each feature, or of its presence, classes by features."""
        return learnt.table.dense(learnt.n_columns)

    @fitted
    def feature_log_prob_(self, _: Any) -> Floats:
        """log P(feature | class), or the complement model's weights, classes by features."""
        return self._scorer().weights.terms[0].by_class()


class MultinomialNB(CountModel, public=True):
    """Naive Bayes for counts, such as the words of a document.

    Parameters
    ----------
    alpha : float or array of shape (n_features,), default 1.0
        Added to every count. 0 gives the exact maximum-likelihood model.
    force_alpha : bool, default True
        If False, an alpha under 1e-10 is raised to that, with a warning.
    fit_prior : bool, default True
        Learn the class probabilities; if False, they are equal.
    class_prior : {label: probability}, "uniform" or an array of shape (n_classes,), optional
        Class probabilities to use instead.
    n_jobs : int or None, default None
        Threads. None is every usable core; a negative number counts back from that.
    temperature : float, default 1.0
        Divides the scores before they become probabilities. Above 1, they are less sure.
    costs : {label: cost of missing that class}, optional
        `predict` gives the class of greatest cost times probability. An unnamed class costs 1.
    min_probability : float, default 0.0
        Where that class's probability is below this, `predict` gives `fallback`.
    fallback : None, a string or a number that is no class, default None
    lineage : str, optional
        What parts the ranks of labels that form a tree. An unsure answer is then an ancestor.

    Attributes
    ----------
    classes_, class_count_ : arrays of shape (n_classes,)
    class_log_prior_ : array of shape (n_classes,)
    feature_count_, feature_log_prob_ : arrays of shape (n_classes, n_features)

    Examples
    --------
    >>> model = MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
    >>> model.predict_proba([[1, 0]])  # (3 + 1) / 5 against (0 + 1) / 5
    array([[0.8, 0.2]])
    """


class ComplementNB(CountModel, public=True):
    """Naive Bayes for counts that scores a class by how unlike the other classes a row is.

    It suits classes of very different sizes (Rennie, Shih, Teevan and Karger, 2003). The prior
    counts only if there is one class.

    Parameters
    ----------
    alpha, force_alpha, fit_prior, class_prior, n_jobs, temperature
        As in `MultinomialNB`.
    costs, min_probability, fallback, lineage
        Likewise.
    norm : bool, default False
        Scale each class's weights to sum to 1.

    Attributes
    ----------
    classes_, class_count_ : arrays of shape (n_classes,)
    feature_count_, feature_log_prob_ : arrays of shape (n_classes, n_features)
    feature_all_ : array of shape (n_features,)

    Examples
    --------
    >>> ComplementNB().fit([[3, 0], [0, 3]], ["a", "b"]).predict([[1, 0]]).tolist()
    ['a']
    """

    norm: bool = False

    def _likelihood_settings(self, n_columns: int) -> Any:
        settings = super()._likelihood_settings(n_columns)
        return settings._replace(complement=True, norm=parameters.flag(self, "norm"))

    def _prior(self) -> Prior:
        return super()._prior()._replace(is_added=False)

    @fitted
    def feature_all_(self, learnt: Any) -> Floats:
        """The weighted sum of each feature over all classes."""
        return learnt.table.column_totals()
