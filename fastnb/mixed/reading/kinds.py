"""Settles each column's kind and form, from its values."""

import re
from collections import Counter
from datetime import date
from typing import NamedTuple

import numpy as np

from fastnb.engine.runtime.arrays import Array
from fastnb.engine.runtime.warn import a_few
from fastnb.mixed.frames.column import ArrowColumn, CellError, Column
from fastnb.mixed.frames.values import CASE, EMPTY, NUMBERS, SPACES, STRINGS, TIMES, key_of, text_of
from fastnb.mixed.reading import numerals, times
from fastnb.mixed.reading.form import DATES, DURATIONS, MISSING_BUT_NA, Form
from fastnb.mixed.reading.prose import looks_like_text
from fastnb.mixed.reading.sample import (
    FEW_VALUES,
    LEAST_ROWS,
    REPEATS,
    SAMPLE_ROWS,
    are_few,
    sample,
    texts_of,
)

NUMERIC_KINDS = ("levels", "gaussian", "kernel", "bins")
CATEGORY_KINDS = ("categorical", "code")

FAR_RANGES = 20  # a value so far from all the others is a placeholder, such as 999999
SHORT_CODE = re.compile(r"[A-Z][A-Z\d]{0,4}")
MOST_LOOKS = 4  # at a column whose sample lacks a way of writing that other rows have


class Rules(NamedTuple):
    """What the user has said of all the columns."""

    numeric: str | None = None
    is_textbook: bool = False
    decimal: str | None = None
    date_format: str | None = None
    missing: tuple[str, ...] | None = None

    def numeric_kind(self) -> str:
        return self.numeric or ("gaussian" if self.is_textbook else "levels")

    def code_kind(self) -> str:
        return "categorical" if self.is_textbook else "code"


class Choice(NamedTuple):
    kind: str
    form: Form | None = None  # text is read as it is


def choose(column: Column, rules: Rules, named: str | None = None) -> Choice | None:
    """None if the column has no value to judge by. `named` is a kind that the user has chosen."""
    if named in ("text", "ignore"):
        return Choice(named)
    if named in CATEGORY_KINDS or (column.is_declared and not named):
        return Choice(named or "categorical", _categories(column, rules, is_named=True))
    if not column.holds_strings:
        return _of_typed(column, rules, named)
    if not (seen := texts_of(column, Form(STRINGS, rules.missing).words_for_missing())):
        return None
    for _ in range(MOST_LOOKS):
        found = _of_quantities(column, seen, rules, named)
        if (
            not found
            or column.size <= SAMPLE_ROWS
            or (odd := _unread(column, found)) in ("", *seen)
        ):
            break
        seen[odd] += 1
    if found:
        return _sparing_placeholders(found, column, rules) if not named else found
    return (
        Choice("text")
        if looks_like_text(seen)
        else Choice("categorical", _categories(column, rules))
    )


def _unread(column: Column, choice: Choice) -> str:
    """The first cell that the choice can't read, if any."""
    assert choice.form is not None
    try:
        choice.form.read(column)
    except CellError as error:
        return numerals.normal(text_of(error.cell))
    return ""


def _of_typed(column: Column, rules: Rules, named: str | None) -> Choice | None:
    if column.sort == EMPTY or (column.missing(np.s_[:1])[0] and column.missing().all()):
        return None
    if named == "date" or column.sort == TIMES:
        value = column.take(np.array([column.missing().argmin()])).cell(0)
        if named == "date" or isinstance(value, date | np.datetime64):
            return Choice(
                named or "date", Form(DATES, rules.missing, day=rules.date_format or times.ISO)
            )
        form = Form(DURATIONS, rules.missing)
    elif not named and column.sort == NUMBERS and _has_long_integers(column):
        return Choice(rules.code_kind(), _categories(column, rules))
    elif named or column.sort == NUMBERS:
        form = Form(NUMBERS, rules.missing, rules.decimal or "")
    else:
        return Choice("categorical", _categories(column, rules))
    choice = Choice(named or rules.numeric_kind(), form)
    return choice if named else _sparing_placeholders(choice, column, rules)


