"""Data files as batches of labelled rows."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import scipy

from fastnb.cli import messages
from fastnb.cli.columns import Features, named, sorts_of
from fastnb.cli.data import batches, features_of, open_data, weight_column
from fastnb.cli.flags import Reading
from fastnb.cli.habits import DATES, Habits
from fastnb.cli.labels import LABEL_SEPARATOR, LabelType, label_lists
from fastnb.cli.recipe import Recipe
from fastnb.cli.sparse import SparseFeatures
from fastnb.core import MultiLabel
from fastnb.display import shown
from fastnb.engine.inputs.labels import encode
from fastnb.engine.inputs.matrices import is_sparse
from fastnb.engine.runtime.arrays import Array
from fastnb.io.libsvm import LibsvmReader
from fastnb.io.reader import FileError, Reader
from fastnb.mixed.frames.column import ArrowColumn, naming
from fastnb.mixed.frames.values import BOOLEANS, EMPTY, NUMBERS, STRINGS, sort_of
from fastnb.mixed.kinds import is_id
from fastnb.models.multi_label.targets import LISTS, Targets


class Examples(NamedTuple):
    X: Any
    y: Array
    weights: Array | None
    file: str
    rows: Array | range  # their numbers in the file, from 0


class LabelledFiles:
    """Reads every file as the first was read, or as a fitted model's rows were."""

    def __init__(self, reading: Reading, recipe: Recipe, model: Any = None) -> None:
        self.reading, self.recipe, self.model = reading, recipe, model
        self.label: str | None = None
        self.label_is_a_guess = False  # neither a flag nor the format has named it
        self._sparse: SparseFeatures | None = None
        self.habits, self.ids = Habits.of(model), list[str]()
        self._sorts = None if model is None else sorts_of(model)
        self._label_type = LabelType(None if model is None else model.classes_, False)
        self.separator = reading.label_sep
        if model is not None and model._is_multi_label:
            self.separator = self.separator or LABEL_SEPARATOR
        elif self.separator is not None and (model is not None or not self.separator):
            raise ValueError("--label-sep takes a character, and a model of several labels a row.")

    def examples(self, path: str, learns: bool = True) -> Iterator[Examples]:
        with open_data(path, self.reading, self.habits) as reader:
            file, weight = reader.source.name, weight_column(reader, self.reading)
            label = self._find_label(reader, weight)
            is_first = self._sorts is None
            if reader.label_sep and not (is_first or self.separator):
                raise FileError(file, None, "a line has several labels, and the model gives one.")
            self.separator = reader.label_sep or self.separator
            if is_first:
                self._settle(reader, label, weight)
            features = self._features(reader, label, learns)
            if label in features.holding(NUMBERS, STRINGS, BOOLEANS):
                problem = f"the model reads '{shown(label)}' as a feature. Is it the --label?"
                raise FileError(file, None, problem)
            n_labelled = 0
            for rows, batch in batches(reader):
                with messages.about(file, rows):
                    kept, y = self._labels(label, batch)
                if not rows.start and self.reading.label is None and 2 * len(y) < len(rows):
                    problem = f"most rows have no value in the column '{shown(label)}'."
                    raise FileError(file, None, f"{problem} Name the label's column with --label.")
                if not len(y):
                    continue
                n_labelled += len(y)
                numbers: Array | range = rows
                if len(y) < len(rows):
                    batch, numbers = batch.filter(kept), rows.start + np.flatnonzero(kept)
                with messages.about(file, numbers):
                    X, weights = features.of(batch, self.model), _weights(batch, weight)
                    if is_first and isinstance(X, pa.Table):
                        self._leave_out_ids(X)
                is_first = False
                yield Examples(X, y, weights, file, numbers)
            if learns and (self.reading.decimal or reader.decimal == ","):
                self.habits.decimal = self.reading.decimal or ","
            if not n_labelled:
                raise FileError(file, None, f"the label column '{shown(label)}' is empty.")
            if n_labelled < rows.stop:
                messages.note(
                    f"Warning: {file}: rows without a label are left out: "
                    f"{rows.stop - n_labelled:,} of {rows.stop:,}."
                )

    def _features(self, reader: Reader, label: str | None, learns: bool) -> Features:
        assert self._sorts is not None
        if isinstance(reader, LibsvmReader):
            self._sparse = SparseFeatures(reader, self.habits, self.model, learns, self._sparse)
            return self._sparse
        if self._sparse is not None:
            raise FileError(reader.source.name, None, "it is not LIBSVM, as the first file is.")
        return features_of(reader, self.reading, self.habits, self._sorts, label)

    def _leave_out_ids(self, X: Any) -> None:
        assert self._sorts is not None
        kinds = self.model._named_kinds()
        used = [name for name in X.column_names if kinds.get(name) != "ignore"]
        ids = [name for name in used if name not in kinds and is_id(name, ArrowColumn(X[name]))]
        if 0 < len(ids) < len(used):
            self.ids, self._sorts = ids, self._sorts | dict.fromkeys(ids)
            self.model = self.model._clone(columns=kinds | dict.fromkeys(ids, "ignore"))

    def whole(self, paths: list[str], learns: bool = True) -> Examples:
        parts = [examples for path in paths for examples in self.examples(path, learns)]
        Xs, y = [part.X for part in parts], np.concatenate([part.y for part in parts])
        X, weights = _joined(Xs), None
        if any(part.weights is not None for part in parts):
            each = (np.ones(len(p.y)) if p.weights is None else p.weights for p in parts)
            weights = np.concatenate(list(each))
        if len(paths) > 1:
            return Examples(X, y, weights, "the data", range(len(y)))
        return Examples(X, y, weights, parts[0].file, np.concatenate([p.rows for p in parts]))

    def unlabelled(self, path: str) -> Any:
        """All of a file's rows, read as those so far were. A label is left unread."""
        assert self._sorts is not None
        with open_data(path, self.reading, self.habits, self._only_text()) as reader:
            label = self.label if self.label in reader.names else None
            if self.reading.header is False and len(reader.names) <= len(self._sorts):
                label = None
            features, parts = self._features(reader, label, False), []
            for rows, batch in batches(reader):
                with messages.about(reader.source.name, rows):
                    parts.append(features.of(batch, self.model))
        return _joined(parts)

    def _only_text(self) -> str | None:
        used = [(key, sort) for key, sort in (self._sorts or {}).items() if sort]
        return str(used[0][0]) if [sort for _, sort in used] == [STRINGS] else None

    def classes_in(self, y: Array) -> Array:
        return Targets.of(y, LISTS).classes if self.separator else encode(y).classes

    def _find_label(self, reader: Reader, weight: str | None) -> str:
        if self.reading.label is not None:
            return named(reader, self.reading.label)
        if self.label in reader.names:
            return self.label
        names = [name for name in reader.names if name != weight] or reader.names
        late, last = reader.late, names[-1]
        names = [name for name in names if name not in late] or names
        if self._sorts is None and names[-1] != last:
            messages.note(
                f"Warning: {reader.source.name}: the first row or most rows lack the last field, "
                f"'{shown(last)}', so it is not taken for the label. If it is, pass --label."
            )
        if self._sorts is None:
            return names[-1]
        used = {str(key).casefold() for key in self._sorts}
        unused = [name for name in names if name.casefold() not in used]
        if not unused:
            problem = "it has no label: the model knows each of its columns as a feature."
            raise FileError(reader.source.name, None, problem)
        return unused[-1]

    def _settle(self, reader: Reader, label: str, weight: str | None) -> None:
        """The first file sets what each column holds."""
        kinds = dict.fromkeys(reader.texts, "text") | self.recipe.named_kinds(reader)
        asked = [name for name in reader.index if name in kinds]
        names = [name for name in [*asked, *reader.names] if name not in (label, weight)]
        if not names:
            problem = "it has no column but the label. If its separator is unusual, pass --sep."
            raise FileError(reader.source.name, None, problem)
        if kinds.get(label, "categorical") != "categorical" or weight in (label, *kinds):
            raise ValueError("A column can be only one of the label, the weight and a feature.")
        self.label = label
        self.label_is_a_guess = self.reading.label is None and not (
            reader.texts or isinstance(reader, LibsvmReader)
        )
        self._label_type = LabelType(None, bool(kinds.pop(label, None) or self.separator))
        if isinstance(reader, LibsvmReader):
            self._sorts, model = {}, self.recipe.sparse_model(kinds)
            self.model = MultiLabel(model) if self.separator else model
            return
        chosen = self.habits.choose(reader, self.reading, names, kinds)
        text = {name for name in kinds if kinds[name] in ("categorical", "text", "ignore")}
        numbers = set(kinds) - text - set(chosen)
        reader.retype({*text, *chosen, label}, numbers | ({weight} if weight else set()))
        kinds |= {name: "date" for name in chosen if chosen[name] == DATES}

        self._sorts, empty = {}, reader.schema.empty_table()
        for name in names:
            with messages.about(reader.source.name), naming(name):
                wanted = (
                    STRINGS if name in text else NUMBERS if name in numbers else chosen.get(name)
                )
                is_ignored = kinds.get(name) == "ignore"
                self._sorts[name] = None if is_ignored else wanted or ArrowColumn(empty[name]).sort
        self.model = self.recipe.model(kinds)
        self.model = MultiLabel(self.model) if self.separator else self.model

    def _labels(self, label: str, batch: Any) -> tuple[Array, Array]:
        """Which rows have a label, and theirs."""
        with naming(label):
            codes, values = ArrowColumn(batch[label]).categories
            if self.separator:
                lists = label_lists(values, self.separator, self._label_type, label)
                return np.ones(len(codes), bool), lists.take(codes)
            is_label = np.array([sort_of(value) != EMPTY for value in values])
        is_label &= np.bincount(codes, minlength=len(values)) > 0
        kept = is_label.take(codes)
        if not is_label.any():
            return kept, np.empty(0)
        labels = self._label_type.labels(label, [values[i] for i in np.flatnonzero(is_label)])
        if is_label.all():
            return kept, labels.take(codes)
        return kept, labels.take((is_label.cumsum() - 1).take(codes[kept]))


def _joined(parts: list[Any]) -> Any:
    if isinstance(parts[0], pa.Table):
        return pa.concat_tables(parts, promote_options="permissive")
    return scipy.sparse.vstack(parts, "csr") if is_sparse(parts[0]) else np.concatenate(parts)


def _weights(batch: Any, name: str | None) -> Array | None:
    if name is None:
        return None
    with naming(name):
        return ArrowColumn(batch[name]).numbers()
