"""What DuckDB parses, and JSON among it. These formats state their types."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb
import pyarrow as pa

from fastnb.display import shown
from fastnb.io import database
from fastnb.io.json_faults import check_lines, first_fields
from fastnb.io.reader import (
    BATCH_BYTES,
    BATCH_CELLS,
    LONGEST_LINE,
    FileError,
    Reader,
    gathered,
    require_narrow,
)
from fastnb.io.source import Source

PROBED_ROWS = 256
PROBED_CHARACTERS = 1 << 20
# All else is read as text: dates and ids as they are written, lists and objects as JSON.
JSON_TYPES = ("BOOLEAN", "BIGINT", "DOUBLE", '"NULL"')


class TypedReader(Reader):
    def __init__(self, source: Source) -> None:
        self.source = source
        with self._reading() as rows:
            require_narrow(len(rows.columns), source.name)
            self._probe = rows.limit(PROBED_ROWS).to_arrow_table()
        self.schema = self._probe.schema

    @abstractmethod
    def _open(self, connection: Any) -> Any: ...

    @abstractmethod
    def _word(self, error: Exception) -> FileError: ...

    @contextmanager
    def _reading(self) -> Iterator[Any]:
        try:
            with database.connection() as connection:
                yield self._open(connection)
        except (duckdb.Error, OSError, pa.ArrowException) as error:
            raise self._word(error) from None

    def batches(self) -> Iterator[Any]:
        row_bytes = 1 + self._probe.nbytes // max(1, self._probe.num_rows)
        n_rows = max(1, min(BATCH_CELLS // len(self.schema), BATCH_BYTES // row_bytes))
        with self._reading() as rows:
            read = getattr(type(rows), "to_arrow_reader", None) or type(rows).fetch_arrow_reader
            yield from gathered(map(pa.table, read(rows, n_rows)), n_rows)


class JsonReader(TypedReader):
    form = "newline_delimited"
    _columns: dict[str, str] | None = None

    @property
    def late(self) -> list[str]:  # type: ignore[override]
        first = first_fields(self.source)
        rare = [own for own in self.names if 2 * self._probe[own].null_count > len(self._probe)]
        return [name for name in self.names if name in rare or (first and name not in first)]

    def _check_mixed(self, found: Any) -> None:
        self._check()

    def _check(self, n_characters: float = math.inf) -> None:
        check_lines(self.source, n_characters)

    def _open(self, connection: Any) -> Any:
        path, compression = self.source.as_utf8()
        options = {
            "format": self.form,
            "records": "true",
            "compression": compression,
            "hive_partitioning": False,
            "maximum_object_size": LONGEST_LINE,
        }
        if self._columns is None:
            self._check(PROBED_CHARACTERS)  # DuckDB is slow on too many fields
            # Every row is sampled, or a field that first comes late would be dropped.
            found = connection.read_json(
                database.literal(path),
                sample_size=-1,
                maximum_depth=2,
                map_inference_threshold=1 << 62,
                field_appearance_threshold=0.0,
                **options,
            )
            types = dict(zip(found.columns, map(str, found.types), strict=True))
            if "JSON" in types.values():
                self._check_mixed(found)
            self._columns = {
                name: kind if kind in JSON_TYPES else "VARCHAR" for name, kind in types.items()
            }
        return connection.read_json(database.literal(path), columns=self._columns, **options)

    def _word(self, error: Exception) -> FileError:
        self._check()
        return FileError(self.source.name, None, f"it is not JSON Lines: {shown(error, 200)}")


class JsonArrayReader(JsonReader):
    form = "array"

    def __init__(self, source: Source) -> None:
        if not source.end().endswith("]"):  # DuckDB takes a file that is cut after an object
            raise FileError(source.name, None, "it is not a JSON array of objects: it has no end.")
        super().__init__(source)

    def _check(self, n_characters: float = math.inf) -> None:
        require_narrow(len(first_fields(self.source)), self.source.name)

    def _check_mixed(self, found: Any) -> None:
        for number, (name, kind) in enumerate(zip(found.columns, found.types, strict=True), 1):
            rows = found.project(f"json_type(#{number})").distinct() if kind == "JSON" else None
            sorts = {own for (own,) in rows.fetchall()} - {None, "NULL"} if rows is not None else ()
            if len(sorts) > 1 and not set(sorts) <= {"BIGINT", "UBIGINT", "DOUBLE"}:
                problem = f"field '{shown(name)}' mixes types: {', '.join(sorted(sorts)).lower()}."
                raise FileError(self.source.name, None, problem)

    def _word(self, error: Exception) -> FileError:
        problem = f"it is not a JSON array of objects: {shown(error, 300)}"
        return FileError(self.source.name, None, problem)
