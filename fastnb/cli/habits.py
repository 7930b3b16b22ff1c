"""How a model's files are written: as the flags say, or as training found."""

from dataclasses import dataclass, field
from typing import Any

from fastnb.cli.flags import Reading
from fastnb.io.reader import ReadOptions
from fastnb.mixed.frames.column import Key
from fastnb.mixed.reading.form import Form
from fastnb.mixed.reading.kinds import Rules


@dataclass
class Habits:
    reading: Reading  # the flags, which outrank the rest
    forms: dict[Key, Form] = field(default_factory=dict)
    missing: list[str] | None = None
    first_index: int | None = None  # of a LIBSVM file
    width: int = 0  # of the LIBSVM files that have been read

    @classmethod
    def of(cls, model: Any, reading: Reading) -> "Habits":
        saved = getattr(model, "_reading", None) or {}
        habits = cls(reading, first_index=saved.get("first_index"))
        if model is not None and model._reads == "table":
            layout = model._fitted_state().statistics.layout
            keys = (key for key in layout.used() if key not in layout.unsettled)
            habits.forms = {key: form for key in keys if (form := layout.form_of(key))}
            habits.missing = model._inner.missing
        habits.missing = reading.missing or habits.missing
        return habits

    def options(self) -> ReadOptions:
        flags = {name: getattr(self.reading, name) for name in ReadOptions._fields}
        return ReadOptions(**flags)._replace(missing=self.missing)

    def rules(self) -> Rules:
        decimal, day = self.reading.decimal, self.reading.date_format
        missing = None if self.missing is None else tuple(self.missing)
        return Rules(decimal=decimal, date_format=day, missing=missing)

    def saved(self) -> dict[str, Any]:
        return {} if self.first_index is None else {"first_index": self.first_index}
