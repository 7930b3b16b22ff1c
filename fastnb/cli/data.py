"""Data files as batches of rows."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from fastnb.cli.columns import Features, Sorts, named
from fastnb.cli.flags import Reading
from fastnb.display import shown
from fastnb.io.delimited import CsvOptions
from fastnb.io.reader import FileError, Reader
from fastnb.io.table import open_table
from fastnb.mixed.column import EMPTY, NUMBERS

WEIGHT = "sample_weight"


def open_data(path: str, reading: Reading) -> AbstractContextManager[Reader]:
    options = CsvOptions(*(getattr(reading, name) for name in CsvOptions._fields))
    options = options._replace(missing=options.missing or None)
    return open_table(path, reading.encoding, options)


def batches(reader: Reader, show_progress: bool = True) -> Iterator[tuple[int, Any]]:
    """Each batch, after the number of rows before it."""
    progress = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.completed:,} rows"),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not (show_progress and sys.stderr.isatty()),
    )
    n_rows = 0
    with progress:
        task = progress.add_task(shown(reader.source.name), total=reader.expected_rows)
        for batch in reader.batches():
            if batch.num_rows:
                yield n_rows, batch
            n_rows += batch.num_rows
            progress.update(task, completed=n_rows)
    if not n_rows:
        raise FileError(reader.source.name, None, "it has no rows.")


def weight_column(reader: Reader, reading: Reading) -> str | None:
    if reading.weight is not None:
        return named(reader, reading.weight)
    return WEIGHT if WEIGHT in reader.names else None


def features_of(reader: Reader, reading: Reading, sorts: Sorts, *others: str | None) -> Features:
    """Also tells the reader how to read each column: as text, unless it must be numbers."""
    weight = weight_column(reader, reading)
    features = Features(reader, sorts, {weight, *others}, reading.header is not False)
    numbers = features.holding(NUMBERS) | ({weight} if weight else set())
    reader.retype(set(reader.names) - numbers - features.holding(EMPTY), numbers)
    return features
