"""The statistics of a whole table."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Floats, Indices
from fastnb.engine.runtime.warn import a_few
from fastnb.engine.statistics.contrast import Contrast
from fastnb.engine.statistics.journal import Journal
from fastnb.engine.statistics.likelihood import Change, Likelihood, Pruning
from fastnb.engine.statistics.record import Record
from fastnb.engine.statistics.rounding import NotLearnt
from fastnb.engine.weights.encoder import Names
from fastnb.engine.weights.terms import Term
from fastnb.mixed.columns.base import ColumnLikelihood, ColumnSettings, Lines
from fastnb.mixed.columns.categories import count_together, terms_together
from fastnb.mixed.columns.registry import LIKELIHOODS
from fastnb.mixed.frames.column import ArrayColumn, Column, Key, Pair, naming
from fastnb.mixed.frames.frame import Frame
from fastnb.mixed.kinds import KIND
from fastnb.mixed.layout import Layout
from fastnb.mixed.pairs.counts import PairCounts
from fastnb.text.likelihood import TextSettings

T = TypeVar("T")

WORK_PER_CELL = 16
SHORT_TABLE = 20_000  # rows; below this a column's time goes to Python, which threads can't share


class MixedSettings(NamedTuple):
    column: ColumnSettings
    text: TextSettings
    own_text: dict[Key, TextSettings]  # by name or position, as the user gave them
    named: frozenset[Key]  # likewise, the columns whose kinds the user chose
    pairs: tuple[Pair, ...]  # likewise
    column_weights: dict[Any, float]  # likewise


def each_term(
    table: Frame,
    layout: Layout,
    n_jobs: int | None,
    work: Callable[[Any, Any], T],
    ready: dict[Key, T] | None = None,
) -> list[T]:
    """`work` on every column that isn't ignored, then on every pair. Threads take whole ones.

    An unsettled column reads as all missing, whatever it holds. `ready` has results in hand.
    """
    every, positions = layout.terms(), table.positions(list(layout.kinds), layout.used())
    keys = [key for key in every if key not in ready] if ready else every

    def column(key: Key) -> Column:
        if key in layout.unsettled:
            return ArrayColumn(np.full(table.n_rows, np.nan))
        return table.column(positions[key])

    def run(key: Key | Pair) -> T:
        with naming(key):
            return work(key, tuple(map(column, key)) if isinstance(key, tuple) else column(key))

    work_in_all = WORK_PER_CELL * table.n_rows * len(keys) if table.n_rows >= SHORT_TABLE else 0
    n_threads, n_columns = pool.count_threads(n_jobs, work_in_all), len(keys) - len(layout.pairs)
    done = pool.apply(run, keys[:n_columns], n_threads)  # first, so that a fault names its column
    if layout.pairs:
        done += pool.apply(run, keys[n_columns:], n_threads)
    if not ready:
        return done
    results = ready | dict(zip(keys, done, strict=True))
    return [results[key] for key in every]


class MixedLikelihood(Likelihood):
    """`columns` has the likelihoods of those that aren't ignored."""

    layout: Layout

    def __init__(
        self, layout: Layout, columns: dict[Key, ColumnLikelihood], pairs: dict[Pair, PairCounts]
    ) -> None:
        self.layout, self.columns, self.pairs = layout, columns, pairs
        self.n_columns = len(layout.kinds)

    @classmethod
    def count(cls, table: Frame, layout: Layout, labels: Labels, settings: MixedSettings) -> Self:
        kinds = layout.kinds

        def count(key: Key | Pair, column: Any) -> Any:
            if isinstance(key, tuple):
                are_categories = [kinds[side] == "categorical" for side in key]
                return PairCounts.count(column, are_categories, labels).require_small()
            return LIKELIHOODS[kinds[key]].count(column, labels, _settings_of(key, kinds, settings))

        n_jobs, ready = settings.column.n_jobs, dict[Key, Any]()
        for keys, block in layout.blocks_in(table):
            ready |= {keys[i]: own for i, own in count_together(block, labels, n_jobs).items()}
        counted = iter(each_term(table, layout, n_jobs, count, ready))
        columns = {key: next(counted) for key in layout.used()}
        return cls(layout, columns, dict(zip(layout.pairs, counted, strict=True)))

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
        pairs = {}
        for pair, counts in self.pairs.items():
            with naming(pair):
                theirs = (
                    other.pairs[pair] if pair in other.pairs else other.pairs[pair[::-1]].turned()
                )
                pairs[pair] = counts.added(theirs, change).require_small()
        change.journal.set(self, layout=layout, columns=columns, pairs=pairs)

    def arranged(self, sources: Indices, factor: float = 1.0) -> Self:
        columns = {key: column.arranged(sources, factor) for key, column in self.columns.items()}
        pairs = {pair: counts.arranged(sources, factor) for pair, counts in self.pairs.items()}
        return type(self)(self.layout, columns, pairs)

    def of_classes(self, kept: Indices, class_weights: Floats) -> Self:
        columns = {key: own.of_classes(kept, class_weights) for key, own in self.columns.items()}
        pairs = {pair: counts.arranged(kept, 1.0) for pair, counts in self.pairs.items()}
        return type(self)(self.layout, columns, pairs)

    def bound(self, settings: MixedSettings, journal: Journal) -> None:
        if settings.own_text:
            self._each(settings, lambda _, column, own: column.bound(own, journal))

    def prune(self, settings: MixedSettings, pruning: Pruning, journal: Journal) -> None:
        if "text" not in self.layout.kinds.values():
            raise ValueError("The model has no column of text to prune.")
        self._each(settings, lambda _, column, own: column.prune(own, pruning, journal))

    def require_counted_by(self, settings: MixedSettings) -> None:
        if settings.pairs or self.pairs:
            self.layout.require_pairs(self.layout.with_pairs(settings.pairs).pairs)
        if settings.column_weights:
            self.layout.factors(settings.column_weights)

    def doubts_after_dropping(self, settings: MixedSettings) -> list[str]:
        each = self._each(settings, lambda _, column, own: column.doubts_after_dropping(own))
        return sorted({message for messages in each for message in messages})

    def _each(
        self,
        settings: MixedSettings,
        work: Callable[[Key, ColumnLikelihood, Any], T],
        keys: list[Key] | None = None,
    ) -> list[T]:
        results, kinds = [], self.layout.kinds
        for key in self.columns if keys is None else keys:
            with naming(key):
                results.append(work(key, self.columns[key], _settings_of(key, kinds, settings)))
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
        """One for each column that isn't ignored, in order, and then one for each pair."""
        ready = terms_together(self.columns, settings.column)
        others = [key for key in self.columns if key not in ready]
        each = self._each(settings, lambda _, column, own: column.terms(own, class_weights), others)
        ready |= {key: term for key, (term,) in zip(others, each, strict=True)}
        terms = [ready[key] for key in self.columns]
        terms += [counts.term() for counts in self.pairs.values()]
        if not settings.column_weights:
            return terms
        factors = self.layout.factors(settings.column_weights)
        return [term._replace(factor=own) for term, own in zip(terms, factors, strict=True)]

    def lines(
        self, settings: MixedSettings, class_weights: Floats
    ) -> dict[Any, tuple[Lines, Lines]]:
        lines: dict[Any, tuple[Lines, Lines]] = dict(
            self._each(settings, lambda key, column, own: (key, column.lines(own, class_weights)))
        )
        for pair, counts in self.pairs.items():
            lines[pair] = counts.lines([self.columns[key].value_of for key in pair])
        return lines

    def contrasts(
        self, settings: MixedSettings, class_weights: Floats, names: Names
    ) -> list[Contrast]:
        each = self._each(
            settings, lambda key, column, own: column.contrasts(own, class_weights, [key])
        )
        weighed = zip(each, self.layout.factors(settings.column_weights), strict=False)
        return [own.times(factor) for contrasts, factor in weighed for own in contrasts if factor]

    def write(self, record: Record) -> None:
        self.layout.write(record)
        for position, key in enumerate(self.layout.kinds):
            if key in self.columns:
                self.columns[key].write(record.section(str(position)))
        for number, counts in enumerate(self.pairs.values()):
            counts.write(record.section(f"pair{number}"))

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        layout = Layout.read(record)
        columns = {
            key: LIKELIHOODS[kind].read(record.section(str(position)), n_classes)
            for position, (key, kind) in enumerate(layout.kinds.items())
            if kind != "ignore"
        }
        pairs = {
            pair: PairCounts.read(record.section(f"pair{number}"), n_classes)
            for number, pair in enumerate(layout.pairs)
        }
        for pair, counts in pairs.items():
            for key, axis in zip(pair, counts.axes, strict=True):
                fits = (axis.bits is None) == (layout.kinds[key] == "categorical")
                record.require(fits or not len(axis.cells), "pairs", "don't fit their columns")
        return cls(layout, columns, pairs)


def _settings_of(key: Key, kinds: dict[Key, str], settings: MixedSettings) -> Any:
    if kinds[key] != "text":
        return settings.column
    if not settings.own_text:
        return settings.text
    by_position = settings.own_text.get(list(kinds).index(key), settings.text)
    return settings.own_text.get(key, by_position)
