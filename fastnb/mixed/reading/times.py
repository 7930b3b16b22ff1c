"""Dates and durations as people write them, in seconds. A date counts from 1970, in UTC."""

import re
from collections import Counter
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

from fastnb.mixed.reading.numerals import are_strays, is_numeric

ISO = "%Y-%m-%d"
FORMATS = [
    *(ISO, "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y", "%Y-%m", "%b %Y"),
    *("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%b %d %Y", "%d %b, %Y"),
    *("%d-%m-%y", "%m-%d-%y", "%d %b %y", "%d/%b/%Y", "%d. %m. %Y", "%m/%Y", "%b-%Y"),
    *("%Y年%m月%d日", "%Y년 %m월 %d일", "%Y-%b-%d", "%Y/%m"),
    *("%d%b%Y", "%d%b%Y:%H:%M:%S", "%b %d %H:%M:%S %Y", "%d/%b/%Y:%H:%M:%S %z"),  # SAS, and logs
]
# What a day's format need not state: its weekday, and the end of 3rd or Sept.
ORNAMENT = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |(?<=\d)(?:st|nd|rd|th)\b|(?<=sep)t\b\.?"
    r"|(?<=[a-z]{3})\.",
    re.IGNORECASE,
)
MAY_BE_A_DAY = re.compile(r"\d{4}|\d\D+\d+\D+\d|\d\W[A-Za-z]{3,}\W\d")
EPOCH = datetime(1970, 1, 1)
LONGEST = 60  # characters
CLOCK = r"(?P<h>\d{1,4}):(?P<m>[0-5]\d)(?::(?P<s>\d\d(?:\.\d+)?))? ?(?P<half>[AaPp][Mm])?"
ZONE = r" ?(?:Z|UTC|GMT)?(?:(?P<east>[-+])(?P<zh>\d\d):?(?P<zm>\d\d)?)?"
MOMENT = re.compile(rf"(?P<day>.*?)(?:,?[ T]+{CLOCK}{ZONE})?", re.DOTALL)
ELAPSED = re.compile(rf"(?:(?P<days>-?\d+) days?,? \+?)?{CLOCK}")
UNITS = {"weeks? wk w": 604_800, "days? d": 86_400, "hours? hrs? h": 3600, "minutes? mins? m": 60}
UNITS |= {"seconds? secs? s": 1}
# Such as 1h 30m, 2 days or PT45S.
SPELT_OUT = re.compile(
    "P?" + "".join(rf"T?(?:(\d+(?:\.\d+)?) ?(?:{'|'.join(u.split())}),? ?)?" for u in UNITS), re.I
)


def seconds_of(value: Any) -> float:
    """Of a date, a duration or a time of day, in any library's type."""
    if isinstance(value, np.generic):
        value = value.astype(f"{value.dtype.kind}8[us]").item()
    if isinstance(value, time):
        return 3600 * value.hour + 60 * value.minute + value.second + value.microsecond / 1e6
    if isinstance(value, date) and not isinstance(value, datetime):
        value = datetime.combine(value, time())
    if isinstance(value, datetime):
        offset = value.utcoffset() or timedelta()
        value = datetime.combine(value.date(), value.time()) - EPOCH - offset
    return timedelta.total_seconds(value)


def _clock(parts: re.Match[str]) -> float:
    hours = int(parts["h"] or 0)
    hours = hours % 12 + 12 * (parts["half"].lower() == "pm") if parts["half"] else hours
    return 3600 * hours + 60 * int(parts["m"] or 0) + float(parts["s"] or 0)


def duration(text: str) -> float | None:
    if parts := ELAPSED.fullmatch(text):
        return 86_400 * int(parts["days"] or 0) + _clock(parts)
    if len(text) <= LONGEST and (parts := SPELT_OUT.fullmatch(text)) and any(parts.groups()):
        return sum(
            float(n) * size for n, size in zip(parts.groups("0"), UNITS.values(), strict=True)
        )
    return None


@lru_cache(1 << 16)
def _day(text: str, form: str) -> float | None:
    for cell, each in product({text, ORNAMENT.sub("", text)}, {form, form.replace("%b", "%B")}):
        with suppress(ValueError, re.error):
            return seconds_of(datetime.strptime(cell, each))
    return None


def moment(text: str, form: str) -> float | None:
    """`form` is that of its day, unless that is written as in ISO 8601."""
    found = _moment(text, form)
    return _moment(text, ISO) if found is None else found


def _moment(text: str, form: str) -> float | None:
    if len(text) > LONGEST or not (parts := MOMENT.fullmatch(text)):
        return None
    if (day := _day(parts["day"], form)) is None or int(parts["h"] or 0) > 24:
        return _day(text, form)  # the form may have a clock of its own
    offset = 3600 * int(parts["zh"] or 0) + 60 * int(parts["zm"] or 0)
    return day + _clock(parts) + (offset if parts["east"] == "-" else -offset)


def formats_of(seen: Counter[str], named: str | None = None, is_known: bool = False) -> list[str]:
    """Those that read the most values, each in another way; or only the named one if it does.

    There are none if more than a few strays are left, unless the column `is_known` to hold dates.
    """
    cells = list(seen)
    probes = cells if is_known else cells[:: max(1, len(cells) // 8)]  # the first may be a stray
    if not named:
        probes = [
            cell for cell in probes if MAY_BE_A_DAY.search(cell[:LONGEST]) and not is_numeric(cell)
        ]
    found: dict[tuple[float | None, ...], str] = {}
    for form in (named or ISO, *FORMATS) if probes else ():
        if any(_moment(probe, form) is not None for probe in probes[:20]):
            are_versions = form == "%d.%m.%y" and any(re.match(r"(\d\d\.)?\d\.", c) for c in cells)
            if form == named or not are_versions:  # as 1.2.10 may be
                found.setdefault(tuple(moment(cell, form) for cell in cells), form)
    fewest = min(found, key=lambda read: read.count(None), default=(None,) * len(cells))
    forms = [form for read, form in found.items() if read.count(None) == fewest.count(None)]
    strays = [cell for cell, read in zip(cells, fewest, strict=True) if read is None]
    if not (is_known or are_strays(strays, seen)):
        return []
    return [named] if named and named in forms else forms
