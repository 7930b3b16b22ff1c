"""Numbers as people write them: with either decimal mark, any grouping, and a currency or unit."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable


def _pattern(point: str, grouper: str) -> re.Pattern[str]:
    """Groups are of three, or as in India or China."""
    mark = f"[{grouper} '\u2019]"
    threes, twos = rf"\d{{0,2}}(?:{mark}\d{{3}})+", rf"\d?(?:{mark}\d\d)+{mark}\d{{3}}"
    whole = rf"\d+|[1-9](?:{threes}|{twos}|\d{{0,3}}(?:{mark}\d{{4}}){{2}})"
    digits = rf"(?:{whole})(?:[{point}]\d*)?|[{point}]\d+"
    return re.compile(rf"[-+]?(?:(?:{digits})(?:e[-+]?\d+)?|inf|infinity|nan)", re.IGNORECASE)


PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
PLAIN = {
    point: str.maketrans({point: "."} | dict.fromkeys(f"{grouper} '\u2019"))
    for point, grouper in (".,", ",.")
}
# As a number, each of these would lose a leading zero or its last digits.
CODE = re.compile(r"0\d[\d.]*|\d{16,}")
# Such as 12A, E849.1, 90+, <5 or a telephone's number.
LABEL = re.compile(r"[A-Z]\d[\d.]*|\d+[A-Z+]|[<>≤≥]=? ?[\d.]+|[-+() \d]{10,}")
ORDINALS = ("st", "nd", "rd", "th")
SIGNS = "$¢£¥฿\u20a0-\u20bf"
NAMES = (
    "USD EUR GBP JPY CNY RMB INR CHF CAD AUD NZD SEK NOK DKK PLN BRL MXN ZAR SGD HKD KRW Rs Rp kr "
    "AED SAR ILS EGP NGN KES TRY RUB UAH CZK HUF RON THB IDR MYR VND TWD PKR BDT ARS CLP"
)
CURRENCY = re.compile(rf"[A-Z]{{0,2}}[{SIGNS}]|(?:{'|'.join(NAMES.split())})\.?")
WITH_A_DOT = "$£¥₹"  # currencies that go with a decimal point
# A negative one may be written as accountants do, and so may zero: as a dash.
QUANTITY = re.compile(
    rf"(?P<sign>[-+]?)(?P<open>\()?(?P<before>{CURRENCY.pattern})? *(?P<late>\()?(?P<inner>-?)"
    r"(?P<digits>[.,]?\d(?:[\d.,'\u2019]|(?<=\d) (?=\d)){0,40}(?:[eE][-+]?\d+)?|-) ?"
    rf"(?P<after>[{SIGNS}%‰]|(?:°|(?:[{SIGNS}]?/ ?)?[^\W\d_])"
    r"(?:[^\W\d_]|[/. ](?=\D)){0,15}[23.]?)?"
    r"(?(open)\))(?(late)\))(?P<minus>-?)"
)
# Units that may share a column, and their sizes.
SHARES = {"%": 0.01, "‰": 0.001}
MAGNITUDES = {"k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9}
FAMILIES: list[dict[str, float]] = [
    SHARES,
    MAGNITUDES,
    {"kg": 1, "g": 1e-3, "mg": 1e-6, "t": 1e3, "lb": 0.45359237, "oz": 0.028349523125},
    {"m": 1, "km": 1e3, "cm": 1e-2, "mm": 1e-3, "mi": 1609.344, "ft": 0.3048, "in": 0.0254},
    {"l": 1, "cl": 1e-2, "ml": 1e-3},
    {"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12},
    {"km/h": 1, "kph": 1, "mph": 1.609344, "m/s": 3.6},
    {"°c": 1, "°f": 5 / 9},
    {"s": 1, "sec": 1, "second": 1, "ms": 1e-3, "min": 60, "minute": 60}
    | {"h": 3600, "hr": 3600, "hour": 3600, "day": 86_400, "week": 604_800}
    | {"month": 2_629_746, "year": 31_556_952, "yr": 31_556_952},
]
FREEZING = {"°f": 32}


def normal(text: str) -> str:
    """Without outer spaces or a sheet's mark of text, and with plain digits, spaces and dashes."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\u2212", "-").replace("\u2013", "-")
    text = text.strip()
    return text[1:] if text[:1] == "'" and is_numeric(text[1:]) else text


