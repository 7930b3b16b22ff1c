"""A model's parameters, checked."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from fastnb import parameters
from fastnb.engine.inputs.labels import listed
from fastnb.engine.runtime.arrays import Array, Floats, log
from fastnb.engine.runtime.warn import a_few
from fastnb.engine.scoring.scorer import Scorer
from fastnb.engine.statistics.calibration import PRIOR, Factors
from fastnb.engine.statistics.learnt import Statistics
from fastnb.engine.weights.decision import Decision
from fastnb.engine.weights.lineage import Tree
from fastnb.engine.weights.terms import Term, Weights
from fastnb.estimator import Watched

ByLabel = dict[Any, float]


class Prior(NamedTuple):
    """Where the class probabilities come from."""

    given: Floats | None = None
    is_learnt: bool = True  # else uniform
    alpha: float = 0.0
    is_added: bool = True  # to the scores; the complement model has it only break ties
    named: ByLabel | None = None  # `for_classes` makes it `given`
    labels: list[Any] | None = None  # a pandas Series's, which order `given` if they are classes
    power: float = 1.0  # of a learnt one

    @classmethod
    def of(cls, model: Any, name: str, is_learnt: bool = True, sums_to_1: bool = True) -> "Prior":
        """`sums_to_1` is demanded of an array, which scikit-learn lets some models off."""
        value, given, named = parameters.given(model, name), None, None
        wanted = "None, 'uniform', {label: probability}, or a probability for each class"
        if value is None or (isinstance(value, str) and value == "uniform"):
            return cls(None, is_learnt and value is None)
        if isinstance(value, Mapping):
            named = _numbers_by_label(model, name, wanted)
            total = sum(named.values())
        else:
            given = parameters.vector(model, name, wanted)
            if given.min() < 0 or given.max() == 0:
                raise ValueError(
                    f"Priors must be non-negative and not all zero: {name} is {given}."
                )
            total = given.sum() if sums_to_1 else 1
        if not np.isclose(total, 1.0):
            raise ValueError(f"The sum of the priors should be 1, and is {total:g}.")
        labels = value.index.tolist() if hasattr(value, "iloc") else None
        return cls(given, named=named, labels=labels)

    def for_classes(self, classes: Array) -> "Prior":
        """By position. The share of a class that has yet to come goes to the others."""
        if self.labels and self.given is not None and set(self.labels) == set(classes.tolist()):
            order = list(map(self.labels.index, classes.tolist()))
            return self._replace(given=self.given[order], labels=None)
        if self.named is None:
            return self
        labels = classes.tolist()
        if unnamed := [label for label in labels if label not in self.named]:
            raise ValueError(
                f"The prior gives no probability to the class {a_few(unnamed)}. It must name every "
                f"class, and names {a_few(list(self.named))}. Or use 'uniform'."
            )
        given = np.array([self.named[label] for label in labels])
        if len(given) < len(self.named):
            given = given / given.sum() if given.any() else np.ones(len(given)) / max(1, len(given))
        return self._replace(given=given, named=None)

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
        weights = weights if self.power == 1 else weights**self.power * (weights > 0)
        weights = weights if self.is_learnt and weights.any() else np.ones(len(weights))
        return weights / weights.sum()

    def logs(self, class_weights: Floats) -> tuple[Floats, Floats]:
        """The scores before any column, and the log prior."""
        log_prior = log(self.probabilities(class_weights))
        if self.is_added or len(class_weights) == 1:
            return log_prior, log_prior
        # Nothing else would rule out a class without rows.
        start = np.where((class_weights > 0) | ~class_weights.any(), 0.0, -np.inf)
        return start, log_prior + start if (log_prior + start).max() > -np.inf else start


class Rule(NamedTuple):
    """A `Decision` by label, for whatever classes there come to be."""

    costs: ByLabel | None = None
    min_probability: float = 0.0
    fallback: Any = None
    lineage: str | None = None

    @classmethod
    def of(cls, model: Any) -> "Rule":
        least = parameters.number(model, "min_probability", 0, 1, "a number from 0 to 1")
        fallback = parameters.given(model, "fallback")
        if not (fallback is None or isinstance(fallback, str | bytes | int | float)):
            parameters.refuse(model, "fallback", "None, a string or a number")
        wanted = "None or {label: cost of missing that class}"
        costs = None if model.costs is None else _numbers_by_label(model, "costs", wanted)
        lineage = parameters.given(model, "lineage")
        if not (lineage is None or (isinstance(lineage, str) and lineage)):
            parameters.refuse(model, "lineage", "None, or the string that parts a label's ranks")
        return cls(costs or None, least, fallback, lineage)

    def for_classes(self, classes: Array) -> Decision:
        are_paths = classes.dtype.kind in "UO"
        tree = Tree.of(classes, self.lineage) if self.lineage and are_paths else None
        labels = classes.tolist() if self.costs or self.fallback is not None else []
        if self.fallback in (tree.nodes if tree else labels):
            raise ValueError(
                f"fallback={self.fallback!r} is also a class, so an unsure answer would look like "
                "a sure one. Choose a value that is no label."
            )
        costs = np.array([self.costs.get(label, 1.0) for label in labels]) if self.costs else None
        return Decision(costs, self.min_probability, self.fallback, tree)


def _numbers_by_label(model: Any, name: str, wanted: str) -> ByLabel:
    values = parameters.entries(model, name, wanted)
    for label, value in values.items():
        if not (parameters.is_number(value) and value >= 0):
            raise parameters.InvalidParameterError(
                f"{name} has {value!r} for the label {label!r}. It must be a finite number that is "
                "not negative."
            )
    return {label: float(value) for label, value in values.items()}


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
    watched: Watched

    def scorer(self, statistics: Statistics, terms: list[Term] | None = None) -> Scorer:
        """Derive the weights, unless their terms are given, and ready the kernels for them."""
        class_weights, layout = statistics.class_weights, statistics.layout
        classes, header, calibration = statistics.classes, statistics.header, statistics.calibration
        power = (
            calibration.factors.get(PRIOR, self.prior.power) if calibration else self.prior.power
        )
        start, log_prior = self.prior._replace(power=power).for_classes(classes).logs(class_weights)
        if terms is None:
            scaled = statistics.scaled(calibration.scale if calibration else 1.0)
            given = self.likelihood, scaled.class_weights, self.factors(statistics)
            terms = scaled.likelihood.weighted_terms(*given)
        rule = self.rule.for_classes(classes)
        has_unseen = (calibration or rule.tree) and any(
            term.encoder.can_be_unseen for term in terms
        )
        blank = start if has_unseen else None  # offsets mend what the terms say, and no more
        start = start + calibration.offsets_of(classes) if calibration else start
        weights = Weights(classes, terms, start, log_prior, self.temperature, header, layout, rule)
        return Scorer(weights._replace(blank=blank), self.owner, self.n_jobs)

    def factors(self, statistics: Statistics) -> Factors:
        """Each view's: the calibration's or, where that has none, the fixed one."""
        fitted = statistics.calibration.factors if statistics.calibration else {}
        views = statistics.likelihood.views(self.likelihood).items()
        return {name: view.fixed for name, view in views} | fitted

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
        prior.for_classes(classes).check(len(classes), more_may_come)
        costs, named = rule._replace(lineage=None).for_classes(classes).costs, self.named_labels()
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
