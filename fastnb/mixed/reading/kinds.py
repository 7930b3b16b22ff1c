"""Settles each column's kind and form, from its values."""

import re
from collections import Counter
from datetime import date
from typing import Any, NamedTuple

import numpy as np

from fastnb.engine.runtime.arrays import Array
from fastnb.engine.runtime.warn import a_few
from fastnb.mixed.frames.column import ArrowColumn, Column, Key
from fastnb.mixed.frames.values import CASE, EMPTY, NUMBERS, SPACES, STRINGS, TIMES, key_of, sort_of
from fastnb.mixed.reading import numerals, times
from fastnb.mixed.reading.form import DATES, DURATIONS, MISSING, Form

NUMERIC_KINDS = ("levels", "gaussian", "kernel", "bins")
CATEGORY_KINDS = ("categorical", "code")

SAMPLE_ROWS, GLANCED_ROWS = 2000, 32
LEAST_ROWS = 20  # that can show a column to be an id, or short texts
FEW_WORDS = 3
CHANCE_REPEATS = 7  # if so many were to be expected, there being none is no accident
FAR_RANGES = 20  # a value so far from all the others is a placeholder, such as 999999
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u1950-\u1aaf\u3040-\u9fff"
# A run of other characters, or two of a script without spaces.
WORD = re.compile(rf"[{_UNSPACED}]{{1,2}}|[^\s{_UNSPACED}]+")
LETTERS = re.compile(rf"[{_UNSPACED}]{{2}}|(?<![^\W_])[^\W\d_{_UNSPACED}]{{2,}}(?![^\W_])")
ID_NAME = re.compile(r"(?i:^id$|[^a-z]id$|^id[^a-z]|^index$|^unnamed|^$)|[a-z]I[dD]$")
SHORT_CODE = re.compile(r"[A-Z]{1,5}")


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
    form = Form(NUMBERS, rules.missing, rules.decimal or "")
    if not column.holds_strings:
        return _of_typed(column, rules, named, form)
    if not (seen := texts_of(column, Form(STRINGS, rules.missing).words_for_missing())):
        return None
    if found := _of_quantities(column, seen, rules, named):
        return found
    if looks_like_text(seen):
        return Choice("text")
    return Choice("categorical", _categories(column, rules))


def _of_typed(column: Column, rules: Rules, named: str | None, form: Form) -> Choice | None:
    if column.sort == EMPTY or (column.missing(np.s_[:1]).all() and column.missing().all()):
        return None
    if named == "date" or column.sort == TIMES:
        value = column.take(np.array([column.missing().argmin()])).cell(0)
        if named == "date" or (not named and isinstance(value, date | np.datetime64)):
            return Choice(
                "date", form._replace(sort=DATES, point="", day=rules.date_format or times.ISO)
            )
        form = form._replace(sort=DURATIONS, point="")
    if named or column.sort in (NUMBERS, TIMES):
        return Choice(named or _numeric_kind(column, rules, form), form)
    return Choice("categorical", _categories(column, rules))


def _numeric_kind(column: Column, rules: Rules, form: Form) -> str:
    """A placeholder would set a normal's spread. Kernels take no notice of it."""
    if rules.numeric or not rules.is_textbook:
        return rules.numeric_kind()
    some = np.unique(form.read(_sample(column)).numbers().astype(np.float64))
    if len(some := some[~np.isnan(some)]) < LEAST_ROWS:
        return "gaussian"
    with np.errstate(over="ignore"):
        is_far = max(some[1] - some[0], some[-1] - some[-2]) > FAR_RANGES * (some[-2] - some[1])
    return "kernel" if is_far else "gaussian"


def _sample(column: Column) -> Column:
    if column.size <= SAMPLE_ROWS:
        return column
    return column.take(np.linspace(0, column.size - 1, SAMPLE_ROWS).astype(np.intp))


