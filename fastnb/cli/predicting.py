"""The predict and explain commands."""

import sys
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from fastnb.cli import messages, model_files, records
from fastnb.cli.columns import Features, named, sorts_of, text_column_of
from fastnb.cli.csv_output import CsvWriter
from fastnb.cli.data import batches, features_of, open_data
from fastnb.cli.deciding import Deciding
from fastnb.cli.flags import Decisions, Reading
from fastnb.cli.habits import Habits
from fastnb.cli.labels import LABEL_SEPARATOR
from fastnb.cli.outputs import require_writable
from fastnb.cli.sparse import SparseFeatures
from fastnb.display import shown
from fastnb.engine.inputs.labels import encode
from fastnb.engine.runtime.warn import warn
from fastnb.files import replacing
from fastnb.io.libsvm import LibsvmReader
from fastnb.io.reader import Reader
from fastnb.kernels.score import Output
from fastnb.mixed.frames.column import ArrowColumn, naming
from fastnb.models.answering import positions

MOST_NUMBERS = 1 << 21  # of one slice's answers
EXPLAINED_ROWS = 256
OTHER_FORMATS = (".arff", ".gz", ".json", ".jsonl", ".parquet", ".tsv", ".xlsx", ".zip")


def _loaded(path: str, decisions: Decisions) -> Any:
    deciding, model = Deciding(decisions), model_files.load(path)
    return deciding.apply_to(model, model.classes_)


def _slices(
    model: Any, paths: list[str], reading: Reading, ids: list[str], n_rows: int, to_screen: bool
) -> Iterator[tuple[Any, dict[str, Any], str, range]]:
    """X, the columns to pass through, the file and the rows' numbers."""
    for path in paths:
        with open_data(path, reading, habits := Habits.of(model), text_column_of(model)) as reader:
            passed, file = [named(reader, flag) for flag in ids], reader.source.name
            features = _features(model, reader, reading, habits, passed)
            for numbers, batch in batches(reader, show_progress=not to_screen):
                for start in range(0, batch.num_rows, n_rows):
                    rows, part = batch.slice(start, n_rows), numbers[start : start + n_rows]
                    with messages.about(file, part):
                        X = features.of(rows, model)
                    yield X, {name: rows[name] for name in passed}, file, part


def _features(
    model: Any, reader: Reader, reading: Reading, habits: Habits, passed: list[str]
) -> Features:
    features: Features
    if isinstance(reader, LibsvmReader):
        features = SparseFeatures(reader, habits, model, learns=False)
    else:
        label = None if reading.label is None else named(reader, reading.label)
        features = features_of(reader, reading, habits, sorts_of(model), label, passed)
    for name in passed:
        with messages.about(reader.source.name), naming(name):
            _ = ArrowColumn(reader.schema.empty_table()[name]).sort  # refuses lists and bytes
    return features


def predict(
    model_path: str,
    paths: list[str],
    reading: Reading,
    decisions: Decisions,
    output: str | None,
    proba: bool,
    top: int | None,
    ids: list[str],
    raw: bool,
) -> None:
    model, output = _loaded(model_path, decisions), None if output == "-" else output
    if output is not None:
        require_writable(output, [*paths, model_path])
        if (suffix := Path(output).suffix.lower()) in OTHER_FORMATS:
            warn(f"{output} is written as plain CSV, whatever {suffix} suggests. Name it .csv.")
    top = top and min(top, len(model.classes_))
    n_rows = (
        MOST_NUMBERS // (1 + (top or 0) + (proba or model._is_multi_label) * len(model.classes_))
        + 1
    )
    with nullcontext(sys.stdout.buffer) if output is None else replacing(output) as stream:
        writer = CsvWriter(stream, raw)
        slices = _slices(model, paths, reading, ids, n_rows, stream.isatty())
        for X, passed, file, numbers in slices:
            with messages.about(file, numbers):
                answers = _answers(model, X, proba, top, reading.label_sep or LABEL_SEPARATOR)
            writer.write([*passed, *answers], [*passed.values(), *answers.values()])


def _answers(model: Any, X: Any, proba: bool, top: int | None, separator: str) -> dict[str, Any]:
    columns, is_multiple = {}, model._is_multi_label
    has_rule = is_multiple or bool(model.costs or model.min_probability)
    if is_multiple:
        if top is not None:
            raise ValueError("With several labels a row, use --proba instead of --top.")
        lists = model._answer(X, Output.LABELS)
        columns["prediction"] = pa.array([separator.join(map(str, labels)) for labels in lists])
    elif top is None or has_rule:
        columns["prediction"] = _decided_column(model, model.predict(X))
    if top is not None:
        labels, probabilities = model.predict_top(X, top)
        for rank in range(top):
            suffix = f"_{rank + 1}" * (rank > 0)
            name = "likeliest" if has_rule and not rank else "prediction" + suffix
            columns[name] = _label_column(labels[:, rank])
            columns["probability" + suffix] = pa.array(probabilities[:, rank])
    if proba:
        each = zip(model.classes_.tolist(), model.predict_proba(X).T, strict=True)
        columns |= {f"p({label})": pa.array(column) for label, column in each}
    return columns


def _decided_column(model: Any, labels: Any) -> Any:
    if not model.min_probability:
        return _label_column(labels)
    answers = model._scorer().weights.decision.labels(model.classes_)
    codes = positions(model, model.classes_, labels) % len(answers)
    written = pa.array(["" if label is None else _written(label) for label in answers.tolist()])
    return pa.DictionaryArray.from_arrays(codes, written)


def _written(label: Any) -> str:
    """As Arrow writes it in a column of its own type."""
    return str(label) if type(label) in (int, str) else pa.scalar(label).cast(pa.string()).as_py()


def _label_column(labels: Any) -> Any:
    classes, codes, _, _ = encode(labels)
    return pa.DictionaryArray.from_arrays(
        codes, pa.array(list(map(_written, classes.tolist())), pa.string())
    )


def explain(
    model_path: str,
    paths: list[str],
    reading: Reading,
    decisions: Decisions,
    top: int,
    ids: list[str],
    form: str,
    raw: bool,
) -> None:
    model, table = _loaded(model_path, decisions), None
    slices = _slices(model, paths, reading, ids, EXPLAINED_ROWS, sys.stdout.isatty())
    for X, passed, file, numbers in slices:
        with messages.about(file, numbers):
            explanations = model.explain(X, top)
        cells = {name: column.to_pylist() for name, column in passed.items()}
        keys = [
            {name: values[row] for name, values in cells.items()} for row in range(len(numbers))
        ]
        each = list(zip((number + 1 for number in numbers), keys, explanations, strict=True))
        if model._is_multi_label:  # one for each label given
            each = [
                (row, key, replace(why, label=label, rival=f"not {label}"))
                for row, key, whys in each
                for label, why in whys.items()
            ]
        if form == "csv":
            table = table or records.CsvRows(["row", *passed, *records.EXPLAINED], raw)
            table.write(
                (row, *key.values(), *line)
                for row, key, why in each
                for line in records.explanation_rows(why)
            )
            continue
        for row, key, why in each:
            if form == "json":
                records.print_json({"row": row, "ids": key, **records.explanation_record(why)})
            else:
                names = [f"{shown(name)} {shown(value)}" for name, value in key.items()]
                print(f"{', '.join(names) or f'Row {row}'}: {why}\n")
