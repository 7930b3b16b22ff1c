"""How a model's files are written: as the flags say, or as training found and saved."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from fastnb.cli.flags import Reading
from fastnb.display import shown
from fastnb.engine.runtime.warn import warn
from fastnb.io import dates, numerals
from fastnb.io.reader import FileError, Reader
from fastnb.mixed.frames.values import NUMBERS

DATES = "dates"  # a sort of column, beside the library's
SAVED = ("amounts", "points", "dates", "decimal", "missing", "first_index")


@dataclass
class Habits:
    reading: Reading  # the flags, which outrank the rest and are not saved
    amounts: dict[str, str] = field(default_factory=dict)  # each one's unit
    points: dict[str, str | None] = field(default_factory=dict)  # and its decimal mark
    dates: dict[str, str] = field(default_factory=dict)  # each one's format
    decimal: str | None = None
    missing: list[str] | None = None
    first_index: int | None = None  # of a LIBSVM file
    width: int = 0  # of the LIBSVM files that have been read

    @classmethod
    def of(cls, model: Any, reading: Reading) -> "Habits":
        saved = getattr(model, "_reading", None) or {}
        habits = cls(reading, **{name: saved[name] for name in SAVED if name in saved})
        marks = [habits.decimal, *dict(habits.points).values()]
        words = [*dict(habits.dates).values(), *dict(habits.amounts).values()]
        are_words = all(type(word) is str for word in [*words, *(habits.missing or ())])
        if not (are_words and all(mark in (None, ".", ",") for mark in marks)):
            raise ValueError("The saved model is invalid: its way of reading files makes no sense.")
        return habits

    def saved(self) -> dict[str, Any]:
        return {name: habit for name in SAVED if (habit := getattr(self, name)) not in (None, {})}

    def lines(self) -> list[str]:
        notes = {"amounts:": list(map(shown, self.amounts))}
        notes["written as:"] = [f"{shown(name)} {shown(form)}" for name, form in self.dates.items()]
        return [f"  {title:13}{', '.join(items)}" for title, items in notes.items() if items]

    def choose(self, reader: Reader, names: list[str], kinds: dict[str, str]) -> dict[str, str]:
        """The sort of each of these columns that holds amounts or dates."""
        reading, texts, sorts = self.reading, reader.first_texts, {}
        self.missing = reading.missing or None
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
                    warn(f"{reader.source.name}: {problem}", ("kind", name))
                elif found or kind or (name not in texts and _holds_times(reader, name)):
                    sorts[name] = DATES
                    self.dates |= {name: found[0]} if len(found) == 1 else {}
        return sorts

    def converter(self, key: Any, name: str, values: Collection[str]) -> Callable[[Any], Any]:
        """From text to numbers or times, for a model's column of amounts or dates.

        The file calls that column `name`, and it starts with these values.
        """
        if key in self.amounts:
            point = self.reading.decimal or numerals.point_of_amounts(values, None)
            return numerals.Numbers(name, point or self.points.get(key), unit=self.amounts[key]).of
        named, learnt = self.reading.date_format, self.dates.get(key)
        forms = dates.formats_of(values, named, is_known=True)
        if len(forms) > 1 and learnt not in forms:
            raise FileError(_two_readings(name, forms))
        form = forms[0] if len(forms) == 1 else named or learnt or dates.ISO
        return partial(dates.read_dates, name=name, form=form)


def _holds_times(reader: Reader, name: str) -> bool:
    return str(reader.schema.field(name).type).startswith(("timestamp", "date"))


def _two_readings(name: str, forms: list[str]) -> str:
    advice = f"Pass --date-format '{forms[0]}' or --date-format '{forms[1]}'."
    return f"the dates in column '{shown(name)}' can be read in two ways. {advice}"
