"""All that opens what earlier releases stored. Every other module knows only the newest format."""

import dataclasses
from typing import Any

from fastnb.engine.statistics.record import Record


def migrated(record: Record, version: int) -> Record:
    """A file's or a pickle's record, in the newest format. Reading it does the checking."""
    record = Record(dict(record.values), dict(record.arrays))
    for step in (_from_format_1, _from_format_2)[version - 1 :]:
        step(record)
    return record


def _from_format_1(record: Record) -> None:
    for name, value in record.values.items():
        if type(value) is list:  # in a pickle, its strings may be NumPy's, or enums
            record.values[name] = [str.__str__(v) if isinstance(v, str) else v for v in value]


def _from_format_2(record: Record) -> None:
    for entries in (record.values, record.arrays):  # a MultiLabel's lay beside its statistics
        for name in list(entries):
            if name.startswith("labels/") or name in ("form", "width"):
                entries[f"statistics/{name}"] = entries.pop(name)


def restore_fields(result: Any, state: dict[str, Any]) -> None:
    """The `__setstate__` of a dataclass that has gained fields since it was first released."""
    for field in dataclasses.fields(result):
        if field.default_factory is not dataclasses.MISSING:
            vars(result)[field.name] = field.default_factory()
    vars(result).update(state)
