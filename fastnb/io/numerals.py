"""Numbers as people write them: with either decimal mark, and with their thousands grouped."""

import re
from collections.abc import Collection

GROUPERS = " \u00a0\u202f'\u2019"
MINUS = "\u2212"


def _pattern(point: str, grouper: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{grouper}{GROUPERS}]\d{{3}})+"
    digits = rf"(?:{whole})(?:[{point}]\d*)?|[{point}]\d+"
    return re.compile(rf"[-+{MINUS}]?(?:{digits})(?:[eE][-+]?\d+)?", re.ASCII)


PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
PLAIN = {
    point: str.maketrans({point: ".", MINUS: "-"} | dict.fromkeys(grouper + GROUPERS))
    for point, grouper in (".,", ",.")
}
# As a number, each of these would lose a leading zero or its last digits.
CODE = re.compile(r"0\d+|\d{16,}")
INTEGER = re.compile(r"-?\d+")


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
