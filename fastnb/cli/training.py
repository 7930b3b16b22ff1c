"""The train command."""

from typing import Any

from fastnb.cli import messages, model_files
from fastnb.cli.deciding import prior_name
from fastnb.cli.examples import LabelledFiles
from fastnb.cli.flags import Goals, Reading, given
from fastnb.cli.goals import Trainer
from fastnb.cli.recipe import Recipe
from fastnb.display import shown

MANY_CLASSES = 20


def train(
    paths: list[str],
    output: str,
    reading: Reading,
    recipe: Recipe,
    resume: str | None,
    decay: float | None,
    goals: Goals,
) -> None:
    model_files.require_writable(output, paths)
    trainer = Trainer(goals, recipe)
    if resume is not None and trainer.flag:
        raise ValueError(f"{trainer.flag} starts afresh, so --resume can't go with it.")
    start = None if resume is None else recipe.apply_to(model_files.load(resume))
    if decay is not None:
        if start is None:
            raise ValueError("--decay scales a model's earlier rows, so it needs --resume.")
        start.decay(decay)
    files = LabelledFiles(reading, recipe, start)
    model = trained(files, paths, trainer)
    model_files.save(files.habits.save_with(model), output)


def trained(files: LabelledFiles, paths: list[str], trainer: Trainer) -> Any:
    deciding = files.recipe.deciding
    if not trainer.flag:
        model = _streamed(files, paths)
        return deciding.apply_to(model, model.classes_)
    X, y, weights, file, rows = files.whole(paths)
    trainer.read_unlabelled(files)
    with messages.about(file, rows):
        refuse_unique_labels(files, y)
        model = trainer.fitted(deciding.apply_to(files.model, files.classes_in(y)), X, y, weights)
    describe(files, model)
    for note in trainer.notes:
        messages.note(note)
    return model


def _streamed(files: LabelledFiles, paths: list[str]) -> Any:
    model = files.model
    if hasattr(model, "costs") and "prior" in given(files.recipe.deciding.flags):
        model.set_params(**{prior_name(model): None})  # the old one might refuse a new class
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
    first = [] if files.separator else y[:100_000].tolist()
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
        *files.habits.lines(),
    ]:
        messages.note(line)
    for name in files.ids:
        messages.note(
            f"'{shown(name)}' is left out as a row id, since no value repeats. To keep it, name "
            "its kind, as with --gaussian or --categorical."
        )
