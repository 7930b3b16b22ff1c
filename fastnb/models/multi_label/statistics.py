"""The statistics of all the rows, and of each label's. A label's rest is their difference."""

from typing import Any

import numpy as np

from fastnb.engine.runtime.arrays import Floats, Indices, arranged
from fastnb.engine.statistics.calibration import Calibration
from fastnb.engine.statistics.journal import Journal
from fastnb.engine.statistics.learnt import Statistics
from fastnb.engine.statistics.record import Record
from fastnb.kernels.count import settle
from fastnb.models.multi_label.targets import FORMS, LISTS, Targets


class LabelStatistics(Statistics):
    """All the rows as class 0, and in `each` every label's rows as a class.

    `calibration` has the factors that the labels share. That of `each` has each label's offset
    and, under the label as a string, its own factor, which multiplies those.

    `form` is that of y. `width` is its number of columns if it is a matrix, or else 0.
    """

    def __init__(self, whole: Statistics, each: Statistics, form: str, width: int) -> None:
        super().__init__(whole.classes, whole.class_weights, whole.likelihood, whole.header)
        self.class_peaks, self.each, self.form, self.width = whole.class_peaks, each, form, width
        self.calibration = whole.calibration
        self.declared = True  # so that forgetting every row leaves its columns

    @classmethod
    def of(
        cls, whole: Statistics, each: Statistics | None, targets: Targets, is_increment: bool
    ) -> "LabelStatistics":
        """`each` is an increment to `whole`, or None if no row has a label."""
        width = 0 if targets.form == LISTS else len(targets.classes)
        if each is not None and is_increment:
            return cls(whole, each, targets.form, width)
        nothing = np.zeros(0, np.intp)
        labels = Statistics(nothing, np.zeros(0), whole.likelihood.arranged(nothing))
        if width and not is_increment:  # each column is a label, whether or not it has rows
            labels.declare(targets.classes, Journal())
        if each is not None:
            labels.add(each, 1, Journal())
        return cls(whole, labels, targets.form, width)

    def copy(self, factor: float = 1.0) -> "LabelStatistics":
        return LabelStatistics(super().copy(factor), self.each.copy(factor), self.form, self.width)

    def add(self, other: Any, sign: int, journal: Journal) -> None:
        learnt, given = (
            "label lists" if one.form == LISTS else f"a matrix of {one.width} labels"
            for one in (self, other)
        )
        if learnt != given:
            raise ValueError(
                f"The model has learnt from {learnt}, which can't be mixed with {given}."
            )
        super().add(other, sign, journal)
        self.each.add(other.each, sign, journal)

    def sizes(self) -> Floats:
        """(2, n_labels): the weight of each label's rest, and of its rows."""
        labelled, rests = self.each.class_weights, self.class_weights - self.each.class_weights
        peaks = np.maximum(self.class_peaks, self.class_weights).repeat(len(rests))
        return np.array([settle(rests, self.class_weights.repeat(len(rests)), peaks), labelled])

    def label_calibration(self) -> Floats:
        """(2, n_labels): the factors and the offsets."""
        own, labels = self.each.calibration or Calibration({}, {}), self.each.classes
        factors = [own.factors.get(str(label), 1.0) for label in labels.tolist()]
        return np.array([factors, own.offsets_of(labels)])

    def against_rest(self, labels: Indices) -> Statistics:
        """For n labels, class i is the rows without label i, and class n + i those with it."""
        classes, sources = np.arange(2 * len(labels)), np.repeat([0, -1], len(labels))
        sizes, likelihood = arranged(self.class_weights, sources), self.likelihood.arranged(sources)
        both = Statistics(classes, sizes, likelihood, self.header)
        both.declared, both.class_peaks = True, arranged(self.class_peaks, sources)
        labelled = self.each.class_weights[labels], self.each.likelihood.arranged(labels)
        # Adding and then subtracting also cancels what isn't by class, such as a word's frequency.
        both.add(Statistics(classes[len(labels) :], *labelled), 1, Journal())
        both.add(Statistics(classes[: len(labels)], *labelled), -1, Journal())
        both.calibration = self.calibration
        return both

    def write(self, record: Record) -> None:
        super().write(record)
        self.each.write(record.section("labels"))
        record.put(form=self.form, width=self.width)

    @classmethod
    def read(cls, record: Record, likelihood_type: Any) -> "LabelStatistics":
        whole = Statistics.read(record, likelihood_type)
        each = Statistics.read(record.section("labels"), likelihood_type)
        form, width = record.value("form", str), record.size("width", 1 << 31)
        record.require(form in FORMS and whole.classes.tolist() == [0], "form", "doesn't fit")
        if form != LISTS:  # a writer may leave out the columns that have no rows
            each.declared = False
            each.declare(np.arange(width), Journal())
        return cls(whole, each, form, width)
