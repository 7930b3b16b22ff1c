"""When two cells hold the same category.

A value's key is a letter for its sort, then one spelling for all the ways to write it. A string
that spells a number, truth value or time has that value's key, since a file may give it either way.
"""

import datetime
import re
import unicodedata
from collections import ChainMap
from collections.abc import Collection, Iterable
from functools import lru_cache
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

# What a column holds. An empty column has only missing cells, and suits every kind.
NUMBERS, STRINGS, BOOLEANS, TIMES, EMPTY = "numbers", "strings", "booleans", "times", "nothing"
SORTS = {sort[0]: sort for sort in (NUMBERS, STRINGS, BOOLEANS, TIMES)}
OTHER_TIMES = datetime.timedelta, np.datetime64, np.timedelta64  # which have no `isoformat`

# What doesn't make a new category: nothing; spaces and compatibility forms; or case too.
AS_WRITTEN, SPACES, CASE = range(3)
RECENT_SPELLINGS = 1000

_CLOCK = r"\d\d:\d\d:\d\d(?:\.\d+)?"
# Codes such as 007 and versions such as 1.10 stay as they are written.
SPELLING = re.compile(
    r"(?P<truth>(?i:true|false))"
    r"|(?P<whole>-?(?:0|[1-9]\d{0,400}))(?:\.0+)?"
    r"|(?P<fraction>-?\d+(?:\.\d+)?(?:e[-+]\d+)?)"
    rf"|(?P<moment>\d{{4}}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::[\d.]+)?(?:Z|[-+][\d:]+)?)?)"
    rf"|(?P<clock>{_CLOCK})"
    rf"|(?P<days>-?\d+) days(?: \+?(?P<rest>{_CLOCK}))?"
    r"|(?P<seconds>-?[\d.e+-]+) s",
    re.ASCII,
)


def sort_of(value: Any) -> str:
    if isinstance(value, str):
        return STRINGS
    if type(value) in (int, float):  # the usual numbers, without the slow tests below
        return NUMBERS if value == value else EMPTY
    if isinstance(value, bool | np.bool_):
        return BOOLEANS
    if value is None or type(value).__name__ in ("NAType", "NaTType") or value != value:
        return EMPTY
    if hasattr(value, "isoformat") or isinstance(value, OTHER_TIMES):
        return TIMES
    if isinstance(value, Number) and not isinstance(value, complex):
        return NUMBERS
    raise ValueError(f"it holds a {type(value).__name__}, which is no number, string or date.")


def text_of(value: Any) -> str:
    """As a file would have it."""
    if isinstance(value, str):
        return value
    if sort_of(value) == EMPTY:
        return ""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def key_of(value: Any, folding: int = AS_WRITTEN) -> str:
    """Empty for a missing value. 1 and 1.0 are one value, as gaps make floats of integers."""
    if isinstance(value, str):
        return _key_of_text(str.__str__(value), folding)
    sort = sort_of(value)
    if sort == NUMBERS:
        if abs(value) == np.inf:
            raise ValueError("it contains infinity.")
        return f"n{int(value) if value == int(value) else _as_written(float(value))}"
    if sort == TIMES:
        return "t" + _time_as_text(value)
    return "" if sort == EMPTY else f"b{value}"


@lru_cache(1 << 12)  # batches, and the columns of a wide table, have the same few values
def _key_of_text(text: str, folding: int) -> str:
    text = _respelt(text) if folding else text
    spelt = SPELLING.fullmatch(text)
    text = text.casefold().replace("i\u0307", "i") if folding == CASE else text
    return (spelt and _key_of_spelling(spelt)) or "s" + text


def _respelt(text: str) -> str:
    text = text if text.isascii() else unicodedata.normalize("NFKC", text).replace("\u2019", "'")
    return " ".join(text.split())


def key_of_term(term: str, folding: int) -> str:
    """Of a value in a model file; empty if it is none."""
    key = key_of(term[1:], folding)
    return key if term[0] in ("s", key[0]) else term * (term[0] == "t")


def letters_of(keys: Iterable[str]) -> frozenset[str]:
    return frozenset([key[0] for key in keys if key])


class Spellings(NamedTuple):
    """How a column's values came, which is how they are shown and saved."""

    sort: str
    letters: frozenset[str]  # of the keys
    written: ChainMap[str, str]  # the strings, where they may differ from their keys
    folding: int

    @classmethod
    def of(
        cls, sort: str, keys: Collection[str], values: Iterable[Any], folding: int
    ) -> "Spellings":
        letters, written = letters_of(keys), {}
        if sort == STRINGS and (folding or letters != {"s"}):
            pairs = zip(keys, values, strict=True)
            written = dict(sorted((key, str.__str__(value)) for key, value in pairs if key))
        return cls(sort, letters, ChainMap({}, written), folding)

    def joined(self, other: "Spellings") -> "Spellings":
        """Of two spellings the last in order is kept, so that batches don't matter."""
        theirs = other.written.items() if self.sort == STRINGS else ()
        new = {k: text for k, text in theirs if k not in self.written or text > self.written[k]}
        recent, older = self.written.maps  # so that a small batch needn't copy them all
        recent = {**recent, **new}
        is_many = len(recent) > RECENT_SPELLINGS
        written = ChainMap({}, {**older, **recent}) if is_many else ChainMap(recent, older)
        return Spellings(self.sort, self.letters | other.letters, written, self.folding)

    def term_of(self, key: str) -> str:
        return self.sort[0] + self.written.get(key, key[1:])

    def value_of(self, key: str) -> Any:
        """A time is given as text."""
        text = self.written.get(key, key[1:])
        if self.sort == NUMBERS:
            return int(text) if text.lstrip("-").isdecimal() else float(text)
        return text == "True" if self.sort == BOOLEANS else text


def _key_of_spelling(spelt: re.Match[str]) -> str | None:
    text = spelt[0]
    try:
        if spelt["truth"]:
            return "b" + text.capitalize()
        if spelt["whole"]:
            return f"n{int(spelt['whole'])}"
        if spelt["fraction"]:
            return key_of(float(text)) if repr(float(text)) == text else None
        if spelt["moment"]:
            return key_of(datetime.datetime.fromisoformat(text))
        if spelt["clock"]:
            return key_of(datetime.time.fromisoformat(text))
        if spelt["days"]:
            hours, minutes, seconds = map(float, (spelt["rest"] or "0:0:0").split(":"))
            return key_of(datetime.timedelta(int(spelt["days"]), seconds, 0, 0, minutes, hours))
        return "t" + text if repr(float(spelt["seconds"])) == spelt["seconds"] else None
    except (ValueError, OverflowError):
        return None


def _as_written(fraction: float) -> float:
    """A float32 is the number that it prints as, which is how a CSV file has it."""
    narrow = np.float32(fraction)
    return float(str(narrow)) if float(narrow) == fraction and float(str(narrow)) % 1 else fraction


def _time_as_text(value: Any) -> str:
    """To the microsecond, and in UTC if it has a zone."""
    if isinstance(value, np.generic):
        value = value.astype(f"{value.dtype.kind}8[us]").item()
    if isinstance(value, datetime.timedelta):
        return f"{datetime.timedelta.total_seconds(value)} s"
    if isinstance(value, datetime.datetime):
        if value.utcoffset() is not None:
            value = value.astimezone(datetime.UTC)
        return datetime.datetime.isoformat(value, " ").removesuffix(" 00:00:00")
    return str(value)
