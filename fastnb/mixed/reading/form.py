"""How a column's cells are written. A model remembers that, and reads every later cell by it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from fastnb.display import shown
from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.statistics.record import Record
from fastnb.mixed.frames.column import ArrowColumn, CellError, Coded, Column
from fastnb.mixed.frames.values import (
    AS_WRITTEN,
    CASE,
    EMPTY,
    NUMBERS,
    SPACES,
    STRINGS,
    TIMES,
    sort_of,
)
from fastnb.mixed.reading import numerals, times

DURATIONS, DATES, IDS = "durations", "dates", "ids"  # sorts, beside numbers and strings
SHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!")
MISSING = ("?", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "<NA>", *SHEET_ERRORS)
NO_QUANTITY = ("-", "--", ".", "None", "none", "na", "NaT")  # missing too, but among categories
TRUTHS = {"true": 1.0, "false": 0.0}
WHICH_POINT = "Pass decimal='.' or decimal=',' to say which is the decimal mark."
OTHER_POINT = "Its decimal mark is not the column's; decimal= names that."
NO_VALUE = (
    "If that stands for a missing value, name it with missing=. If the column holds categories, "
    "name it as 'categorical'."
)


class Form(NamedTuple):
    sort: str
    missing: tuple[str, ...] | None = None  # words, besides a blank; None for the usual ones
    point: str = ""  # the decimal mark, once a value has shown it
    currency: str = ""
    units: tuple[tuple[str, float], ...] = ()  # each with its scale, the commonest first
    day: str = times.ISO  # the format of a date
    folding: int = AS_WRITTEN  # what doesn't make a new category

    def words_for_missing(self) -> frozenset[str]:
        usual = MISSING if self.sort == STRINGS else MISSING + NO_QUANTITY
        return frozenset(("", *(usual if self.missing is None else self.missing)))

    def described(self) -> str:
        """For its user, where it isn't plain."""
        notes = {
            "as a row id": self.sort == IDS,
            "as durations in seconds": self.sort == DURATIONS,
            f"written as {shown(self.day)}": self.sort == DATES and self.day != times.ISO,
            f"in {shown(self.currency)}": self.currency,
            f"in {shown(self.units[0][0]) if self.units else ''}": self.units and not self.currency,
            "with a decimal comma": self.point == ",",
            "case counts": self.folding == SPACES,
            "NA is a value": self.missing == tuple(word for word in MISSING if word != "NA"),
        }
        return ", ".join(note for note, applies in notes.items() if applies)

    def read(self, column: Column) -> Column:
        """As categories, or as numbers: dates and durations in seconds."""
        if self.sort == NUMBERS and not column.holds_strings:
            return column
        if self not in column.memo:
            column.memo[self] = (
                self._categories(column) if self.sort == STRINGS else self._numbers(column)
            )
        return column.memo[self]

    def _categories(self, column: Column) -> Column:
        if not column.holds_strings:
            return column
        (codes, values), missing = column.categories, self.words_for_missing()
        texts = [
            v.strip() if isinstance(v, str) else "" if sort_of(v) == EMPTY else str(v)
            for v in values
        ]
        values = [None if text in missing else text for text in texts]
        return Coded(codes, values, self.folding, column.is_declared)

    def _numbers(self, column: Column) -> Column:
        if not column.holds_strings:
            column.require(*{DATES: [TIMES], DURATIONS: [TIMES, NUMBERS]}[self.sort])
        numbers, odd = plain_numbers(column, self)
        if odd is None or len(odd):
            codes, values = (column if odd is None else column.take(odd)).categories
            read = self._reader(values)
            try:
                found = np.array(list(map(read, values)), np.float64)
            except CellError as error:
                row = int((codes == values.index(error.cell)).argmax())
                raise error.at(row if odd is None else int(odd[row])) from None
            numbers[np.s_[:] if odd is None else odd] = found.take(codes)
        return Column(np.floor(numbers) if self.sort == DATES else numbers)

    def _reader(self, values: list[Any]) -> Callable[[Any], float]:
        missing, scales, point = self.words_for_missing(), dict(self.units), self.point
        if self.sort == NUMBERS and not point:
            texts = (numerals.normal(value) for value in values if isinstance(value, str))
            point = numerals.evident_point(numerals.split(text)[0] for text in texts)

        def number(cell: str, text: str) -> float | None:
            digits, currency, unit = numerals.split(text)
            if currency not in ("", self.currency) or (unit and unit not in scales):
                return None
            if (found := numerals.number(digits, point or ".")) is None:
                if numerals.is_numeric(digits):
                    raise CellError(cell, "numbers", OTHER_POINT)
                return TRUTHS.get(text.lower())
            if not point and "," in digits and numerals.is_number(digits, ","):
                raise CellError(
                    cell, "numbers", f"That may be a fraction or thousands. {WHICH_POINT}"
                )
            scale = scales.get(unit, 1)
            return found / round(1 / scale) if unit in ("%", "‰") else found * scale

        def read(cell: Any) -> float:
            if not isinstance(cell, str):
                if (sort := sort_of(cell)) != EMPTY and (sort == TIMES) != (self.sort != NUMBERS):
                    raise CellError(cell, self.sort, NO_VALUE)
                return (
                    np.nan
                    if sort == EMPTY
                    else times.seconds_of(cell)
                    if sort == TIMES
                    else float(cell)
                )
            if (text := numerals.normal(cell)) in missing:
                return 0.0 if text == "-" and self.currency else np.nan
            if self.sort == DATES:
                found = times.moment(text, self.day)
                found = times.moment(text, times.ISO) if found is None else found
            else:
                found = number(cell, text) if self.sort == NUMBERS else times.duration(text)
            if found is None:
                raise CellError(
                    cell, " ".join(filter(None, [self.sort, self.described()])), NO_VALUE
                )
            return found

        return read

    def written(self) -> list[Any]:
        missing = None if self.missing is None else list(self.missing)
        return [
            self.sort,
            missing,
            self.point,
            self.currency,
            list(map(list, self.units)),
            *self[5:],
        ]

    @classmethod
    def of_written(cls, entry: Any, record: Record) -> "Form":
        match entry:
            case [
                str(sort),
                None | list() as words,
                "" | "." | "," as point,
                str(currency),
                list(units),
                str(day),
                int(folding),
            ] if (
                sort in (NUMBERS, STRINGS, DURATIONS, DATES, IDS)
                and folding in (AS_WRITTEN, SPACES, CASE)
                and all(type(word) is str for word in words or ())
                and all(
                    type(u) is list and list(map(type, u)) == [str, float] and u[1] > 0
                    for u in units
                )
            ):
                missing = None if words is None else tuple(words)
                return cls(sort, missing, point, currency, tuple(map(tuple, units)), day, folding)
        raise record.invalid("forms", "make no sense")


