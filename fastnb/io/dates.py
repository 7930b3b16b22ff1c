"""Dates as people write them. Python's `strptime` reads each distinct day and time once."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fastnb.display import shown
from fastnb.io.numerals import are_strays, is_numeric
from fastnb.io.reader import FileError

ISO = "%Y-%m-%d"
FORMATS = [
    *(ISO, "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y"),
    *("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%b %d %Y"),
]
CLOCKS = ("%H:%M", "%H:%M%z", "%I:%M%p", "%H:%MUTC")
PARTS = r"(?s)^\s*(?P<day>.*?)(?:,?[ T]+(?P<clock>\d\d?:\d\d)(?::[\d.]+)?\s*(?P<after>\S*))?\s*$"


def _parsed(text: str, form: str) -> datetime | None:
    with suppress(ValueError, re.error):
        return datetime.strptime(text, form)
    return None


@lru_cache(1 << 16)
def _day(text: str, form: str) -> int | None:
    """In seconds since 1970."""
    found = _parsed(text, form) or _parsed(text, form.replace("%b", "%B"))
    return None if found is None else (found - datetime(1970, 1, 1)).days * 86_400


@lru_cache(1 << 16)
def _clock(text: str) -> int | None:
    """In seconds since midnight, in UTC if it has an offset."""
    text += "00" * (text[-3:-2] in ("+", "-"))
    for found in filter(None, (_parsed(text or "0:00", form) for form in CLOCKS)):
        offset = found.utcoffset()
        return 3600 * found.hour + 60 * found.minute - int(offset.total_seconds() if offset else 0)
    return None


def _each_distinct(column: Any, read: Callable[[str], int | None]) -> Any:
    coded = column.dictionary_encode()
    return pa.array(map(read, coded.dictionary.to_pylist()), pa.int64()).take(coded.indices)


def _times(column: Any, form: str) -> Any:
    """To the minute; null where a cell can't be read."""
    day, *clock = pc.extract_regex(column, PARTS).flatten()
    days = _each_distinct(day, lambda text: _day(text, form))
    seconds = _each_distinct(pc.binary_join_element_wise(*clock, ""), _clock)
    return pc.add(days, seconds).cast(pa.timestamp("s"))


def formats_of(
    values: Collection[str], named: str | None = None, is_known: bool = False
) -> list[str]:
    """Those that read the most of them, or only the named one if it does.

    There are none if more than a few strays are left, unless the column `is_known` to hold dates.
    """
    seen = Counter(values)
    cells = list(seen)
    probes = cells if is_known else cells[:: max(1, len(cells) // 3)]  # the first may be a stray
    probes = [cell for cell in probes if len(cell) <= 60 and any(map(str.isdigit, cell))][:20]
    days = [re.sub(PARTS, r"\g<day>", cell) for cell in probes if named or not is_numeric(cell)]
    are_versions = any(re.match(r"(\d\d\.)?\d\.", cell) for cell in cells)  # as 1.2.10 may be
    forms = [named or ISO, *(form for form in FORMATS if form != "%d.%m.%y" or not are_versions)]
    strays: dict[str, list[str]] = {}
    for form in dict.fromkeys(forms):
        if any(_day(day, form) is not None for day in days):
            column = pa.array(cells)
            strays[form] = column.filter(_times(column, form).is_null()).to_pylist()
    fewest = min(strays.values(), key=len, default=cells)
    found = [form for form in strays if strays[form] == fewest]
    if not (is_known or are_strays(fewest, seen)):
        return []
    return [named] if named and named in found else found


def read_dates(column: Any, name: str, form: str) -> Any:
    times = _times(column, form)
    if times.null_count > column.null_count:
        cell = column.filter(times.is_null()).drop_null()[0].as_py()
        problem = f"column '{shown(name)}' holds dates written as {form}, and this row has"
        advice = "See --date-format, --missing and --categorical."
        raise FileError(f"{problem} '{shown(cell)}'. {advice}", cell=cell)
    return times
