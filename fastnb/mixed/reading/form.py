"""How a column's cells are written. A model remembers that, and reads every later cell by it."""

from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from fastnb.display import shown
from fastnb.engine.statistics.record import Record
from fastnb.mixed.frames.column import CellError, Coded, Column
from fastnb.mixed.frames.values import (
    AS_WRITTEN,
    CASE,
    NUMBERS,
    SPACES,
    STRINGS,
    TIMES,
    sort_of,
    text_of,
)
from fastnb.mixed.reading import bulk, numerals, times

DURATIONS, DATES, IDS = "durations", "dates", "ids"  # sorts, beside numbers and strings
SHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!")
MISSING = ("?", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "<NA>", *SHEET_ERRORS)
MISSING_BUT_NA = tuple(word for word in MISSING if word != "NA")
# Missing too, but among categories.
NO_QUANTITY = ("-", "--", "\u2014", ".", "None", "none", "Null", "na", "N.A.", "n.a.", "NaT", "\\N")
UNKNOWN = ("unknown", "Unknown", "UNKNOWN", "missing", "Missing", "MISSING")
ZERO_DATES = ("0000-00-00", "0000-00-00 00:00:00")  # MySQL's
TRUTHS = {"true": 1.0, "false": 0.0}
WHICH_POINT = "Pass decimal='.' or decimal=',' to say which is the decimal mark."
OTHER_POINT = "Its decimal mark is not the column's; decimal= names that."
NO_VALUE = (
    "If that stands for a missing value, name it with missing=. If the column holds categories, "
    "name it as 'categorical'."
)


@cache
def _missing(named: tuple[str, ...] | None, is_quantity: bool) -> frozenset[str]:
    usual = MISSING + (NO_QUANTITY + UNKNOWN + ZERO_DATES) * is_quantity
    return frozenset(("", *(usual if named is None else named)))


