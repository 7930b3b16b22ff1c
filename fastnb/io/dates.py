"""Dates as people write them. Python's `strptime` reads each distinct day and time once."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fastnb.display import shown
from fastnb.io.reader import CellError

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


def _times(column: Any, form: str) -> Any:
    """To the minute; null where a cell can't be read."""
    day, *clock = pc.extract_regex(column, PARTS).flatten()
    seconds = []
    for part, read in (
        (day, lambda text: _day(text, form)),
        (pc.binary_join_element_wise(*clock, ""), _clock),
    ):
        own = part.dictionary_encode()
        seconds.append(
            pa.array(map(read, own.dictionary.to_pylist()), pa.int64()).take(own.indices)
        )
    return pc.add(*seconds).cast(pa.timestamp("s"))


def formats_of(values: Collection[str], named: str | None = None) -> list[str]:
    """Those that read them all, or only the named one if it does."""
    if not values or max(map(len, values)) > 60 or not any(map(str.isdigit, next(iter(values)))):
        return []
    column = pa.array(list(values))
    day = pc.extract_regex(column[:1], PARTS)[0]["day"].as_py()
    forms = [own for own in [named or ISO, *FORMATS] if _day(day, own) is not None]
    if not all(re.match(r"\d\d\.\d\d\.", own) for own in values):  # 1.2.10 may be a version
        forms = [own for own in forms if own != "%d.%m.%y" or own == named]
    found = [own for own in dict.fromkeys(forms) if not _times(column, own).null_count]
    return [named] if named and named in found else found


def read_dates(column: Any, name: str, form: str) -> Any:
    times = _times(column, form)
    if times.null_count > column.null_count:
        cell = column.filter(times.is_null()).drop_null()[0].as_py()
        raise CellError(
            cell,
            f"column '{shown(name)}' holds dates written as {form}, and this row has "
            f"'{shown(cell)}'. See --date-format, --missing and --categorical.",
        )
    return times
