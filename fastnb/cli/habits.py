"""How a model's files write their amounts and dates: chosen in training, and saved with it."""

from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

from fastnb.cli.flags import Reading
from fastnb.display import shown
from fastnb.engine.runtime.warn import warn
from fastnb.io import dates, numerals
from fastnb.io.reader import FileError, Reader
from fastnb.mixed.frames.values import NUMBERS
from fastnb.mixed.kinds import KIND

DATES = "dates"  # a sort of column, beside the library's


@dataclass
class Habits:
    amounts: dict[str, str] = field(default_factory=dict)  # each one's unit
    points: dict[str, str | None] = field(default_factory=dict)  # and its decimal mark
    dates: dict[str, str] = field(default_factory=dict)  # each one's format
    decimal: str | None = None
    missing: list[str] | None = None
    first_index: int | None = None  # of a LIBSVM file

    @classmethod
    def of(cls, model: Any) -> "Habits":
        saved = getattr(model, "_reading", None) or {}
        habits = cls(**{name: saved[name] for name in saved.keys() & vars(cls()).keys()})
        marks = [habits.decimal, *dict(habits.points).values()]
        words = [*dict(habits.dates).values(), *dict(habits.amounts).values()]
        are_words = all(type(word) is str for word in [*words, *(habits.missing or ())])
        if not (are_words and all(mark in (None, ".", ",") for mark in marks)):
            raise ValueError("The saved model is invalid: its way of reading files makes no sense.")
        return habits

    def saved(self) -> dict[str, Any]:
        return {name: habit for name, habit in asdict(self).items() if habit not in (None, {})}

    def lines(self) -> list[str]:
        notes = {"amounts:": list(map(shown, self.amounts))}
        notes["written as:"] = [f"{shown(name)} {shown(form)}" for name, form in self.dates.items()]
        return [f"  {title:13}{', '.join(items)}" for title, items in notes.items() if items]

    def choose(
        self, reader: Reader, reading: Reading, names: Collection[str], kinds: dict[str, str]
    ) -> dict[str, str]:
        """The sort of each of these columns that holds amounts or dates."""
        self.missing, texts, sorts = reading.missing or None, reader.first_texts(), {}
        for name in names:
            kind, values = kinds.get(name), texts.get(name, ())
            if kind in ("categorical", "text", "ignore"):
                continue
            if kind != "date" and (unit := numerals.unit_of(values, kind is not None)) is not None:
                point = reading.decimal or numerals.point_of_amounts(values, unit)
                self.amounts[name], self.points[name], sorts[name] = unit, point, NUMBERS
            elif kind in (None, "date"):
                found = dates.formats_of(values, reading.date_format, is_known=kind == "date")
                if len(found) > 1 and kind is None:
                    problem = f"{_two_readings(name, found)} Until then it is read as categories."
                    warn(f"{reader.source.name}: {problem}", (KIND, name))
                elif found or kind or (name not in texts and _holds_times(reader, name)):
                    sorts[name] = DATES
                    self.dates |= {name: found[0]} if len(found) == 1 else {}
        return sorts

    def converters(
        self, reader: Reader, reading: Reading, sources: dict[Any, str], sorts: dict[Any, Any]
    ) -> dict[Any, Callable[[Any], Any]]:
        """From text to numbers or times, for each of a model's columns that may need one."""
        keys = [key for key in sources if key in self.amounts or sorts[key] == DATES]
        texts, found = reader.first_texts() if keys else {}, dict[Any, Callable[[Any], Any]]()
        for key in keys:
            name, values = sources[key], texts.get(sources[key], ())
            if key in self.amounts:
                point = reading.decimal or numerals.point_of_amounts(values, None)
                point = point or self.points.get(key)
                found[key] = numerals.Numbers(name, point, unit=self.amounts[key]).of
                continue
            forms = dates.formats_of(values, reading.date_format, is_known=True)
            if len(forms) > 1 and self.dates.get(key) not in forms:
                raise FileError(reader.source.name, None, _two_readings(name, forms))
            form = forms[0] if len(forms) == 1 else reading.date_format or self.dates.get(key)
            found[key] = partial(dates.read_dates, name=name, form=form or dates.ISO)
        return found


def _holds_times(reader: Reader, name: str) -> bool:
    return str(reader.schema.field(name).type).startswith(("timestamp", "date"))


def _two_readings(name: str, forms: list[str]) -> str:
    return (
        f"the dates in column '{shown(name)}' can be read in two ways. Pass --date-format "
        f"'{forms[0]}' or --date-format '{forms[1]}'."
    )
