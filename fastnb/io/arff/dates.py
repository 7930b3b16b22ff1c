"""Dates written to a pattern of Java's SimpleDateFormat, with English names."""

import re
from datetime import date, datetime, timedelta

from fastnb.display import shown
from fastnb.io.reader import FileError

ISO_8601 = "yyyy-MM-dd'T'HH:mm:ss"
LONGEST_PATTERN = 200

_PIECE = re.compile(r"(?P<field>([A-Za-z])\2*)|''|'(?:[^']|'')++'|[^']")
_NUMBERS, _ZONES = "yMLdDuHkKhmsS", "zZX"
# The calendar's module names them in the user's language.
_MONTHS = "january february march april may june july august september october november december"
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_NAMES = {"M": _MONTHS.split(), "E": _DAYS.split(), "a": ["am", "pm"]}
_RANGES = {"u": (1, 7), "k": (1, 24), "K": (0, 11), "h": (1, 12)}  # `datetime` checks the others
_ZONE_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "EST": -5, "EDT": -4}
_ZONE_HOURS |= {"CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONE = r"(?:GMT|UTC)?[+-](?:2[0-3]|[01]?\d)(?::?[0-5]\d)?|" + "|".join(_ZONE_HOURS)


class DatePattern:
    def __init__(self, pattern: str) -> None:
        if not 0 < len(pattern) <= LONGEST_PATTERN:
            raise FileError(f"a date pattern must have 1 to {LONGEST_PATTERN} characters.")
        pieces = list(_PIECE.finditer(pattern))
        if sum(len(piece[0]) for piece in pieces) != len(pattern):
            raise FileError(f"a quote is not closed in the date pattern {shown(pattern)}.")
        fields = [(piece["field"] or "").replace("L", "M") for piece in pieces]
        forms = [
            f"((?>{_form(field, following)}))" if field else _literal(piece[0])
            for piece, field, following in zip(pieces, fields, [*fields[1:], ""], strict=True)
        ]
        self._fields, self._form = list(filter(None, fields)), re.compile("".join(forms), re.ASCII)

    def parsed(self, text: str) -> datetime:
        """In UTC if the text has a zone."""
        if not (match := self._form.fullmatch(text)):
            raise ValueError
        return _moment(dict(map(_value, self._fields, match.groups())))


def _literal(piece: str) -> str:
    return re.escape((piece[1:-1] if len(piece) > 2 else piece).replace("''", "'"))


def _is_number(field: str) -> bool:
    return field[0] in _NUMBERS and not field.startswith("MMM")


def _form(field: str, following: str) -> str:
    if _is_number(field):
        # The count of letters is a width only where nothing else parts two numbers.
        return rf"\d{{{len(field)}}}" if following and _is_number(following) else r" *\d{1,9}"
    if names := _NAMES.get(field[0]):
        return f"(?i:{'|'.join(names + [name[:3] for name in names])})"
    if field[0] in _ZONES:
        return _ZONE
    known = " ".join(f"{_NUMBERS}Ea{_ZONES}")
    raise FileError(f"the letter {field[0]} of a date pattern is not supported; {known} are.")


def _value(field: str, text: str) -> tuple[str, int]:
    """The field's letter, and its number. Names count from 1, and a zone is in minutes."""
    if field in ("y", "yy") and len(text.strip()) == 2:
        first = date.today().year - 80  # as in Java
        return "y", first + (int(text) - first) % 100
    if _is_number(field):
        return field[0], int(text)
    if names := _NAMES.get(field[0]):
        return field[0], 1 + [name[:3] for name in names].index(text[:3].lower())
    if text in _ZONE_HOURS:
        return "z", 60 * _ZONE_HOURS[text]
    digits = re.sub(r"\D", "", text)
    hours, minutes = divmod(int(digits), 100) if len(digits) > 2 else (int(digits), 0)
    return "z", (60 * hours + minutes) * (-1 if "-" in text else 1)


def _moment(fields: dict[str, int]) -> datetime:
    get, year = fields.get, fields.get("y", 1970)
    hour = get("H", get("k", get("K", get("h", 0) % 12) + 12 * (get("a") == 2)) % 24)
    clock = hour, get("m", 0), get("s", 0), 1000 * get("S", 0)
    moment = datetime(year, get("M", 1), get("d", 1), *clock)
    if "D" in fields:
        moment = moment.replace(month=1, day=1) + timedelta(fields["D"] - 1)
    are_in_range = all(low <= get(letter, low) <= high for letter, (low, high) in _RANGES.items())
    if not are_in_range or moment.year != year:
        raise ValueError
    return moment - timedelta(minutes=get("z", 0))
