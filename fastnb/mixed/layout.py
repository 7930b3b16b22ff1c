"""Which columns a model has, and of what kinds."""

from typing import NamedTuple

from fastnb.engine.statistics.record import Record
from fastnb.mixed.frames.column import Key
from fastnb.mixed.kinds import KINDS


class Layout(NamedTuple):
    """An unsettled column has had only missing cells, so its first values may change its kind."""

    kinds: dict[Key, str]  # every column, in order
    unsettled: frozenset[Key]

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
        known = len(kinds) == len(keys) and set(kinds) <= set(KINDS) and set(kinds) - {"ignore"}
        record.require(known, "kinds", "are not those of the columns")
        by_key, unsettled = dict(zip(keys, kinds, strict=True)), record.items("unsettled")
        are_columns = all(type(key) in (str, int) and key in by_key for key in unsettled)
        record.require(are_columns, "unsettled", "are not columns")
        return cls(by_key, frozenset(unsettled))
