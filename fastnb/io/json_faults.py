"""Finds the line of a fault in JSON Lines, which DuckDB names wrongly or not at all."""

import json
import math
from collections import Counter
from contextlib import suppress
from typing import Any

from fastnb.display import shown
from fastnb.io.reader import MOST_COLUMNS, FileError
from fastnb.io.source import Source

SORTS = {str: "strings", bool: "booleans", list: "lists", tuple: "objects"}


class _Fault(Exception):
    """What is wrong with one line."""


def check_lines(source: Source, n_characters: float = math.inf) -> None:
    spellings: dict[str, str] = {}
    sorts: dict[str, tuple[str, int]] = {}  # with the line that first showed it
    with source.lines() as lines:
        for number, line in enumerate(lines, 1):
            try:
                for name, value in _fields(line):
                    _check_name(name, spellings)
                    if value is not None:
                        _check_sort(name, value, number, sorts)
            except _Fault as fault:
                raise FileError(source.name, number, str(fault)) from None
            n_characters -= len(line)
            if n_characters < 0:
                return


def first_fields(source: Source) -> list[str]:
    """Those of the first object, if it can be read."""
    with suppress(ValueError, RecursionError):
        start = source.start(1 << 20)
        return list(json.JSONDecoder().raw_decode(start, start.index("{"))[0])
    return []


def _fields(line: str) -> tuple[tuple[str, Any], ...]:
    if line.endswith("\r"):
        raise _Fault("it ends in a carriage return alone, and JSON Lines needs a line feed.")
    try:
        fields = json.loads(line, object_pairs_hook=tuple) if line.strip() else ()
        if "\\ud" in line or "\\uD" in line:
            json.dumps(fields, ensure_ascii=False).encode()
    except UnicodeError:
        raise _Fault(
            "a \\u escape is half of a character, as in text that was cut short."
        ) from None
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, tuple):
        raise _Fault("it is not one whole JSON object, as each line of JSON Lines must be.")
    if len(dict(fields)) < len(fields):
        [(name, _)] = Counter(name for name, _ in fields).most_common(1)
        raise _Fault(f"it has the field '{shown(name)}' twice.")
    return fields


def _check_name(name: str, spellings: dict[str, str]) -> None:
    if not name:
        raise _Fault("a field has no name.")
    earlier = spellings.setdefault(name.lower(), name)
    if earlier != name:
        raise _Fault(f"the fields '{shown(earlier)}' and '{shown(name)}' differ only in case.")
    if len(spellings) > MOST_COLUMNS:
        raise _Fault(f"it brings the columns to more than the limit of {MOST_COLUMNS:,}.")


def _check_sort(name: str, value: Any, number: int, sorts: dict[str, tuple[str, int]]) -> None:
    sort = SORTS.get(type(value), "numbers")
    earlier, since = sorts.setdefault(name, (sort, number))
    if earlier != sort:
        raise _Fault(f"field '{shown(name)}' holds {sort} here, and {earlier} on line {since}.")
