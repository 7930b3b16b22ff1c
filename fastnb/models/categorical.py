"""The model of category codes."""

from typing import Any

import numpy as np

from fastnb import parameters
from fastnb.engine.distributions.categorical import (
    CategoricalLikelihood,
    CategoricalSettings,
    fits,
    log_probabilities,
    most_slots,
)
from fastnb.engine.inputs.frames import as_array
from fastnb.engine.inputs.matrices import NoRows
from fastnb.engine.inputs.unfamiliar import unseen_codes
from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.models.base import DiscreteNaiveBayes, fitted
from fastnb.models.tables import Tables, make_tables


class CategoricalNB(DiscreteNaiveBayes, public=True):
    """Naive Bayes for categories coded 0, 1, 2 and so on. NaN is missing, and is skipped.

    Parameters
    ----------
    alpha : float, default 1.0
        Added to every count. 0 gives the exact maximum-likelihood model.
    force_alpha, fit_prior, class_prior, n_jobs, temperature
        As in `MultinomialNB`.
    costs, min_probability, fallback, lineage
        Likewise.
    min_categories : int or array of shape (n_features,), optional
        The least number of categories that each feature has.
    unseen : "smooth", "ignore" or "error", default "smooth"
        A code past `n_categories_` is scored as a count of zero, skipped or refused.

    Attributes
    ----------
    classes_, class_count_ : arrays of shape (n_classes,)
    category_count_, feature_log_prob_ : lists of arrays of shape (n_classes, n_categories)
    n_categories_ : array of shape (n_features,)

    Examples
    --------
    >>> CategoricalNB().fit([[0], [2]], ["a", "b"]).predict([[2]]).tolist()
    ['b']
    """

    alpha: float = 1.0
    force_alpha: bool = True
    fit_prior: bool = True
    min_categories: Any = None
    unseen: str = "smooth"

    _likelihood_type = CategoricalLikelihood
    _input_tags = ("two_d_array", "sparse", "allow_nan", "categorical", "positive_only")

    def _likelihood_settings(self, n_columns: int) -> CategoricalSettings:
        return CategoricalSettings(
            parameters.n_jobs(self),
            parameters.alpha(self, None),
            self._least_widths(n_columns),
            parameters.choice(self, "unseen", parameters.UNSEEN),
        )

    def _least_widths(self, n_columns: int) -> Array:
        given = parameters.given(self, "min_categories")
        try:
            least = as_array(1 if given is None else given)
        except ValueError:
            parameters.refuse(self, "min_categories", "one integer, or one for each feature")
        if least.dtype.kind not in "iu" or not least.size or least.min() < 1 - least.ndim:
            parameters.refuse(self, "min_categories", "None, or of integral type and positive")
        if least.shape not in ((), (1,), (n_columns,)):
            raise ValueError(
                f"'min_categories' should have shape ({n_columns},) when an array-like is "
                f"provided. Got {least.shape} instead."
            )
        if not fits(np.broadcast_to(least, n_columns), 2):
            parameters.refuse(self, "min_categories", f"at most {most_slots(2):,} in all")
        return least.astype(np.int64)

    def unseen_share(self, X: Any) -> dict[Any, float]:
        """For each column, the share of X's codes that training never met.

        Parameters
        ----------
        X : array of shape (n_rows, n_features)

        Returns
        -------
        {column: float}

        Examples
        --------
        >>> fastnb.CategoricalNB().fit([[0], [1]], ["a", "b"]).unseen_share([[1], [7]])
        {0: 0.5}
        """
        scorer, is_met = self._scorer(), [counts.any(axis=0) for counts in self.category_count_]
        names = self._names(scorer.weights.header, len(is_met))
        try:
            shares = unseen_codes(self._read(X, scorer), is_met, scorer.owner)
        except NoRows:
            shares = np.zeros(len(is_met))
        return dict(zip(names, shares.tolist(), strict=True))

    def tables(self) -> Tables:
        """The prior, and each column's frequency table and likelihood table. It prints well.

        Returns
        -------
        Tables

        Examples
        --------
        >>> "spam" in str(CategoricalNB().fit([[0], [1]], ["ham", "spam"]).tables())
        True
        """
        state = self._fitted_state()
        with state.lock:
            names = self._names(state.statistics.header, self.n_features_in_)
            columns = zip(names, self.category_count_, self.feature_log_prob_, strict=True)
            lines = {
                name: (dict(enumerate(counts.T)), dict(enumerate(np.exp(logs.T))))
                for name, counts, logs in columns
            }
            return make_tables(self, lines, {})

    @fitted
    def n_categories_(self, learnt: CategoricalLikelihood) -> Array:
        """The number of categories of each feature."""
        return np.maximum(learnt.widths, self._least_widths(learnt.n_columns))

    @fitted
    def category_count_(self, learnt: CategoricalLikelihood) -> list[Floats]:
        """For each feature, the weight of each category, classes by categories."""
        return learnt.category_counts(self.n_categories_)

    @fitted
    def feature_log_prob_(self, _: CategoricalLikelihood) -> list[Floats]:
        """For each feature, log P(category | class), classes by categories."""
        return log_probabilities(self._scorer().weights.terms[0])
