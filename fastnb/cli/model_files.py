"""Opening, showing and merging saved models."""

import sys
from collections import Counter
from collections.abc import Collection
from contextlib import nullcontext
from typing import Any

import fastnb
from fastnb.cli import messages, records
from fastnb.cli.flags import flag_of, for_text
from fastnb.cli.new_classes import name_new_classes, require_a_known_class
from fastnb.cli.outputs import ModelOutput, model_output, require_writable
from fastnb.display import aligned, shown
from fastnb.engine.inputs.labels import listed
from fastnb.files import replacing

LISTED_COLUMNS = 12


def load(path: str) -> Any:
    with messages.about(path):
        return fastnb.load(path)


def with_parameters(model: Any, **flags: Any) -> Any:
    """A trained model with those that are given, on its text columns' own models too."""
    changes = {name: value for name, value in flags.items() if value is not None}
    refuse_changes(
        {name for name in changes if name == "numeric" or not hasattr(model._inner, name)}
    )
    for column in model._named_kinds().values():
        if not isinstance(column, str):
            column.set_params(**for_text(changes))
    model._inner.set_params(**changes)
    return model


def refuse_changes(fixed: Collection[str]) -> None:
    if fixed:
        raise ValueError(f"{flag_of(min(fixed))} can't change a model that is trained already.")


def kinds_of(model: Any) -> dict[Any, Any]:
    """Of the columns of a table: as learnt, or else as named."""
    if model._reads == "table" and hasattr(model, "classes_"):
        return model._fitted_state().statistics.likelihood.layout.kinds
    return model._named_kinds()


def column_lines(model: Any) -> list[str]:
    """Each kind, and its columns."""
    by_kind: dict[str, list[str]] = {}
    for key, kind in kinds_of(model).items():
        by_kind.setdefault(kind if isinstance(kind, str) else "text", []).append(shown(key))
    lines = []
    for kind, names in by_kind.items():
        more = f" and {len(names) - LISTED_COLUMNS:,} more" * (len(names) > LISTED_COLUMNS)
        lines.append(f"  {kind + ':':13}{', '.join(names[:LISTED_COLUMNS])}{more}")
    return lines


def save(model: Any, output: ModelOutput) -> None:
    output.save(model)
    weight, classes = model._fitted_state().statistics.class_weights.sum(), model.classes_
    messages.note(
        f"Saved {output.path}: {weight:,.10g} rows of {len(classes):,} classes, {listed(classes)}."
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


def merge(paths: list[str], path: str, allows_new_classes: bool) -> None:
    with model_output(path, models=paths) as output:
        model = load(paths[0])
        classes = [model.classes_.tolist()]
        for other_path in paths[1:]:
            other = load(other_path)
            with messages.about(other_path):
                model.merge(other)
            classes.append(other.classes_.tolist())
        if not allows_new_classes:
            n_models = Counter(label for labels in classes for label in labels)
            for file, labels in reversed(list(zip(paths, classes, strict=True))):
                require_a_known_class(file, labels, n_models - Counter(labels))
        name_new_classes(model.classes_.tolist(), classes[0])
        save(model, output)


def prune(
    source: str, path: str, min_weight: float | None, max_terms: int | None, unseen: str | None
) -> None:
    with model_output(path, models=[source]) as output:
        model = with_parameters(load(source), unseen=unseen)
        with messages.about(source):
            if not hasattr(model, "prune"):
                raise ValueError(f"a {type(model).__name__} has no terms that can be pruned.")
            model.prune(min_weight, max_terms)
        save(model, output)


def export(
    path: str, output: str | None, query: tuple[Any, ...] | None, unseen: str | None
) -> None:
    """`query` has the other arguments of `to_sql`. Without it, the export is ONNX."""
    if query is None and output is None:
        raise ValueError("An ONNX graph is not text. Name its file with --output.")
    if output is not None:
        require_writable(output, [path])
    model = with_parameters(load(path), unseen=unseen)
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
