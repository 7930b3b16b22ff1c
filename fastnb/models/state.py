"""A fitted model's statistics, and the caches that follow them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.runtime.locks import new_lock
from fastnb.engine.runtime.warn import warn
from fastnb.engine.scoring.scorer import Scorer
from fastnb.engine.statistics.journal import Journal
from fastnb.engine.statistics.learnt import Statistics
from fastnb.watching import Watched


class Prior(NamedTuple):
    """Where the class probabilities come from."""

    given: Floats | None = None
    is_learnt: bool = True  # else uniform
    alpha: float = 0.0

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
            return self.given
        weights = class_weights + self.alpha
        total = weights.sum()
        return (
            weights / total if self.is_learnt and total else np.full(len(weights), 1 / len(weights))
        )


class Settings(NamedTuple):
    """A model's parameters, checked."""

    block: Any
    prior: Prior
    temperature: float
    n_jobs: int | None
    watched: tuple[Watched, ...]


class State:
    """Predictions read `scorer` without the lock. All else is read and written under it."""

    def __init__(self, statistics: Statistics, settings: Settings | None = None) -> None:
        self.statistics, self.settings = statistics, settings
        self.scorer: Scorer | None = None
        self.attributes: dict[str, Any] = {}
        self.lock = new_lock()
        self._told: set[Any] = set()

    def warn_of(self, doubts: dict[Any, str]) -> None:
        """Of each topic once, however many batches show it."""
        for topic in [topic for topic in doubts if topic not in self._told]:
            warn(doubts[topic], topic)
            self._told.add(topic)

    def update(self, change: Callable[[Statistics, Journal], None]) -> None:
        """Make the whole change or, if it raises or is interrupted, none of it."""
        journal = Journal()
        with self.lock:
            self.scorer, self.attributes = None, {}
            try:  # unlike a `with` block, this leaves Ctrl-C no moment between change and commit
                change(self.statistics, journal)
            except BaseException:
                journal.roll_back()
                raise

    def notice_changes(self, in_large_ones: bool = False) -> None:
        """Drop the settings if a parameter has changed in place."""
        settings = self.settings
        for watched in settings.watched if settings else ():
            if (in_large_ones or not watched.is_large) and watched.has_changed():
                self.drop_settings()

    def drop_settings(self) -> None:
        with self.lock:
            self.settings, self.scorer, self.attributes = None, None, {}