def texts_of(column: Column, missing: frozenset[str], is_whole: bool = False) -> Counter[str]:
    """The values of some evenly spaced rows or, if few of those have one, of all the rows."""
    codes, values = (column if is_whole else _sample(column)).categories
    seen = Counter[str]()
    for value, n in zip(values, np.bincount(codes, minlength=len(values)).tolist(), strict=True):
        text = value if isinstance(value, str) else "" if sort_of(value) == EMPTY else str(value)
        if n and (text := numerals.normal(text[:1000])) not in missing:
            seen[text] += n
    is_sparse = seen.total() < LEAST_ROWS and column.size > SAMPLE_ROWS and not is_whole
    return texts_of(column, missing, True) if is_sparse else seen


# Numbers, durations and dates


def _of_quantities(
    column: Column, texts: Counter[str], rules: Rules, named: str | None
) -> Choice | None:
    missing = Form(NUMBERS, rules.missing).words_for_missing()
    seen = Counter({text: n for text, n in texts.items() if text not in missing})
    if not named and 2 * sum(not any(map(str.isdigit, t)) for t in list(seen)[:50]) >= min(
        50, len(seen)
    ):
        return None
    numbers = None if named == "date" else number_form(seen, rules, is_known=False)
    may_be_dates = named == "date" or (not named and (rules.date_format or not numbers))
    if may_be_dates and (day := day_format(column, seen, rules.date_format, bool(named))):
        return Choice("date", Form(DATES, rules.missing, day=day))
    if (
        not numbers
        and seen
        and numerals.are_strays([t for t in seen if times.duration(t) is None], seen)
    ):
        numbers = Form(DURATIONS, rules.missing)
    if named:
        return Choice(named, numbers or number_form(seen, rules, is_known=True))
    if numbers and numbers.sort == NUMBERS and (has_codes(column, numbers) or _has_twins(seen)):
        return Choice(rules.code_kind(), _categories(column, rules))
    return numbers and Choice(_numeric_kind(column, rules, numbers), numbers)


def number_form(seen: Counter[str], rules: Rules, is_known: bool) -> Form | None:
    """None if more than a few strays are no numbers, unless the column `is_known` to hold them."""
    parts = {text: numerals.split(text) for text in seen}
    digits = [number for number, _, _ in parts.values()]
    currencies = Counter(currency for _, currency, _ in parts.values() if currency)
    units = Counter(unit for _, _, unit in parts.values() if unit)
    currency, scales = (
        max(currencies, key=currencies.__getitem__, default=""),
        numerals.scales_of(units),
    )
    point = rules.decimal or numerals.evident_point(digits)
    point = point or "." * any(sign in currency for sign in numerals.WITH_A_DOT)
    words = [
        text
        for text, (number, _, unit) in parts.items()
        if not numerals.is_number(number, point or ".") or (unit and unit not in scales)
    ]
    # 1st and 2nd, or 1A and 2B, are categories.
    is_rare_unit = units and not currency and len(scales) == 1 and 2 * units.total() < len(seen)
    if not is_known and (not numerals.are_strays(words, seen) or (is_rare_unit and len(seen) <= 5)):
        return None
    if len(currencies) > 1 and not is_known:
        if len(seen) <= LEAST_ROWS:
            return None
        if not numerals.are_strays([t for t in seen if parts[t][1] not in ("", currency)], seen):
            raise ValueError(
                f"it holds amounts in {a_few(sorted(currencies))}, which can't be compared. "
                "Convert them to one currency, or name the column as 'text'."
            )
    scaled = () if is_rare_unit else tuple((unit, float(scale)) for unit, scale in scales.items())
    return Form(NUMBERS, rules.missing, point, currency, scaled)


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
    if form.currency or form.units:
        return False
    if not isinstance(column, ArrowColumn):
        texts = (value.strip() for value in column.categories[1] if isinstance(value, str))
        return any(numerals.CODE.fullmatch(t) for t in texts if t[:1] == "0" or len(t) > 15)
    import pyarrow.compute as pc

    cells = column.array.cast(column.type)
    is_padded = pc.and_(pc.greater_equal(cells, "00"), pc.less(cells, "0:"))
    is_long = pc.and_(pc.ascii_is_decimal(cells), pc.greater(pc.binary_length(cells), 15))
    return any(
        map(numerals.CODE.fullmatch, cells.filter(pc.or_(is_padded, is_long)).unique().to_pylist())
    )