def _has_long_integers(column: Column) -> bool:
    """Whether many that differ would be one float."""
    first = column.cell(int(column.missing(np.s_[:LEAST_ROWS]).argmin()))
    if not (isinstance(first, int | np.integer) and abs(int(first)) > 2**53):
        return False
    values = {v for v in sample(column).categories[1] if isinstance(v, int | np.integer)}
    return len(set(map(float, values))) < 0.9 * len(values)


def _sparing_placeholders(choice: Choice, column: Column, rules: Rules) -> Choice:
    """A placeholder would set a normal's spread. Kernels take no notice of it."""
    kind, form = choice
    if kind != "gaussian" or rules.numeric or not form:
        return choice
    return (
        Choice("kernel", form) if has_placeholder(sample(form.read(column)).numbers()) else choice
    )


def has_placeholder(numbers: Array) -> bool:
    numbers = np.sort(numbers[numbers == numbers])
    others = numbers[1:][numbers[1:] != numbers[:-1]]  # each once, but for the least
    if len(others) < LEAST_ROWS:
        return False
    least, low, high, most = map(float, (numbers[0], others[0], others[-2], others[-1]))
    return max(low - least, most - high) > FAR_RANGES * (high - low)


def _of_quantities(
    column: Column, texts: Counter[str], rules: Rules, named: str | None
) -> Choice | None:
    """Numbers, codes, durations or dates."""
    missing = Form(NUMBERS, rules.missing).words_for_missing()
    seen = Counter({text: n for text, n in texts.items() if text not in missing})
    if named == "date":
        day = day_format(column, seen, rules.date_format, True)
        return Choice(named, Form(DATES, rules.missing, day=day or times.ISO))
    some = list(seen)[:50]
    if not named and 2 * sum(any(map(str.isdigit, text)) for text in some) <= len(some):
        return None
    form = number_form(seen, rules, is_known=False)
    may_be_dates = not named and (rules.date_format or not form)
    if may_be_dates and (day := day_format(column, seen, rules.date_format, False)):
        return Choice("date", Form(DATES, rules.missing, day=day))
    words = _words(seen, form) if form else list(seen)
    others = [text for text in seen if times.duration(text) is None] if words else []
    if len(others) < len(words) and numerals.are_strays(others, seen):
        form, words = Form(DURATIONS, rules.missing), others
    if named:
        return Choice(named, form or number_form(seen, rules, is_known=True))
    return _of_unnamed(column, seen, rules, form, words)


def _of_unnamed(
    column: Column, seen: Counter[str], rules: Rules, form: Form | None, words: list[str]
) -> Choice | None:
    """What can be read as numbers in this form, but for some words, may yet be none."""
    if form is None:  # numbers beside many words still speak as numbers
        is_code = sum(numerals.is_number(t, ".") for t in seen) > max(FEW_VALUES, len(seen) / 2)
    else:
        labels = [] if form.currency else list(filter(numerals.LABEL.fullmatch, seen))
        if are_few(len(seen), seen.total()) and (words or labels):
            return None
        repeats = seen.total() >= REPEATS * len(seen)
        are_bounds = all(word[0] in "<>≤≥" for word in words) and not rules.is_textbook  # as <0.5
        may_be_codes = repeats or are_bounds or not form.point
        has_labels = bool(words) and set(words) <= set(labels) and may_be_codes
        is_spelt = has_labels or (repeats and _has_twins(seen))
        is_code = (form.is_plain and is_spelt) or has_codes(column, form)
    if is_code:
        return Choice(rules.code_kind(), _categories(column, rules))
    return Choice(rules.numeric_kind(), form) if form else None


def _words(seen: Counter[str], form: Form) -> list[str]:
    """The values that are no numbers in this form."""
    currencies, units = {"", form.currency}, {"", *dict(form.units)}
    return [
        text
        for text, (digits, currency, unit) in zip(seen, map(numerals.split, seen), strict=True)
        if not (
            numerals.is_number(digits, form.point or ".")
            and currency in currencies
            and unit in units
        )
    ]


