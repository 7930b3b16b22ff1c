"""Saved models: opening them, and the commands that read nothing else."""

import os
import re
import sys
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from typing import Any
from zipfile import ZipFile

import fastnb
from fastnb.cli import messages
from fastnb.cli.app import Export, Merge, Prune, Shrink
from fastnb.cli.flags import flag_of, for_text
from fastnb.cli.labels import IF_NEW, name_new_classes, require_a_known_class
from fastnb.cli.outputs import model_output, output_stream
from fastnb.display import shown
from fastnb.io.signatures import SEQUENCE_COLUMN
from fastnb.models.archive import MAPPED

SIZE = re.compile(r"(?i)(\d{1,15}\.?\d*|\.\d+) ?(?:([KMG])(i?))?B?")
UNNAMED = re.compile(r"column\d+")


def load(path: str, to_score: bool = False) -> Any:
    """Only to score is it mapped, since Windows can't replace a mapped file."""
    with messages.about(path):
        return fastnb.load(path, mmap=to_score and os.path.isfile(path) and _has_weights(path))


def _has_weights(path: str) -> bool:
    with suppress(Exception), ZipFile(path) as archive:  # loading it will say what is wrong
        return any(name.startswith(MAPPED) for name in archive.namelist())
    return False


def with_parameters(model: Any, **flags: Any) -> Any:
    """A trained model with those that are given, on the models of its text columns too."""
    changes = {name: value for name, value in flags.items() if value is not None}
    inner = model._inner
    if not inner._counting().calibrates:
        changes.pop("textbook", None)
    refuse_changes([n for n in changes if n in ("numeric", "textbook") or not hasattr(inner, n)])
    for column in model._named_kinds().values():
        if not isinstance(column, str):
            column.set_params(**for_text(changes))
    inner.set_params(**changes)
    return model


def refuse_changes(fixed: Collection[str]) -> None:
    if fixed:
        raise ValueError(f"{flag_of(min(fixed))} can't change a model that is trained already.")


def kinds_of(model: Any) -> dict[Any, Any]:
    """Of the columns of a table: as learnt, or else as named."""
    if model._reads == "table" and hasattr(model, "classes_"):
        return model._fitted_state().statistics.layout.kinds
    return model._named_kinds()


def text_column_of(model: Any) -> str | None:
    """The name, or "", of a column of text that is all that the model reads."""
    if model._reads == "text":
        return SEQUENCE_COLUMN if model._kind == "SequenceNB" else ""
    used = {key: kind for key, kind in kinds_of(model).items() if kind != "ignore"}
    keys = [key for key in used if not UNNAMED.fullmatch(str(key))] or list(used)
    return keys[0] if [used[key] for key in keys] == ["text"] and isinstance(keys[0], str) else None


def merge(flags: Merge) -> None:
    with model_output(flags.output, models=flags.models) as save:
        model = load(flags.models[0])
        classes = [model.classes_.tolist()]
        for path in flags.models[1:]:
            other = load(path)
            with messages.about(path):
                model.merge(other)
            classes.append(other.classes_.tolist())
        if not flags.new_classes:
            n_models = Counter(label for labels in classes for label in labels)
            for path, labels in reversed(list(zip(flags.models, classes, strict=True))):
                require_a_known_class(path, labels, n_models - Counter(labels), IF_NEW)
        name_new_classes(model.classes_.tolist(), classes[0])
        save(model)


def prune(flags: Prune) -> None:
    with model_output(flags.output, models=[flags.model]) as save:
        model = with_parameters(load(flags.model), unseen=flags.unseen)
        with messages.about(flags.model):
            if not hasattr(model, "prune"):
                raise ValueError(f"a {type(model).__name__} has no terms that can be pruned.")
            model.prune(flags.min_weight, flags.max_terms)
        save(model)


def shrink(flags: Shrink) -> None:
    if not (size := SIZE.fullmatch(flags.size)):
        raise ValueError(f"--size takes bytes, or a size such as 1MB, not '{shown(flags.size)}'.")
    unit = (1024 if size[3] else 1000) ** " KMG".index((size[2] or " ").upper())
    # It is not written over the whole model, which couldn't be had back.
    with model_output(flags.output, [flags.model]) as save:
        model = load(flags.model)
        with messages.about(flags.model):
            if not hasattr(model, "shrink"):
                raise ValueError(f"a {type(model).__name__} has no terms to shrink.")
            small = model.shrink(int(float(size[1]) * unit))
        save(small)


def export(flags: Export) -> None:
    if flags.to == "onnx" and flags.output in (None, "-"):
        raise ValueError("An ONNX graph is not text. Name its file with --output.")
    model = with_parameters(load(flags.model), unseen=flags.unseen)
    ignore = flags.ignore or []
    with output_stream(flags.output, [flags.model]) as stream, messages.about(flags.model):
        if flags.to == "onnx":
            stream.write(fastnb.export.to_onnx(model, ignore=ignore).SerializeToString())
        else:
            keep = flags.keep or []
            text = fastnb.export.to_sql(
                model, flags.table, flags.dialect, flags.proba, keep, ignore=ignore
            )
            stream.write(f"{shown(text, sys.maxsize) if stream.isatty() else text}\n".encode())
