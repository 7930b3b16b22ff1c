"""Data files as batches of rows."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from io import FileIO
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from fastnb.cli.flags import Reading
from fastnb.cli.habits import Habits
from fastnb.display import shown
from fastnb.io.reader import FileError, Reader, find_column
from fastnb.io.source import UTF_8, Source, name_of
from fastnb.io.table import open_table

WEIGHT = "sample_weight"


def open_data(path: Any, habits: Habits, text: str | None = None) -> AbstractContextManager[Reader]:
    """`text` is the one column that the caller wants, if that is text."""
    return open_table(path, habits.reading.encoding, habits.options(), text)


def rereadable(path: str, folder: Path) -> AbstractContextManager[Any]:
    """A file's or folder's own path. A pipe or URL is fetched once, into `folder`."""
    folder.mkdir(exist_ok=True)
    try:
        local = next(folder.iterdir(), None) or Source(path, UTF_8, folder).path
    except FileError as error:
        error.file = name_of(path)
        raise
    if local.parent != folder:
        return nullcontext(path)
    file = FileIO(local)
    file.name = path  # for messages
    return file


@contextmanager
def progress_bar(
    name: str, total: int | None = None, done: int = 0, is_shown: bool = True
) -> Iterator[Callable[[int], None]]:
    """On a terminal. It gives a function to call with the rows that each step has done."""
    progress = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.completed:,} rows"),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    with progress if is_shown and sys.stderr.isatty() else nullcontext():
        yield partial(progress.advance, progress.add_task(shown(name), True, total, done))


def batches(reader: Reader, show_progress: bool = True) -> Iterator[tuple[range, Any]]:
    """Each batch, after the numbers of its rows, from 0."""
    n_rows = 0
    with progress_bar(reader.source.name, reader.expected_rows, 0, show_progress) as advance:
        for batch in reader.batches():
            if batch.num_rows:
                yield range(n_rows, n_rows + batch.num_rows), batch
            n_rows += batch.num_rows
            advance(batch.num_rows)
    if not n_rows:
        raise FileError("it has no rows.")


def named(reader: Reader, flag: str) -> str:
    """The column that a flag names, or numbers from 1."""
    names = reader.names
    if flag in (known := [*reader.index, *names]) or not flag.isdecimal():
        return find_column(known, flag)
    if not 1 <= int(flag) <= len(names):
        problem = f"there is no column {flag}: its columns are numbered from 1 to {len(names)}."
        raise FileError(problem)
    return names[int(flag) - 1]


def weight_column(reader: Reader, reading: Reading) -> str | None:
    if reading.weight is not None:
        return named(reader, reading.weight)
    return WEIGHT if WEIGHT in reader.names else None
