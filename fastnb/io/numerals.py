"""Numbers as people write them: with either decimal mark, and with their thousands grouped."""

import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fastnb.display import shown
from fastnb.io.reader import FileError, text_of

GROUPERS = " \u00a0\u202f'\u2019"
MINUS = "\u2212"


def _pattern(point: str, grouper: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{grouper}{GROUPERS}]\d{{3}})+"
    digits = rf"(?:{whole})(?:[{point}]\d*)?|[{point}]\d+"
    unsigned = rf"(?:{digits})(?:e[-+]?\d+)?|inf|infinity|nan"
    return re.compile(rf"[-+{MINUS}]?(?:{unsigned})", re.ASCII | re.IGNORECASE)


PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
PLAIN = {
    point: str.maketrans({point: ".", MINUS: "-"} | dict.fromkeys(grouper + GROUPERS))
    for point, grouper in (".,", ",.")
}
# As a number, each of these would lose a leading zero or its last digits.
CODE = re.compile(r"0\d+|\d{16,}")
INTEGER = re.compile(r"-?\d+")
FLOAT = r"(?i:[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf|infinity))"  # what Arrow can cast
# Money, a percentage, or a negative number as accountants write it.
AMOUNT = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+{MINUS}]?)(?P<before>[$€£¥₹]?)\s?(?P<inner>[-{MINUS}]?)"
    rf"(?P<digits>[.,]?\d[\d.,{GROUPERS}]{{0,40}}?)\s?(?P<after>[$€£¥₹%]?)(?(open)\)|(?P<minus>-?))"
)
TRUTHS = {"true": 1.0, "false": 0.0}
WHICH_POINT = "Pass --decimal . or --decimal , to say which is the decimal mark."
OTHER_POINT = "Its decimal mark is not the column's; --decimal names that."
NO_NUMBER = (
    "If that stands for a missing value, name it with --missing. If the column holds "
    "categories, name it with --categorical."
)


def is_number(text: str, point: str) -> bool:
    return PATTERNS[point].fullmatch(text) is not None


def is_numeric(text: str) -> bool:
    """With either decimal mark."""
    return is_number(text, ".") or is_number(text, ",")


def number(text: str, point: str) -> float | None:
    return float(text.translate(PLAIN[point])) if is_number(text, point) else None


def evident_point(values: Collection[str]) -> str | None:
    """The decimal mark under which more of a column's values are numbers, if most then are."""
    dots, commas = (sum(is_number(value, point) for value in values) for point in ".,")
    if dots == commas or 2 * max(dots, commas) < len(values):
        return None
    return "." if dots > commas else ","


def is_ambiguous(text: str, sep: str) -> bool:
    """As 1,234 is. So is 1.234 between semicolons, which go with decimal commas."""
    is_odd = "," in text or ("." in text and sep == ";")
    return is_odd and is_number(text, ".") and is_number(text, ",")


def are_numbers(seen: Counter[str], point: str) -> bool:
    return not any(map(CODE.fullmatch, seen)) and are_strays(_words(seen, point), seen)


def are_strays(words: Collection[str], seen: Counter[str]) -> bool:
    """A few words among numbers or dates are faults to report, not a sign of categories."""
    is_rare = sum(seen[word] for word in words) <= max(1, seen.total() // 100)
    n_others = len(seen) - len(words)
    return not words or (is_rare and n_others > 5) or (len(words) == 1 and n_others > 20)


def spoiler(seen: Counter[str], point: str) -> str | None:
    """A value that is no number, in a column that seems meant to hold numbers."""
    words = _words(seen, point)
    are_amounts = len(seen) > 5 and all(map(AMOUNT.fullmatch, words))
    are_few = len(seen) - len(words) > 20 and 10 * words.total() <= seen.total()
    return next(iter(words), None) if are_amounts or are_few else None


def _words(seen: Counter[str], point: str) -> Counter[str]:
    return Counter({value: n for value, n in seen.items() if not is_number(value, point)})


def unit_of(values: Collection[str], is_known: bool = False) -> str | None:
    """The sign of money or per cent of a column of amounts; "" if only negatives mark it as one.

    A few stray values don't change that, nor do many if the column `is_known` to hold numbers.
    """
    seen = Counter(values)
    found = (AMOUNT.fullmatch(value) for value in seen if not is_numeric(value))
    units = Counter(parts["before"] + parts["after"] for parts in found if parts)
    if not units:
        return None
    unit = max(units, key=lambda unit: (unit != "", units[unit]))
    bare = Counter(_bare(value, unit) for value in seen.elements())
    are_amounts = any(are_numbers(bare, point) for point in ".,") and (unit or len(seen) > 5)
    return unit if are_amounts or is_known else None


def point_of_amounts(values: Collection[str], unit: str | None) -> str | None:
    """Dollars, pounds, yen and rupees go with a decimal point."""
    return evident_point(list(map(_bare, values))) or ("." if unit and unit in "$£¥₹" else None)


def _bare(text: str, unit: str | None = None) -> str:
    """An amount as a plain number, unless it is of another unit."""
    parts = AMOUNT.fullmatch(text)
    if parts is None or (unit is not None and parts["before"] + parts["after"] not in ("", unit)):
        return text
    is_negative = parts["open"] or parts["minus"] or parts["inner"] or parts["sign"].strip("+")
    return "-" * bool(is_negative) + parts["digits"]


@dataclass
class Numbers:
    """Reads one column. Arrow reads the plain numbers, and Python each distinct other one."""

    name: str
    point: str | None  # None until a value shows it
    sep: str = ","
    usual_point: str | None = None
    takes_truths: bool = False
    unit: str | None = None  # if it holds amounts

    def of(self, column: Any) -> Any:
        text = text_of(column)
        marks = {mark for mark in ".," if mark.encode() in text}
        if marks <= {self.point or "." * (self.sep != ";")}:
            with suppress(pa.ArrowInvalid):
                numbers = _cast(column, "," in marks)
                self.point = self.point or next(iter(marks), None)
                return numbers
        fraction = rf"([{self.point}]\d+)?" * bool(self.point)
        is_plain = pc.match_substring_regex(column, rf"^-?\d+{fraction}$")
        odd = pc.if_else(is_plain, None, column).dictionary_encode()
        cells = odd.dictionary.to_pylist()
        bare = cells if self.unit is None else [_bare(cell, self.unit) for cell in cells]
        self.point = self.point or evident_point(bare)
        others = pa.array(map(self._number, cells, bare), pa.float64()).take(odd.indices)
        return pc.coalesce(_cast(pc.if_else(is_plain, column, None), self.point == ","), others)

    def _number(self, cell: str, bare: str) -> float:
        point = self.point
        if not point and is_ambiguous(bare, self.sep) and not (point := self.usual_point):
            problem = "may have a decimal mark or a thousands separator."
            place = f"'{shown(cell)}' in column '{shown(self.name)}'"
            raise FileError(f"{place} {problem} {WHICH_POINT}", cell=cell)
        exponent = "e-2" if "%" in cell and bare != cell else ""
        if (found := number(bare + exponent, point or ".")) is not None:
            return found
        if self.takes_truths and cell.lower() in TRUTHS:
            return TRUTHS[cell.lower()]
        problem = f"column '{shown(self.name)}' holds numbers, and this row has '{shown(cell)}'."
        advice = OTHER_POINT if is_numeric(bare) else NO_NUMBER
        raise FileError(f"{problem} {advice}", cell=cell)


def _cast(column: Any, has_commas: bool) -> Any:
    return (pc.replace_substring(column, ",", ".") if has_commas else column).cast(pa.float64())