def _has_twins(seen: Counter[str]) -> bool:
    """Whether values that repeat, such as 250.1 and 250.10, differ only as they are written."""
    if 4 * len(seen) > seen.total():
        return False
    plain = [text for text in seen if text.replace(".", "", 1).isdecimal()]
    return len(set(map(key_of, plain))) > len(set(map(float, plain)))


# Categories, text and ids


def _categories(column: Column, rules: Rules, is_named: bool = False) -> Form:
    """Case counts where short codes, or a column that the user calls categories, have both."""
    values = column.categories[1] if column.holds_strings else []
    missing = rules.missing
    words = Form(STRINGS, missing).words_for_missing()
    texts = {text for v in values if isinstance(v, str) and (text := v.strip()) not in words}
    if missing is None and column.is_declared:
        missing = ()
    elif missing is None and texts and all(map(SHORT_CODE.fullmatch, texts)):
        missing = tuple(word for word in MISSING if word != "NA")
    may_differ = is_named or all(len(text) <= 2 for text in texts)
    has_both = may_differ and len(set(map(str.casefold, texts))) < len(texts)
    return Form(STRINGS, missing, folding=SPACES if has_both else CASE)


def mean_words(values: list[str]) -> float:
    return sum(len(WORD.findall(value)) for value in values) / max(1, len(values))


def looks_like_text(seen: Counter[str]) -> bool:
    """Its values are long; or many are new, and have words that some others have too."""
    values, n_rows = list(seen), seen.total()
    n_words = mean_words(values[:: 1 + len(values) // 200])
    if n_words >= 2 * FEW_WORDS or (n_words >= FEW_WORDS and 2 * len(values) > n_rows):
        return True
    if len(values) < LEAST_ROWS or 20 * sum(n == 1 for n in seen.values()) < n_rows:
        return False
    words = [set(LETTERS.findall(value.lower())) for value in values]
    n_values = Counter(word for each in words for word in each)
    shared = {word for word, n in n_values.items() if 2 < n < len(values)}
    return 2 * sum(not each.isdisjoint(shared) for each in words) > len(values) or (
        len(shared) > 1 and n_words > 1.5 and 2 * len(values) > n_rows
    )


def is_id(key: Key, column: Column, choice: Choice) -> bool:
    """No value repeats, and they are no measurements."""
    kind, form = choice
    is_plain = form and form.sort in (NUMBERS, STRINGS) and not (form.currency or form.units)
    if not form or not is_plain or column.is_declared or column.size < LEAST_ROWS:
        return False
    for rows in (column.take(np.arange(min(column.size, GLANCED_ROWS))), _sample(column), column):
        values = _present(form.read(rows), form)
        if (form.sort == NUMBERS and (values % 1).any()) or len(np.unique(values)) < len(values):
            return False
    if len(values) < LEAST_ROWS or form.sort == STRINGS:
        is_whole = kind != "code" or not any("." in key for key in form.read(column).keys)
        return len(values) >= LEAST_ROWS and is_whole
    span, steps = float(values.max()) - float(values.min()), np.sign(np.diff(values.astype(float)))
    is_counted = abs(steps.sum()) == len(steps) and span < 100 * len(values)
    return (
        is_counted or len(values) ** 2 > 2 * CHANCE_REPEATS * span or bool(ID_NAME.search(str(key)))
    )


def _present(column: Column, form: Form) -> Array:
    values: Any = column.numbers() if form.sort == NUMBERS else column.categories[0]
    return values[~column.missing()]
