"""A fitted model's statistics, and the caches that follow them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fastnb.engine.arrays import Floats
from fastnb.engine.journal import Journal
from fastnb.engine.locks import new_lock
from fastnb.engine.scoring import Scorer
from fastnb.engine.statistics import Statistics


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


class State:
    """Predictions read `scorer` without the lock. All else is read and written under it."""

    def __init__(self, statistics: Statistics, settings: Settings | None = None) -> None:
        self.statistics, self.settings = statistics, settings
        self.scorer: Scorer | None = None
        self.attributes: dict[str, Any] = {}
        self.lock = new_lock()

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

    def drop_settings(self) -> None:
        with self.lock:
            self.settings, self.scorer, self.attributes = None, None, {}
