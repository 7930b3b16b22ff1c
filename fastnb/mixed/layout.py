"""Which columns a model has, and of what kinds."""

from collections.abc import Sequence
from typing import NamedTuple

from fastnb.engine.statistics.record import Record
from fastnb.mixed.columns.registry import all_kinds
from fastnb.mixed.frames.column import Key, naming
from fastnb.mixed.frames.frame import Frame
from fastnb.mixed.kinds import kind_of_type, settle_kind


class Layout(NamedTuple):
    """An unsettled column has had only missing cells, so its first values may change its kind."""

    kinds: dict[Key, str]  # every column, in order
    unsettled: frozenset[Key]

    @classmethod
    def of(cls, keys: Sequence[Key], named: dict[Key, str]) -> "Layout":
        return cls(dict.fromkeys(keys, "") | named, frozenset(keys) - named.keys())

    def used(self) -> list[Key]:
        return [key for key, kind in self.kinds.items() if kind != "ignore"]

    def settled_by(self, frame: Frame, numeric: str) -> "Layout":
        """Settle each column that isn't settled yet, if this frame has values in it."""
        if not self.unsettled:
            return self
        kinds, unsettled = dict(self.kinds), set()
        waiting = [key for key in kinds if key in self.unsettled]
        positions = frame.positions(list(kinds), waiting)
        for key in waiting:
            with naming(key):
                column = frame.column(positions[key])
                kind = settle_kind(key, column, numeric)
                if kind is None:
                    unsettled.add(key)
                kinds[key] = kind or kinds[key] or kind_of_type(column, numeric)
        return Layout(kinds, frozenset(unsettled))

    def joined(self, other: "Layout") -> "Layout":
        either = self.unsettled | other.unsettled
        for key in self.kinds | other.kinds:
            pair = self.kinds.get(key, "absent"), other.kinds.get(key, "absent")
            if pair[0] != pair[1] and (key not in either or {"absent", "ignore"} & set(pair)):
                raise ValueError(
                    f"Models whose columns differ can't be merged: column {key!r} is {pair[0]} "
                    f"here and {pair[1]} there."
                )
        settled = {key: other.kinds[key] for key in self.unsettled - other.unsettled}
        return Layout(self.kinds | settled, self.unsettled & other.unsettled)

    def write(self, record: Record) -> None:
        unsettled = [key for key in self.kinds if key in self.unsettled]
        record.put(keys=list(self.kinds), kinds=list(self.kinds.values()), unsettled=unsettled)

    @classmethod
    def read(cls, record: Record) -> "Layout":
        keys, kinds = record.items("keys"), record.strings("kinds") or []
        is_named = all(type(key) is str for key in keys) and len(set(keys)) == len(keys)
        is_numbered = all(type(key) is int and key == at for at, key in enumerate(keys))
        record.require(is_named or is_numbered, "keys", "are not columns")
        known = (
            len(kinds) == len(keys) and set(kinds) <= set(all_kinds()) and set(kinds) - {"ignore"}
        )
        record.require(known, "kinds", "are not those of the columns")
        by_key, unsettled = dict(zip(keys, kinds, strict=True)), record.items("unsettled")
        are_columns = all(type(key) in (str, int) and key in by_key for key in unsettled)
        record.require(are_columns, "unsettled", "are not columns")
        return cls(by_key, frozenset(unsettled))