def plain_numbers(column: Column, form: Form) -> tuple[Floats, Array | None]:
    """Those that a library reads at once, and the rows that are left; None for all of them."""
    numbers, nothing = np.empty(column.size), np.zeros(0, np.intp)
    if not column.holds_strings and column.sort != TIMES:
        return column.numbers().astype(np.float64), nothing
    if isinstance(column, ArrowColumn):
        return _by_arrow(column, form) or (numbers, None)
    if form.sort == NUMBERS and form.point != "," and form.missing is None:
        codes, values = column.categories
        with suppress(ValueError, TypeError, OverflowError):
            if not any("_" in value for value in values if isinstance(value, str)):  # as in 1_000
                return np.array([v if v != "" else None for v in values], np.float64).take(
                    codes
                ), nothing
    return numbers, None


def _by_arrow(column: ArrowColumn, form: Form) -> tuple[Floats, Array] | None:
    import pyarrow as pa
    import pyarrow.compute as pc

    cells, odd = column.array.cast(column.type), np.zeros(0, np.intp)
    if form.sort != NUMBERS:
        is_iso = form.sort == DATES and (form.day == times.ISO or not column.holds_strings)
        with suppress(pa.ArrowException):
            ticks = cells.cast("timestamp[us]" if is_iso else "duration[us]", safe=False)
            return ticks.cast("int64").to_numpy(zero_copy_only=False) / 1e6, odd
        return None
    if form.point != "," and form.missing is None:
        with suppress(pa.ArrowInvalid):
            return cells.cast("float64").to_numpy(zero_copy_only=False), odd
    cells = pc.if_else(pc.is_in(cells, pa.array(form.words_for_missing() - {"-"})), None, cells)
    if form.point != ",":
        with suppress(pa.ArrowInvalid):
            return cells.cast("float64").to_numpy(zero_copy_only=False), odd
    is_plain = pc.match_substring_regex(cells, rf"^-?\d+([{form.point or '.'}]\d+)?$")
    plain = pc.replace_substring(pc.if_else(is_plain, cells, None), ",", ".").cast("float64")
    odd = np.flatnonzero(np.asarray(pc.invert(is_plain).fill_null(False)))
    return np.array(plain.to_numpy(zero_copy_only=False)), odd