def number_form(seen: Counter[str], rules: Rules, is_known: bool) -> Form | None:
    """None if more than a few strays are no numbers, unless the column `is_known` to hold them."""
    parts = list(map(numerals.split, seen))
    currencies = Counter(currency for _, currency, _ in parts if currency)
    currency = max(currencies, key=currencies.__getitem__, default="")
    units = Counter(unit for _, _, unit in parts if unit)
    scales = numerals.scales_of(units, bool(currency))
    if len(scales) == 1 and 2 * units.total() < len(seen):  # as 12A among house numbers
        scales = {}
    point = rules.decimal or numerals.evident_point(seen) or numerals.likely_point(seen, currency)
    form = Form(NUMBERS, rules.missing, point, currency, tuple(scales.items()))
    if is_known or numerals.are_strays(words := _words(seen, form), seen):
        return form
    are_amounts = all(numerals.split(word)[1] not in ("", currency) for word in words)
    if are_amounts and len(seen) > FEW_VALUES:
        raise ValueError(
            f"it holds amounts in {a_few(sorted(currencies))}, which can't be compared. "
            "Convert them to one currency, or name the column as 'text'."
        )
    return None


def day_format(column: Column, seen: Counter[str], named: str | None, is_known: bool) -> str | None:
    if len(forms := times.formats_of(seen, named, is_known)) > 1:  # other rows may tell
        whole = texts_of(column, Form(DATES).words_for_missing(), is_whole=True)
        forms = (
            times.formats_of(Counter(text.split(" ")[0] for text in whole), named, True) or forms
        )
    if len(forms) > 1:
        raise ValueError(
            f"its dates, such as {a_few(list(seen)[:1])}, can be read in two ways. Pass "
            f"date_format={forms[0]!r} or date_format={forms[1]!r}."
        )
    return forms[0] if forms else (named or times.ISO) if is_known else None


def has_codes(column: Column, form: Form) -> bool:
    """Whether any cell would lose a leading zero or its last digits as a number."""
    if not form.is_plain:
        return False
    if not isinstance(column, ArrowColumn):
        texts = (value.strip() for value in column.categories[1] if isinstance(value, str))
        return any(numerals.CODE.fullmatch(t) for t in texts if t[:1] == "0" or len(t) > 15)
    import pyarrow.compute as pc

    cells = column.array.cast(column.type)
    zeros = cells.filter(pc.starts_with(cells, "0"))
    suspects = [zeros.filter(pc.greater_equal(zeros, "00"))]  # which leaves out 0 and 0.5
    if (pc.max(lengths := pc.binary_length(cells)).as_py() or 0) > 15:
        suspects.append(cells.filter(pc.and_(pc.ascii_is_decimal(cells), pc.greater(lengths, 15))))
    return any(numerals.CODE.fullmatch(t) for some in suspects for t in some.unique().to_pylist())


def _has_twins(seen: Counter[str]) -> bool:
    """Whether values such as 250.1 and 250.10 differ only as they are written."""
    plain = [text for text in seen if text.replace(".", "", 1).isdecimal()]
    return len(set(map(key_of, plain))) > len(set(map(float, plain)))


def _categories(column: Column, rules: Rules, is_named: bool = False) -> Form:
    """Case counts where short codes, or a column that the user calls categories, have both."""
    missing, texts = rules.missing, set[str]()
    words = Form(STRINGS, missing).words_for_missing()
    for rows in (column if is_named else sample(column), column) if column.holds_strings else ():
        texts = {
            t for v in rows.categories[1] if isinstance(v, str) and (t := v.strip()) not in words
        }
        if rows is column or any(len(t) > 2 and not SHORT_CODE.fullmatch(t) for t in texts):
            break  # the other rows can't change the form, and threads will read them
    if missing is None and column.is_declared:
        missing = ()
    elif missing is None and texts and all(map(SHORT_CODE.fullmatch, texts)):
        missing = MISSING_BUT_NA
    may_differ = is_named or all(len(text) <= 2 for text in texts)
    has_both = may_differ and len(set(map(str.casefold, texts))) < len(texts)
    return Form(STRINGS, missing, folding=SPACES if has_both else CASE)
