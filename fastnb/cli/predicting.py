"""The predict and explain commands."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from fastnb.cli import model_files, records
from fastnb.cli.app import Explain, Predict
from fastnb.cli.deciding import Deciding, label_of
from fastnb.cli.labels import LABEL_SEPARATOR
from fastnb.cli.outputs import output_stream
from fastnb.cli.serving import Server, Slice
from fastnb.cli.writing import CsvWriter
from fastnb.display import shown
from fastnb.kernels.score import Output
from fastnb.models.reasons import reasons

MOST_NUMBERS = 1 << 21  # of one slice's answers
EXPLAINED_ROWS, MOST_REASONS = 256, 100
OTHER_FORMATS = (".arff", ".gz", ".json", ".jsonl", ".parquet", ".xlsx", ".zip")


def predict(flags: Predict) -> None:
    def answer(part: Slice) -> None:
        with part.about():
            passed, answers = part.passed, _answers(model, part.X, top, flags)
            if flags.reasons:
                columns = reasons(model, part.X, flags.reasons, favoured)
                whose = "the best class" if favoured is None else favoured
                answers |= {f"reason_{n} (+ is for {whose})": c for n, c in enumerate(columns, 1)}
        if names_reads:  # QIIME 2 wants these two first
            ids = passed.pop(next(iter(passed))) if passed else [n + 1 for n in part.numbers]
            passed = {"Feature ID": ids, "Taxon": answers.pop("Taxon")} | passed
        writer.write([*passed, *answers], [*passed.values(), *answers.values()])

    model = Deciding(flags.decisions).apply_to(model_files.load(flags.model, True))
    if (suffix := Path(flags.output or "").suffix.lower()) in OTHER_FORMATS:
        raise ValueError(f"The answers are plain CSV, not {suffix}. Name their file .csv.")
    top = min(flags.top or 0, n_classes := len(model.classes_))
    favoured, n_terms = _favoured(model, flags), len(model_files.kinds_of(model))
    width = 1 + top + (flags.proba or model._is_multi_label) * n_classes
    width += (n_classes + n_terms + 10 * flags.reasons) if flags.reasons else 0
    with output_stream(flags.output, [*flags.data, flags.model]) as stream:
        names_reads = model._kind == "SequenceNB"
        has_tabs = suffix == ".tsv" or (names_reads and suffix != ".csv")
        writer = CsvWriter(stream, flags.raw, "\t" if has_tabs else ",")
        Server(stream, answer, writer.write_gap).serve(model, flags, 1 + MOST_NUMBERS // width)


def _favoured(model: Any, flags: Predict) -> Any:
    """The class that reasons speak of: the named, the costliest, or the rarer of two."""
    if not flags.reasons:
        if flags.reasons_for is not None:
            raise ValueError("--reasons-for does nothing without --reasons.")
        return None
    if model._is_multi_label:
        raise ValueError("With several labels a row, run fastnb explain for the reasons.")
    if flags.reasons > MOST_REASONS:
        raise ValueError(f"--reasons is at most {MOST_REASONS}. fastnb explain lists any number.")
    if flags.reasons_for is not None:
        return label_of("reasons_for", flags.reasons_for, model.classes_)
    labels = model.classes_.tolist()
    costs = [(model.costs or {}).get(label, 1) for label in labels]
    if costs.count(max(costs)) == 1 and len(set(costs)) == 2:
        return labels[costs.index(max(costs))]
    return labels[-1 - model.class_count_[::-1].argmin()] if len(labels) == 2 else None


def _answers(model: Any, X: Any, top: int, flags: Predict) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    has_rule = bool(model._inner.costs or model._inner.min_probability)
    if model._is_multi_label:
        if top:
            raise ValueError("With several labels a row, use --proba instead of --top.")
        separator = flags.reading.label_sep or LABEL_SEPARATOR
        lists = model._answer(X, Output.LABELS)
        columns["prediction"] = [separator.join(map(str, labels)) for labels in lists]
    elif model._kind == "SequenceNB":
        labels, masses = model.predict_lineage(X)
        columns = {"Taxon": _label_column(model, labels), "Confidence": masses.round(6)}
    elif has_rule or not top:
        columns["prediction"] = _label_column(model, model.predict(X))
    if top:
        labels, probabilities = model.predict_top(X, top)
        for rank in range(top):
            suffix = f"_{rank + 1}" * (rank > 0)
            name = "likeliest" if has_rule and not rank else "prediction" + suffix
            columns[name] = _label_column(model, labels[:, rank])
            columns["probability" + suffix] = probabilities[:, rank]
    if flags.proba:
        each = zip(model.classes_.tolist(), model.predict_proba(X).T, strict=True)
        columns |= {f"p({label})": column for label, column in each}
    return columns


def _label_column(model: Any, labels: Any) -> list[Any]:
    if model.min_probability and model.fallback is None:
        return ["" if label is None else label for label in labels.tolist()]
    return labels.tolist()


def explain(flags: Explain) -> None:
    def answer(part: Slice) -> None:
        with part.about():
            explanations = model.explain(part.X, flags.top)
        passed = {
            name: column if isinstance(column, list) else column.to_pylist()
            for name, column in part.passed.items()
        }
        lines = []
        for at, why in _one_for_each_label(model, explanations):
            row, ids = part.numbers[at] + 1, {name: passed[name][at] for name in passed}
            if flags.json or flags.format == "json":
                records.print_json({"row": row, "ids": ids, **records.explanation_record(why)})
            elif flags.format == "csv":
                lines += [(row, *ids.values(), *line) for line in records.explanation_rows(why)]
            else:
                names = [f"{shown(name)} {shown(value)}" for name, value in ids.items()]
                print(f"{', '.join(names) or f'Row {row}'}: {why}\n")
        writer.write_rows(["row", *passed, *records.EXPLAINED], lines)
        sys.stdout.flush()

    def decline() -> None:
        if flags.json or flags.format == "json":
            print("{}", flush=True)

    model = Deciding(flags.decisions).apply_to(model_files.load(flags.model, True))
    writer = CsvWriter(sys.stdout.buffer, flags.raw)
    Server(sys.stdout.buffer, answer, decline).serve(model, flags, EXPLAINED_ROWS)


def _one_for_each_label(model: Any, explanations: list[Any]) -> Iterator[tuple[int, Any]]:
    """With the place of its row."""
    for at, found in enumerate(explanations):
        if model._is_multi_label:
            for label, why in found.items():
                yield at, replace(why, label=label, rival=f"not {label}")
        else:
            yield at, found
