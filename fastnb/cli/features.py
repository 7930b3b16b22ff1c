"""Finds a model's columns in a file, and hands them over in the form that the model reads."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import scipy

from fastnb.cli.data import weight_column
from fastnb.cli.habits import Habits
from fastnb.cli.model_files import UNNAMED, kinds_of
from fastnb.display import shown
from fastnb.engine.runtime.warn import warn
from fastnb.io.faults import FileError, Note
from fastnb.io.forms import FileForms, has, with_gaps
from fastnb.io.libsvm import LibsvmReader
from fastnb.io.reader import Reader, find_column
from fastnb.mixed.frames.column import ArrowColumn, Key, naming
from fastnb.mixed.frames.values import BOOLEANS, EMPTY, NUMBERS, STRINGS
from fastnb.mixed.reading.form import MISSING, Form

Sorts = dict[Key, str | None]  # what each column holds; None if it is ignored
TYPES = {NUMBERS: pa.float64(), STRINGS: pa.string(), BOOLEANS: pa.bool_()}


def sorts_of(model: Any) -> Sorts:
    if model._reads == "text":
        return {0: STRINGS}
    statistics = model._fitted_state().statistics
    if model._reads == "matrix":
        keys = getattr(model, "feature_names_in_", range(statistics.n_columns))
        return dict.fromkeys(keys, NUMBERS)
    sorts = {key: column.sort() for key, column in statistics.likelihood.columns.items()}
    return {key: sorts.get(key) for key in kinds_of(model)}


class Features:
    """`sources[key]` is the file's name for a column of the model."""

    def __init__(
        self, reader: Reader, habits: Habits, sorts: Sorts, label: str | None, ids: Sequence[str]
    ) -> None:
        self.reader, self.sorts, weight = reader, sorts, weight_column(reader, habits.reading)
        names = [name for name in reader.names if name not in (label, weight)]
        # Columns without names are counted off, and an id is one of them only if it must be.
        spare = [name for name in ids if name in names][: max(0, len(names) - len(sorts))]
        names = [name for name in names if name not in spare]
        has_header = habits.reading.header is not False
        self.sources = self._by_name(names, has_header) or self._by_position(names, label)
        self.habits, forms = habits, {weight: Form(NUMBERS)} if weight else {}
        for key, name in self.sources.items():
            form = habits.forms.get(key)
            if form and form.sort != STRINGS:
                forms[name] = form
            elif sorts[key] == NUMBERS:  # a matrix's, or categories that were learnt as numbers
                forms[name] = Form(NUMBERS)
        self.file = FileForms(reader, forms, habits.rules())

    def place_of(self, key: Any, cell: Any) -> str | None:
        """The file and the line, if the format has lines and the file is still there."""
        name = self.sources.get(key, key)
        with suppress(OSError, FileError):
            if name in self.reader.names and (line := self.reader.line_of(name, cell)):
                return f"{self.reader.source.name}, line {line}"
        return None

    def numbers(self, batch: Any, name: str) -> Any:
        with naming(name):
            return self.file.read(name, batch) if batch[name].type == pa.string() else batch[name]

    def _by_name(self, names: list[str], has_header: bool) -> dict[Key, str]:
        reader, needed = self.reader, [key for key in self.sorts if self.sorts[key] is not None]
        known = {*reader.index, *reader.names}
        # A model of a file without a header has the names that another such file gets.
        are_alike = len(names) != len(self.sorts) and known.issuperset(needed)
        if not (isinstance(needed[0], str) and (has_header or reader.texts or are_alike)):
            return {}
        # Values that spilled past the header's end made columns which few files will have.
        spills = {key for key in map(str, needed) if UNNAMED.fullmatch(key)}
        absent = spills - known if has_header and len(spills) < len(needed) else set()
        keys = [key for key in map(str, needed) if key not in absent]
        return {key: key if key in known else find_column(reader.names, key) for key in keys}

    def _by_position(self, names: list[str], label: str | None) -> dict[Key, str]:
        names, n_read = list(self.reader.texts) or names, len(self.sorts)
        if len(names) == n_read + 1 and label is None:
            choice = f"the last, '{shown(names.pop())}', is taken for the label"
            problem = f"the model reads columns by position, so {choice}. --label names another."
            warn(Note(f"{self.reader.source.name}: {problem}"))
        if len(names) != n_read:
            problem = f"it has {len(names)} columns, and the model reads {n_read} by position."
            raise FileError(problem)
        return dict(zip(self.sorts, names, strict=True))

    def of(self, batch: Any, model: Any) -> Any:
        columns = [self._column(batch, key) for key in self.sorts]
        if model._reads == "table":
            return pa.table(columns, list(map(str, self.sorts)))
        if model._reads == "text":
            return columns[0]
        return np.column_stack([ArrowColumn(column).numbers() for column in columns])

    def _column(self, batch: Any, key: Key) -> Any:
        sort = self.sorts[key]
        if sort is None or key not in self.sources:
            return pa.nulls(batch.num_rows)
        column = batch[name := self.sources[key]]
        learnt, named = self.habits.forms.get(key), self.habits.missing
        if learnt and learnt.sort != STRINGS:
            is_usual = column.type != pa.string() or self._is_as_learnt(batch, name, learnt)
            return column if is_usual else self.numbers(batch, name)
        if sort == NUMBERS and column.type == pa.string():
            return self.numbers(batch, name)
        if self.reader.sep and (named or sort == BOOLEANS or not (learnt or sort == EMPTY)):
            column = with_gaps(column, MISSING if named is None else named)
        if sort not in TYPES or ArrowColumn(column).sort in (sort, EMPTY):
            return column
        if sort == STRINGS and pa.types.is_duration(column.type):  # its cast is a bare number
            return column
        try:
            return column.cast(pa.string()).cast(TYPES[sort])
        except pa.ArrowException as error:
            raise ValueError(f"the model reads column '{shown(key)}' as {sort}: {error}") from None

    def _is_as_learnt(self, batch: Any, name: str, learnt: Form) -> bool:
        """Then the model gets the strings, among which it may yet find codes."""
        own = self.file.form(name, batch)
        if own.point == "." and not learnt.point and not has(batch[name], b","):
            own = own._replace(point="")
        return own == learnt


