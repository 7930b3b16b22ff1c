"""The statistics of a whole table."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from fastnb.engine.distributions.contrast import Contrast, Names
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Floats, Indices
from fastnb.engine.runtime.warn import a_few
from fastnb.engine.statistics.likelihood import Block, Change
from fastnb.engine.statistics.record import Record
from fastnb.engine.statistics.rounding import NotLearnt
from fastnb.mixed.columns.base import ColumnBlock, ColumnSettings, Lines
from fastnb.mixed.columns.categories import CategoryBlock
from fastnb.mixed.columns.numbers import BinsBlock, KernelBlock, NormalBlock
from fastnb.mixed.columns.poisson import PoissonBlock
from fastnb.mixed.columns.words import WordsBlock
from fastnb.mixed.frames.column import ArrayColumn, Column, Key, naming
from fastnb.mixed.frames.frame import Table
from fastnb.mixed.kinds import KIND
from fastnb.mixed.layout import Layout
from fastnb.mixed.stacks import ColumnParts
from fastnb.text.likelihood import TextSettings

T = TypeVar("T")

BLOCKS: dict[str, type[ColumnBlock]] = {
    "gaussian": NormalBlock,
    "kernel": KernelBlock,
    "bins": BinsBlock,
    "poisson": PoissonBlock,
    "categorical": CategoryBlock,
    "text": WordsBlock,
}
WORK_PER_CELL = 16
SHORT_TABLE = 20_000  # rows; below this a column's time goes to Python, which threads can't share


class MixedSettings(NamedTuple):
    column: ColumnSettings
    text: TextSettings
    own_text: dict[Key, TextSettings]  # by name or position, as the user gave them
    named: frozenset[Key]  # likewise, the columns whose kinds the user chose


def each_column(
    table: Table, layout: Layout, n_jobs: int | None, work: Callable[[Key, Column], T]
) -> dict[Key, T]:
    """`work` on every column that isn't ignored, with threads taking whole columns.

    An unsettled column reads as all missing, whatever it holds.
    """
    keys = [key for key, kind in layout.kinds.items() if kind != "ignore"]
    positions = table.positions(list(layout.kinds), keys)

    def run(key: Key) -> T:
        with naming(key):
            if key in layout.unsettled:
                return work(key, ArrayColumn(np.full(table.n_rows, np.nan)))
            return work(key, table.column(positions[key]))

    work_in_all = WORK_PER_CELL * table.n_rows * len(keys) if table.n_rows >= SHORT_TABLE else 0
    return dict(
        zip(keys, pool.apply(run, keys, pool.count_threads(n_jobs, work_in_all)), strict=True)
    )


class MixedBlock(Block):
    """`blocks` has the columns that aren't ignored."""

    def __init__(self, layout: Layout, blocks: dict[Key, ColumnBlock]) -> None:
        self.layout, self.blocks, self.n_columns = layout, blocks, len(layout.kinds)

    @classmethod
    def count(cls, table: Table, layout: Layout, labels: Labels, settings: MixedSettings) -> Self:
        kinds = layout.kinds

        def count(key: Key, column: Column) -> ColumnBlock:
            return BLOCKS[kinds[key]].count(column, labels, _settings_of(key, kinds, settings))

        return cls(layout, each_column(table, layout, settings.column.n_jobs, count))

    def add(self, other: Self, change: Change) -> None:
        layout, blocks = self.layout.joined(other.layout), dict(self.blocks)
        sources = np.full(len(change.classes), -1)
        sources[change.rows] = np.arange(len(change.rows))
        for key, block in self.blocks.items():
            if key in other.layout.unsettled:
                continue
            with naming(key):
                if key not in self.layout.unsettled:
                    block.add(other.blocks[key], change)
                elif change.sign > 0:
                    blocks[key] = other.blocks[key].arranged(sources)
                else:
                    raise NotLearnt("the model has no values")
        change.journal.set(self, layout=layout, blocks=blocks)

    def arranged(self, sources: Indices, factor: float = 1.0) -> Self:
        blocks = {key: block.arranged(sources, factor) for key, block in self.blocks.items()}
        return type(self)(self.layout, blocks)

    def _each(self, settings: MixedSettings, work: Callable[[Key, ColumnBlock, Any], T]) -> list[T]:
        results = []
        for key, block in self.blocks.items():
            with naming(key):
                results.append(work(key, block, _settings_of(key, self.layout.kinds, settings)))
        return results

    def doubts(self, settings: MixedSettings) -> dict[Any, str]:
        doubts: dict[Any, str] = {}
        for position, key in enumerate(self.layout.kinds):
            if block := self.blocks.get(key):
                doubts |= block.doubts(_settings_of(key, self.layout.kinds, settings))
                if doubt := block.doubt(key, not settings.named.isdisjoint((key, position))):
                    doubts[KIND, key] = f"Column {a_few([key])}: {doubt}"
        return doubts

    def parts(self, settings: MixedSettings, class_weights: Floats) -> ColumnParts:
        parts = self._each(settings, lambda key, block, own: (key, block.part(own, class_weights)))
        return ColumnParts(self.layout, dict(parts))

    def lines(
        self, settings: MixedSettings, class_weights: Floats
    ) -> dict[Key, tuple[Lines, Lines]]:
        return dict(
            self._each(settings, lambda key, block, own: (key, block.lines(own, class_weights)))
        )

    def contrasts(
        self, settings: MixedSettings, class_weights: Floats, names: Names
    ) -> list[Contrast]:
        return self._each(
            settings, lambda key, block, own: block.contrast(own, class_weights, [key])
        )

    def write(self, record: Record) -> None:
        self.layout.write(record)
        for position, key in enumerate(self.layout.kinds):
            if key in self.blocks:
                self.blocks[key].write(record.section(str(position)))

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        layout = Layout.read(record)
        blocks = {
            key: BLOCKS[kind].read(record.section(str(position)), n_classes)
            for position, (key, kind) in enumerate(layout.kinds.items())
            if kind != "ignore"
        }
        return cls(layout, blocks)


def _settings_of(key: Key, kinds: dict[Key, str], settings: MixedSettings) -> Any:
    if kinds[key] != "text":
        return settings.column
    if not settings.own_text:
        return settings.text
    by_position = settings.own_text.get(list(kinds).index(key), settings.text)
    return settings.own_text.get(key, by_position)
