"""Parquet: one file, or the parts in a folder."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from fastnb.display import shown
from fastnb.engine.inputs.frames import index_columns
from fastnb.io import database
from fastnb.io.arrow import plain
from fastnb.io.reader import FileError
from fastnb.io.source import Source

NULL_KEY = "__HIVE_DEFAULT_PARTITION__"


class ParquetReader(database.DatabaseReader):
    """A subfolder named column=value gives its rows that column, unless the parts have it."""

    def __init__(self, source: Source, parts: list[Path]) -> None:
        self.source, self._parts = source, parts
        schemas, n_rows = zip(*map(self._footer, parts), strict=True)
        self._ends, self.expected_rows = np.cumsum(n_rows), sum(n_rows)
        try:
            written = pa.unify_schemas(schemas, promote_options="permissive")
        except pa.ArrowException as error:
            raise FileError(f"its columns clash: {shown(error, 300)}") from None
        super().__init__(source)
        if len(written) != len(self.schema):
            raise FileError("its parts spell a column in different letter case.")
        keys = partition_keys(parts, source.path) if source.path.is_dir() else {}
        self._keys = {name: values for name, values in keys.items() if name not in written.names}
        # DuckDB drops what Arrow and pandas noted, and renames columns that differ only in case.
        fields = [
            (field.name, field.type if pa.types.is_duration(field.type) else kind)
            for field, kind in zip(written, self.schema.types, strict=True)
        ]
        fields += [(name, values.type) for name, values in self._keys.items()]
        self.index = index_columns(written)
        self.schema = pa.schema(fields, written.metadata if self.index else None)

    def _footer(self, part: Path) -> tuple[Any, int]:
        try:
            with pq.ParquetFile(part) as file:
                return plain(file.schema_arrow), file.metadata.num_rows
        except (OSError, UnicodeError, pa.ArrowException) as error:
            which = f"its part {shown(part.name, 200)}" if self.source.path.is_dir() else "it"
            raise FileError(f"{which} is damaged Parquet, or none: {shown(error, 200)}") from None

    def batches(self) -> Iterator[Any]:
        start = 0
        for batch in super().batches():
            columns, stop = batch.columns, start + len(batch)
            if self._keys:
                part_of_row = self._ends.searchsorted(np.arange(start, stop), "right")
                columns += [values.take(part_of_row) for values in self._keys.values()]
            yield pa.table(columns, self.schema.names).cast(self.schema)
            start = stop

    def _open(self, connection: Any) -> Any:
        paths = list(map(database.literal, self._parts))
        return connection.read_parquet(paths, hive_partitioning=False, union_by_name=True)

    def _problem(self, error: Exception) -> str:
        return f"it is damaged Parquet: {shown(error, 300)}"


def partition_keys(parts: list[Path], top: Path) -> dict[str, Any]:
    """Each part's value in the columns that subfolders named column=value give."""
    written: dict[str, list[str | None]] = {}
    for at, part in enumerate(parts):
        for folder in (name for name in part.parts[len(top.parts) : -1] if "=" in name):
            column, value = map(unquote, folder.split("=", 1))
            if column not in written:
                written[column] = [None] * len(parts)
            written[column][at] = None if value == NULL_KEY else value
    return {column: _typed(pa.array(values, pa.string())) for column, values in written.items()}


def _typed(keys: Any) -> Any:
    """As integers only if nothing is lost, as the zeros of 007 would be."""
    with suppress(pa.ArrowInvalid):
        if (integers := keys.cast(pa.int32())).cast(pa.string()) == keys:
            return integers
    return keys
