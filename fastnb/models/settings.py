"""A model's parameters, checked."""

from typing import Any, NamedTuple

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats, log
from fastnb.engine.scoring.scorer import Scorer
from fastnb.engine.statistics.learnt import Statistics
from fastnb.engine.weights.terms import Weights
from fastnb.watching import Watched


class Prior(NamedTuple):
    """Where the class probabilities come from."""

    given: Floats | None = None
    is_learnt: bool = True  # else uniform
    alpha: float = 0.0
    is_added: bool = True  # to the scores; the complement model has it only break ties

    def check(self, n_classes: int, more_may_come: bool = False) -> None:
        n_priors = n_classes if self.given is None else len(self.given)
        if n_priors < n_classes or (n_priors > n_classes and not more_may_come):
            raise ValueError(
                "Number of priors must match number of classes: "
                f"there are {n_priors} priors and {n_classes} classes."
            )

    def among(self, known: Array, n_classes: int) -> "Prior":
        """For a model that has met only these of the classes."""
        self.check(n_classes)
        if self.given is None or len(known) == n_classes:
            return self
        given = self.given[known] if self.given[known].any() else np.ones(len(known))
        return self._replace(given=given / given.sum())

    def probabilities(self, class_weights: Floats) -> Floats:
        self.check(len(class_weights))
        if self.given is not None:
            return self.given.copy()
        weights = class_weights + self.alpha
        total = weights.sum()
        return (
            weights / total if self.is_learnt and total else np.full(len(weights), 1 / len(weights))
        )

    def logs(self, class_weights: Floats) -> tuple[Floats, Floats]:
        """The scores before any column, and the log prior."""
        log_prior = log(self.probabilities(class_weights))
        if self.is_added or len(class_weights) == 1:
            return log_prior, log_prior
        # Nothing else would rule out a class without rows.
        start = np.where((class_weights > 0) | ~class_weights.any(), 0.0, -np.inf)
        return start, log_prior + start if (log_prior + start).max() > -np.inf else start


class Settings(NamedTuple):
    owner: str  # the model's name, for messages
    likelihood: Any  # whatever its kind of likelihood takes
    prior: Prior
    temperature: float
    n_jobs: int | None
    watched: tuple[Watched, ...]

    def scorer(self, statistics: Statistics) -> Scorer:
        """Derive the weights, and ready the kernels for them."""
        likelihood, class_weights = statistics.likelihood, statistics.class_weights
        start, log_prior = self.prior.logs(class_weights)
        terms = likelihood.terms(self.likelihood, class_weights)
        weights = Weights(
            statistics.classes,
            terms,
            start,
            log_prior,
            self.temperature,
            statistics.header,
            likelihood.layout,
        )
        return Scorer(weights, self.owner, self.n_jobs)

    def check_whole(self, statistics: Statistics) -> None:
        """Refuse what may pass in one batch of many, but not in all the training data."""
        if not statistics.class_weights.any():
            raise ValueError("sample_weight must have at least one non-zero weight.")
        self.prior.check(len(statistics.classes))
        statistics.likelihood.check_whole(self.likelihood)
