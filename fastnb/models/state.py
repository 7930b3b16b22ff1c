"""A fitted model's statistics, each way to change them, and the caches that follow them."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from fastnb.engine.inputs.spelling import doubts_of_labels
from fastnb.engine.runtime.arrays import Array
from fastnb.engine.runtime.locks import new_lock
from fastnb.engine.runtime.warn import warn
from fastnb.engine.statistics.journal import Journal
from fastnb.engine.statistics.learnt import Statistics
from fastnb.estimator import has_changed
from fastnb.models.settings import Settings, by_label

T = TypeVar("T")


def _require_used_prior(settings: Settings) -> None:
    if settings.prior.named and not settings.prior.is_added:
        raise ValueError("The complement model adds no prior, so leave out class_prior. Use costs.")


class State:
    """Predictions read `scorer` without the lock. All else is read and written under it."""

    def __init__(self, statistics: Statistics, settings: Settings | None = None) -> None:
        self.statistics: Any = statistics
        self.settings = settings
        self.scorer: Any = None
        self.lock = new_lock()
        self._attributes: dict[str, Any] = {}
        self._told: set[Any] = set()
        # The parameters may name these though they are no class: they have yet to come, or went.
        self.excused: set[Any] = set()

    def update(self, change: Callable[[Statistics, Journal], None]) -> None:
        """Make the whole change or, if it raises or is interrupted, none of it."""
        journal = Journal()
        with self.lock:
            self.scorer, self._attributes = None, {}
            try:  # unlike a `with` block, this leaves Ctrl-C no moment between change and commit
                change(self.statistics, journal)
            except BaseException:
                journal.roll_back()
                raise

    def learn(self, more: Statistics, settings: Settings, declared: Array | None) -> None:
        def add(statistics: Statistics, journal: Journal) -> None:
            n_classes = len(statistics.classes)
            if declared is not None:
                by_label(statistics).declare(declared, journal)
            statistics.add(more, 1, journal)
            self.end_batch(settings, journal, len(statistics.classes) > n_classes)

        self.update(add)

    def end_batch(self, settings: Settings, journal: Journal, has_new_labels: bool) -> None:
        """Bound and check what has been learnt, which more batches may follow."""
        self.statistics.likelihood.bound(settings.likelihood, journal)
        _require_used_prior(settings)
        labels = by_label(self.statistics)
        settings.check_classes(labels.classes, more_may_come=not labels.declared)
        self.excused.update(settings.named_labels())
        if has_new_labels:
            self._warn_of_twins()

    def end_fit(self, settings: Settings) -> None:
        """Likewise for all the training data, which must pass more checks than a batch of it."""
        self.statistics.likelihood.bound(settings.likelihood, Journal())
        if not np.count_nonzero(self.statistics.class_weights):
            raise ValueError("sample_weight must have at least one non-zero weight.")
        if not len(by_label(self.statistics).classes):
            raise ValueError("y has no label in any row.")
        _require_used_prior(settings)
        self.excused.clear()  # no class has yet to come
        self.check_classes(settings)
        self.statistics.likelihood.check_whole(settings.likelihood)
        self._warn_of_twins()

    def check_classes(self, settings: Settings) -> None:
        """Before an answer."""
        classes = by_label(self.statistics).classes
        settings.check_classes(classes, excused=self.excused)
        if named := settings.named_labels():
            self.excused.update(named)
            self._told.update(("absent", label) for label in classes.tolist())
            for label in (label for label in named if ("absent", label) not in self._told):
                warn(
                    f"{named[label]} names the label {label!r}, which the model has not met, so "
                    "that has no effect yet. Check its spelling, or pass classes to partial_fit."
                )
                self._told.add(("absent", label))

    def drop_classes(self, labels: Array, settings: Settings) -> None:
        def drop(statistics: Statistics, journal: Journal) -> None:
            statistics.drop(labels, journal)
            settings.check_classes(statistics.classes, excused=settings.named_labels())

        self.update(drop)
        self.excused.update(settings.named_labels())
        self._told.update(("absent", label) for label in labels.tolist())

    def _warn_of_twins(self) -> None:
        """Once, however many batches show it."""
        for topic, message in doubts_of_labels(self.statistics.classes).items():
            if topic not in self._told:
                warn(message, topic)
                self._told.add(topic)

    def checked(self, check: Callable[[int], Settings]) -> Settings:
        """The settings, made again from the number of columns if a parameter has changed."""
        self.notice_changes()
        if (settings := self.settings) is None:
            with self.lock:
                settings = check(self.statistics.likelihood.n_columns)
                self.statistics.likelihood.require_counted_by(settings.likelihood)
                self.settings = settings
        return settings

    def attribute(self, name: str, make: Callable[[Any], T]) -> T:
        """A fitted attribute, made from the statistics once for each state of the model.

        It is read-only, because writing to it couldn't change the model.
        """
        self.notice_changes()
        with self.lock:
            if name not in self._attributes:
                value = make(self.statistics)
                for array in value if isinstance(value, list) else [value]:
                    if isinstance(array, np.ndarray):
                        array.flags.writeable = False
                self._attributes[name] = value
            return self._attributes[name]

    def notice_changes(self) -> None:
        """Drop the settings if a parameter has changed in place."""
        if (settings := self.settings) and settings.watched and has_changed(settings.watched):
            self.drop_settings()

    def drop_settings(self) -> None:
        with self.lock:
            self.settings, self.scorer, self._attributes = None, None, {}
