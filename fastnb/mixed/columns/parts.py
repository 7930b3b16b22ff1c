"""Columns that are counted in several ways, which make one term: dates, and codes."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from fastnb.engine.calibration.fitting import Scores
from fastnb.engine.calibration.views import scores_of
from fastnb.engine.inputs.batch import Batch
from fastnb.engine.runtime.arrays import Array, Floats, Indices
from fastnb.engine.scoring.stacking import stack
from fastnb.engine.statistics.calibration import WHOLE, Factors, View
from fastnb.engine.statistics.contrast import Contrasts
from fastnb.engine.statistics.likelihood import Change, Judged
from fastnb.engine.statistics.record import Record
from fastnb.engine.weights.encoder import Names
from fastnb.engine.weights.terms import Term
from fastnb.kernels.read import Matrix
from fastnb.mixed.columns.base import ColumnLikelihood, ColumnSettings, Lines
from fastnb.mixed.columns.categories import CategoryLikelihood
from fastnb.mixed.columns.encoders import ColumnEncoder
from fastnb.mixed.columns.levels import LevelsLikelihood
from fastnb.mixed.frames.column import Coded, Column
from fastnb.mixed.frames.values import TIMES, key_of
from fastnb.mixed.reading import numerals

NUMBER = "number"  # the part that has levels; the others are categories
MONTHS = "January February March April May June July August September October November December"
CALENDAR = {
    "month": MONTHS.split(),
    "weekday": ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"],
    "hour": [f"{hour:02}:00" for hour in range(24)],
}


@dataclass
class Parts(ColumnEncoder):
    """A code for each part, by that part's encoder."""

    kind: type["PartsLikelihood"]
    encoders: dict[str, Any]

    def __post_init__(self) -> None:
        self.can_be_unseen = "code" in self.encoders

    def encode(self, source: Column) -> Matrix:
        parts = self.kind.split(source)
        return Matrix(
            np.hstack([one.encode(parts[name]).source for name, one in self.encoders.items()])
        )

    def cell(self, source: Column, row: int) -> Any:
        return self.kind.cell(source, row)

    def count_unseen(self, source: Column) -> tuple[int, int]:
        return self.encoders["code"].count_unseen(source) if self.can_be_unseen else (0, 0)


@dataclass(eq=False)
class PartsLikelihood(ColumnLikelihood):
    """A view is named after its part, unless it is one of the number's."""

    parts: dict[str, Any]

    names: ClassVar[tuple[str, ...]]

    @staticmethod
    @abstractmethod
    def split(column: Column) -> dict[str, Column]: ...

    @staticmethod
    def cell(column: Column, row: int) -> Any:
        return column.cell(row)

    @staticmethod
    def _of_parts(settings: ColumnSettings) -> ColumnSettings:
        return settings

    @classmethod
    def count(cls, batch: Batch[Column], settings: ColumnSettings) -> Self:
        parts = cls.split(batch.rows).items()
        return cls({name: _type_of(name).count(batch.of(part), settings) for name, part in parts})

    def add(self, other: Self, change: Change) -> None:
        shared = {name: part for name, part in self.parts.items() if name in other.parts}
        change.journal.set(self, parts=shared)  # a released date has no number
        for name, part in self.parts.items():
            part.add(other.parts[name], change)

    def arranged(self, sources: Indices, factor: float = 1.0) -> Self:
        return replace(self, parts={k: p.arranged(sources, factor) for k, p in self.parts.items()})

    def of_classes(self, kept: Indices, class_weights: Floats) -> Self:
        parts = {name: part.of_classes(kept, class_weights) for name, part in self.parts.items()}
        return replace(self, parts=parts)

    def views(self, settings: ColumnSettings) -> dict[str, View]:
        each = ((name, part.views(settings)) for name, part in self.parts.items())
        return {_named(view, name): one for name, views in each for view, one in views.items()}

    def view_scores(self, settings: ColumnSettings, judged: Judged) -> Scores:
        columns, scores = self.split(judged.batch.rows), Scores()
        for name, part in self.parts.items():
            rows = judged._replace(batch=judged.batch.of(columns[name]))
            found = scores_of(part, self._of_parts(settings), rows)
            scores |= {_named(view, name): each for view, each in found.items()}
        return scores

    def terms(self, settings: ColumnSettings, class_weights: Floats) -> list[Term]:
        return self.weighted_terms(
            settings, class_weights, dict.fromkeys(self.views(settings), 1.0)
        )

    def weighted_terms(
        self, settings: ColumnSettings, class_weights: Floats, factors: Factors
    ) -> list[Term]:
        terms, given = {}, self._of_parts(settings)
        for name, part in self.parts.items():
            of_part = {view: factors[_named(view, name)] for view in part.views(given)}
            (terms[name],) = part.weighted_terms(given, class_weights, of_part)
        encoder = Parts(type(self), {name: term.encoder for name, term in terms.items()})
        return [stack(list(terms.values()), len(class_weights))._replace(encoder=encoder)]

    def _categories(self) -> list[CategoryLikelihood]:
        return [part for name, part in self.parts.items() if name != NUMBER]

    def shown_weight(self, settings: Any, class_weights: Floats, factors: Factors) -> float:
        return max(factors[name] for name in self.parts if name != NUMBER)

    def lines(self, settings: ColumnSettings, class_weights: Floats) -> tuple[Lines, Lines]:
        frequency, likelihood = Lines(), Lines()
        for counts, shares in (part.lines(settings, class_weights) for part in self._categories()):
            frequency, likelihood = frequency | counts, likelihood | shares
        return frequency, likelihood

    def contrasts(self, settings: Any, class_weights: Floats, names: Names) -> Contrasts:
        each = (part.contrasts(settings, class_weights, names) for part in self._categories())
        return [one for contrasts in each for one in contrasts]

    def write(self, record: Record) -> None:
        for name, part in self.parts.items():
            part.write(record.section(name))

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        """A date that a released model learnt has no number."""
        names = [
            name for name in cls.names if name != NUMBER or not record.section(name).is_empty()
        ]
        return cls({name: _type_of(name).read(record.section(name), n_classes) for name in names})


