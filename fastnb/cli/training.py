"""The train command."""

from itertools import chain
from typing import Any

from fastnb.cli import messages, model_files
from fastnb.cli.deciding import prior_name
from fastnb.cli.examples import LabelledFiles
from fastnb.cli.flags import Goals, Reading
from fastnb.cli.goals import Trainer
from fastnb.cli.new_classes import name_new_classes, require_a_known_class
from fastnb.cli.outputs import model_output
from fastnb.cli.recipe import Recipe
from fastnb.display import shown
from fastnb.engine.runtime.arrays import Array

MANY_CLASSES = 20


def train(
    paths: list[str],
    path: str,
    reading: Reading,
    recipe: Recipe,
    resume: str | None,
    decay: float | None,
    allows_new_classes: bool,
    goals: Goals,
) -> None:
    trainer = Trainer(goals, recipe)
    if resume is not None and trainer.flag:
        raise ValueError(f"{trainer.flag} starts afresh, so --resume can't go with it.")
    if resume is None and (decay is not None or allows_new_classes):
        flag = "--new-classes" if decay is None else "--decay"
        raise ValueError(f"{flag} is about a model's earlier rows, so it needs --resume.")
    with model_output(path, [*paths, goals.unlabelled, recipe.file], [resume]) as output:
        if resume is None:
            files = LabelledFiles(reading, recipe)
            model = trained(files, paths, trainer)
        else:
            files = LabelledFiles(reading, recipe, recipe.apply_to(model_files.load(resume)))
            model = _resumed(files, paths, decay, allows_new_classes)
        model_files.save(files.habits.save_with(model), output)


def _resumed(
    files: LabelledFiles, paths: list[str], decay: float | None, allows_new_classes: bool
) -> Any:
    model, deciding, known = files.model, files.recipe.deciding, files.model.classes_.tolist()
    if decay is not None:
        model.decay(decay)
    if deciding.flags.prior:
        model._inner.set_params(**{prior_name(model): None})  # the old one might refuse a new class
    for path in paths:
        labels = set()
        for X, y, weights, file, rows in files.examples(path):
            with messages.about(file, rows):
                model.partial_fit(X, y, sample_weight=weights)
            labels.update(files.classes_in(y).tolist())
        if not allows_new_classes:
            require_a_known_class(file, labels, known)
    name_new_classes(model.classes_.tolist(), known)
    return deciding.apply_to(model, model.classes_)


def trained(files: LabelledFiles, paths: list[str], trainer: Trainer) -> Any:
    deciding = files.recipe.deciding
    if not trainer.flag:
        model = _streamed(files, paths)
        return deciding.apply_to(model, model.classes_)
    X, y, weights, file, rows = files.whole(paths)
    trainer.read_unlabelled(files)
    with messages.about(file, rows):
        refuse_unique_labels(files, y)
        refuse_one_class(files, classes := files.classes_in(y))
        model = trainer.fitted(deciding.apply_to(files.model, classes), X, y, weights)
    describe(files, model)
    for note in trainer.notes:
        messages.note(note)
    return model


def _streamed(files: LabelledFiles, paths: list[str]) -> Any:
    model = None
    for X, y, weights, file, rows in chain.from_iterable(map(files.examples, paths)):
        with messages.about(file, rows):
            if model is None:
                refuse_unique_labels(files, y)
                model = files.recipe.settled(files.model, X).fit(X, y, weights)
                describe(files, model)
            else:
                model.partial_fit(X, y, sample_weight=weights)
    assert model is not None  # a file without rows is refused
    with messages.about(file):
        refuse_one_class(files, model.classes_)
    return model


def refuse_unique_labels(files: LabelledFiles, y: Any) -> None:
    """An id, a text or a measurement in the last column would make a class of every row."""
    first = [] if files.separator else y[:100_000].tolist()
    if files.reading.label is None and len(set(first)) > max(MANY_CLASSES, 0.8 * len(first)):
        raise ValueError(
            f"nearly every row has its own value in the last column, '{shown(files.label)}', which "
            "looks like an id, a text or a measurement. Name the label's column with --label."
        )


def refuse_one_class(files: LabelledFiles, classes: Array) -> None:
    """A constant in the last column, such as a source or a year, is no label."""
    if files.label_is_a_guess and len(classes) == 1 and not files.separator:
        raise ValueError(
            f"every row has '{shown(classes[0])}' in the last column, '{shown(files.label)}', so "
            "there is nothing to tell apart. Name the label's column with --label."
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
