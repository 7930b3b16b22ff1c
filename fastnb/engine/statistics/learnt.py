"""All that a model has learnt. Every way of learning and unlearning is `Statistics.add`."""

from typing import Any

import numpy as np

from fastnb.engine.inputs.frames import NO_HEADER, Header
from fastnb.engine.inputs.labels import listed, locate, union
from fastnb.engine.runtime.arrays import Array, Floats, Indices, arranged
from fastnb.engine.statistics.calibration import Calibration
from fastnb.engine.statistics.journal import Journal
from fastnb.engine.statistics.likelihood import Change, Likelihood, NotLearnt
from fastnb.engine.statistics.record import Record
from fastnb.kernels.count import settle


class Statistics:
    """Sorted classes, their weights, the likelihood of the columns, and any calibration."""

    calibration: Calibration | None = None

    def __init__(
        self, classes: Array, weights: Floats, likelihood: Likelihood, header: Header = NO_HEADER
    ) -> None:
        self.classes, self.class_weights, self.likelihood = classes, weights, likelihood
        self.header = header
        self.declared = False  # whether the classes are closed to others
        self.class_peaks = np.zeros(len(classes))

    @property
    def n_columns(self) -> int:
        return self.likelihood.n_columns

    @property
    def layout(self) -> Any:
        return self.likelihood.layout

    def copy(self, factor: float = 1.0) -> "Statistics":
        """A copy in which every row weighs `factor` times as much."""
        scaled = self.copy_with(self.likelihood.arranged(np.arange(len(self.classes)), factor))
        scaled.class_weights, scaled.class_peaks = (
            self.class_weights * factor,
            self.class_peaks * factor,
        )
        return scaled

    def scaled(self, factor: float) -> "Statistics":
        """As `copy`, for reading only."""
        return self if factor == 1 else self.copy(factor)

    def copy_with(self, likelihood: Likelihood) -> "Statistics":
        other = Statistics(self.classes, self.class_weights, likelihood, self.header)
        other.declared, other.class_peaks = self.declared, self.class_peaks
        other.calibration = self.calibration
        return other

    def declare(self, classes: Array, journal: Journal) -> None:
        """Have exactly these sorted classes from now on."""
        sources = locate(self.classes, classes)
        if self.declared:
            if len(classes) != len(self.classes) or (sources < 0).any():
                raise ValueError(
                    f"classes={listed(classes)} is not the same as on last call to partial_fit, "
                    f"which was {listed(self.classes)}."
                )
            return
        _require_among(classes, self.classes)
        self._arrange(classes, sources, journal)
        journal.set(self, declared=True)

    def add(self, other: "Statistics", sign: int, journal: Journal) -> None:
        """Learn (`sign` 1) or forget (-1) the rows that `other` was counted from."""
        if other.declared:
            self.declare(other.classes, journal)
        rows = locate(self.classes, other.classes)
        if len(rows) and rows.min() < 0:
            # A class goes with the last of its weight, and may leave rows that weigh nothing.
            if sign < 0 and other.class_weights[rows < 0].any():
                raise NotLearnt(f"the model has no class {listed(other.classes[rows < 0])}")
            if self.declared:
                _require_among(self.classes, other.classes)
            classes = union(self.classes, other.classes)
            self._arrange(classes, locate(self.classes, classes), journal)
            rows = locate(self.classes, other.classes)
        if not len(rows):
            return

        weights, peaks = self.class_weights.copy(), self.class_peaks.copy()
        weights[rows] += sign * other.class_weights
        if sign < 0:
            peaks = np.maximum(peaks, self.class_weights)
            weights[rows] = settle(weights[rows], self.class_weights[rows], peaks[rows])
        else:  # a merged model brings its rounding along
            peaks[rows] = np.maximum(peaks[rows], other.class_peaks)
        change = Change(rows, sign, other.class_weights, self.classes, weights, peaks, journal)
        if sign < 0 and weights.min() < 0:
            raise NotLearnt(f"the weight of {change.label(weights.argmin())} would be negative")
        self.likelihood.add(other.likelihood, change)
        if self.calibration or other.calibration:
            journal.set(self, calibration=self._calibration_with(other))
        journal.set(self, class_weights=weights, class_peaks=peaks)
        if self.header.names is None and other.header.names is not None and sign > 0:
            journal.set(self, header=other.header)
        if sign < 0 and not self.declared and not weights[rows].all():
            kept = np.setdiff1d(np.arange(len(weights)), rows[weights[rows] == 0])
            self._arrange(self.classes[kept], kept, journal)

    def _calibration_with(self, other: "Statistics") -> Calibration:
        """The mean by weight, for the pairs that the likelihood has kept."""
        pairs = self.likelihood.layout.pairs if self.likelihood.layout else ()
        ours, *theirs = (one.calibration.among(pairs) for one in (self, other) if one.calibration)
        sizes = self.class_weights.sum(), other.class_weights.sum()
        return ours.mean(theirs[0], float(sizes[1] / (sum(sizes) or 1))) if theirs else ours

    def drop(self, labels: Array, journal: Journal) -> None:
        """Keep only what the other classes' rows taught."""
        dropped = locate(self.classes, labels)
        if (dropped < 0).any():
            raise ValueError(
                f"The model has no class {listed(labels[dropped < 0])}. "
                f"Its classes are {listed(self.classes)}."
            )
        kept = np.setdiff1d(np.arange(len(self.classes)), dropped)
        if not self.class_weights[kept].any():
            raise ValueError("Dropping these classes would leave the model no rows.")
        journal.set(self, likelihood=self.likelihood.of_classes(kept, self.class_weights))
        self._relabel(self.classes[kept], kept, journal)

    def _arrange(self, classes: Array, sources: Indices, journal: Journal) -> None:
        if not np.array_equal(sources, np.arange(len(self.classes))):
            journal.set(self, likelihood=self.likelihood.arranged(sources))
        self._relabel(classes, sources, journal)

    def _relabel(self, classes: Array, sources: Indices, journal: Journal) -> None:
        weights, peaks = arranged(self.class_weights, sources), arranged(self.class_peaks, sources)
        journal.set(self, classes=classes, class_weights=weights, class_peaks=peaks)

    def write(self, record: Record) -> None:
        names, labels = self.header
        record.put(
            classes=self.classes.tolist() if self.classes.dtype.hasobject else self.classes.copy(),
            class_weights=self.class_weights.copy(),
            class_peaks=self.class_peaks.copy(),
            declared=self.declared,
            column_names=None if names is None else list(names),
        )
        if isinstance(labels, tuple):  # a range goes without saying
            record.put(column_labels=list(labels))
        if self.calibration is not None:
            self.calibration.write(record.section("calibration"), self.classes)
        self.likelihood.write(record.section("block"))

    @classmethod
    def read(cls, record: Record, likelihood_type: type[Likelihood]) -> "Statistics":
        n_classes = len(record.floats("class_weights", None))
        likelihood = likelihood_type.read(record.section("block"), n_classes)
        record.require(likelihood.n_columns > 0, "block", "has no columns")
        return cls.read_classes(record, likelihood.n_columns, likelihood)

    @staticmethod
    def read_classes(record: Record, n_columns: int, likelihood: Any = None) -> "Statistics":
        if (strings := record.strings("classes")) is None:
            classes = record.array("classes", "biufUS", None)
        else:
            classes = np.array(strings, object)
        record.require((classes[:-1] < classes[1:]).all(), "classes", "are not sorted")
        header = []
        for entry in ("column_names", "column_labels"):
            names = record.strings(entry)
            record.require(names is None or len(names) == n_columns, entry, "don't fit")
            header.append(None if names is None else tuple(names))
        class_weights = record.floats("class_weights", len(classes))
        statistics = Statistics(classes, class_weights, likelihood, Header(*header))
        statistics.declared = record.value("declared", bool)
        statistics.class_peaks = record.floats("class_peaks", len(classes))
        statistics.calibration = Calibration.read(record.section("calibration"), classes)
        return statistics


def _require_among(classes: Array, labels: Array) -> None:
    strangers = labels[locate(classes, labels) < 0]
    if len(strangers):
        raise ValueError(
            f"The target label(s) {listed(strangers)} in y do not exist in the initial classes "
            f"{listed(classes)}. Declared classes never change: name them all in the first call, "
            "or never pass `classes`, which lets new labels in."
        )
