"""Data files as batches of labelled rows."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import scipy

from fastnb.cli import messages
from fastnb.cli.data import batches, named, open_data, progress_bar, rereadable, weight_column
from fastnb.cli.features import Features, SparseFeatures, sorts_of
from fastnb.cli.flags import flag_of, given
from fastnb.cli.habits import Habits
from fastnb.cli.labels import LABEL_SEPARATOR, LabelType, label_lists
from fastnb.cli.model_files import UNNAMED
from fastnb.core import MultiLabel
from fastnb.display import shown
from fastnb.engine.inputs.labels import encode
from fastnb.engine.inputs.matrices import is_sparse
from fastnb.engine.runtime.arrays import Array
from fastnb.engine.runtime.warn import warn
from fastnb.io.faults import FileError, Note
from fastnb.io.forms import some_of, telling_formats, typed
from fastnb.io.libsvm import LibsvmReader
from fastnb.io.reader import Reader
from fastnb.io.sequences import SequenceReader
from fastnb.mixed.frames.column import ArrowColumn, naming
from fastnb.mixed.frames.values import EMPTY, STRINGS, sort_of
from fastnb.mixed.layout import Layout
from fastnb.mixed.reading import times
from fastnb.mixed.reading.form import DATES, IDS, Form
from fastnb.mixed.reading.ids import is_id
from fastnb.mixed.reading.kinds import Rules, choose
from fastnb.mixed.reading.sample import texts_of
from fastnb.models.multi_label.targets import LISTS, Targets

MANY_CLASSES = 20


class Examples(NamedTuple):
    X: Any
    y: Array
    weights: Array | None
    file: str
    rows: Array | range  # their numbers in the file, from 0


class LabelledFiles:
    """Reads every file as the first was read, or as a fitted model's rows were."""

    def __init__(self, recipe: Any, model: Any = None) -> None:
        """With a fitted model, any flags that have a `reading` will do for the `Recipe`."""
        self.reading, self.recipe, self.model = recipe.reading, recipe, model
        self.label: str | None = (getattr(model, "_reading", None) or {}).get("label")
        self.label_is_a_guess = False  # neither a flag nor the format has named it
        self.habits, self._ignored = Habits.of(model, self.reading), set[str]()
        self.ids: Sequence[str] = ()  # as flags name them
        self._aside: dict[tuple[str, str], list[Any]] | None = None  # by flag and column
        self._read = list[Features]()  # of the files that the latest rows came from
        self._sorts = {} if model is None else sorts_of(model)
        self._label_type = LabelType(None if model is None else model.classes_, False)
        self.separator = self.reading.label_sep
        if model is not None and model._is_multi_label:
            self.separator = self.separator or LABEL_SEPARATOR
        elif self.separator is not None and (model is not None or not self.separator):
            raise ValueError("--label-sep takes a character, and a model of several labels a row.")

    def follow(self, model: Any) -> None:
        """Later files are read as this fitted model reads them."""
        self._sorts, self.habits.forms = sorts_of(model), Habits.of(model, self.reading).forms

    def saved(self) -> dict[str, Any]:
        """What a model remembers of its files."""
        is_named = self.model._reads == "table" and not UNNAMED.fullmatch(str(self.label))
        return self.habits.saved() | ({"label": self.label} if is_named else {})

    def about(self, file: str, rows: Any) -> AbstractContextManager[None]:
        own = [each for each in self._read if each.reader.source.name == file]
        return messages.about(file, rows, own[-1:] or self._read)

    def examples(
        self, paths: list[str], learns: bool = True, copies: Path | None = None
    ) -> Iterator[Examples]:
        """With a folder for `copies`, pipes and URLs can be read again."""
        for number, path in enumerate(paths):
            opened = rereadable(path, copies / str(number)) if copies else nullcontext(path)
            with opened as source, open_data(source, self.habits) as reader:
                yield from self._examples(reader, learns)

    def lessons(self, paths: list[str], copies: Path | None = None) -> Iterator[Examples]:
        """The batches to learn. Sequences are one, since adding to their counts is slow."""
        parts = self.examples(paths, copies=copies)
        parts = chain([next(parts)], parts)
        if self.model._kind != "SequenceNB":
            yield from parts
            return
        whole = self._joined(parts, len(paths))
        with progress_bar("Counting words", done=len(whole.y)):
            yield whole

    def _examples(self, reader: Reader, learns: bool) -> Iterator[Examples]:
        file, weight = reader.source.name, weight_column(reader, self.reading)
        label = self._find_label(reader, weight)
        is_first = self.model is None
        if reader.label_sep and not (is_first or self.separator):
            raise FileError("a line has several labels, and the model gives one.")
        self.separator = reader.label_sep or self.separator
        parts = batches(reader)
        first = next(parts)
        if is_first:
            self._settle(reader, label, weight, first[1])
        features = self._features(reader, label, learns)
        n_labelled = 0
        for rows, batch in chain([first], parts):
            with messages.about(file, rows):
                kept, y = self._labels(label, batch, bool(reader.sep))
            if not rows.start and self.reading.label is None and 2 * len(y) < len(rows):
                if isinstance(reader, SequenceReader):
                    raise FileError("most sequences have no lineage. Give them with --taxonomy.")
                if reader.texts:
                    raise FileError("most documents have no label. Give each class a subfolder.")
                problem = f"most rows have no value in the column '{shown(label)}'."
                raise FileError(f"{problem} Name the label's column with --label.")
            if not len(y):
                continue
            n_labelled += len(y)
            numbers: Array | range = rows
            if len(y) < len(rows):
                batch, numbers = batch.filter(kept), rows.start + np.flatnonzero(kept)
            with self.about(file, numbers):
                X, weights = features.of(batch, self.model), _weights(features, batch, weight)
                if is_first and not isinstance(reader, SequenceReader):
                    self._refuse_unique_labels(y)
            is_first = False
            if self._aside is not None:
                self._set_aside(reader, batch, label)
                X = self._with_ignored(X, batch)
            yield Examples(X, y, weights, file, numbers)
        if not n_labelled:
            raise FileError(f"the label column '{shown(label)}' is empty.")
        if n_labelled < rows.stop:
            n_left_out = f"{rows.stop - n_labelled:,} of {rows.stop:,}"
            warn(Note(f"{file}: rows without a label are left out: {n_left_out}."))

    def _set_aside(self, reader: Reader, batch: Any, label: str) -> None:
        """Columns that are wanted as they are written, whether or not the model reads them."""
        assert self._aside is not None
        wanted = [*given(self.recipe.folding).items(), *(("id", flag) for flag in self.ids)]
        for flag, text in dict.fromkeys(wanted):
            if (name := named(reader, text)) == label and flag != "id":
                raise FileError(f"{flag_of(flag)} names the label's column.")
            with messages.about(reader.source.name), naming(name):
                _ = ArrowColumn(batch[name]).sort  # refuses lists, bytes
            column = batch[name] if flag == "time" else batch[name].cast(pa.string())
            self._aside.setdefault((flag, text), []).append(pa.table([column], [text]))

    def _with_ignored(self, X: Any, batch: Any) -> Any:
        """One of them may be a repeating id, which validation should know of."""
        for name in self._ignored.intersection(batch.column_names):
            if pa.types.is_integer(kind := batch[name].type) or kind == pa.string():
                X = X.set_column(X.column_names.index(name), name, batch[name].cast(pa.string()))
        return X

    def aside(self, flag: str) -> dict[str, Any]:
        """The columns that a flag named, for the rows of the last `whole`."""
        each = (self._aside or {}).items()
        return {text: joined(parts)[text] for (of, text), parts in each if of == flag}

    def keep(self, rows: Array) -> None:
        """Of what was set aside, only these rows."""
        self._aside = {
            key: [joined(parts).take(rows)] for key, parts in (self._aside or {}).items()
        }

    def folding(self) -> dict[str, Any]:
        """Likewise, what `cross_validate` takes."""
        each = {"groups": self.aside("group"), "time": self.aside("time")}.items()
        return {name: column for name, found in each for column in found.values()}

    def _features(self, reader: Reader, label: str | None, learns: bool) -> Any:
        if isinstance(reader, LibsvmReader):
            return SparseFeatures(reader, self.habits, self.model, learns)
        if self.habits.width:
            raise FileError("it is not LIBSVM, as the first file is.")
        features = Features(reader, self.habits, self._sorts, label, ())
        if label in features.sources.values():
            raise FileError(f"the model reads '{shown(label)}' as a feature. Is it the --label?")
        self._read.append(features)
        return features

    def _refuse_unique_labels(self, y: Array) -> None:
        """An id, a text or a measurement in the last column would make a class of every row."""
        first = [] if self.separator else y[:100_000].tolist()
        if self.reading.label is None and len(set(first)) > max(MANY_CLASSES, 0.8 * len(first)):
            raise ValueError(
                f"nearly every row has a new value in the last column, '{shown(self.label)}', "
                "which looks like an id, a text or a measurement. Name the label's column with "
                "--label."
            )

    def refuse_one_class(self, classes: Array, file: str) -> None:
        """A constant in the last column, such as a source or a year, is no label."""
        if self.label_is_a_guess and len(classes) == 1 and not self.separator:
            raise ValueError(
                f"{file}: every row has '{shown(classes[0])}' in the last column, "
                f"'{shown(self.label)}', so there is nothing to tell apart. Name the label's "
                "column with --label."
            )

    def describe(self, model: Any) -> None:
        messages.note("Columns:")
        for line in [f"label: {shown(self.label)}", *self._choices(model)]:
            messages.note(f"  {line}")

    def _choices(self, model: Any) -> list[str]:
        if model._reads != "table":
            return []
        if hasattr(model, "classes_"):
            layout = model._fitted_state().statistics.layout
        else:
            named = model._named_kinds().items()
            kinds = {key: kind if isinstance(kind, str) else "text" for key, kind in named}
            layout = Layout(kinds, frozenset(), forms=self.habits.forms)
        ids = [key for key in layout.kinds.keys() - self._ignored if layout.kinds[key] == "ignore"]
        return layout._replace(forms={**layout.forms, **dict.fromkeys(ids, Form(IDS))}).choices()

    def whole(self, paths: list[str], learns: bool = True) -> Examples:
        self._aside = {}
        return self._joined(self.examples(paths, learns), len(paths))

    def _joined(self, parts: Iterator[Examples], n_files: int) -> Examples:
        Xs, labels, weights, files, rows = zip(*parts, strict=True)
        y = joined(labels)
        place = (files[0], joined(rows)) if n_files == 1 else ("the data", range(len(y)))
        return Examples(joined(self._alike(Xs)), y, joined_weights(weights, labels), *place)

    def _alike(self, Xs: Sequence[Any]) -> Sequence[Any]:
        """Where some files' strings had to be read by their own marks, all the others' are."""
        for key, form in self.habits.forms.items() if isinstance(Xs[0], pa.Table) else ():
            if len({X[str(key)].type for X in Xs} - {pa.null()}) > 1 and form.sort != STRINGS:
                at = Xs[0].column_names.index(name := str(key))
                with self.about("the data", range(sys.maxsize)), naming(key):
                    Xs = [
                        X.set_column(at, name, typed(X[at], form))
                        if X[at].type == pa.string()
                        else X
                        for X in Xs
                    ]
        return Xs

    def unlabelled(self, path: str, labelled: Any) -> Any:
        """All of a file's rows, read as those so far were. A label is left unread."""
        for key, kind in self.model._settled(labelled)._named_kinds().items():
            self._sorts |= {key: None} if kind == "ignore" else {}
        used = [(key, sort) for key, sort in self._sorts.items() if sort]
        only_text = str(used[0][0]) if [sort for _, sort in used] == [STRINGS] else None
        with open_data(path, self.habits, only_text) as reader:
            label = self.label if self.label in reader.names else None
            if self.reading.header is False and len(reader.names) <= len(self._sorts):
                label = None
            features, parts = self._features(reader, label, False), []
            for rows, batch in batches(reader):
                with self.about(reader.source.name, rows):
                    parts.append(features.of(batch, self.model))
        return joined(self._alike(parts))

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
        if self.model is None:
            if names[-1] != last:
                lack = f"the first row or most rows lack the last field, '{shown(last)}'"
                choice = "so it is not taken for the label. If it is, pass --label."
                warn(Note(f"{reader.source.name}: {lack}, {choice}"))
            return names[-1]
        used = {str(key).casefold() for key in self._sorts}
        unused = [name for name in names if name.casefold() not in used]
        if not unused:
            raise FileError("it has no label: the model knows each of its columns as a feature.")
        return unused[-1]

    def _settle(self, reader: Reader, label: str, weight: str | None, batch: Any) -> None:
        """The first batch sets what each column holds."""
        kinds = dict.fromkeys(reader.texts, "text") | self.recipe.named_kinds(reader)
        asked = [name for name in reader.index if name in kinds]
        names = [name for name in [*asked, *reader.names] if name not in (label, weight)]
        if not names:
            problem = "it has no column but the label. If its separator is unusual, pass --sep."
            raise FileError(problem)
        if kinds.get(label, "categorical") != "categorical" or weight in (label, *kinds):
            raise ValueError("A column can be only one of the label, the weight and a feature.")
        self.label, is_libsvm = label, isinstance(reader, LibsvmReader)
        self.label_is_a_guess = self.reading.label is None and not (reader.texts or is_libsvm)
        is_written = kinds.pop(label, None) or self.separator or self.recipe.deciding.flags.lineage
        self._label_type = LabelType(None, bool(is_written))
        if is_libsvm:
            model = self.recipe.sparse_model(kinds)
        elif isinstance(reader, SequenceReader):
            self._sorts = sorts_of(model := self.recipe.sequence_model())
        else:
            self._ignored = {name for name in kinds if kinds[name] == "ignore"}
            rules = self.habits.rules()
            for name in names:
                self._sorts[name] = None
                if name not in self._ignored:
                    with messages.about(reader.source.name), naming(name):
                        rules = self._settle_column(reader, name, batch, kinds, rules)
            model = self.recipe.model(kinds).set_params(date_format=rules.date_format)
        self.model = MultiLabel(model) if self.separator else model

    def _settle_column(
        self, reader: Reader, name: str, batch: Any, kinds: dict[str, str], rules: Rules
    ) -> Rules:
        """As the model will, but that later rows may tell the order of day and month."""
        column, some, kind = ArrowColumn(batch[name]), some_of(batch[name]), kinds.get(name)
        if kind in (None, "date") and column.holds_strings and not rules.date_format:
            found = times.formats_of(texts_of(some, Form(DATES).words_for_missing()))
            if len(found) > 1 and len(found := telling_formats(reader, name, found)) == 1:
                rules = rules._replace(date_format=found[0])
        choice = choose(some, rules, kind) or choose(column, rules, kind)
        self._sorts[name] = column.sort if choice or not reader.sep else EMPTY
        if kind in ("categorical", "code", "text"):
            self._sorts[name] = STRINGS
        if choice and choice.form:
            self.habits.forms[name] = choice.form
        if choice and not kind and name in reader.nameless and is_id("", column, choice):
            kinds[name] = "ignore"  # a saved index
        return rules

    def _labels(self, label: str, batch: Any, is_text: bool) -> tuple[Array, Array]:
        """Which rows have a label, and theirs."""
        with naming(label):
            codes, values = ArrowColumn(batch[label]).categories
            if is_text:
                words = self.habits.missing or self._label_type.missing_among(values)
                values = [None if value in words else value for value in values]
            if self.separator:
                lists = label_lists(values, self.separator, self._label_type, label)
                return np.ones(len(codes), bool), lists.take(codes)
            is_label = np.array([sort_of(value) != EMPTY for value in values])
        is_label &= np.bincount(codes, minlength=len(values)) > 0
        kept = is_label.take(codes)
        if not is_label.any():
            return kept, np.empty(0)
        labels = self._label_type.labels(label, [values[i] for i in np.flatnonzero(is_label)])
        return kept, labels.take((is_label.cumsum() - 1).take(codes[kept]))


def joined(parts: Sequence[Any]) -> Any:
    if parts[0] is None:
        return None
    if isinstance(parts[0], pa.Table):
        return pa.concat_tables(parts, promote_options="permissive")
    return scipy.sparse.vstack(parts, "csr") if is_sparse(parts[0]) else np.concatenate(parts)


def joined_weights(weights: Sequence[Any], labels: Sequence[Array]) -> Array | None:
    """Among weighted files, the rows of another weigh 1."""
    if all(part is None for part in weights):
        return None
    each = zip(weights, labels, strict=True)
    return np.concatenate([np.ones(len(y)) if part is None else part for part, y in each])


def _weights(features: Any, batch: Any, name: str | None) -> Array | None:
    if name is None:
        return None
    with naming(name):
        return ArrowColumn(features.numbers(batch, name)).numbers()
