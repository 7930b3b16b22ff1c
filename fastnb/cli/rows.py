"""The rows to score, from files or from a table on a pipe."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fastnb.cli import messages
from fastnb.cli.app import Answering
from fastnb.cli.data import batches, named, open_data
from fastnb.cli.features import Features, SparseFeatures, sorts_of
from fastnb.cli.habits import Habits
from fastnb.cli.model_files import text_column_of
from fastnb.cli.serving import Arrivals, Slice
from fastnb.io.libsvm import LibsvmReader
from fastnb.io.pipe import Pipe
from fastnb.io.piped_rows import piped_rows
from fastnb.io.reader import Reader
from fastnb.io.sequences import SequenceReader
from fastnb.mixed.frames.column import ArrowColumn, naming


def file_slices(
    path: Any, model: Any, flags: Answering, n_rows: int, to_screen: bool
) -> Iterator[Slice]:
    habits = Habits.of(model, flags.reading)
    with open_data(path, habits, text_column_of(model)) as reader:
        features, ids = _columns(reader, habits, model, flags)
        for numbers, batch in batches(reader, show_progress=not to_screen):
            for start in range(0, batch.num_rows, n_rows):
                rows, part = batch.slice(start, n_rows), numbers[start : start + n_rows]
                about = partial(messages.about, reader.source.name, part, [features])
                with about():
                    X = features.of(rows, model)
                yield Slice(X, {name: rows[name] for name in ids}, about, part)


def piped_table(pipe: Pipe, model: Any, flags: Answering) -> Arrivals:
    def parse(texts: list[str]) -> tuple[Any, dict[str, Any], int]:
        rows = reader.parse("\n".join(texts) + "\n")
        return features.of(rows, model), {name: rows[name] for name in ids}, len(rows)

    habits = Habits.of(model, flags.reading)
    wanted = [key for key, sort in sorts_of(model).items() if sort and isinstance(key, str)]
    with TemporaryDirectory(prefix="fastnb-", ignore_cleanup_errors=True) as folder:
        reader, line, arrivals = piped_rows(pipe, habits.options(), wanted, Path(folder))
    features, ids = _columns(reader, habits, model, flags)
    return Arrivals(arrivals, parse, line)


def _columns(reader: Reader, habits: Habits, model: Any, flags: Answering) -> tuple[Any, list[str]]:
    """The model's, and those to pass through."""
    ids = [named(reader, flag) for flag in flags.ids or ()]
    if isinstance(reader, SequenceReader):
        ids = ids or ["id"]
    label = None if flags.reading.label is None else named(reader, flags.reading.label)
    if isinstance(reader, LibsvmReader):
        features: Any = SparseFeatures(reader, habits, model, learns=False)
    else:
        features = Features(reader, habits, sorts_of(model), label, ids)
    for name in ids:
        with messages.about(reader.source.name), naming(name):
            _ = ArrowColumn(reader.schema.empty_table()[name]).sort  # refuses lists, bytes
    return features, ids
