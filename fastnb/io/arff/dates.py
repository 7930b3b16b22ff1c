"""Dates written to a pattern of Java's SimpleDateFormat, with English names."""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import partial

from fastnb.display import shown
from fastnb.io.arff.tokens import LineError

ISO_8601 = "yyyy-MM-dd'T'HH:mm:ss"
LONGEST_PATTERN = 200

_PIECE = re.compile(r"(?P<field>([A-Za-z])\2*)|''|'(?:[^']|'')++'|[^']")
# The calendar's own module names them in the user's language.
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_RANGES = {
    "y": (1, 9999),
    "M": (1, 12),
    "d": (1, 31),
    "D": (1, 366),
    "u": (1, 7),
    "H": (0, 23),
    "k": (1, 24),
    "K": (0, 11),
    "h": (1, 12),
    "m": (0, 59),
    "s": (0, 59),
    "S": (0, 999),
}
_ZONE_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "EST": -5, "EDT": -4}
_ZONE_HOURS |= {"CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONE = r"(?:GMT|UTC)?[+-](?:2[0-3]|[01]?\d)(?::?[0-5]\d)?|" + "|".join(_ZONE_HOURS)
_EPOCH = datetime(1970, 1, 1)

# The field's letter (none for literal text), what it looks like, and how to get its value.
_Step = tuple[str, str, Callable[[str], int]]


class DatePattern:
    def __init__(self, pattern: str) -> None:
        if not 0 < len(pattern) <= LONGEST_PATTERN:
            raise LineError(f"a date pattern must have 1 to {LONGEST_PATTERN} characters.")
        pieces = list(_PIECE.finditer(pattern))
        if sum(len(piece[0]) for piece in pieces) != len(pattern):
            raise LineError(f"a quote is not closed in the date pattern {shown(pattern)}.")
        fields = [piece["field"] for piece in pieces]
        steps = [
            _field(field, following) if field else _literal(piece[0])
            for piece, field, following in zip(pieces, fields, [*fields[1:], None], strict=True)
        ]
        self._steps = [(key, re.compile(form, re.ASCII), value) for key, form, value in steps]

    def milliseconds(self, text: str) -> int | None:
        """Since 1970, in UTC if the text has a zone. None if it is no such date."""
        fields, at = {}, 0
        try:
            for letter, form, value in self._steps:
                if not (match := form.match(text, at)):
                    return None
                fields[letter], at = value(match[0]), match.end()
            return _since_epoch(fields) // timedelta(milliseconds=1) if at == len(text) else None
        except (ValueError, OverflowError):
            return None


def _literal(piece: str) -> _Step:
    text = piece[1:-1] if len(piece) > 2 else piece
    return "", re.escape(text.replace("''", "'")), len


def _is_number(field: str) -> bool:
    return len(field) < 3 if field[0] in "ML" else field[0] in _RANGES


def _field(field: str, following: str | None) -> _Step:
    letter = field[0].replace("L", "M")
    if _is_number(field):
        # The count of letters is a width only where nothing else parts two numbers.
        digits = rf"\d{{{len(field)}}}" if following and _is_number(following) else r" *\d{1,9}"
        return letter, digits, _short_year if field in ("y", "yy") else int
    if letter == "M":
        return _named("M", _MONTHS)
    if letter == "E":
        return _named("u", _DAYS)
    if letter == "a":
        return "a", "(?i)[ap]m", lambda text: 12 * (text.lower() == "pm")
    if letter in "zZX":
        return "z", _ZONE, _zone_minutes
    known = " ".join([*_RANGES, *"LEazZX"])
    raise LineError(f"the letter {letter} of a date pattern is not supported. These are: {known}.")


def _named(letter: str, names: tuple[str, ...]) -> _Step:
    short = [name[:3] for name in names]
    return letter, "(?i)" + "|".join([*names, *short]), partial(_place, short)


def _place(short_names: list[str], text: str) -> int:
    return short_names.index(text[:3].lower()) + 1


def _short_year(text: str) -> int:
    """Java puts two digits in the century that began 80 years ago."""
    first = date.today().year - 80
    return first + (int(text) - first) % 100 if len(text.strip()) == 2 else int(text)


def _zone_minutes(text: str) -> int:
    if text in _ZONE_HOURS:
        return 60 * _ZONE_HOURS[text]
    digits = re.sub(r"\D", "", text)
    hours, minutes = divmod(int(digits), 100) if len(digits) > 2 else (int(digits), 0)
    return (60 * hours + minutes) * (-1 if "-" in text else 1)


def _since_epoch(fields: dict[str, int]) -> timedelta:
    for letter, (least, most) in _RANGES.items():
        if not least <= fields.get(letter, least) <= most:
            raise ValueError
    get = fields.get
    day = datetime(get("y", 1970), get("M", 1), get("d", 1))
    if "D" in fields:
        day = datetime(day.year, 1, 1) + timedelta(fields["D"] - 1)
        if day.year != get("y", 1970):
            raise ValueError
    hour = get("H", get("k", get("K", get("h", 0) % 12) + get("a", 0)) % 24)
    minute = get("m", 0) - get("z", 0)
    time = timedelta(hours=hour, minutes=minute, seconds=get("s", 0), milliseconds=get("S", 0))
    return day - _EPOCH + time
