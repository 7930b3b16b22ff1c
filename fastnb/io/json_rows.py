"""JSON Lines, or one JSON array of objects."""

import json
from contextlib import suppress
from typing import Any

from fastnb.display import shown
from fastnb.io.database import DatabaseReader, literal
from fastnb.io.json_faults import check_lines
from fastnb.io.reader import LONGEST_LINE, FileError, require_narrow
from fastnb.io.source import Source

PROBED_CHARACTERS = 1 << 20
# All else is read as text: dates and ids as they are written, lists and objects as JSON.
JSON_TYPES = ("BOOLEAN", "BIGINT", "DOUBLE", '"NULL"')


class JsonReader(DatabaseReader):
    def __init__(self, source: Source, is_array: bool) -> None:
        self._is_array, self._columns = is_array, dict[str, str]()
        first: dict[str, Any] = {}
        with suppress(ValueError, RecursionError):
            start = source.start(PROBED_CHARACTERS)
            first, _ = json.JSONDecoder().raw_decode(start, start.index("{"))
        if not is_array:
            check_lines(source, PROBED_CHARACTERS)
        require_narrow(len(first), source.name)  # DuckDB is slow on too many fields
        if is_array and source.end() != "]":  # DuckDB takes one that is cut after an object
            raise FileError(source.name, None, "it is not a JSON array of objects: it has no end.")
        path, compression = source.as_utf8()
        self._path = literal(path)
        self._options = {
            "format": "array" if is_array else "newline_delimited",
            "records": "true",
            "compression": compression,
            "hive_partitioning": False,
            "maximum_object_size": LONGEST_LINE,
        }
        super().__init__(source)
        rare = {name for name in self.names if 2 * self._probe[name].null_count > len(self._probe)}
        self.late = [name for name in self.names if name in rare or (first and name not in first)]

    def _open(self, connection: Any) -> Any:
        if not self._columns:
            # Every row is sampled, or a field that first comes late would be dropped.
            found = connection.read_json(
                self._path,
                sample_size=-1,
                maximum_depth=2,
                map_inference_threshold=1 << 62,
                field_appearance_threshold=0.0,
                **self._options,
            )
            types = dict(zip(found.columns, map(str, found.types), strict=True))
            if self._is_array:
                self._refuse_mixed(found)
            elif "JSON" in types.values():
                check_lines(self.source)
            for name, kind in types.items():
                self._columns[name] = kind if kind in JSON_TYPES else "VARCHAR"
        return connection.read_json(self._path, columns=self._columns, **self._options)

    def _refuse_mixed(self, found: Any) -> None:
        for number in (number for number, kind in enumerate(found.types, 1) if kind == "JSON"):
            rows = found.project(f"lower(json_type(#{number}))").distinct().fetchall()
            sorts = {sort for (sort,) in rows} - {None, "null"}
            if len(sorts) > 1 and not sorts <= {"bigint", "ubigint", "double"}:
                name, listed = shown(found.columns[number - 1]), ", ".join(sorted(sorts))
                raise FileError(self.source.name, None, f"field '{name}' mixes types: {listed}.")

    def _problem(self, error: Exception) -> str:
        if self._is_array:
            return f"it is not a JSON array of objects: {shown(error, 300)}"
        check_lines(self.source)
        return f"it is not JSON Lines: {shown(error, 200)}"
