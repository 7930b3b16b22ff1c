"""What each distribution provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from fastnb.engine.inputs.batch import Batch
from fastnb.engine.runtime.arrays import Array, Floats, Indices
from fastnb.engine.statistics.calibration import WHOLE, Factors, View, ViewName
from fastnb.engine.statistics.contrast import Contrast
from fastnb.engine.statistics.journal import Journal
from fastnb.engine.statistics.record import Record
from fastnb.engine.weights.encoder import Names
from fastnb.engine.weights.terms import Term


class NotLearnt(ValueError):
    """The statistics can't have held the rows being forgotten."""

    def __init__(self, evidence: str) -> None:
        super().__init__(evidence)
        self.evidence = evidence

    def __str__(self) -> str:
        return f"These rows were never learnt, or not with these weights: {self.evidence}."


class Change(NamedTuple):
    """How one set of statistics is to be added to another."""

    rows: Indices  # the model's class for each of the other's classes
    sign: int  # 1 to learn, -1 to forget
    amounts: Floats  # the other's class weights
    classes: Array  # the model's labels
    class_weights: Floats  # the model's, after the change
    class_peaks: Floats  # the largest class weights that a subtraction started from
    journal: Journal

    def label(self, row: Any) -> str:
        """A class of the model, for a message."""
        return f"class {self.classes[[row]].tolist()[0]!r}"


class Pruning(NamedTuple):
    """The arguments of `prune`."""

    min_weight: float | None
    max_terms: int | None
    class_weights: Floats


class Judged(NamedTuple):
    """Rows for a calibration, whose labels have the model's classes."""

    batch: Batch[Any]
    class_weights: Floats  # the model's
    taken: Floats  # the weight with which each row was learnt, and is to be left out

    def own(self, amounts: Floats) -> Floats:
        """Classes by rows: each row's amount, in its own class."""
        own = np.zeros((self.batch.n_classes, len(amounts)))
        own[self.batch.labels.codes, np.arange(len(amounts))] = amounts
        return own

    def by_value(
        self, values: Indices, score: Callable[[Indices, Floats], dict[ViewName, Array]]
    ) -> dict[ViewName, Array]:
        """`score(values, own)`, worked out once for the rows that are alike."""
        n_classes, own = self.batch.n_classes, self.own(self.taken)
        if np.ptp(self.taken):
            return score(values, own)
        _, firsts, places = np.unique(values * n_classes + self.batch.labels.codes, True, True)
        scores = score(values[firsts], own[:, firsts]).items()
        return {name: each.astype(np.float32).take(places, axis=1) for name, each in scores}


class Likelihood(ABC):
    """P(some columns | class): statistics that add up, and the terms that they give."""

    n_columns: int
    layout: Any = None  # of a mixed table

    @abstractmethod
    def add(self, other: Self, change: Change) -> None:
        """Add or subtract `other` in place, writing only through the change's journal."""

    @abstractmethod
    def arranged(self, sources: Indices, factor: float = 1.0) -> Self:
        """A copy whose class i is class `sources[i]` (empty for -1), weighed by `factor`."""

    def of_classes(self, kept: Indices, class_weights: Floats) -> Self:
        """A copy without any trace of the other classes, such as a word that only they had."""
        return self.arranged(kept)

    @abstractmethod
    def terms(self, settings: Any, class_weights: Floats) -> list[Term]:
        """Smooth the statistics into weights. Work is saved while `settings` is the same object."""

    def views(self, settings: Any) -> dict[ViewName, View]:
        """What a calibration has a factor for."""
        return {WHOLE: View()}

    def weighted_terms(self, settings: Any, class_weights: Floats, factors: Factors) -> list[Term]:
        """As `terms`, given each view's factor."""
        factor = max(0.0, factors[WHOLE])
        return [term._replace(factor=factor) for term in self.terms(settings, class_weights)]

    def view_scores(self, settings: Any, judged: Judged) -> dict[ViewName, Array] | None:
        """Each view's, classes by rows, if there is a closed form for leaving a row out."""
        return None

    def contrasts(self, settings: Any, class_weights: Floats, names: Names) -> list[Contrast]:
        """What sets each class apart, for `top_features`."""
        return []

    def require_counted_by(self, settings: Any) -> None:  # noqa: B027
        """Refuse settings under which the rows would have been counted otherwise."""

    def bound(self, settings: Any, journal: Journal) -> None:  # noqa: B027
        """After learning: let go of what is past a bound on its size."""

    def prune(self, settings: Any, pruning: Pruning, journal: Journal) -> None:  # noqa: B027
        """Remove words for good."""

    def shrinker(self, settings: Any, class_weights: Floats) -> Callable[[int], Self]:
        """What gives its like for scoring only, with at most so many terms of each text."""
        return lambda _: self.arranged(np.arange(len(class_weights)))

    def check_whole(self, settings: Any) -> None:  # noqa: B027
        """Refuse what may pass in one batch of many, but not in all the training data."""

    @abstractmethod
    def write(self, record: Record) -> None:
        """Put a copy of the statistics in the record."""

    @classmethod
    @abstractmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        """The statistics that `write` recorded, checked for all that the kernels rely on."""
