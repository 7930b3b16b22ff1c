"""Numbers as people write them: with either decimal mark, and with their thousands grouped."""

import re
from collections import Counter
from collections.abc import Collection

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
# Money, a percentage, or a negative number as accountants write it.
AMOUNT = re.compile(r"[-(]?[$€£¥]? ?-?\d[\d.,\s]*[$€£¥%]?[-)]?")


def is_number(text: str, point: str) -> bool:
    return PATTERNS[point].fullmatch(text) is not None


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
    """A few words among numbers are faults to report, not a sign of categories."""
    if any(map(CODE.fullmatch, seen)):
        return False
    words = _words(seen, point)
    is_rare = words.total() <= max(1, seen.total() // 100)
    n_numbers = len(seen) - len(words)
    return not words or (is_rare and n_numbers > 5) or (len(words) == 1 and n_numbers > 20)


def spoiler(seen: Counter[str], point: str) -> str | None:
    """A value that is no number, in a column that seems meant to hold numbers."""
    words = _words(seen, point)
    are_amounts = len(seen) > 5 and all(map(AMOUNT.fullmatch, words))
    are_few = len(seen) - len(words) > 20 and 10 * words.total() <= seen.total()
    return next(iter(words), None) if are_amounts or are_few else None


def _words(seen: Counter[str], point: str) -> Counter[str]:
    return Counter({value: n for value, n in seen.items() if not is_number(value, point)})
