"""The statistics of a whole table."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self, TypeVar

from fastnb.engine import pool
from fastnb.engine.arrays import Floats, Indices
from fastnb.engine.block import Block, Change, Part
from fastnb.engine.contrast import Contrast, Names
from fastnb.engine.labels import Labels
from fastnb.engine.record import Record
from fastnb.mixed.base import ColumnBlock, ColumnPart, ColumnSettings, Lines
from fastnb.mixed.categories import CategoryBlock
from fastnb.mixed.column import Column, Key, naming
from fastnb.mixed.kinds import KINDS
from fastnb.mixed.numbers import BinsBlock, KernelBlock, NormalBlock
from fastnb.mixed.poisson import PoissonBlock
from fastnb.mixed.table import Table
from fastnb.mixed.words import WordsBlock
from fastnb.text.block import TextSettings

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


def each_column(
    table: Table, kinds: dict[Key, str], n_jobs: int | None, work: Callable[[Key, Column], T]
) -> dict[Key, T]:
    """`work` on every column that isn't ignored, with threads taking whole columns."""
    keys = [key for key, kind in kinds.items() if kind != "ignore"]
    positions = table.positions(list(kinds), keys)

    def run(key: Key) -> T:
        with naming(key):
            return work(key, table.column(positions[key]))

    work_in_all = WORK_PER_CELL * table.n_rows * len(keys) if table.n_rows >= SHORT_TABLE else 0
    return dict(
        zip(keys, pool.apply(run, keys, pool.count_threads(n_jobs, work_in_all)), strict=True)
    )


class ColumnParts(list[Part]):
    """A part for each column that isn't ignored, and where in a table they are."""

    def __init__(self, kinds: dict[Key, str], by_key: dict[Key, ColumnPart]) -> None:
        super().__init__(by_key.values())
        self.kinds, self.by_key = kinds, by_key


class MixedBlock(Block):
    """`kinds` has every column, in order; `blocks` has those that aren't ignored."""

    def __init__(self, kinds: dict[Key, str], blocks: dict[Key, ColumnBlock]) -> None:
        self.kinds, self.blocks, self.n_columns = kinds, blocks, len(kinds)

    @classmethod
    def count(
        cls, table: Table, kinds: dict[Key, str], labels: Labels, settings: MixedSettings
    ) -> Self:
        def count(key: Key, column: Column) -> ColumnBlock:
            return BLOCKS[kinds[key]].count(column, labels, _settings_of(key, kinds, settings))

        return cls(kinds, each_column(table, kinds, settings.column.n_jobs, count))

    def add(self, other: Self, change: Change) -> None:
        for key in self.kinds | other.kinds:
            own, theirs = self.kinds.get(key, "absent"), other.kinds.get(key, "absent")
            if own != theirs:
                raise ValueError(
                    f"Models whose columns differ can't be merged: column {key!r} is {own} here "
                    f"and {theirs} there."
                )
        for key, block in self.blocks.items():
            with naming(key):
                block.add(other.blocks[key], change)

    def arranged(self, sources: Indices, factor: float = 1.0) -> Self:
        blocks = {key: block.arranged(sources, factor) for key, block in self.blocks.items()}
        return type(self)(self.kinds, blocks)

    def _each(self, settings: MixedSettings, work: Callable[[Key, ColumnBlock, Any], T]) -> list[T]:
        results = []
        for key, block in self.blocks.items():
            with naming(key):
                results.append(work(key, block, _settings_of(key, self.kinds, settings)))
        return results

    def parts(self, settings: MixedSettings, class_weights: Floats) -> ColumnParts:
        parts = self._each(settings, lambda key, block, own: (key, block.part(own, class_weights)))
        return ColumnParts(self.kinds, dict(parts))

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
        record.put(keys=list(self.kinds), kinds=list(self.kinds.values()))
        for position, key in enumerate(self.kinds):
            if key in self.blocks:
                self.blocks[key].write(record.section(str(position)))

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        keys, kinds = record.value("keys", list), record.strings("kinds") or []
        is_named = all(type(key) is str for key in keys) and len(set(keys)) == len(keys)
        record.require(is_named or keys == list(range(len(keys))), "keys", "are not columns")
        known = len(kinds) == len(keys) and set(kinds) <= set(KINDS) and set(kinds) - {"ignore"}
        record.require(known, "kinds", "are not those of the columns")
        blocks = {
            key: BLOCKS[kind].read(record.section(str(position)), n_classes)
            for position, (key, kind) in enumerate(zip(keys, kinds, strict=True))
            if kind != "ignore"
        }
        return cls(dict(zip(keys, kinds, strict=True)), blocks)


def _settings_of(key: Key, kinds: dict[Key, str], settings: MixedSettings) -> Any:
    if kinds[key] != "text":
        return settings.column
    by_position = settings.own_text.get(list(kinds).index(key), settings.text)
    return settings.own_text.get(key, by_position)