def is_number(text: str, point: str) -> bool:
    return PATTERNS[point].fullmatch(text) is not None


def is_numeric(text: str) -> bool:
    """With either decimal mark."""
    return is_number(text, ".") or is_number(text, ",")


def number(text: str, point: str) -> float | None:
    return float(text.translate(PLAIN[point])) if is_number(text, point) else None


def evident_point(values: Iterable[str]) -> str:
    """The decimal mark under which more of these quantities are numbers, or ""."""
    marked = [split(value)[0] for value in values if "." in value or "," in value]
    dots, commas = (sum(is_number(value, point) for value in marked) for point in ".,")
    return "" if dots == commas else "." if dots > commas else ","


def likely_point(values: Collection[str], currency: str) -> str:
    """Where no value proves it: 999 beside 1,234 and 12,500 is no fraction. Or else ""."""
    n_marked = sum("," in value for value in values)
    is_grouped = n_marked >= 5 and any(split(value)[0].isdecimal() for value in values)
    return "." if is_grouped or any(sign in currency for sign in WITH_A_DOT) else ""


def split(text: str) -> tuple[str, str, str]:
    """A quantity's number, currency and unit. Anything else is its own number."""
    if is_numeric(text) or not (parts := QUANTITY.fullmatch(text)):
        return text, "", ""
    currency, unit = parts["before"] or "", parts["after"] or ""
    if not currency and CURRENCY.fullmatch(unit):
        currency, unit = unit, ""
    if parts["digits"] == "-":
        return ("0", currency, "") if currency and not unit else (text, "", "")
    if (unit := unit.lower().removesuffix(".")) in ORDINALS:
        return text, "", ""
    is_negative = parts["sign"] == "-" or any(parts[k] for k in ("open", "late", "inner", "minus"))
    singular = unit.removesuffix("s") if len(unit) > 2 and "/" not in unit else unit
    return "-" * is_negative + parts["digits"], currency.removesuffix("."), singular


def scales_of(units: Counter[str], is_money: bool) -> dict[str, float]:
    """The column's own unit, and then those that convert to it."""
    if not units:
        return {}
    ((commonest, _),) = units.most_common(1)
    families = [family for family in FAMILIES if commonest in family]
    family = max(families, key=lambda family: sum(map(units.__getitem__, family)), default={})
    is_in_doubt = len(families) > 1 and len(units.keys() & family) == 1  # metres or millions
    if not family or (is_in_doubt and not is_money):
        return {commonest: 1.0}
    own = next(unit for unit in family if unit in units)  # whichever is the commoner in a batch
    size = 1 if family in (SHARES, MAGNITUDES) else family[own]
    return {unit: family[unit] / size for unit in (own, *family)}


def converted(number: float, unit: str, scales: dict[str, float]) -> float:
    if unit in SHARES:
        return number / round(1 / SHARES[unit])  # so that 7% is exactly 0.07
    if unit == (own := next(iter(scales))):
        return number * scales[unit]
    return (number - FREEZING.get(unit, 0)) * scales[unit] + FREEZING.get(own, 0)


def are_strays(words: Collection[str], seen: Counter[str]) -> bool:
    """A few words among numbers or dates are faults to report, not a sign of categories."""
    is_rare = sum(seen[word] for word in words) <= max(1, seen.total() // 100)
    n_others = len(seen) - len(words)
    return not words or (is_rare and n_others > 5) or (len(words) == 1 and n_others > 20)
