"""A model's parameters, checked."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from fastnb.engine.inputs.labels import listed
from fastnb.engine.runtime.arrays import Array
from fastnb.engine.scoring.scorer import Scorer
from fastnb.engine.statistics.learnt import Statistics
from fastnb.engine.weights.terms import Term, Weights
from fastnb.models.rules import Prior, Rule
from fastnb.watching import Watched


def by_label(statistics: Statistics) -> Statistics:
    """The part whose classes are the user's labels: all of them, unless they are a MultiLabel's."""
    return getattr(statistics, "each", statistics)


class Settings(NamedTuple):
    owner: str  # the model's name, for messages
    likelihood: Any  # whatever its kind of likelihood takes
    prior: Prior
    rule: Rule
    temperature: float
    n_jobs: int | None
    watched: tuple[Watched, ...]

    def scorer(self, statistics: Statistics, terms: list[Term] | None = None) -> Scorer:
        """Derive the weights, unless their terms are given, and ready the kernels for them."""
        class_weights, layout = statistics.class_weights, None
        start, log_prior = self.prior.for_classes(statistics.classes).logs(class_weights)
        if terms is None:
            likelihood = statistics.likelihood
            terms, layout = likelihood.terms(self.likelihood, class_weights), likelihood.layout
        weights = Weights(
            statistics.classes,
            terms,
            start,
            log_prior,
            self.temperature,
            statistics.header,
            layout,
            self.rule.for_classes(statistics.classes),
        )
        return Scorer(weights, self.owner, self.n_jobs)

    def named_labels(self) -> dict[Any, str]:
        """Each label that a parameter names, with that parameter."""
        named = dict.fromkeys(self.rule.costs or (), "costs")
        return named | dict.fromkeys(self.prior.named or (), "The prior")

    def check_classes(
        self, classes: Array, more_may_come: bool = False, excused: Collection[Any] = ()
    ) -> None:
        """Refuse parameters that don't fit these classes. They may name the `excused` too."""
        prior, rule = self.prior, self.rule
        if prior.given is None and not (prior.named or rule.costs) and rule.fallback is None:
            return
        self.prior.for_classes(classes).check(len(classes), more_may_come)
        costs, named = self.rule.for_classes(classes).costs, self.named_labels()
        if more_may_come or not named:
            return
        known = {*classes.tolist(), *excused}
        for label in (label for label in named if label not in known):
            raise ValueError(
                f"{named[label]} names the label {label!r}, which is not among the classes "
                f"{listed(classes)}."
            )
        if costs is not None and not costs.any() and len(costs) > 1:
            raise ValueError("costs gives every class a cost of 0, so none would be chosen.")

    def check_whole(self, statistics: Statistics) -> None:
        """Refuse what may pass in one batch of many, but not in all the training data."""
        if not np.count_nonzero(statistics.class_weights):
            raise ValueError("sample_weight must have at least one non-zero weight.")
        if not len(labels := by_label(statistics).classes):
            raise ValueError("y has no label in any row.")
        self.check_classes(labels)
        statistics.likelihood.check_whole(self.likelihood)
