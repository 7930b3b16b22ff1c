"""DuckDB, which parses JSON and Parquet, on a connection that fetches nothing."""

import glob
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from fastnb.engine.runtime.machine import usable_cores
from fastnb.io.reader import FileError, Reader, gathered, require_narrow
from fastnb.io.source import Source

PROBED_ROWS = 256


@contextmanager
def connection() -> Iterator[Any]:
    config: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "temp_directory": "",
        "threads": usable_cores(),
    }
    with duckdb.connect(config=config) as database:
        database.execute("SET TimeZone = 'UTC'")
        database.execute("SET enable_progress_bar = false")
        database.execute("SET streaming_buffer_size = '32MB'")  # lets it parse while a model learns
        yield database


def literal(path: Path) -> str:
    """DuckDB takes a path for a pattern."""
    return glob.escape(str(path))


class DatabaseReader(Reader):
    def __init__(self, source: Source) -> None:
        self.source = source
        with self._reading() as rows:
            require_narrow(len(rows.columns))
            self._probe = rows.limit(PROBED_ROWS).to_arrow_table()
        self.schema = self._probe.schema

    @abstractmethod
    def _open(self, connection: Any) -> Any: ...

    @abstractmethod
    def _problem(self, error: Exception) -> str: ...

    @contextmanager
    def _reading(self) -> Iterator[Any]:
        try:
            with connection() as database:
                yield self._open(database)
        except (duckdb.Error, OSError, pa.ArrowException) as error:
            raise FileError(self._problem(error)) from None

    def batches(self) -> Iterator[Any]:
        n_rows = self.batch_rows(1 + self._probe.nbytes // max(1, len(self._probe)))
        with self._reading() as rows:
            read = getattr(type(rows), "to_arrow_reader", None) or type(rows).fetch_arrow_reader
            yield from gathered(map(pa.table, read(rows, n_rows)), n_rows)
