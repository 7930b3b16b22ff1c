"""A DuckDB connection that reads local files and fetches nothing."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from fastnb.engine.runtime.machine import usable_cores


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
