"""JSON Lines, or one JSON array of objects."""

import json
import math
from contextlib import suppress
from typing import Any

from fastnb.display import shown
from fastnb.io.database import DatabaseReader, literal
from fastnb.io.reader import LONGEST_LINE, MOST_COLUMNS, FileError, repeated, require_narrow
from fastnb.io.source import Source

PROBED_CHARACTERS = 1 << 20
# All else is read as text: dates and ids as they are written, lists and objects as JSON.
JSON_TYPES = ("BOOLEAN", "BIGINT", "DOUBLE", '"NULL"')
FINDING_FIELDS = {
    "sample_size": -1,  # every row, or a field that first comes late would be dropped
    "maximum_depth": 2,
    "map_inference_threshold": 1 << 62,
    "field_appearance_threshold": 0.0,
}
SORTS = {str: "strings", bool: "booleans", list: "lists", tuple: "objects"}


class JsonReader(DatabaseReader):
    def __init__(self, source: Source, is_array: bool) -> None:
        self._is_array, self._columns = is_array, dict[str, str]()
        first: dict[str, Any] = {}
        with suppress(ValueError, RecursionError):
            start = source.start(PROBED_CHARACTERS)
            first, _ = json.JSONDecoder().raw_decode(start, start.index("{"))
        if not is_array:
            _check_lines(source, PROBED_CHARACTERS)
        require_narrow(len(first))  # DuckDB is slow on too many fields
        if is_array and source.end() != "]":  # DuckDB takes one that is cut after an object
            raise FileError("it is not a JSON array of objects: it has no end.")
        path, compression = source.as_utf8()
        self._options = {
            "format": "array" if is_array else "newline_delimited",
            "records": "true",
            "compression": compression,
            "hive_partitioning": False,
            "maximum_object_size": LONGEST_LINE,
        }
        self._path = literal(path)
        super().__init__(source)
        rare = {name for name in self.names if 2 * self._probe[name].null_count > len(self._probe)}
        self.late = [name for name in self.names if name in rare or (first and name not in first)]

    def _open(self, connection: Any) -> Any:
        if not self._columns:
            found = connection.read_json(self._path, **FINDING_FIELDS, **self._options)
            types = dict(zip(found.columns, map(str, found.types), strict=True))
            if self._is_array:
                self._refuse_mixed(found)
            elif "JSON" in types.values():
                _check_lines(self.source)
            for name, kind in types.items():
                self._columns[name] = kind if kind in JSON_TYPES else "VARCHAR"
        return connection.read_json(self._path, columns=self._columns, **self._options)

    def _refuse_mixed(self, found: Any) -> None:
        for number in (number for number, kind in enumerate(found.types, 1) if kind == "JSON"):
            rows = found.project(f"lower(json_type(#{number}))").distinct().fetchall()
            sorts = {sort for (sort,) in rows} - {None, "null"}
            if len(sorts) > 1 and not sorts <= {"bigint", "ubigint", "double"}:
                name, listed = shown(found.columns[number - 1]), ", ".join(sorted(sorts))
                raise FileError(f"field '{name}' mixes types: {listed}.")

    def _problem(self, error: Exception) -> str:
        if self._is_array:
            return f"it is not a JSON array of objects: {shown(error, 300)}"
        _check_lines(self.source)
        return f"it is not JSON Lines: {shown(error, 200)}"


def _check_lines(source: Source, n_characters: float = math.inf) -> None:
    """Find the line of a fault, which DuckDB names wrongly or not at all."""
    spellings: dict[str, str] = {}
    sorts: dict[str, tuple[str, int]] = {}  # with the line that first showed it
    with source.lines() as lines:
        for number, line in enumerate(lines, 1):
            for name, value in fields_of(line):
                _check_name(name, spellings)
                if value is not None:
                    sort = SORTS.get(type(value), "numbers")
                    if (first := sorts.setdefault(name, (sort, number)))[0] != sort:
                        earlier = f"{first[0]} on line {first[1]}"
                        raise FileError(f"field '{shown(name)}' holds {sort} here, and {earlier}.")
            if (n_characters := n_characters - len(line)) < 0:
                return


def fields_of(line: str) -> tuple[tuple[str, Any], ...]:
    if line.endswith("\r"):
        raise FileError("it ends in a carriage return alone, and JSON Lines needs a line feed.")
    try:
        fields = json.loads(line, object_pairs_hook=tuple) if line.strip() else ()
        if "\\ud" in line or "\\uD" in line:
            json.dumps(fields, ensure_ascii=False).encode()
    except UnicodeError:
        raise FileError("a \\u escape is half of a character, as in text cut short.") from None
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, tuple):
        raise FileError("it is not one whole JSON object, as each line of JSON Lines must be.")
    if (name := repeated([name for name, _ in fields])) is not None:
        raise FileError(f"it has the field '{shown(name)}' twice.")
    return fields


def _check_name(name: str, spellings: dict[str, str]) -> None:
    if not name:
        raise FileError("a field has no name.")
    earlier = spellings.setdefault(name.lower(), name)
    if earlier != name:
        raise FileError(f"the fields '{shown(earlier)}' and '{shown(name)}' differ only in case.")
    if len(spellings) > MOST_COLUMNS:
        raise FileError(f"it brings the columns to more than the limit of {MOST_COLUMNS:,}.")
