"""The statistics of all the rows, and of each label's. A label's rest is their difference."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fastnb.engine.inputs.labels import locate
from fastnb.engine.runtime.arrays import Array, Indices, arranged
from fastnb.engine.statistics.journal import Journal
from fastnb.engine.statistics.learnt import Statistics
from fastnb.engine.statistics.record import Record
from fastnb.models.multi_label.targets import FORMS, LISTS
from fastnb.models.state import State


class LabelState(State):
    """`statistics` has one class. `width` is that of y, if that is a matrix."""

    def __init__(
        self, whole: Statistics, form: str, width: int, each: Statistics | None = None
    ) -> None:
        super().__init__(whole)
        whole.declared = True  # so that forgetting every row leaves its columns
        nothing = np.zeros(0, np.intp)
        self.each = each or Statistics(nothing, np.zeros(0), whole.likelihood.arranged(nothing))
        self.form, self.width = form, width
        self.odds: Any = None  # with the settings that they were made for
        self._blocks: list[Statistics] = []  # they outlive the settings, which tuning changes

    def update(self, change: Callable[[Statistics, Journal], None]) -> None:
        with self.lock:
            self.odds, self._blocks = None, []
            super().update(change)

    def blocks(self, are_together: bool) -> list[Statistics]:
        """`against_rest` of all the labels, together or one by one."""
        labels = np.arange(len(self.classes))
        if len(labels) and len(self._blocks) != (1 if are_together else len(labels)):
            self._blocks = list(
                map(self.against_rest, [labels] if are_together else labels[:, None])
            )
        return self._blocks

    @property
    def classes(self) -> Array:
        return self.each.classes if self.form == LISTS else np.arange(self.width)

    def require_like(self, form: str, width: int) -> None:
        own, theirs = (
            "label lists" if way == LISTS else f"a matrix of {n} labels"
            for way, n in ((self.form, self.width), (form, width))
        )
        if own != theirs:
            raise ValueError(
                f"The model has learnt from {own}, which can't be mixed with {theirs}."
            )

    def against_rest(self, labels: Indices) -> Statistics:
        """For n labels, class i is the rows without label i, and class n + i those with it."""
        n, whole = len(labels), self.statistics
        sources, own = np.repeat([0, -1], n), locate(self.each.classes, self.classes[labels])
        both = Statistics(
            np.arange(2 * n),
            arranged(whole.class_weights, sources),
            whole.likelihood.arranged(sources),
            whole.header,
        )
        both.declared, both.class_peaks = True, arranged(whole.class_peaks, sources)
        places, own = np.flatnonzero(own >= 0), own[own >= 0]
        likelihood, weights = self.each.likelihood.arranged(own), self.each.class_weights[own]
        # Adding and then subtracting also cancels what isn't by class, such as a word's frequency.
        for classes, sign in ((n + places, 1), (places, -1)):
            both.add(Statistics(classes, weights, likelihood), sign, Journal())
        return both

    def write(self, record: Record) -> None:
        super().write(record)
        self.each.write(record.section("labels"))
        record.put(form=self.form, width=self.width)

    @classmethod
    def read(cls, record: Record, likelihood_type: Any) -> "LabelState":
        whole, each = (
            Statistics.read(record.section(name), likelihood_type)
            for name in ("statistics", "labels")
        )
        form, width = record.value("form", str), record.size("width", 1 << 31)
        record.require(form in FORMS and whole.classes.tolist() == [0], "form", "doesn't fit")
        return cls(whole, form, width, each)