class Form(NamedTuple):
    sort: str
    missing: tuple[str, ...] | None = None  # words, besides a blank; None for the usual ones
    point: str = ""  # the decimal mark, once a value has shown it
    currency: str = ""
    units: tuple[tuple[str, float], ...] = ()  # each with its scale, the column's own first
    day: str = times.ISO  # the format of a date
    folding: int = AS_WRITTEN  # what doesn't make a new category

    @property
    def is_plain(self) -> bool:
        """Whether it is of numbers without a currency or unit."""
        return self.sort == NUMBERS and not (self.currency or self.units)

    def words_for_missing(self) -> frozenset[str]:
        return _missing(self.missing, self.sort != STRINGS)

    def described(self) -> str:
        """For its user, where it isn't plain."""
        unit = self.currency or next((unit for unit, _ in self.units), "")
        notes = {
            "as a row id": self.sort == IDS,
            "as durations in seconds": self.sort == DURATIONS,
            f"written as {shown(self.day)}": self.sort == DATES and self.day != times.ISO,
            f"in {shown(unit)}": unit,
            "with a decimal comma": self.point == ",",
            "case counts": self.folding == SPACES,
            "NA is a value": self.missing == MISSING_BUT_NA,
        }
        return ", ".join(note for note, applies in notes.items() if applies)

    def _held(self) -> str:
        return self.sort if self.sort == DURATIONS else f"{self.sort} {self.described()}".strip()

    def joined(self, other: "Form") -> "Form":
        """With what only the other's values have shown."""
        ours, theirs = dict(self.units), dict(other.units)
        if self.sort == other.sort and self.is_plain:
            return other._replace(missing=self.missing, point=self.point or other.point)
        are_alike = self.currency == other.currency and (
            not (ours and theirs) or any(ours.get(unit) == theirs[unit] for unit in theirs)
        )
        if self.sort != other.sort or not (are_alike or other.is_plain):
            held = f"{self._held()} here and {other._held()} there"
            raise ValueError(f"it holds {held}, which can't be merged.")
        return self._replace(point=self.point or other.point, units=tuple((ours | theirs).items()))

    def read(self, column: Column, skips_words: bool = False) -> Column:
        """As categories, or as numbers: dates and durations in seconds."""
        if not column.holds_strings:
            if self.sort == STRINGS or (self.sort == NUMBERS and not self.missing):
                return column
            if self.sort == DURATIONS and column.sort != TIMES:
                return column
        if (key := (self, skips_words)) not in column.memo:
            is_strings = self.sort == STRINGS
            read = self._categories(column) if is_strings else self._numbers(column, skips_words)
            column.memo[key] = read
        return column.memo[key]

    def _categories(self, column: Column) -> Column:
        (codes, values), missing = column.categories, self.words_for_missing()
        texts = [None if (text := text_of(v).strip()) in missing else text for v in values]
        return Coded(codes, texts, self.folding, column.is_declared)

    def _numbers(self, column: Column, skips_words: bool) -> Column:
        numbers, left = self._in_bulk(column) or (np.empty(column.size), np.arange(column.size))
        if len(left):
            codes, values = (column if len(left) == column.size else column.take(left)).categories
            point = self.point
            if self.sort == NUMBERS and not point:
                point = numerals.evident_point(numerals.normal(text_of(v)) for v in values)
            read = partial(self._replace(point=point)._cell, skips_words)
            try:
                numbers = np.array(numbers)
                numbers[left] = np.array(list(map(read, values)), np.float64).take(codes)
            except CellError as error:
                code = next(code for code, value in enumerate(values) if value is error.cell)
                raise error.at(int(left[(codes == code).argmax()])) from None
        return Column(np.floor(numbers) if self.sort == DATES else numbers)

    def _in_bulk(self, column: Column) -> bulk.Read | None:
        is_typed, missing = not column.holds_strings, self.words_for_missing()
        if self.sort != NUMBERS:
            is_iso = self.sort == DATES and self.day == times.ISO and not is_typed
            fits = is_iso or (is_typed and column.sort == TIMES)
            of = "timestamp" if self.sort == DATES else "duration"
            return bulk.seconds(column, of) if fits else None
        placeholders = [numerals.number(word, self.point or ".") for word in self.missing or ()]
        if is_typed:
            is_gap = np.isin(numbers := column.numbers(), np.array(placeholders, np.float64))
            return bulk.Read(np.where(is_gap, np.nan, numbers))
        if any(number is not None and number == number for number in placeholders):
            return None
        return bulk.numbers(column, self.point, missing - {"-"})  # which may be a zero

    def _cell(self, skips_words: bool, cell: Any) -> float:
        sort, found = sort_of(cell), None
        if sort == TIMES:
            found = None if self.sort == NUMBERS else times.seconds_of(cell)
        elif (text := numerals.normal(text_of(cell))) in self.words_for_missing():
            found = 0.0 if text == "-" and self.currency else np.nan
        elif self.sort == DATES:
            found = times.moment(text, self.day)
        elif sort != STRINGS:
            found = float(cell)
        else:
            found = self._number(cell, text) if self.sort == NUMBERS else times.duration(text)
        if found is None and not skips_words:
            raise CellError(cell, self._held(), NO_VALUE)
        return np.nan if found is None else found

    def _number(self, cell: str, text: str) -> float | None:
        digits, currency, unit = numerals.split(text)
        if currency not in ("", self.currency) or (unit and unit not in dict(self.units)):
            return None
        if (found := numerals.number(digits, self.point or ".")) is None:
            if numerals.is_numeric(digits):
                raise CellError(cell, "numbers", OTHER_POINT)
            return TRUTHS.get(text.lower())
        if not self.point and "," in digits and numerals.is_number(digits, ","):
            raise CellError(cell, "numbers", f"That may be a fraction or thousands. {WHICH_POINT}")
        return numerals.converted(found, unit, dict(self.units)) if unit else found

    def written(self) -> list[Any]:
        missing, units = None if self.missing is None else [*self.missing], [*map(list, self.units)]
        return [self.sort, missing, self.point, self.currency, units, self.day, self.folding]

    @classmethod
    def of_written(cls, entry: Any, record: Record) -> "Form":
        types = list(map(type, entry)) if type(entry) is list else []
        fits = [[str, words, str, str, list, str, int] for words in (list, type(None))]
        record.require(types in fits, "forms", "make no sense")
        form = cls(*entry)
        is_sound = (
            form.sort in (NUMBERS, STRINGS, DURATIONS, DATES, IDS)
            and form.point in ("", ".", ",")
            and form.folding in (AS_WRITTEN, SPACES, CASE)
            and all(type(word) is str for word in form.missing or ())
            and all(type(u) is list and list(map(type, u)) == [str, float] for u in entry[4])
            and all(1e-30 < scale < 1e30 for _, scale in form.units)
        )
        record.require(is_sound, "forms", "make no sense")
        missing = None if form.missing is None else tuple(form.missing)
        return form._replace(missing=missing, units=tuple((unit, n) for unit, n in form.units))
