"""Finds a model's columns in a file, and hands them over in the form that the model reads."""

import re
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pyarrow as pa

from fastnb.cli import messages
from fastnb.cli.habits import DATES
from fastnb.cli.model_files import kinds_of
from fastnb.display import shown
from fastnb.io.reader import CellError, FileError, Reader, find_column
from fastnb.mixed.frames.column import ArrowColumn, Key
from fastnb.mixed.frames.values import BOOLEANS, EMPTY, NUMBERS, STRINGS

Sorts = dict[Key, str | None]  # what each column holds; None if it is ignored
TYPES = {NUMBERS: pa.float64(), STRINGS: pa.string(), BOOLEANS: pa.bool_()}
UNNAMED = re.compile(r"column\d+")


def named(reader: Reader, flag: str) -> str:
    """The column that a flag names, or numbers from 1."""
    names = reader.names
    if flag in reader.all_names or not flag.isdecimal():
        return find_column(reader.all_names, flag, reader.source.name)
    if not 1 <= int(flag) <= len(names):
        problem = f"there is no column {flag}: its columns are numbered from 1 to {len(names)}."
        raise FileError(reader.source.name, None, problem)
    return names[int(flag) - 1]


def sorts_of(model: Any) -> Sorts:
    if model._reads == "text":
        return {0: STRINGS}
    statistics = model._fitted_state().statistics
    if model._reads == "matrix":
        keys = getattr(model, "feature_names_in_", range(statistics.n_columns))
        return dict.fromkeys(keys, NUMBERS)
    sorts = {key: column.sort() for key, column in statistics.likelihood.columns.items()}
    return {
        key: DATES if kind == "date" else sorts.get(key) for key, kind in kinds_of(model).items()
    }


def text_column_of(model: Any) -> str | None:
    """The name, or "", of a column of text that is all that the model reads."""
    if model._reads == "text":
        return ""
    used = {key: kind for key, kind in kinds_of(model).items() if kind != "ignore"}
    keys = [key for key in used if not UNNAMED.fullmatch(str(key))] or list(used)
    return keys[0] if [used[key] for key in keys] == ["text"] and isinstance(keys[0], str) else None


class Features:
    """`sources[key]` is the file's name for a column of the model."""

    def __init__(
        self,
        reader: Reader,
        sorts: Sorts,
        label: str | None,
        others: Collection[str | None],
        has_header: bool,
    ) -> None:
        file = reader.source.name
        names = [name for name in reader.names if name != label and name not in others]
        self.sorts, self._line_of = sorts, reader.line_of
        self.sources: dict[Key, str] = {}
        self.gaps_in: dict[str, Callable[[Any], Any]] = {}  # for the columns read verbatim
        self.converters: dict[Key, Callable[[Any], Any]] = {}
        known, needed = set(reader.all_names), [key for key in sorts if sorts[key] is not None]
        # A model of a file without a header has the names that another such file gets.
        is_named = (
            has_header
            or bool(reader.texts)
            or (len(names) != len(sorts) and known.issuperset(needed))
        )
        if is_named and isinstance(needed[0], str):
            # Values that spilled past the header's end made columns which few files will have.
            spills = {key for key in map(str, needed) if UNNAMED.fullmatch(key)}
            absent = spills - known if has_header and len(spills) < len(needed) else set()
            for key in (key for key in map(str, needed) if key not in absent):
                self.sources[key] = key if key in known else find_column(reader.names, key, file)
            return
        names = list(reader.texts) or names
        if len(names) == len(sorts) + 1 and label is None:
            messages.note(
                f"Warning: {file}: the model reads columns by position, so the last, "
                f"'{shown(names.pop())}', is taken for the label. --label names another."
            )
        if len(names) != len(sorts):
            problem = f"it has {len(names)} columns, and the model reads {len(sorts)} by position."
            raise FileError(file, None, problem)
        self.sources = dict(zip(sorts, names, strict=True))

    def holding(self, *sorts: str) -> set[str]:
        return {name for key, name in self.sources.items() if self.sorts[key] in sorts}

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
        column = self.gaps_in[name](column) if name in self.gaps_in else column
        if key in self.converters:
            try:
                column = self.converters[key](column)
            except CellError as error:
                line, row = self._line_of(name, error.cell), f"row {column.index(error.cell)}"
                place = f"line {line}, {row}" if line else row
                raise ValueError(f"{place}: {error}") from None
        if sort not in TYPES or ArrowColumn(column).sort in (sort, EMPTY):
            return column
        if sort == STRINGS and pa.types.is_duration(column.type):  # its cast is a bare number
            return column
        try:
            return column.cast(pa.string()).cast(TYPES[sort])
        except pa.ArrowException as error:
            raise ValueError(f"the model reads column '{shown(key)}' as {sort}: {error}") from None
