"""The model of presence and absence."""

from typing import Any, ClassVar

from fastnb import parameters
from fastnb.engine.distributions.bernoulli import BernoulliBlock, BernoulliSettings
from fastnb.engine.inputs.faults import UNSIGNED
from fastnb.engine.runtime.arrays import Floats
from fastnb.engine.runtime.warn import warn
from fastnb.engine.statistics.sharing import Batch
from fastnb.models.base import DiscreteNaiveBayes

HASHED = 1 << 10  # columns, from which a sparse matrix may well be of hashed words


class BernoulliNB(DiscreteNaiveBayes, public=True):
    """Naive Bayes for features that are present or absent. NaN is missing, and is skipped.

    Parameters
    ----------
    alpha, force_alpha, fit_prior, class_prior, n_jobs, temperature
        As in `MultinomialNB`.
    binarize : float or None, default 0.0
        A value above this is present. With None, X must lie between 0 and 1.
    """

    _block_type = BernoulliBlock
    _forgets_exactly = True
    _counting_parameters = ("binarize",)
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
    ) -> None:
        self.alpha, self.force_alpha, self.binarize = alpha, force_alpha, binarize
        self.fit_prior, self.class_prior = fit_prior, class_prior
        self.n_jobs, self.temperature = n_jobs, temperature

    def _block_settings(self, n_columns: int) -> BernoulliSettings:
        threshold = parameters.given(self, "binarize")
        if threshold is not None:
            threshold = parameters.not_negative(self, "binarize")
        alpha = parameters.alpha(self, n_columns)
        return BernoulliSettings(type(self).__name__, parameters.n_jobs(self), alpha, threshold)

    def _count_block(self, batch: Batch, settings: BernoulliSettings) -> BernoulliBlock:
        block, matrix = BernoulliBlock.count(batch, settings.threshold), batch.matrix
        is_hashed = matrix.is_sparse and not batch.is_increment and matrix.n_columns >= HASHED
        if is_hashed and matrix.source.data[:HASHED].min(initial=0) < 0:
            warn(f"X has negative values, which BernoulliNB reads as absent. {UNSIGNED}")
        return block

    @property
    def feature_count_(self) -> Floats:
        """The weight of the rows in which a feature is present, classes by features."""
        return self._attribute("feature_count", lambda block: block.table.dense(block.n_columns))

    @property
    def feature_log_prob_(self) -> Floats:
        """log P(present | class), classes by features."""
        return self._attribute("feature_log_prob", lambda _: self._part().log_probabilities())
