"""The statistics of a whole table."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Floats, Indices
from fastnb.engine.runtime.warn import a_few
from fastnb.engine.statistics.contrast import Contrast
from fastnb.engine.statistics.likelihood import Change, Likelihood
from fastnb.engine.statistics.record import Record
from fastnb.engine.statistics.rounding import NotLearnt
from fastnb.engine.weights.encoder import Names
from fastnb.engine.weights.terms import Term
from fastnb.mixed.columns.base import ColumnLikelihood, ColumnSettings, Lines
from fastnb.mixed.columns.categories import terms_together
from fastnb.mixed.columns.registry import LIKELIHOODS
from fastnb.mixed.frames.column import ArrayColumn, Column, Key, naming
from fastnb.mixed.frames.frame import Frame
from fastnb.mixed.kinds import KIND
from fastnb.mixed.layout import Layout
from fastnb.text.likelihood import TextSettings

T = TypeVar("T")

WORK_PER_CELL = 16
SHORT_TABLE = 20_000  # rows; below this a column's time goes to Python, which threads can't share


class MixedSettings(NamedTuple):
    column: ColumnSettings
    text: TextSettings
    own_text: dict[Key, TextSettings]  # by name or position, as the user gave them
    named: frozenset[Key]  # likewise, the columns whose kinds the user chose


def each_column(
    table: Frame, layout: Layout, n_jobs: int | None, work: Callable[[Key, Column], T]
) -> list[T]:
    """`work` on every column that isn't ignored, with threads taking whole columns.

    An unsettled column reads as all missing, whatever it holds.
    """
    keys = layout.used()
    positions = table.positions(list(layout.kinds), keys)

    def run(key: Key) -> T:
        with naming(key):
            if key in layout.unsettled:
                return work(key, ArrayColumn(np.full(table.n_rows, np.nan)))
            return work(key, table.column(positions[key]))

    work_in_all = WORK_PER_CELL * table.n_rows * len(keys) if table.n_rows >= SHORT_TABLE else 0
    return pool.apply(run, keys, pool.count_threads(n_jobs, work_in_all))


class MixedLikelihood(Likelihood):
    """`columns` has the likelihoods of those that aren't ignored."""

    layout: Layout

    def __init__(self, layout: Layout, columns: dict[Key, ColumnLikelihood]) -> None:
        self.layout, self.columns, self.n_columns = layout, columns, len(layout.kinds)

    @classmethod
    def count(cls, table: Frame, layout: Layout, labels: Labels, settings: MixedSettings) -> Self:
        kinds = layout.kinds

        def count(key: Key, column: Column) -> ColumnLikelihood:
            return LIKELIHOODS[kinds[key]].count(column, labels, _settings_of(key, kinds, settings))

        counted = each_column(table, layout, settings.column.n_jobs, count)
        return cls(layout, dict(zip(layout.used(), counted, strict=True)))

    def add(self, other: Self, change: Change) -> None:
        layout, columns = self.layout.joined(other.layout), dict(self.columns)
        sources = np.full(len(change.classes), -1)
        sources[change.rows] = np.arange(len(change.rows))
        for key, column in self.columns.items():
            if key in other.layout.unsettled:
                continue
            with naming(key):
                if key not in self.layout.unsettled:
                    column.add(other.columns[key], change)
                elif change.sign > 0:
                    columns[key] = other.columns[key].arranged(sources)
                else:
                    raise NotLearnt("the model has no values")
        change.journal.set(self, layout=layout, columns=columns)

    def arranged(self, sources: Indices, factor: float = 1.0) -> Self:
        columns = {key: column.arranged(sources, factor) for key, column in self.columns.items()}
        return type(self)(self.layout, columns)

    def of_classes(self, kept: Indices, class_weights: Floats) -> Self:
        columns = {key: own.of_classes(kept, class_weights) for key, own in self.columns.items()}
        return type(self)(self.layout, columns)

    def doubts_after_dropping(self, settings: MixedSettings) -> list[str]:
        each = self._each(settings, lambda _, column, own: column.doubts_after_dropping(own))
        return sorted({message for messages in each for message in messages})

    def _each(
        self, settings: MixedSettings, work: Callable[[Key, ColumnLikelihood, Any], T]
    ) -> list[T]:
        results = []
        for key, column in self.columns.items():
            with naming(key):
                results.append(work(key, column, _settings_of(key, self.layout.kinds, settings)))
        return results

    def doubts(self, settings: MixedSettings) -> dict[Any, str]:
        doubts: dict[Any, str] = {}
        for position, key in enumerate(self.layout.kinds):
            if column := self.columns.get(key):
                doubts |= column.doubts(_settings_of(key, self.layout.kinds, settings))
                if doubt := column.doubt(key, not settings.named.isdisjoint((key, position))):
                    doubts[KIND, key] = f"Column {a_few([key])}: {doubt}"
        return doubts

    def terms(self, settings: MixedSettings, class_weights: Floats) -> list[Term]:
        """One for each column that isn't ignored, in order."""
        ready = terms_together(self.columns, settings.column)
        return self._each(
            settings, lambda key, column, own: ready.get(key) or column.terms(own, class_weights)[0]
        )

    def lines(
        self, settings: MixedSettings, class_weights: Floats
    ) -> dict[Key, tuple[Lines, Lines]]:
        return dict(
            self._each(settings, lambda key, column, own: (key, column.lines(own, class_weights)))
        )

    def contrasts(
        self, settings: MixedSettings, class_weights: Floats, names: Names
    ) -> list[Contrast]:
        each = self._each(
            settings, lambda key, column, own: column.contrasts(own, class_weights, [key])
        )
        return [contrast for contrasts in each for contrast in contrasts]

    def write(self, record: Record) -> None:
        self.layout.write(record)
        for position, key in enumerate(self.layout.kinds):
            if key in self.columns:
                self.columns[key].write(record.section(str(position)))

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        layout = Layout.read(record)
        columns = {
            key: LIKELIHOODS[kind].read(record.section(str(position)), n_classes)
            for position, (key, kind) in enumerate(layout.kinds.items())
            if kind != "ignore"
        }
        return cls(layout, columns)


def _settings_of(key: Key, kinds: dict[Key, str], settings: MixedSettings) -> Any:
    if kinds[key] != "text":
        return settings.column
    if not settings.own_text:
        return settings.text
    by_position = settings.own_text.get(list(kinds).index(key), settings.text)
    return settings.own_text.get(key, by_position)
