"""Finds the line of a fault in JSON Lines, which DuckDB names wrongly or not at all."""

import json
import math
from typing import Any

from fastnb.display import shown
from fastnb.io.reader import MOST_COLUMNS, LineError, repeated
from fastnb.io.source import Source

SORTS = {str: "strings", bool: "booleans", list: "lists", tuple: "objects"}


def check_lines(source: Source, n_characters: float = math.inf) -> None:
    spellings: dict[str, str] = {}
    sorts: dict[str, tuple[str, int]] = {}  # with the line that first showed it
    with source.lines() as lines:
        for number, line in enumerate(lines, 1):
            for name, value in _fields(line):
                _check_name(name, spellings)
                if value is not None:
                    _check_sort(name, value, number, sorts)
            if (n_characters := n_characters - len(line)) < 0:
                return


def _fields(line: str) -> tuple[tuple[str, Any], ...]:
    if line.endswith("\r"):
        raise LineError("it ends in a carriage return alone, and JSON Lines needs a line feed.")
    try:
        fields = json.loads(line, object_pairs_hook=tuple) if line.strip() else ()
        if "\\ud" in line or "\\uD" in line:
            json.dumps(fields, ensure_ascii=False).encode()
    except UnicodeError:
        raise LineError("a \\u escape is half of a character, as in text cut short.") from None
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, tuple):
        raise LineError("it is not one whole JSON object, as each line of JSON Lines must be.")
    if (name := repeated([name for name, _ in fields])) is not None:
        raise LineError(f"it has the field '{shown(name)}' twice.")
    return fields


def _check_name(name: str, spellings: dict[str, str]) -> None:
    if not name:
        raise LineError("a field has no name.")
    earlier = spellings.setdefault(name.lower(), name)
    if earlier != name:
        raise LineError(f"the fields '{shown(earlier)}' and '{shown(name)}' differ only in case.")
    if len(spellings) > MOST_COLUMNS:
        raise LineError(f"it brings the columns to more than the limit of {MOST_COLUMNS:,}.")


def _check_sort(name: str, value: Any, number: int, sorts: dict[str, tuple[str, int]]) -> None:
    sort = SORTS.get(type(value), "numbers")
    earlier, since = sorts.setdefault(name, (sort, number))
    if earlier != sort:
        raise LineError(f"field '{shown(name)}' holds {sort} here, and {earlier} on line {since}.")
