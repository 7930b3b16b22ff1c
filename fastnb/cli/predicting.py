"""The predict and explain commands."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from fastnb.cli import messages, model_files, records
from fastnb.cli.app import Answering, Explain, Predict
from fastnb.cli.data import batches, named, open_data
from fastnb.cli.features import Features, SparseFeatures, sorts_of, text_column_of
from fastnb.cli.habits import Habits
from fastnb.cli.labels import LABEL_SEPARATOR
from fastnb.cli.outputs import output_stream
from fastnb.cli.recipe import Deciding
from fastnb.display import shown
from fastnb.io.libsvm import LibsvmReader
from fastnb.io.sequences import SequenceReader
from fastnb.kernels.score import Output
from fastnb.mixed.frames.column import ArrowColumn, naming
from fastnb.models.answering import positions

MOST_NUMBERS = 1 << 21  # of one slice's answers
EXPLAINED_ROWS = 256
OTHER_FORMATS = (".arff", ".gz", ".json", ".jsonl", ".parquet", ".xlsx", ".zip")


def _slices(
    model: Any, flags: Answering, n_rows: int, to_screen: bool
) -> Iterator[tuple[Any, dict[str, Any], Callable[[], Any], range]]:
    """X, the columns to pass through, what places an error, and the rows' numbers."""
    for path in flags.data:
        habits = Habits.of(model, flags.reading)
        with open_data(path, habits, text_column_of(model)) as reader:
            file, ids = reader.source.name, [named(reader, flag) for flag in flags.ids or ()]
            if isinstance(reader, SequenceReader):
                ids = ids or ["id"]
            label = None if flags.reading.label is None else named(reader, flags.reading.label)
            if isinstance(reader, LibsvmReader):
                features: Any = SparseFeatures(reader, habits, model, learns=False)
            else:
                features = Features(reader, habits, sorts_of(model), label, ids)
            for name in ids:
                with messages.about(file), naming(name):
                    _ = ArrowColumn(reader.schema.empty_table()[name]).sort  # refuses lists, bytes
            for numbers, batch in batches(reader, show_progress=not to_screen):
                for start in range(0, batch.num_rows, n_rows):
                    rows, part = batch.slice(start, n_rows), numbers[start : start + n_rows]
                    about = partial(messages.about, file, part, [features])
                    with about():
                        X = features.of(rows, model)
                    yield X, {name: rows[name] for name in ids}, about, part


def predict(flags: Predict) -> None:
    model = Deciding(flags.decisions).apply_to(model_files.load(flags.model, True))
    if (suffix := Path(flags.output or "").suffix.lower()) in OTHER_FORMATS:
        raise ValueError(f"The answers are plain CSV, not {suffix}. Name their file .csv.")
    top = min(flags.top or 0, n_classes := len(model.classes_))
    n_rows = 1 + MOST_NUMBERS // (1 + top + (flags.proba or model._is_multi_label) * n_classes)
    with output_stream(flags.output, [*flags.data, flags.model]) as stream:
        names_reads = model._kind == "SequenceNB"
        has_tabs = suffix == ".tsv" or (names_reads and suffix != ".csv")
        writer = records.CsvWriter(stream, flags.raw, "\t" if has_tabs else ",")
        for X, passed, about, numbers in _slices(model, flags, n_rows, stream.isatty()):
            with about():
                answers = _answers(model, X, top, flags)
            if names_reads:  # QIIME 2 wants these two first
                ids = passed.pop(next(iter(passed))) if passed else pa.array(np.add(numbers, 1))
                passed = {"Feature ID": ids, "Taxon": answers.pop("Taxon")} | passed
            writer.write([*passed, *answers], [*passed.values(), *answers.values()])


def _answers(model: Any, X: Any, top: int, flags: Predict) -> dict[str, Any]:
    columns, has_rule = {}, bool(model._inner.costs or model._inner.min_probability)
    if model._is_multi_label:
        if top:
            raise ValueError("With several labels a row, use --proba instead of --top.")
        separator = flags.reading.label_sep or LABEL_SEPARATOR
        lists = model._answer(X, Output.LABELS)
        columns["prediction"] = pa.array([separator.join(map(str, labels)) for labels in lists])
    elif model._kind == "SequenceNB":
        labels, masses = model.predict_lineage(X)
        columns = {"Taxon": _label_column(model, labels), "Confidence": pa.array(masses.round(6))}
    elif has_rule or not top:
        columns["prediction"] = _label_column(model, model.predict(X))
    if top:
        labels, probabilities = model.predict_top(X, top)
        for rank in range(top):
            suffix = f"_{rank + 1}" * (rank > 0)
            name = "likeliest" if has_rule and not rank else "prediction" + suffix
            columns[name] = _label_column(model, labels[:, rank])
            columns["probability" + suffix] = pa.array(probabilities[:, rank])
    if flags.proba:
        each = zip(model.classes_.tolist(), model.predict_proba(X).T, strict=True)
        columns |= {f"p({label})": pa.array(column) for label, column in each}
    return columns


def _label_column(model: Any, labels: Any) -> Any:
    answers = [*model.classes_.tolist(), "" if model.fallback is None else model.fallback]
    if model.lineage:  # an answer may be an ancestor
        written = (_written(answers[-1] if each is None else each) for each in labels.tolist())
        return pa.array(written, pa.string()).dictionary_encode()
    codes = positions(model, model.classes_, labels) % len(answers)
    return pa.DictionaryArray.from_arrays(codes, pa.array(map(_written, answers), pa.string()))


def _written(label: Any) -> str:
    """As Arrow writes it in a column of its own type."""
    return str(label) if type(label) in (int, str) else pa.scalar(label).cast(pa.string()).as_py()


def explain(flags: Explain) -> None:
    model = Deciding(flags.decisions).apply_to(model_files.load(flags.model, True))
    writer = records.CsvWriter(sys.stdout.buffer, flags.raw)
    for X, passed, about, numbers in _slices(model, flags, EXPLAINED_ROWS, sys.stdout.isatty()):
        with about():
            explanations = model.explain(X, flags.top)
        lines = []
        for at, why in _one_for_each_label(model, explanations):
            row, ids = numbers[at] + 1, {name: passed[name][at].as_py() for name in passed}
            if flags.json or flags.format == "json":
                records.print_json({"row": row, "ids": ids, **records.explanation_record(why)})
            elif flags.format == "csv":
                lines += [(row, *ids.values(), *line) for line in records.explanation_rows(why)]
            else:
                names = [f"{shown(name)} {shown(value)}" for name, value in ids.items()]
                print(f"{', '.join(names) or f'Row {row}'}: {why}\n")
        writer.write_rows(["row", *passed, *records.EXPLAINED], lines)


def _one_for_each_label(model: Any, explanations: list[Any]) -> Iterator[tuple[int, Any]]:
    """With the place of its row."""
    for at, found in enumerate(explanations):
        if model._is_multi_label:
            for label, why in found.items():
                yield at, replace(why, label=label, rival=f"not {label}")
        else:
            yield at, found
