"""Data files as batches of rows."""

import sys
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from fastnb.cli.columns import Features, Sorts, named
from fastnb.cli.flags import Reading
from fastnb.cli.habits import DATES, Habits
from fastnb.display import shown
from fastnb.io.reader import FileError, Reader, ReadOptions
from fastnb.io.table import open_table
from fastnb.mixed.frames.values import EMPTY, NUMBERS

WEIGHT = "sample_weight"


def open_data(
    path: str, reading: Reading, habits: Habits, text_column: str | None = None
) -> AbstractContextManager[Reader]:
    flags = {name: flag for name, flag in vars(reading).items() if name in ReadOptions._fields}
    flags |= {"missing": reading.missing or habits.missing, "usual_decimal": habits.decimal}
    return open_table(path, reading.encoding, ReadOptions(**flags), text_column)


def batches(reader: Reader, show_progress: bool = True) -> Iterator[tuple[range, Any]]:
    """Each batch, after the numbers of its rows, from 0."""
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
    n_rows = 0
    with progress if show_progress and sys.stderr.isatty() else nullcontext():
        task = progress.add_task(shown(reader.source.name), total=reader.expected_rows)
        for batch in reader.batches():
            if batch.num_rows:
                yield range(n_rows, n_rows + batch.num_rows), batch
            n_rows += batch.num_rows
            progress.update(task, completed=n_rows)
    if not n_rows:
        raise FileError(reader.source.name, None, "it has no rows.")


def weight_column(reader: Reader, reading: Reading) -> str | None:
    if reading.weight is not None:
        return named(reader, reading.weight)
    return WEIGHT if WEIGHT in reader.names else None


def features_of(
    reader: Reader,
    reading: Reading,
    habits: Habits,
    sorts: Sorts,
    label: str | None,
    ids: Collection[str] = (),
) -> Features:
    """Also tells the reader how to read each column: as text, unless it must be numbers."""
    weight = weight_column(reader, reading)
    others = {weight}
    # Columns without names are counted off, and an id is one of them only if it must be.
    spare = len(set(reader.names) - {weight, label}) - len(sorts)
    others.update([name for name in ids if name not in (weight, label)][: max(0, spare)])
    features = Features(reader, sorts, label, others, reading.header is not False)
    numbers = features.holding(NUMBERS) | ({weight} if weight else set())
    numbers -= set(ids)  # a float would lose the digits of a long one
    numbers -= {name for key, name in features.sources.items() if key in habits.amounts}
    reader.retype(set(reader.names) - numbers - features.holding(EMPTY) | set(ids), numbers, ids)
    features.gaps_in = dict.fromkeys(ids, reader.with_gaps)
    dated = [key for key in sorts if sorts[key] == DATES]
    features.converters = habits.converters(reader, reading, features.sources, dated)
    return features
