"""The train command."""

from typing import Any

import fastnb
from fastnb.cli import messages, model_files
from fastnb.cli.examples import LabelledFiles
from fastnb.cli.flags import Reading
from fastnb.cli.recipe import Recipe
from fastnb.display import shown

MANY_CLASSES = 20


def train(
    paths: list[str], output: str, reading: Reading, recipe: Recipe, resume: str | None, tune: bool
) -> None:
    model_files.require_writable(output, paths)
    if resume is not None and tune:
        raise ValueError("--tune starts afresh, so --resume can't go with it.")
    start = None if resume is None else recipe.apply_to(model_files.load(resume))
    files = LabelledFiles(reading, recipe, start)
    model = _tuned(files, paths) if tune else learn(files, paths)
    model_files.save(model, output)


def learn(files: LabelledFiles, paths: list[str]) -> Any:
    model = files.model
    for path in paths:
        for X, y, weights, file, rows in files.examples(path):
            with messages.about(file, rows):
                if model is None:
                    refuse_unique_labels(files, y)
                    model = files.recipe.settled(files.model, X).fit(X, y, weights)
                    describe(files, model)
                else:
                    model.partial_fit(X, y, sample_weight=weights)
    return model


def refuse_unique_labels(files: LabelledFiles, y: Any) -> None:
    """An id, a text or a measurement in the last column would make a class of every row."""
    first = y[:100_000].tolist()
    if files.reading.label is None and len(set(first)) > max(MANY_CLASSES, 0.8 * len(first)):
        raise ValueError(
            f"nearly every row has its own value in the last column, '{shown(files.label)}', which "
            "looks like an id, a text or a measurement. Name the label's column with --label."
        )


def describe(files: LabelledFiles, model: Any) -> None:
    for line in [
        "Columns:",
        f"  {'label:':13}{shown(files.label)}",
        *model_files.column_lines(model),
    ]:
        messages.note(line)


def _tuned(files: LabelledFiles, paths: list[str]) -> Any:
    X, y, weights, file, rows = files.whole(paths)
    with messages.about(file, rows):
        refuse_unique_labels(files, y)
        files.recipe.settled(files.model, X)
        model = fastnb.tune(
            files.model, X, y, files.recipe.grid(files.model, X), sample_weight=weights
        )
    describe(files, model)
    tried = vars(model)["tuning_"]
    messages.note(f"Chose {model!r}")
    messages.note(
        f"Its held-out accuracy, {tried[0]['accuracy']:.2%}, was the best of {len(tried)}."
    )
    return model