class SparseFeatures:
    """A LIBSVM file's rows as a CSR matrix. The first file sets a new model's width."""

    def __init__(self, reader: LibsvmReader, habits: Habits, model: Any, learns: bool) -> None:
        file = reader.source.name
        if model._reads != "matrix":
            raise FileError("it is LIBSVM, and the model reads a table or text.")
        first, last = reader.span
        habits.width = getattr(model, "n_features_in_", habits.width or last + 1 - first)
        self.width = habits.width
        if habits.first_index is None:
            habits.first_index = first
            if first and last < self.width:
                warn(Note(f"{file}: its indices are taken to start at 1, as LIBSVM's do."))
        self.first = habits.first_index
        if first < self.first:
            raise FileError("it has the index 0, and the model's start at 1.")
        if last - self.first >= self.width:
            end = self.width - 1 + self.first
            problem = f"it has the index {last:,}, and the model's end at {end:,}."
            if learns:
                raise FileError(f"{problem} Train on the widest file first.")
            warn(Note(f"{file}: {problem} Those past it are left out."))
        self.whole_width = max(self.width, last + 1 - self.first)

    def place_of(self, key: Any, cell: Any) -> None:
        """Its reader has named any bad cell already."""

    def of(self, batch: Any, model: Any) -> Any:
        indices, values = (batch[name].combine_chunks() for name in ("indices", "values"))
        starts, columns = indices.offsets.to_numpy(), indices.flatten().to_numpy() - self.first
        arrays = values.flatten().to_numpy(), columns, starts - starts[0]
        return scipy.sparse.csr_array(arrays, (len(batch), self.whole_width))[:, : self.width]