def _type_of(part: str) -> type[ColumnLikelihood]:
    return LevelsLikelihood if part == NUMBER else CategoryLikelihood


def _named(view: str, part: str) -> str:
    return part if view == WHOLE else view


class CodeLikelihood(PartsLikelihood):
    """Values such as 007 or 250.10, as they are written and as numbers."""

    names = ("code", NUMBER)

    @staticmethod
    def split(column: Column) -> dict[str, Column]:
        numbers = np.array([numerals.number(key[1:], ".") for key in column.keys], np.float64)
        numbers[np.isinf(numbers)] = np.nan
        return {"code": column, NUMBER: Column(numbers.take(column.categories[0]))}

    def views(self, settings: ColumnSettings) -> dict[str, View]:
        """Until calibration says otherwise, the spelling counts for most."""
        views = super().views(settings).items()
        return {k: v if k == "code" else v._replace(fixed=v.fixed / 4) for k, v in views}

    def sort(self) -> str:
        return self.parts["code"].sort()

    def exact_values(self) -> tuple[list[str], Array, Floats]:
        return self.parts["code"].exact_values()

    def value_of(self, key: str) -> Any:
        return self.parts["code"].value_of(key)


class DateLikelihood(PartsLikelihood):
    """Seconds since 1970: their month, weekday and hour, and their place in time."""

    names = (*CALENDAR, NUMBER)

    @staticmethod
    def split(column: Column) -> dict[str, Column]:
        is_gap = np.isnan(seconds := column.numbers())
        hours = (np.where(is_gap, 0, seconds) // 3600).astype(np.int64)
        counts = hours.view("M8[h]").astype("M8[M]").view(np.int64), hours // 24 + 3, hours
        parts: dict[str, Column] = {}
        for (name, values), count in zip(CALENDAR.items(), counts, strict=True):
            codes = np.where(is_gap, len(values), count % len(values)).astype(np.int32)
            parts[name] = Coded(codes, [*values, None] if is_gap.any() else values)
        return parts | {NUMBER: column}

    @staticmethod
    def cell(column: Column, row: int) -> Any:
        seconds = column.numbers()[row]
        return None if np.isnan(seconds) else key_of(np.datetime64(int(seconds), "s"))[1:]

    @staticmethod
    def _of_parts(settings: ColumnSettings) -> ColumnSettings:
        """A month that training never met is no evidence."""
        return settings._replace(unseen="ignore")

    def sort(self) -> str:
        return TIMES
