"""Opening, showing and merging saved models."""

import errno
import os
import sys
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import fastnb
from fastnb.cli import messages, records
from fastnb.display import aligned, shown
from fastnb.engine.inputs.labels import listed
from fastnb.files import replacing
from fastnb.models import internals

LISTED_COLUMNS = 12


def load(path: str) -> Any:
    with messages.about(path):
        return fastnb.load(path)


def require_writable(output: str, inputs: Iterable[str]) -> None:
    """Refuse before the work what would fail after it, or would destroy what it reads."""
    if output == "-":
        raise ValueError("A model or a plot can't go to standard output. Name a file.")
    path = Path(output)
    if path.is_dir() or not path.absolute().parent.is_dir():
        code = errno.EISDIR if path.is_dir() else errno.ENOENT
        raise OSError(code, os.strerror(code), output)
    if path.is_file() and any(os.path.isfile(one) and path.samefile(one) for one in inputs):
        raise ValueError(f"{output} is one of the inputs, and won't be written over.")


def column_lines(model: Any) -> list[str]:
    """Each kind, and its columns."""
    by_kind: dict[str, list[str]] = {}
    model = internals.reader_of(model)
    kinds = getattr(model, "columns_", None) or getattr(model, "columns", None) or {}
    for key, kind in kinds.items():
        by_kind.setdefault(kind if isinstance(kind, str) else "text", []).append(shown(key))
    lines = []
    for kind, names in by_kind.items():
        more = f" and {len(names) - LISTED_COLUMNS:,} more" * (len(names) > LISTED_COLUMNS)
        lines.append(f"  {kind + ':':13}{', '.join(names[:LISTED_COLUMNS])}{more}")
    return lines


def save(model: Any, output: str) -> None:
    model.save(output)
    weight, classes = internals.reader_of(model).class_count_.sum(), model.classes_
    messages.note(
        f"Saved {output}: {weight:,.10g} rows of {len(classes):,} classes, {listed(classes)}."
    )


def show(path: str, top: int, form: str, raw: bool) -> None:
    model = load(path)
    if form == "json":
        return records.print_json(records.model_record(model, top))
    if form == "csv":
        rows = records.model_rows(records.model_record(model, top))
        return records.CsvRows(records.SHOWN, raw).write(rows)
    print(shown(repr(model), 1000), *column_lines(model), "", sep="\n")
    if hasattr(model, "tables"):
        print(model.tables())
    else:
        counts = zip(model.classes_.tolist(), model.class_count_, strict=True)
        print(aligned([["Class", "rows"], *([f"  {shown(c)}", f"{n:.10g}"] for c, n in counts)]))
    for label, features in model.top_features(top).items() if top else ():
        lines = [[f"  {shown(name, 60)}", f"{ratio:+.3f}"] for name, ratio in features]
        print("\n" + aligned([[f"What marks {shown(label)}", "log ratio"], *lines]))


def merge(paths: list[str], output: str) -> None:
    require_writable(output, ())
    model = load(paths[0])
    for path in paths[1:]:
        other = load(path)
        with messages.about(path):
            model.merge(other)
    save(model, output)


def prune(path: str, output: str, min_weight: float | None, max_terms: int | None) -> None:
    require_writable(output, ())
    model = load(path)
    with messages.about(path):
        if not hasattr(model, "prune"):
            raise ValueError(f"a {type(model).__name__} has no terms that can be pruned.")
        model.prune(min_weight, max_terms)
    save(model, output)


def export(path: str, output: str | None, query: tuple[Any, ...] | None) -> None:
    """`query` has the other arguments of `to_sql`. Without it, the export is ONNX."""
    if query is None and output is None:
        raise ValueError("An ONNX graph is not text. Name its file with --output.")
    if output is not None:
        require_writable(output, [path])
    model = load(path)
    with messages.about(path):
        if query is None:
            contents = fastnb.export.to_onnx(model).SerializeToString()
        else:
            text = fastnb.export.to_sql(model, *query)
            if output is None and sys.stdout.isatty():
                text = shown(text, sys.maxsize)
            contents = f"{text}\n".encode()
    with nullcontext(sys.stdout.buffer) if output is None else replacing(output) as stream:
        stream.write(contents)
