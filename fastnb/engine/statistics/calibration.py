"""A factor for each view and an offset for each class: all that is fitted and not counted."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.statistics.record import Record

# The name of a view. A table's is (column or pair, name).
ViewName = Any
Factors = Mapping[ViewName, float]

WHOLE = "whole"  # the one view of a likelihood that has no parts
PRIOR = "prior"  # a learnt log prior, where a model gives that a factor
LARGEST = 1e9  # of a factor or an offset, so that no score overflows


class View(NamedTuple):
    """One way to score with some statistics. A term is the sum of its views times their factors."""

    fixed: float = 1.0  # its factor without a calibration, and the mean of that factor's prior
    precision: float = 1.0  # of that prior
    least: float = 0.0


@dataclass(frozen=True)
class Calibration:
    """`alone` is that of a table's columns without its chosen pairs, which a merge may lose.

    The factors are for the statistics times `scale`, so that smoothing doesn't swamp light rows.
    """

    factors: dict[ViewName, float]
    offsets: dict[Any, float]
    alone: "Calibration | None" = None
    scale: float = 1.0

    def offsets_of(self, classes: Array) -> Floats:
        return np.array([self.offsets.get(label, 0.0) for label in classes.tolist()])

    def mean(self, other: "Calibration", share: float) -> "Calibration":
        """`share` is the other's. A number that only one has is kept."""

        def mean(ours: dict[Any, float], theirs: dict[Any, float]) -> dict[Any, float]:
            both = ours.keys() & theirs.keys()
            return ours | theirs | {k: ours[k] + share * (theirs[k] - ours[k]) for k in both}

        alone = self.alone or other.alone
        alone = alone and (self.alone or self).mean(other.alone or other, share)
        means = mean(self.factors, other.factors), mean(self.offsets, other.offsets)
        return Calibration(*means, alone, self.scale if share <= 0.5 else other.scale)

    def among(self, pairs: Collection[Any]) -> "Calibration":
        """With only these chosen pairs. The columns go back to `alone` as far as pairs go."""
        if self.alone is None:
            return self
        chosen = {name: f for name, f in self.factors.items() if name not in self.alone.factors}
        lost = [name for name in chosen if name[0] not in pairs]
        if not lost or len(lost) == len(chosen):
            return replace(self.alone, scale=self.scale) if lost else self
        share = sum(map(chosen.__getitem__, lost)) / (sum(chosen.values()) or 1)
        kept = {name: factor for name, factor in self.factors.items() if name not in lost}
        return replace(self, factors=kept).mean(self.alone, share)

    def write(self, record: Record, classes: Array) -> None:
        record.put(views=list(map(_as_lists, self.factors)), scale=self.scale)
        factors = np.array(list(self.factors.values()), np.float64)
        record.put(factors=factors, offsets=self.offsets_of(classes))
        if self.alone is not None:
            self.alone.write(record.section("alone"), classes)

    @classmethod
    def read(cls, record: Record, classes: Array) -> "Calibration | None":
        if record.is_empty():
            return None
        names = list(map(_as_tuples, record.value("views", list)))
        are_names = all(map(_is_name, names)) and len(set(map(type, names))) <= 1
        record.require(are_names, "views", "have an odd name")
        found = []
        for keys, entry in ((names, "factors"), (classes.tolist(), "offsets")):
            numbers = record.floats(entry, len(keys), signed=True)
            record.require((abs(numbers) <= LARGEST).all(), entry, "are too large")
            found.append(dict(zip(keys, numbers.tolist(), strict=True)))
        scale = record.value("scale", float)
        record.require(1 <= scale <= 1e300, "scale", "is out of range")
        return cls(found[0], found[1], cls.read(record.section("alone"), classes), scale)


def _as_lists(name: ViewName) -> Any:
    return list(map(_as_lists, name)) if isinstance(name, tuple) else name


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


def _is_name(name: Any) -> bool:
    match name:
        case str() | (str() | int() | (str() | int(), str() | int()), str()):
            return True
    return False
